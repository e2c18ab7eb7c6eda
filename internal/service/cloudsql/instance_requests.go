package cloudsql

import (
	"cmp"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

func instancePatch(in diff.Input, body map[string]any) map[string]any {
	agreeOnSSL(in, body)
	completeBackups(in, body)
	if settings, version := diff.Object(body["settings"]), in.Now("settings.settingsVersion"); settings != nil && version != nil {
		settings["settingsVersion"] = diff.Text(version)
	}
	return body
}

// completeBackups sends backupConfiguration whole, as gcloud does: Google does not document that a partial object leaves the rest alone.
func completeBackups(in diff.Input, body map[string]any) {
	if schema.Get(body, backups) == nil {
		return
	}
	config := diff.Object(diff.Whole(in, body, backups))
	// The server copies this older switch from its successor, so a stale value would contradict the successor.
	if archiving := schema.Get(body, logArchiving); archiving == nil || schema.Get(in.Spec, pointInTime) != nil {
		delete(config, "replicationLogArchivingEnabled")
	} else {
		config["pointInTimeRecoveryEnabled"] = archiving
	}
	schema.Set(body, diff.Keys(backups), config)
}

// upgradePatch adds the document's options for an upgrade, which no read shows.
func upgradePatch(in diff.Input, body map[string]any) map[string]any {
	for _, option := range upgradeOptions {
		if value := in.Spec[option]; value != nil {
			body[option] = value
		}
	}
	return body
}

var upgradeOptions = []string{"includeReplicasForMajorVersionUpgrade", "skipPrecheck"}

// editionPatch always names the tier, which the API checks against the new edition, and a declared data cache, whose default moves with it.
func editionPatch(in diff.Input, body map[string]any) map[string]any {
	for path, value := range map[string]any{tier: in.Now(tier), dataCache: schema.Get(in.Spec, dataCache)} {
		if schema.Get(body, path) == nil && value != nil {
			schema.Set(body, diff.Keys(path), value)
		}
	}
	return instancePatch(in, body)
}

func instanceInsert(in diff.Input, body map[string]any) map[string]any {
	diff.Drop(body, "maintenanceVersion", "replicationCluster", "switchTransactionLogsToCloudStorageEnabled")
	diff.Drop(body, upgradeOptions...)
	// An instance is always created running, and a later patch stops it.
	if schema.Get(body, activationPolicy) == "NEVER" {
		diff.Drop(body, activationPolicy)
	}
	agreeOnSSL(in, body)
	body["name"], body["project"] = in.Name, in.Project
	return body
}

// agreeOnSSL sends sslMode and requireSsl as a pair, because the API refuses values that contradict each other.
func agreeOnSSL(in diff.Input, body map[string]any) {
	ip := diff.Object(schema.Get(body, "settings.ipConfiguration"))
	if ip["sslMode"] == nil && ip["requireSsl"] == nil {
		return
	}
	mode := diff.Text(schema.Get(in.Spec, sslMode))
	if diff.IsUnset(mode) {
		mode = anySSLMode
		if ip["requireSsl"] == true {
			mode = strictestSSLMode(in)
		}
	}
	ip["sslMode"], ip["requireSsl"] = mode, mode == strictestSSLMode(in)
}

// strictestSSLMode is the one mode that goes with requireSsl.
func strictestSSLMode(in diff.Input) string {
	if engineOf(cmp.Or(in.Live["databaseVersion"], in.Spec["databaseVersion"])) == sqlServer {
		return "ENCRYPTED_ONLY"
	}
	return "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"
}

func contradictsSSLMode(f diff.Field) bool {
	mode := diff.Text(schema.Get(f.In.Spec, sslMode))
	return !diff.IsUnset(mode) && f.Desired != (mode == strictestSSLMode(*f.In))
}

// replicaFields are what a replica is created with besides its settings. A primary gets them from its backup.
var replicaFields = []string{"region", "databaseVersion", "diskEncryptionConfiguration", "instanceType", "nodeCount", "replicaConfiguration"}

// rebuildInstance keeps only the fields that a new instance needs, and lets that instance run.
func rebuildInstance(spec map[string]any) {
	isReplica := spec["masterInstanceName"] != nil
	maps.DeleteFunc(spec, func(key string, _ any) bool {
		return key != "settings" && (!isReplica || !slices.Contains(replicaFields, key))
	})
	diff.Drop(spec, "settings.locationPreference", activationPolicy)
	if isReplica && schema.Get(spec, edition) == nil {
		// A snapshot leaves out this edition, but newer versions default to Enterprise Plus.
		schema.Set(spec, diff.Keys(edition), "ENTERPRISE")
	}
}
