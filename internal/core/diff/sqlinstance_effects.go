package diff

import "github.com/holdfast/holdfast/internal/core/schema"

var instanceEffects = []effect{
	blocked("This is fixed when an instance is created. Declare the live value, or move the data to a new instance.", nil,
		"region", "diskEncryptionConfiguration", "settings.dataDiskType", "settings.collation", "replicaConfiguration"),
	blocked("Only a promotion or a switchover changes an instance's role. Do that by hand, or declare the live value.", nil, "masterInstanceName", "instanceType"),
	blocked("An update cannot shrink a disk. Declare the live size, or turn on storageAutoResize to make this a floor.", isSmaller, diskSize),
	blocked("A private network cannot be removed. Declare the live network, or leave the field out.", desiredIs(""), privateNetwork),
	blocked("An instance cannot move to an older version or another engine. Declare the live version.", isNoUpgrade, "databaseVersion"),
	blocked("There is no way back to the old network architecture. Declare the live value, or leave the field out.",
		desiredIs("OLD_NETWORK_ARCHITECTURE"), "sqlNetworkArchitecture"),
	blocked("There is no way back to a certificate authority of the instance's own. Declare the live value, or leave the field out.",
		desiredIs("GOOGLE_MANAGED_INTERNAL_CA"), serverCAMode),
	blocked("A Backup and DR plan owns these settings. Change the plan, and leave backupConfiguration out.", liveHas(backupTier, "ENHANCED"), backups),
	blocked("A replica takes no backups. Declare these on its primary.", both(desiredIs(true), isReplica), backups+".enabled", pointInTime, logArchiving),
	blocked("MySQL recovers to a point in time from its binary log. Declare binaryLogEnabled in its place.", both(desiredIs(true), runs(mysql)), pointInTime, logArchiving),
	blocked("Only MySQL has a binary log. Declare pointInTimeRecoveryEnabled in its place.", both(desiredIs(true), runs(postgres, sqlServer)), binaryLog),
	blocked("Backups cannot be off while the binary log is on. Declare binaryLogEnabled: false too.", logsWithoutBackups(binaryLog), backups+".enabled"),
	blocked("Backups cannot be off while point-in-time recovery is on. Declare pointInTimeRecoveryEnabled: false too.",
		logsWithoutBackups(pointInTime), backups+".enabled"),
	blocked("This needs backups. Declare enabled: true beside it.", lacksBackups, binaryLog, pointInTime, logArchiving),

	{paths: paths{"databaseVersion", "maintenanceVersion"}, effect: Upgrade},
	{paths: paths{activationPolicy}, when: desiredIs("NEVER"), effect: Restart},
	{paths: paths{"settings.databaseFlags"}, when: flagsRestart, effect: Restart, byFlags: true},
	{paths: paths{sslMode, requireSSL}, when: runs(sqlServer), effect: Restart},
	{paths: paths{"settings.timeZone"}, effect: Restart, advice: "Times that are already stored are not converted to the new zone."},
	// The logs must stop in the same call, so this waits for whatever they do.
	{paths: paths{backups + ".enabled"}, when: stopsLogs, effect: Restart, advice: assumedRestart},
	{effect: Restart, paths: paths{
		tier, availabilityType, privateNetwork, psc + ".pscEnabled", "settings.activeDirectoryConfig", "settings.databaseReplicationEnabled",
		insights + ".queryStringLength", "settings.locationPreference",
	}},
	{paths: paths{"nodeCount"}, when: func(f field) bool { return !isSmaller(f) }, effect: InPlace},
	{effect: InPlace, paths: paths{
		"settings.deletionProtectionEnabled", "settings.retainBackupsOnDelete", "settings.finalBackupConfig",
		backups + ".enabled", backups + ".startTime", backups + ".location", backups + ".backupRetentionSettings", backups + ".transactionLogRetentionDays",
		authorizedNetworks, publicIP, sslMode, requireSSL, "settings.connectorEnforcement", psc + ".allowedConsumerProjects", psc + ".pscAutoConnections",
		diskSize, "settings.storageAutoResize", "settings.storageAutoResizeLimit", "settings.readPoolAutoScaleConfig",
		"settings.userLabels", "settings.maintenanceWindow", "settings.denyMaintenancePeriods", activationPolicy, "settings.databaseFlags",
		insights + ".queryInsightsEnabled", insights + ".recordApplicationTags", insights + ".recordClientAddress",
		"settings.pricingPlan", "settings.replicationLagMaxSeconds", "replicationCluster", "databaseCenterIntegration", "databaseCenterIntegrationEnabled",
	}},
}

func isReplica(f field) bool { return !isZero(f.in.Live["masterInstanceName"]) }

func logsWithoutBackups(log string) condition {
	return func(f field) bool { return f.desired == false && f.in.effective(log) == true && !isReplica(f) }
}

// lacksBackups goes by what a read says, and not by its silence. A replica may keep a binary log without backups.
func lacksBackups(f field) bool {
	return f.desired == true && f.in.effective(backups+".enabled") == false && !isReplica(f)
}

func stopsLogs(f field) bool {
	return f.desired == false && (schema.Get(f.in.Live, binaryLog) == true || schema.Get(f.in.Live, pointInTime) == true)
}
