package diff

const (
	activationPolicy   = "settings.activationPolicy"
	availabilityType   = "settings.availabilityType"
	backups            = "settings.backupConfiguration"
	diskSize           = "settings.dataDiskSizeGb"
	edition            = "settings.edition"
	tier               = "settings.tier"
	allocatedIPRange   = "settings.ipConfiguration.allocatedIpRange"
	authorizedNetworks = "settings.ipConfiguration.authorizedNetworks"
	privateNetwork     = "settings.ipConfiguration.privateNetwork"
	publicIP           = "settings.ipConfiguration.ipv4Enabled"
	requireSSL         = "settings.ipConfiguration.requireSsl"
	sslMode            = "settings.ipConfiguration.sslMode"
	primaryZone        = "settings.locationPreference.zone"
	secondaryZone      = "settings.locationPreference.secondaryZone"
	pointInTime        = backups + ".pointInTimeRecoveryEnabled"
	logArchiving       = backups + ".replicationLogArchivingEnabled"
)

// SQLInstance has the rules for an instance.
var SQLInstance = Rules{
	defaults: map[string]string{edition: "ENTERPRISE", "settings.replicationType": "SYNCHRONOUS"},

	spellings: []respelling{
		{name: "a network's name or URL equals its path", paths: paths{privateNetwork}, respell: onText(networkPath), sent: true},
		{name: "an hour needs no leading zero", paths: paths{backups + ".startTime"}, respell: onText(paddedTime), sent: true},
		{name: "a bare address equals its range of one", paths: paths{authorizedNetworks + ".value"}, respell: onText(addressRange)},
		{
			name:  "an instance's name may start with its project",
			paths: paths{"masterInstanceName", "replicationCluster.failoverDrReplicaName"}, respell: onText(withoutProject),
		},
	},

	acceptances: []acceptance{
		{"with automatic growth, the disk size is a floor", paths{diskSize}, diskHasGrown},
		{"a series accepts its minor versions", paths{"databaseVersion"}, runsVersion},
		{"the maintenance version is a floor", paths{"maintenanceVersion"}, liveIsNoOlder},
		{"only a regional instance has a secondary zone", paths{secondaryZone}, isZonal},
		{"a regional instance's zones swap in a failover", paths{primaryZone, secondaryZone}, servesFromDeclaredZones},
		{"backups that are off have no location", paths{backups + ".location"}, backupsAreOff},
		{"log archiving follows point-in-time recovery", paths{logArchiving}, followsPointInTime},
		{"sslMode overrules requireSsl", paths{requireSSL}, contradictsSSLMode},
		{"an unspecified sslMode leaves the choice to requireSsl", paths{sslMode}, desiredIs("SSL_MODE_UNSPECIFIED")},
		{"the autoscaler sets a read pool's size", paths{"nodeCount"}, poolAutoscales},
		{"a replica's connection is not stored", paths{"replicaConfiguration.mysqlReplicaConfiguration"}, liveIsAbsent},
	},

	effects: []effect{
		{
			paths:  paths{"region", "diskEncryptionConfiguration", "settings.dataDiskType", "settings.collation", "settings.timeZone", "replicaConfiguration"},
			effect: Immutable, advice: "This is fixed when an instance is created. Declare the live value, or move the data to a new instance.",
		},
		{
			paths:  paths{"masterInstanceName", "instanceType"},
			effect: Immutable, advice: "Only a promotion or a switchover changes an instance's role. Do that by hand, or declare the live value.",
		},
		{
			paths: paths{diskSize}, when: isSmaller,
			effect: Immutable, advice: "An update cannot shrink a disk. Declare the live size, or turn on storageAutoResize to make this a floor.",
		},
		{
			paths: paths{privateNetwork}, when: desiredIs(""),
			effect: Immutable, advice: "A private network cannot be removed. Declare the live network, or leave the field out.",
		},
		{
			paths: paths{"databaseVersion"}, when: isNoUpgrade,
			effect: Immutable, advice: "An instance cannot move to an older version or another engine. Declare the live version.",
		},
		{paths: paths{"databaseVersion", "maintenanceVersion"}, effect: Upgrade},
		{paths: paths{activationPolicy}, when: desiredIs("NEVER"), effect: Restart},
		{paths: paths{"settings.databaseFlags"}, when: flagsRestart, effect: Restart, byFlags: true},
		{
			// Where Google does not say that a change is free of downtime, it is taken not to be.
			paths: paths{
				tier, edition, availabilityType, privateNetwork, allocatedIPRange, pointInTime, logArchiving, backups + ".binaryLogEnabled",
				"settings.activeDirectoryConfig", "settings.advancedMachineFeatures", "settings.connectionPoolConfig.connectionPoolingEnabled",
				"settings.dataCacheConfig", "settings.databaseReplicationEnabled", "settings.entraidConfig",
				"settings.insightsConfig.queryStringLength", "settings.locationPreference", "sqlNetworkArchitecture",
			},
			effect: Restart,
		},
	},

	safeguards: []safeguard{
		{paths{"settings.deletionProtectionEnabled"}, desiredIs(true), RestoresProtection},
		{paths{publicIP}, desiredIs(false), ClosesNetwork},
		{paths{authorizedNetworks}, onlyClosesNetworks, ClosesNetwork},
	},

	steps: []step{
		{method: "instances.patch", paths: paths{activationPolicy}, when: desiredIs("ALWAYS"), request: instancePatch},
		{method: "instances.patch", paths: paths{"databaseVersion"}, request: upgradePatch},
		{method: "instances.patch", paths: paths{"maintenanceVersion"}, request: instancePatch},
		{method: "instances.patch", paths: paths{"sqlNetworkArchitecture"}, request: instancePatch},
		{method: "instances.patch", paths: paths{edition, tier}, when: editionChanges, request: editionPatch},
		{method: "instances.patch", request: instancePatch},
		{method: "instances.patch", paths: paths{activationPolicy}, when: desiredIs("NEVER"), request: instancePatch},
	},

	together: []paths{
		{edition, tier},
		{sslMode, requireSSL},
		{privateNetwork, allocatedIPRange},
		{availabilityType, primaryZone, secondaryZone},
		{pointInTime, logArchiving},
	},

	starts:   paths{activationPolicy},
	creation: creation{"instances.insert", instanceInsert},
}
