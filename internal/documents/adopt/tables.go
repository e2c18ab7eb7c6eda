package adopt

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

type conditions = map[string]func(live map[string]any) bool

var tables = map[resource.Kind]choices{
	resource.SQLInstance: sqlInstance,
	resource.SQLDatabase: {
		kept:   []string{"charset", "collation"},
		unless: conditions{"charset": hasDefaultEncoding, "collation": hasDefaultEncoding},
	},
	resource.SQLUser:     {kept: []string{"type", "passwordPolicy"}},
	resource.GKECluster:  gkeCluster,
	resource.GKENodePool: gkeNodePool,
}

const (
	backups  = "settings.backupConfiguration"
	networks = "settings.ipConfiguration.authorizedNetworks"
)

// Left out for moving by themselves: the zone, the maintenance version, whether it runs, and its role as a replica.
var sqlInstance = choices{
	kept: slices.Concat(
		under("", "databaseVersion region diskEncryptionConfiguration.kmsKeyName"),
		under("settings.", `tier edition availabilityType dataDiskType dataDiskSizeGb storageAutoResize storageAutoResizeLimit deletionProtectionEnabled
			retainBackupsOnDelete finalBackupConfig databaseFlags userLabels maintenanceWindow insightsConfig passwordValidationPolicy
			connectorEnforcement dataCacheConfig timeZone`),
		under(backups+".", "enabled startTime location pointInTimeRecoveryEnabled binaryLogEnabled backupRetentionSettings transactionLogRetentionDays"),
		under("settings.ipConfiguration.", `privateNetwork allocatedIpRange authorizedNetworks sslMode enablePrivatePathForGoogleCloudServices
			pscConfig.pscEnabled pscConfig.allowedConsumerProjects`),
	),
	defaults: map[string]string{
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
	onByDefault: []string{"settings.ipConfiguration.ipv4Enabled"},
	unless: conditions{
		"settings.dataDiskSizeGb":                isOn("settings.storageAutoResize"),
		networks:                                 hasExpiringNetwork,
		backups + ".startTime":                   backupsAreOff,
		backups + ".location":                    backupsAreOff,
		backups + ".backupRetentionSettings":     backupsAreOff,
		backups + ".transactionLogRetentionDays": backupsAreOff,
	},
}

// Left out: versions, ranges and zones that GKE picks, and the add-ons and monitoring components that come with a version.
var gkeCluster = choices{
	kept: under("", `network subnetwork autopilot.enabled releaseChannel resourceLabels workloadIdentityConfig networkPolicy legacyAbac
		masterAuthorizedNetworksConfig.enabled masterAuthorizedNetworksConfig.cidrBlocks binaryAuthorization authenticatorGroupsConfig
		maintenancePolicy.window.dailyMaintenanceWindow maintenancePolicy.window.recurringWindow notificationConfig costManagementConfig
		databaseEncryption verticalPodAutoscaling autoscaling.enableNodeAutoprovisioning autoscaling.resourceLimits autoscaling.autoscalingProfile
		networkConfig.defaultEnablePrivateNodes privateClusterConfig.enablePrivateEndpoint`),
	defaults: map[string]string{
		"network": `"default"`, "subnetwork": `"default"`, "releaseChannel.channel": `"REGULAR"`,
		"databaseEncryption.state": `"DECRYPTED"`, "autoscaling.autoscalingProfile": `"BALANCED"`,
	},
	unless: conditions{
		"verticalPodAutoscaling": isAutopilot, "workloadIdentityConfig": isAutopilot, "autoscaling.resourceLimits": isAutopilot,
		"autoscaling.enableNodeAutoprovisioning": isAutopilot, "autoscaling.autoscalingProfile": isAutopilot,
	},
}

var gkeNodePool = choices{
	kept: slices.Concat(
		under("", "version autoscaling upgradeSettings"),
		under("config.", `machineType diskSizeGb diskType imageType serviceAccount spot preemptible localSsdCount accelerators
			labels resourceLabels taints tags workloadMetadataConfig bootDiskKmsKey shieldedInstanceConfig.enableSecureBoot`),
	),
	defaults: map[string]string{
		"config.diskSizeGb": `100`, "config.diskType": `"pd-balanced"`, "config.imageType": `"COS_CONTAINERD"`, "config.serviceAccount": `"default"`,
		"upgradeSettings.maxSurge": `1`, "upgradeSettings.strategy": `"SURGE"`, "autoscaling.locationPolicy": `"BALANCED"`,
	},
	onByDefault: []string{"management.autoRepair", "management.autoUpgrade"},
	unless:      conditions{"version": isOn("management.autoUpgrade")},
}

func under(prefix, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, prefix+name)
	}
	return paths
}

var isAutopilot = isOn("autopilot.enabled")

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
