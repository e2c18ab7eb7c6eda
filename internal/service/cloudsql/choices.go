package cloudsql

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

var (
	databaseChoices = resource.Choices{Kept: resource.Under("", "charset collation"), Unless: resource.Conditions{"charset": hasDefaultEncoding, "collation": hasDefaultEncoding}}
	userChoices     = resource.Choices{Kept: resource.Under("", "type passwordPolicy")}
)

// Left out for moving by themselves: the zone, the maintenance version, whether it runs, and its role as a replica.
var instanceChoices = resource.Choices{
	Kept: slices.Concat(
		resource.Under("", "databaseVersion region diskEncryptionConfiguration.kmsKeyName"),
		resource.Under("settings.", `tier edition availabilityType dataDiskType dataDiskSizeGb storageAutoResize storageAutoResizeLimit deletionProtectionEnabled
			retainBackupsOnDelete finalBackupConfig databaseFlags userLabels maintenanceWindow insightsConfig passwordValidationPolicy
			connectorEnforcement dataCacheConfig timeZone`),
		resource.Under(backups+".", "enabled startTime location pointInTimeRecoveryEnabled binaryLogEnabled backupRetentionSettings transactionLogRetentionDays"),
		resource.Under("settings.ipConfiguration.", `privateNetwork allocatedIpRange authorizedNetworks sslMode enablePrivatePathForGoogleCloudServices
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
	Unless: resource.Conditions{
		"settings.dataDiskSizeGb":                resource.IsOn("settings.storageAutoResize"),
		authorizedNetworks:                       hasExpiringNetwork,
		backups + ".startTime":                   backupsAreOff,
		backups + ".location":                    backupsAreOff,
		backups + ".backupRetentionSettings":     backupsAreOff,
		backups + ".transactionLogRetentionDays": backupsAreOff,
	},
}

func backupsAreOff(live map[string]any) bool { return schema.Get(live, backups+".enabled") != true }

// hasExpiringNetwork spots the entry that gcloud sql connect adds for a few minutes. A list is managed whole, or not at all.
func hasExpiringNetwork(live map[string]any) bool {
	entries, _ := schema.Get(live, authorizedNetworks).([]any)
	return slices.ContainsFunc(entries, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["expirationTime"] != nil
	})
}

func hasDefaultEncoding(live map[string]any) bool {
	return slices.Contains([]any{"en_US.UTF8", "utf8mb4_0900_ai_ci", "utf8_general_ci", "utf8mb3_general_ci", "SQL_Latin1_General_CP1_CI_AS"}, live["collation"])
}
