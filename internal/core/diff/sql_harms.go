package diff

import "slices"

const (
	ipSettings = "settings.ipConfiguration."
	capture    = "settings.performanceCaptureConfig."
	protection = "settings.deletionProtectionEnabled"
)

var instanceHarms = harms{
	protection: protection, publicAtFirst: publicIP,
	disconnects: []exception{
		{paths{authorizedNetworks}, dropsNetwork},
		{paths{sslMode, requireSSL}, tightensSSL},
		{paths{"settings.connectorEnforcement"}, desiredIs("REQUIRED")},
		{paths{"settings.dataApiAccess"}, desiredIs("DISALLOW_DATA_API")},
		{paths{"settings.databaseFlags"}, changesLogins},
		{paths{
			publicIP, ipSettings + "enablePrivatePathForGoogleCloudServices", "settings.connectionPoolConfig.connectionPoolingEnabled",
			psc + ".pscEnabled", psc + ".pscAutoDnsEnabled", psc + ".pscWriteEndpointDnsEnabled", psc + ".pscAutoConnectionPolicyEnabled",
		}, desiredIs(false)},
		{paths{psc + ".allowedConsumerProjects", psc + ".pscAutoConnections", ipSettings + "customSubjectAlternativeNames"}, removesEntry},
		// These move an address, or change whom logins are checked against.
		{paths{
			privateNetwork, allocatedIPRange, psc + ".networkAttachmentUri", "settings.activeDirectoryConfig", "settings.entraidConfig", "onPremisesConfiguration",
		}, replacesValue},
		// A client that checks the server's certificate does not know the new authority.
		{paths{serverCAMode, ipSettings + "serverCaPool"}, nil},
		{paths{capture + "transactionKillThresholdSeconds"}, desiredIsSet},
	},
	irreversible: []exception{
		{paths{diskSize, serverCAMode, "sqlNetworkArchitecture", "databaseVersion", "maintenanceVersion"}, nil},
		{paths{privateNetwork}, liveIsAbsent},
	},
	neither: slices.Concat(
		paths{"name", "project", "databaseCenterIntegration", "databaseCenterIntegrationEnabled", "failoverReplica", "nodeCount", "replicationCluster"},
		paths{ipSettings + "serverCertificateRotationMode", "settings.connectionPoolConfig.flags"},
		under("settings",
			"acceleratedReplicaMode", "activationPolicy", "advancedMachineFeatures", "authorizedGaeApplications", "autoUpgradeEnabled", "availabilityType",
			"backupConfiguration", "crashSafeReplicationEnabled", "dataCacheConfig", "dataDiskProvisionedIops", "dataDiskProvisionedThroughput",
			"databaseReplicationEnabled", "deletionProtectionEnabled", "denyMaintenancePeriods", "edition", "enableDataplexIntegration",
			"enableGoogleMlIntegration", "finalBackupConfig", "insightsConfig", "locationPreference", "maintenanceWindow", "passwordValidationPolicy",
			"performanceCaptureConfig", "pricingPlan", "readPoolAutoScaleConfig", "replicationLagMaxSeconds", "replicationType", "retainBackupsOnDelete",
			"sqlServerAuditConfig", "storageAutoResize", "storageAutoResizeLimit", "tier", "timeZone", "userLabels"),
	),
}

var databaseHarms = harms{
	// The simple model breaks the chain of logs.
	irreversible: []exception{{paths{"sqlserverDatabaseDetails.recoveryModel"}, desiredIs("SIMPLE")}},
	neither:      paths{"name", "instance", "project", "charset", "collation", "sqlserverDatabaseDetails.compatibilityLevel"},
}

var userHarms = harms{
	disconnects: []exception{
		{paths{"sqlserverUserDetails.disabled", "passwordPolicy.passwordExpirationDuration"}, desiredIsSet},
		{paths{"sqlserverUserDetails.serverRoles"}, removesEntry},
	},
	neither: slices.Concat(paths{"name", "instance", "project"}, under("passwordPolicy", "allowedFailedAttempts", "enableFailedAttemptsCheck", "enablePasswordVerification")),
}

func under(parent string, keys ...string) (fields paths) {
	for _, key := range keys {
		fields = append(fields, join(parent, key))
	}
	return fields
}

func tightensSSL(f field) bool {
	strictness := func(v View) int {
		return slices.Index([]string{"ENCRYPTED_ONLY", "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"}, v.Text(Keys(sslMode)))
	}
	now := f.in.View()
	return strictness(now.Suppose(f.keys, f.desired)) > strictness(now)
}

// changesLogins holds when IAM logins are switched off, or the versions of TLS that clients may use are set.
func changesLogins(f field) bool {
	before, after := flagValues(list(f.live)), flagValues(f.outgoingEntries())
	endsIAM := func(flag string) bool { return before[flag] == "on" && after[flag] != "on" }
	setsTLS := func(flag string) bool { return after[flag] != "" && after[flag] != before[flag] }
	return endsIAM("cloudsql.iam_authentication") || endsIAM("cloudsql_iam_authentication") || setsTLS("ssl_min_protocol_version") || setsTLS("tls_version")
}
