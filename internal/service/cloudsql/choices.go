package cloudsql

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

var (
	databaseChoices = resource.Choices{Kept: strings.Fields("charset collation"), Unless: resource.Conditions{"charset": hasDefaultEncoding, "collation": hasDefaultEncoding}}
	userChoices     = resource.Choices{Kept: strings.Fields("type passwordPolicy")}
)

// instanceChoices leave out what changes by itself: the zone, the maintenance version, whether the instance runs, and its role as a replica.
var instanceChoices = resource.Choices{
	Kept: slices.Concat(
		diff.Members("", "databaseVersion region diskEncryptionConfiguration.kmsKeyName"),
		diff.Members("settings", `tier edition availabilityType dataDiskType dataDiskSizeGb storageAutoResize storageAutoResizeLimit deletionProtectionEnabled
			retainBackupsOnDelete finalBackupConfig databaseFlags userLabels maintenanceWindow insightsConfig passwordValidationPolicy
			connectorEnforcement dataCacheConfig timeZone`),
		diff.Members(backups, "enabled startTime location pointInTimeRecoveryEnabled binaryLogEnabled backupRetentionSettings transactionLogRetentionDays"),
		diff.Members("settings.ipConfiguration", `privateNetwork allocatedIpRange authorizedNetworks sslMode enablePrivatePathForGoogleCloudServices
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
	OnByDefault: []string{publicIP},
	Unless: resource.Conditions{
		diskSize:                                 resource.IsOn("settings.storageAutoResize"),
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
	return slices.ContainsFunc(diff.List(schema.Get(live, authorizedNetworks)), func(entry any) bool { return diff.Object(entry)["expirationTime"] != nil })
}

func hasDefaultEncoding(live map[string]any) bool {
	return slices.Contains([]any{"en_US.UTF8", "utf8mb4_0900_ai_ci", "utf8_general_ci", "utf8mb3_general_ci", "SQL_Latin1_General_CP1_CI_AS"}, live["collation"])
}
