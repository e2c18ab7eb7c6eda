package service_test

import "testing"

func TestEveryCloudSQLDefaultHoldsBothWays(t *testing.T) {
	// The discovery document of sqladmin/v1 states these, of the field or of one of its values.
	described := append(answersAt([]answer{
		{"activeDirectoryConfig.mode", "MANAGED_ACTIVE_DIRECTORY", "CUSTOMER_MANAGED_ACTIVE_DIRECTORY", ""},
		{"connectorEnforcement", "NOT_REQUIRED", "REQUIRED", ""},
		{"dataApiAccess", "DISALLOW_DATA_API", "ALLOW_DATA_API", ""},
		{"dataDiskType", "PD_SSD", "PD_HDD", ""},
		{"insightsConfig.queryPlansPerMinute", "5", "6", ""},
		{"insightsConfig.queryStringLength", "1024", "4500", ""},
		{"ipConfiguration.serverCaMode", "GOOGLE_MANAGED_INTERNAL_CA", "GOOGLE_MANAGED_CAS_CA", ""},
		{"ipConfiguration.serverCertificateRotationMode", "NO_AUTOMATIC_ROTATION", "AUTOMATIC_ROTATION_DURING_MAINTENANCE", ""},
		{"performanceCaptureConfig.transactionKillType", "READ_ONLY_TRANSACTIONS", "ALL_TRANSACTIONS", ""},
		{"pricingPlan", "PER_USE", "PACKAGE", ""}, // "Only PER_USE is supported"
		{"replicationType", "SYNCHRONOUS", "ASYNCHRONOUS", ""},
		{"storageAutoResize", "true", "false", ""},
		{"backupConfiguration.backupRetentionSettings.retentionUnit", "COUNT", "", ""},
	}, "settings"),
		answer{"region", "us-central1", "europe-west1", ""},
		answer{"replicaConfiguration.mysqlReplicaConfiguration.connectRetryInterval", "60", "", ""}, // never compared
	)
	// The help of gcloud sql instances create states these.
	inGcloud := answersAt([]answer{
		{"activationPolicy", "ALWAYS", "NEVER", ""},
		{"availabilityType", "ZONAL", "REGIONAL", ""},
		{"finalBackupConfig.retentionDays", "30", "31", ""},
		// These two are the Enterprise edition's. The other values are the defaults of Enterprise Plus.
		{"backupConfiguration.backupRetentionSettings.retainedBackups", "7", "15", "edition: ENTERPRISE"},
		{"backupConfiguration.transactionLogRetentionDays", "7", "14", "edition: ENTERPRISE"},
	}, "settings")
	// Neither states these, so they are only held as they are. Add none.
	assumed := answersAt([]answer{
		{"edition", "ENTERPRISE", "ENTERPRISE_PLUS", ""},
		{"denyMaintenancePeriods.time", "'00:00:00'", "'01:00:00'", ""},
	}, "settings")

	checkDefaults(t, sqlInstance, described, inGcloud, assumed)
	checkDefaults(t, sqlDatabase)
	checkDefaults(t, sqlUser)
}
