package diff

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/schema"
)

const (
	insights     = "settings.insightsConfig"
	serverCAMode = "settings.ipConfiguration.serverCaMode"
	anySSLMode   = "ALLOW_UNENCRYPTED_AND_ENCRYPTED"
)

var instanceDefaults = defaults{
	"region": "us-central1",
	"replicaConfiguration.mysqlReplicaConfiguration.connectRetryInterval": 60.0,
}.and(defaults{
	"edition": "ENTERPRISE", "activationPolicy": "ALWAYS", "availabilityType": "ZONAL", "pricingPlan": "PER_USE", "replicationType": "SYNCHRONOUS",
	"dataDiskType": "PD_SSD", "storageAutoResize": true, "connectorEnforcement": "NOT_REQUIRED", "dataApiAccess": "DISALLOW_DATA_API",
	"activeDirectoryConfig.mode": "MANAGED_ACTIVE_DIRECTORY", "denyMaintenancePeriods.time": "00:00:00", "finalBackupConfig.retentionDays": 30.0,
	"insightsConfig.queryPlansPerMinute": 5.0, "insightsConfig.queryStringLength": 1024.0,
	"ipConfiguration.serverCaMode": "GOOGLE_MANAGED_INTERNAL_CA", "ipConfiguration.serverCertificateRotationMode": "NO_AUTOMATIC_ROTATION",
	"performanceCaptureConfig.transactionKillType": "READ_ONLY_TRANSACTIONS",
}, "settings").and(defaults{
	"backupRetentionSettings.retentionUnit": "COUNT", "backupRetentionSettings.retainedBackups": 7.0, "transactionLogRetentionDays": 7.0,
}, backups)

var instanceImplications = slices.Concat(successors{logArchiving: pointInTime}.implications(), []implication{
	whenAbsent(requireSSL, func(in Input) any { return schema.Get(in.Live, sslMode) == strictestSSLMode(in) }),
	whenAbsent(sslMode, func(in Input) any {
		if schema.Get(in.Live, requireSSL) == true {
			return strictestSSLMode(in)
		}
		return anySSLMode
	}),
	whenAbsent("databaseCenterIntegrationEnabled", func(in Input) any { return in.Live["databaseCenterIntegration"] != "DISABLED" }),
	whenAbsent("databaseCenterIntegration", func(in Input) any {
		if in.Live["databaseCenterIntegrationEnabled"] == false {
			return "DISABLED"
		}
		return "ENABLED"
	}),
})

var instanceToggles = []toggle{
	{path: backups + ".enabled", governs: paths{backups + ".location"}},
	{path: backups + ".enabled", governs: paths{backups + ".startTime", backups + ".backupRetentionSettings"}, kept: true},
	{path: "settings.storageAutoResize", governs: paths{"settings.storageAutoResizeLimit"}, kept: true},
	{path: insights + ".queryInsightsEnabled", governs: paths{insights}, kept: true},
	{path: "settings.finalBackupConfig.enabled", governs: paths{"settings.finalBackupConfig"}, kept: true},
	{path: "settings.passwordValidationPolicy.enablePasswordPolicy", governs: paths{"settings.passwordValidationPolicy"}, kept: true},
	{path: "settings.connectionPoolConfig.connectionPoolingEnabled", governs: paths{"settings.connectionPoolConfig"}, kept: true},
	{path: "settings.performanceCaptureConfig.enabled", governs: paths{"settings.performanceCaptureConfig"}, kept: true},
	{path: "settings.readPoolAutoScaleConfig.enabled", governs: paths{"settings.readPoolAutoScaleConfig"}, kept: true},
	{path: psc + ".pscEnabled", governs: paths{psc}, kept: true},
}
