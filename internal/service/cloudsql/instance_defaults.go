package cloudsql

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
)

const (
	insights     = "settings.insightsConfig"
	serverCAMode = "settings.ipConfiguration.serverCaMode"
	anySSLMode   = "ALLOW_UNENCRYPTED_AND_ENCRYPTED"
)

var instanceDefaults = diff.Defaults{
	"region": "us-central1",
	"replicaConfiguration.mysqlReplicaConfiguration.connectRetryInterval": 60.0,
}.And(diff.Defaults{
	"edition": "ENTERPRISE", "activationPolicy": "ALWAYS", "availabilityType": "ZONAL", "pricingPlan": "PER_USE", "replicationType": "SYNCHRONOUS",
	"dataDiskType": "PD_SSD", "storageAutoResize": true, "connectorEnforcement": "NOT_REQUIRED", "dataApiAccess": "DISALLOW_DATA_API",
	"activeDirectoryConfig.mode": "MANAGED_ACTIVE_DIRECTORY", "denyMaintenancePeriods.time": "00:00:00", "finalBackupConfig.retentionDays": 30.0,
	"insightsConfig.queryPlansPerMinute": 5.0, "insightsConfig.queryStringLength": 1024.0,
	"ipConfiguration.serverCaMode": "GOOGLE_MANAGED_INTERNAL_CA", "ipConfiguration.serverCertificateRotationMode": "NO_AUTOMATIC_ROTATION",
	"performanceCaptureConfig.transactionKillType": "READ_ONLY_TRANSACTIONS",
}, "settings").And(diff.Defaults{
	"backupRetentionSettings.retentionUnit": "COUNT", "backupRetentionSettings.retainedBackups": 7.0, "transactionLogRetentionDays": 7.0,
}, backups)

var instanceImplications = slices.Concat(diff.Successors{logArchiving: pointInTime}.Implications(), []diff.Implication{
	diff.WhenAbsent(requireSSL, func(in diff.Input) any { return in.Now(sslMode) == strictestSSLMode(in) }),
	diff.WhenAbsent(sslMode, func(in diff.Input) any {
		if in.Now(requireSSL) == true {
			return strictestSSLMode(in)
		}
		return anySSLMode
	}),
	diff.WhenAbsent("databaseCenterIntegrationEnabled", func(in diff.Input) any { return in.Live["databaseCenterIntegration"] != "DISABLED" }),
	diff.WhenAbsent("databaseCenterIntegration", func(in diff.Input) any {
		if in.Live["databaseCenterIntegrationEnabled"] == false {
			return "DISABLED"
		}
		return "ENABLED"
	}),
})

var instanceToggles = []diff.Toggle{
	{Path: backups + ".enabled", Governs: diff.Paths{backups + ".location"}},
	{Path: backups + ".enabled", Governs: diff.Paths{backups + ".startTime", backups + ".backupRetentionSettings"}, Kept: true},
	{Path: "settings.storageAutoResize", Governs: diff.Paths{"settings.storageAutoResizeLimit"}, Kept: true},
	{Path: insights + ".queryInsightsEnabled", Governs: diff.Paths{insights}, Kept: true},
	{Path: finalBackup + ".enabled", Governs: diff.Paths{finalBackup}, Kept: true},
	{Path: "settings.passwordValidationPolicy.enablePasswordPolicy", Governs: diff.Paths{"settings.passwordValidationPolicy"}, Kept: true},
	{Path: "settings.connectionPoolConfig.connectionPoolingEnabled", Governs: diff.Paths{"settings.connectionPoolConfig"}, Kept: true},
	{Path: "settings.performanceCaptureConfig.enabled", Governs: diff.Paths{"settings.performanceCaptureConfig"}, Kept: true},
	{Path: "settings.readPoolAutoScaleConfig.enabled", Governs: diff.Paths{"settings.readPoolAutoScaleConfig"}, Kept: true},
	{Path: psc + ".pscEnabled", Governs: diff.Paths{psc}, Kept: true},
}
