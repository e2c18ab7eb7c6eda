package resource

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Choices says which of a kind's fields show what somebody chose. It names those to keep, so that a field which
// Google adds, and may move by itself, stays out until it is listed.
type Choices struct {
	// Kept fields are declared with all that is beneath them.
	Kept []string
	// Defaults are what the server fills in, as JSON with lists sorted.
	Defaults map[string]string
	// OnByDefault are switches that somebody turned off if a read lacks them.
	OnByDefault []string
	// Unless leaves a field out while it means nothing, or moves by itself.
	Unless conditions
}

type conditions = map[string]func(live map[string]any) bool

var (
	databaseChoices = Choices{Kept: under("", "charset collation"), Unless: conditions{"charset": hasDefaultEncoding, "collation": hasDefaultEncoding}}
	userChoices     = Choices{Kept: under("", "type passwordPolicy")}
)

const (
	backups  = "settings.backupConfiguration"
	networks = "settings.ipConfiguration.authorizedNetworks"
)

// Left out for moving by themselves: the zone, the maintenance version, whether it runs, and its role as a replica.
var instanceChoices = Choices{
	Kept: slices.Concat(
		under("", "databaseVersion region diskEncryptionConfiguration.kmsKeyName"),
		under("settings.", `tier edition availabilityType dataDiskType dataDiskSizeGb storageAutoResize storageAutoResizeLimit deletionProtectionEnabled
			retainBackupsOnDelete finalBackupConfig databaseFlags userLabels maintenanceWindow insightsConfig passwordValidationPolicy
			connectorEnforcement dataCacheConfig timeZone`),
		under(backups+".", "enabled startTime location pointInTimeRecoveryEnabled binaryLogEnabled backupRetentionSettings transactionLogRetentionDays"),
		under("settings.ipConfiguration.", `privateNetwork allocatedIpRange authorizedNetworks sslMode enablePrivatePathForGoogleCloudServices
			pscConfig.pscEnabled pscConfig.allowedConsumerProjects`),
	),
	Defaults: map[string]string{
		"settings.storageAutoResize":                         `true`,
		"settings.availabilityType":                          `"ZONAL"`,
		"settings.dataDiskType":                              `"PD_SSD"`,
		"settings.connectorEnforcement":                      `"NOT_REQUIRED"`,
		"settings.ipConfiguration.sslMode":                   `"ALLOW_UNENCRYPTED_AND_ENCRYPTED"`,
		"settings.insightsConfig.queryStringLength":          `1024`,
		"settings.insightsConfig.queryPlansPerMinute":        `5`,
		backups + ".backupRetentionSettings.retentionUnit":   `"COUNT"`,
		backups + ".backupRetentionSettings.retainedBackups": `7`,
		backups + ".transactionLogRetentionDays":             `7`,
	},
	OnByDefault: []string{"settings.ipConfiguration.ipv4Enabled"},
	Unless: conditions{
		"settings.dataDiskSizeGb":                isOn("settings.storageAutoResize"),
		networks:                                 hasExpiringNetwork,
		backups + ".startTime":                   backupsAreOff,
		backups + ".location":                    backupsAreOff,
		backups + ".backupRetentionSettings":     backupsAreOff,
		backups + ".transactionLogRetentionDays": backupsAreOff,
	},
}

// Left out: versions, ranges and zones that GKE picks, and the add-ons and monitoring components that come with a version.
var clusterChoices = Choices{
	Kept: under("", `network subnetwork autopilot.enabled releaseChannel resourceLabels workloadIdentityConfig networkPolicy legacyAbac
		masterAuthorizedNetworksConfig.enabled masterAuthorizedNetworksConfig.cidrBlocks binaryAuthorization authenticatorGroupsConfig
		maintenancePolicy.window.dailyMaintenanceWindow maintenancePolicy.window.recurringWindow notificationConfig costManagementConfig
		databaseEncryption verticalPodAutoscaling autoscaling.enableNodeAutoprovisioning autoscaling.resourceLimits autoscaling.autoscalingProfile
		networkConfig.defaultEnablePrivateNodes privateClusterConfig.enablePrivateEndpoint`),
	Defaults: map[string]string{
		"network": `"default"`, "subnetwork": `"default"`, "releaseChannel.channel": `"REGULAR"`,
		"databaseEncryption.state": `"DECRYPTED"`, "autoscaling.autoscalingProfile": `"BALANCED"`,
	},
	Unless: conditions{
		"verticalPodAutoscaling": IsAutopilot, "workloadIdentityConfig": IsAutopilot, "autoscaling.resourceLimits": IsAutopilot,
		"autoscaling.enableNodeAutoprovisioning": IsAutopilot, "autoscaling.autoscalingProfile": IsAutopilot,
	},
}

var poolChoices = Choices{
	Kept: slices.Concat(
		under("", "version autoscaling upgradeSettings"),
		under("config.", `machineType diskSizeGb diskType imageType serviceAccount spot preemptible localSsdCount accelerators
			labels resourceLabels taints tags workloadMetadataConfig bootDiskKmsKey shieldedInstanceConfig.enableSecureBoot`),
	),
	Defaults: map[string]string{
		"config.diskSizeGb": `100`, "config.diskType": `"pd-balanced"`, "config.imageType": `"COS_CONTAINERD"`, "config.serviceAccount": `"default"`,
		"upgradeSettings.maxSurge": `1`, "upgradeSettings.strategy": `"SURGE"`, "autoscaling.locationPolicy": `"BALANCED"`,
	},
	OnByDefault: []string{"management.autoRepair", "management.autoUpgrade"},
	Unless:      conditions{"version": isOn("management.autoUpgrade")},
}

func under(prefix, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, prefix+name)
	}
	return paths
}

// IsAutopilot reports whether a read is of a cluster whose pools GKE keeps for itself.
func IsAutopilot(live map[string]any) bool { return schema.Get(live, "autopilot.enabled") == true }

func isOn(path string) func(map[string]any) bool {
	return func(live map[string]any) bool { return schema.Get(live, path) == true }
}

func backupsAreOff(live map[string]any) bool { return schema.Get(live, backups+".enabled") != true }

// hasExpiringNetwork spots the entry that gcloud sql connect adds for a few minutes. A list is managed whole, or not at all.
func hasExpiringNetwork(live map[string]any) bool {
	entries, _ := schema.Get(live, networks).([]any)
	return slices.ContainsFunc(entries, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["expirationTime"] != nil
	})
}

func hasDefaultEncoding(live map[string]any) bool {
	return slices.Contains([]any{"en_US.UTF8", "utf8mb4_0900_ai_ci", "utf8_general_ci", "utf8mb3_general_ci", "SQL_Latin1_General_CP1_CI_AS"}, live["collation"])
}
