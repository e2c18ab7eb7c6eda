package cloudsql

import (
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

const (
	activationPolicy   = "settings.activationPolicy"
	availabilityType   = "settings.availabilityType"
	backups            = "settings.backupConfiguration"
	diskSize           = "settings.dataDiskSizeGb"
	diskIOPS           = "settings.dataDiskProvisionedIops"
	diskThroughput     = "settings.dataDiskProvisionedThroughput"
	edition            = "settings.edition"
	tier               = "settings.tier"
	allocatedIPRange   = "settings.ipConfiguration.allocatedIpRange"
	authorizedNetworks = "settings.ipConfiguration.authorizedNetworks"
	privateNetwork     = "settings.ipConfiguration.privateNetwork"
	publicIP           = "settings.ipConfiguration.ipv4Enabled"
	requireSSL         = "settings.ipConfiguration.requireSsl"
	sslMode            = "settings.ipConfiguration.sslMode"
	primaryZone        = "settings.locationPreference.zone"
	secondaryZone      = "settings.locationPreference.secondaryZone"
	psc                = "settings.ipConfiguration.pscConfig"
	dataCache          = "settings.dataCacheConfig.dataCacheEnabled"
	backupTier         = backups + ".backupTier"
	binaryLog          = backups + ".binaryLogEnabled"
	pointInTime        = backups + ".pointInTimeRecoveryEnabled"
	logArchiving       = backups + ".replicationLogArchivingEnabled"
)

var instanceRules = diff.Rules{
	AdjustSnapshot:  snapshotInstance,
	Rebuild:         rebuildInstance,
	Defaults:        instanceDefaults,
	OmittedDefaults: diff.Paths{edition, "settings.replicationType"},
	ExplicitZeros:   diff.Paths{insights + ".queryPlansPerMinute"},
	Implications:    instanceImplications,
	Toggles:         instanceToggles,
	Effects:         instanceEffects,

	Normalisations: []diff.Normalisation{
		{Name: "a network's name or URL equals its path", Paths: diff.Paths{privateNetwork}, Normalise: diff.OnText(networkPath), Sent: true},
		{Name: "an hour needs no leading zero", Paths: diff.Paths{backups + ".startTime"}, Normalise: diff.OnText(diff.PaddedTime), Sent: true},
		{Name: "a bare address equals its range of one", Paths: diff.Paths{authorizedNetworks + ".value"}, Normalise: diff.OnText(diff.AddressRange)},
		{
			Name:  "an instance's name may start with its project",
			Paths: diff.Paths{"masterInstanceName", "replicationCluster.failoverDrReplicaName"}, Normalise: diff.OnText(withoutProject),
		},
		{
			Name: "a self-managed directory is now called customer-managed", Paths: diff.Paths{"settings.activeDirectoryConfig.mode"},
			Normalise: diff.OnText(func(_ diff.Input, mode string) string { return strings.Replace(mode, "SELF_", "CUSTOMER_", 1) }),
		},
	},

	Acceptances: []diff.Acceptance{
		{Name: "with automatic growth, the disk size is a floor", Paths: diff.Paths{diskSize}, When: diskHasGrown},
		{Name: "a series accepts its minor versions", Paths: diff.Paths{"databaseVersion"}, When: runsVersion},
		{Name: "under auto-upgrade, the minor version is a floor", Paths: diff.Paths{"databaseVersion"}, When: wasAutoUpgraded},
		{Name: "zero leaves the choice to Cloud SQL", Paths: diff.Paths{diskIOPS, diskThroughput, "settings.advancedMachineFeatures.threadsPerCore"}, When: diff.DesiredIsZero},
		{Name: "only Hyperdisk has provisioned performance", Paths: diff.Paths{diskIOPS, diskThroughput}, When: diff.Both(diff.LiveIsAbsent, lacksHyperdisk)},
		{Name: "the maintenance version is a floor", Paths: diff.Paths{"maintenanceVersion"}, When: diff.LiveIsNoOlder},
		{Name: "only a regional instance has a secondary zone", Paths: diff.Paths{secondaryZone}, When: isZonal},
		{Name: "a regional instance's zones swap in a failover", Paths: diff.Paths{primaryZone, secondaryZone}, When: servesFromDeclaredZones},
		diff.Successors{logArchiving: pointInTime, "databaseCenterIntegrationEnabled": "databaseCenterIntegration"}.Overrules(),
		{Name: "sslMode overrules requireSsl", Paths: diff.Paths{requireSSL}, When: contradictsSSLMode},
		{Name: "a network's name or URL equals its path", Paths: diff.Paths{psc + ".pscAutoConnections.consumerNetwork"}, When: diff.IsSameNetwork},
		{Name: "Cloud SQL no longer keeps this setting", Paths: diff.Paths{
			"settings.authorizedGaeApplications", "settings.crashSafeReplicationEnabled", "settings.locationPreference.followGaeApplication",
			"settings.passwordValidationPolicy.disallowCompromisedCredentials",
		}, When: diff.LiveIsAbsent},
		{Name: "the autoscaler sets a read pool's size", Paths: diff.Paths{"nodeCount"}, When: poolAutoscales},
		{Name: "a replica's connection is not stored", Paths: diff.Paths{"replicaConfiguration.mysqlReplicaConfiguration"}, When: diff.LiveIsAbsent},
	},

	Urgent: []diff.UrgentRule{
		{Paths: diff.Paths{protection}, When: diff.DesiredIs(true), Urgency: diff.RestoresProtection},
		{Paths: diff.Paths{publicIP}, When: diff.DesiredIs(false), Urgency: diff.ClosesNetwork},
		{Paths: diff.Paths{authorizedNetworks}, When: onlyClosesNetworks, Urgency: diff.ClosesNetwork},
		{Paths: diff.Paths{authorizedNetworks}, When: endsExposure, Urgency: diff.ClosesInternet},
		{Paths: diff.Paths{publicIP}, When: diff.Both(diff.DesiredIs(false), endsExposure), Urgency: diff.ClosesInternet},
	},
	Safeguards: instanceSafeguards,
	Losses:     safeguardLosses,
	Harms:      instanceHarms,
	NotApplicable: []diff.Case{
		{Paths: diff.Paths{backups, retained, finalBackup}, When: isReplica},
		{Paths: diff.Paths{"settings"}, When: diff.LiveHas("instanceType", externalType)},
		{Paths: diff.Paths{backups}, When: diff.LiveHas(backupTier, "ENHANCED")},
		{Paths: diff.Paths{pointInTime, logArchiving}, When: runs(mysql)},
		{Paths: diff.Paths{binaryLog}, When: runs(postgres, sqlServer)},
	},
	Aliases:   []diff.Paths{{sslMode, requireSSL}, {pointInTime, logArchiving}, {"databaseCenterIntegration", "databaseCenterIntegrationEnabled"}},
	RangeKeys: map[string]string{authorizedNetworks: "value"},

	Steps: []diff.Step{
		{Method: "instances.patch", Paths: diff.Paths{activationPolicy}, When: diff.DesiredIs("ALWAYS"), Request: instancePatch},
		{Method: "instances.patch", Paths: diff.Paths{"databaseVersion"}, Request: upgradePatch},
		{Method: "instances.patch", Paths: diff.Paths{"maintenanceVersion"}, Request: instancePatch},
		{Method: "instances.patch", Paths: diff.Paths{"sqlNetworkArchitecture"}, Request: instancePatch},
		{Method: "instances.patch", Paths: diff.Paths{edition, tier, dataCache}, When: editionChanges, Request: editionPatch},
		{Method: "instances.patch", Request: instancePatch},
		{Method: "instances.patch", Paths: diff.Paths{activationPolicy}, When: diff.DesiredIs("NEVER"), Request: instancePatch},
	},

	Together: []diff.Paths{
		{edition, tier, dataCache},
		{sslMode, requireSSL},
		{privateNetwork, allocatedIPRange},
		{availabilityType, primaryZone, secondaryZone},
		{backups + ".enabled", binaryLog, pointInTime, logArchiving},
	},

	Starts:   diff.Paths{activationPolicy},
	Creation: diff.Step{Method: "instances.insert", Request: instanceInsert},
}

// snapshotInstance records that a Backup and DR plan owns the backups. Without that fact, the backup settings would mislead.
func snapshotInstance(snapshot, live map[string]any) {
	if tier := schema.Get(live, backupTier); tier == "ENHANCED" {
		schema.Set(snapshot, diff.Keys(backupTier), tier)
	}
}

// PrimaryOf returns the instance that a replica's configuration follows. It is zero for any other configuration.
func PrimaryOf(replica resource.Ref, config map[string]any) resource.Ref {
	name, _ := config["masterInstanceName"].(string)
	if name == "" {
		return resource.Ref{}
	}
	replica.Name = name[strings.LastIndex(name, ":")+1:]
	return replica
}
