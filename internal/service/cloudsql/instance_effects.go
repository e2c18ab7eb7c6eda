package cloudsql

import (
	"github.com/holdfast/holdfast/internal/core/diff"
)

var instanceEffects = []diff.EffectRule{
	diff.Blocked("This is fixed when an instance is created. Declare the live value, or move the data to a new instance.", nil,
		"region", "diskEncryptionConfiguration", "settings.dataDiskType", "settings.collation", "replicaConfiguration"),
	diff.Blocked("Only a promotion or a switchover changes an instance's role. Do that by hand, or declare the live value.", nil, "masterInstanceName", "instanceType"),
	diff.Blocked("An update cannot shrink a disk. Declare the live size, or turn on storageAutoResize to make this a floor.", isSmaller, diskSize),
	diff.Blocked("A private network cannot be removed. Declare the live network, or leave the field out.", diff.DesiredIs(""), privateNetwork),
	diff.Blocked("An instance cannot move to an older version or another engine. Declare the live version.", isNoUpgrade, "databaseVersion"),
	diff.Blocked("An instance cannot return to the old network architecture. Declare the live value, or leave the field out.",
		diff.DesiredIs("OLD_NETWORK_ARCHITECTURE"), "sqlNetworkArchitecture"),
	diff.Blocked("An instance cannot return to a certificate authority of its own. Declare the live value, or leave the field out.",
		diff.DesiredIs("GOOGLE_MANAGED_INTERNAL_CA"), serverCAMode),
	diff.Blocked("A Backup and DR plan owns these settings. Change the plan, and leave backupConfiguration out.", diff.LiveHas(backupTier, "ENHANCED"), backups),
	diff.Blocked("A replica takes no backups. Declare these on its primary.", diff.Both(diff.DesiredIs(true), isReplica), backups+".enabled", pointInTime, logArchiving),
	diff.Blocked("MySQL recovers to a point in time from its binary log. Declare binaryLogEnabled in its place.", diff.Both(diff.DesiredIs(true), runs(mysql)), pointInTime, logArchiving),
	diff.Blocked("Only MySQL has a binary log. Declare pointInTimeRecoveryEnabled in its place.", diff.Both(diff.DesiredIs(true), runs(postgres, sqlServer)), binaryLog),
	diff.Blocked("Backups cannot be off while the binary log is on. Declare binaryLogEnabled: false too.", logsWithoutBackups(binaryLog), backups+".enabled"),
	diff.Blocked("Backups cannot be off while point-in-time recovery is on. Declare pointInTimeRecoveryEnabled: false too.",
		logsWithoutBackups(pointInTime), backups+".enabled"),
	diff.Blocked("This needs backups. Declare enabled: true beside it.", lacksBackups, binaryLog, pointInTime, logArchiving),

	{Paths: diff.Paths{"databaseVersion", "maintenanceVersion"}, Effect: diff.Upgrade},
	{Paths: diff.Paths{activationPolicy}, When: diff.DesiredIs("NEVER"), Effect: diff.Restart},
	{Paths: diff.Paths{"settings.databaseFlags"}, When: flagsRestart, Effect: diff.Restart, ByOptions: true},
	{Paths: diff.Paths{sslMode, requireSSL}, When: runs(sqlServer), Effect: diff.Restart},
	{Paths: diff.Paths{"settings.timeZone"}, Effect: diff.Restart, Advice: "Times that are already stored are not converted to the new zone."},
	// The logs must stop in the same call, so this change is treated as a restart, as stopping the logs is.
	{Paths: diff.Paths{backups + ".enabled"}, When: stopsLogs, Effect: diff.Restart, Advice: diff.AssumedRestart},
	{Effect: diff.Restart, Paths: diff.Paths{
		tier, availabilityType, privateNetwork, psc + ".pscEnabled", "settings.activeDirectoryConfig", "settings.databaseReplicationEnabled",
		insights + ".queryStringLength", "settings.locationPreference",
	}},
	{Paths: diff.Paths{"nodeCount"}, When: func(f diff.Field) bool { return !isSmaller(f) }, Effect: diff.InPlace},
	{Effect: diff.InPlace, Paths: diff.Paths{
		protection, retained, finalBackup,
		backups + ".enabled", backups + ".startTime", backups + ".location", backups + ".backupRetentionSettings", backups + ".transactionLogRetentionDays",
		authorizedNetworks, publicIP, sslMode, requireSSL, "settings.connectorEnforcement", psc + ".allowedConsumerProjects", psc + ".pscAutoConnections",
		diskSize, "settings.storageAutoResize", "settings.storageAutoResizeLimit", "settings.readPoolAutoScaleConfig",
		"settings.userLabels", "settings.maintenanceWindow", "settings.denyMaintenancePeriods", activationPolicy, "settings.databaseFlags",
		insights + ".queryInsightsEnabled", insights + ".recordApplicationTags", insights + ".recordClientAddress",
		"settings.pricingPlan", "settings.replicationLagMaxSeconds", "replicationCluster", "databaseCenterIntegration", "databaseCenterIntegrationEnabled",
	}},
}

func isReplica(f diff.Field) bool { return !diff.IsZero(f.In.Live["masterInstanceName"]) }

func logsWithoutBackups(log string) diff.Condition {
	return func(f diff.Field) bool { return f.Desired == false && f.In.Effective(log) == true && !isReplica(f) }
}

// lacksBackups needs backups to be explicitly off, and not merely absent from a read. A replica may keep a binary log without backups.
func lacksBackups(f diff.Field) bool {
	return f.Desired == true && f.In.Effective(backups+".enabled") == false && !isReplica(f)
}

func stopsLogs(f diff.Field) bool {
	return f.Desired == false && (f.In.Now(binaryLog) == true || f.In.Now(pointInTime) == true)
}
