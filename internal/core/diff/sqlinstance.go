package diff

import (
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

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
	psc                = "settings.ipConfiguration.pscConfig"
	dataCache          = "settings.dataCacheConfig.dataCacheEnabled"
	backupTier         = backups + ".backupTier"
	binaryLog          = backups + ".binaryLogEnabled"
	pointInTime        = backups + ".pointInTimeRecoveryEnabled"
	logArchiving       = backups + ".replicationLogArchivingEnabled"
)

// SQLInstance has the rules for an instance.
var SQLInstance = Rules{
	remember:     rememberInstance,
	rebuild:      rebuildInstance,
	defaults:     instanceDefaults,
	unrecorded:   paths{edition, "settings.replicationType"},
	chosenZeros:  paths{insights + ".queryPlansPerMinute"},
	implications: instanceImplications,
	toggles:      instanceToggles,
	effects:      instanceEffects,

	spellings: []respelling{
		{name: "a network's name or URL equals its path", paths: paths{privateNetwork}, respell: onText(networkPath), sent: true},
		{name: "an hour needs no leading zero", paths: paths{backups + ".startTime"}, respell: onText(paddedTime), sent: true},
		{name: "a bare address equals its range of one", paths: paths{authorizedNetworks + ".value"}, respell: onText(addressRange)},
		{
			name:  "an instance's name may start with its project",
			paths: paths{"masterInstanceName", "replicationCluster.failoverDrReplicaName"}, respell: onText(withoutProject),
		},
		{
			name: "a self-managed directory is now called customer-managed", paths: paths{"settings.activeDirectoryConfig.mode"},
			respell: onText(func(_ Input, mode string) string { return strings.Replace(mode, "SELF_", "CUSTOMER_", 1) }),
		},
	},

	acceptances: []acceptance{
		{"with automatic growth, the disk size is a floor", paths{diskSize}, diskHasGrown},
		{"a series accepts its minor versions", paths{"databaseVersion"}, runsVersion},
		{"the maintenance version is a floor", paths{"maintenanceVersion"}, liveIsNoOlder},
		{"only a regional instance has a secondary zone", paths{secondaryZone}, isZonal},
		{"a regional instance's zones swap in a failover", paths{primaryZone, secondaryZone}, servesFromDeclaredZones},
		successors{logArchiving: pointInTime, "databaseCenterIntegrationEnabled": "databaseCenterIntegration"}.overrules(),
		{"sslMode overrules requireSsl", paths{requireSSL}, contradictsSSLMode},
		{"a network's name or URL equals its path", paths{psc + ".pscAutoConnections.consumerNetwork"}, isSameNetwork},
		{"Cloud SQL no longer keeps this setting", paths{
			"settings.authorizedGaeApplications", "settings.crashSafeReplicationEnabled", "settings.locationPreference.followGaeApplication",
			"settings.passwordValidationPolicy.disallowCompromisedCredentials",
		}, func(f field) bool { return isZero(f.live) }},
		{"the autoscaler sets a read pool's size", paths{"nodeCount"}, poolAutoscales},
		{"a replica's connection is not stored", paths{"replicaConfiguration.mysqlReplicaConfiguration"}, liveIsAbsent},
	},

	safeguards: []safeguard{
		{paths{protection}, desiredIs(true), RestoresProtection},
		{paths{publicIP}, desiredIs(false), ClosesNetwork},
		{paths{authorizedNetworks}, onlyClosesNetworks, ClosesNetwork},
		{paths{authorizedNetworks}, closesInstance, ClosesInternet},
		{paths{publicIP}, both(desiredIs(false), closesInstance), ClosesInternet},
	},
	defences: instanceDefences,
	harms:    instanceHarms,
	exceptions: []exception{
		{paths{backups, retained, finalBackup}, isReplica},
		{paths{backups}, liveHas(backupTier, "ENHANCED")},
		{paths{pointInTime, logArchiving}, runs(mysql)},
		{paths{binaryLog}, runs(postgres, sqlServer)},
	},
	twins:  []paths{{sslMode, requireSSL}, {pointInTime, logArchiving}, {"databaseCenterIntegration", "databaseCenterIntegrationEnabled"}},
	ranges: map[string]string{authorizedNetworks: "value"},

	steps: []step{
		{method: "instances.patch", paths: paths{activationPolicy}, when: desiredIs("ALWAYS"), request: instancePatch},
		{method: "instances.patch", paths: paths{"databaseVersion"}, request: upgradePatch},
		{method: "instances.patch", paths: paths{"maintenanceVersion"}, request: instancePatch},
		{method: "instances.patch", paths: paths{"sqlNetworkArchitecture"}, request: instancePatch},
		{method: "instances.patch", paths: paths{edition, tier, dataCache}, when: editionChanges, request: editionPatch},
		{method: "instances.patch", request: instancePatch},
		{method: "instances.patch", paths: paths{activationPolicy}, when: desiredIs("NEVER"), request: instancePatch},
	},

	together: []paths{
		{edition, tier, dataCache},
		{sslMode, requireSSL},
		{privateNetwork, allocatedIPRange},
		{availabilityType, primaryZone, secondaryZone},
		{backups + ".enabled", binaryLog, pointInTime, logArchiving},
	},

	starts:   paths{activationPolicy},
	creation: creation{"instances.insert", instanceInsert},
}

// rememberInstance keeps that a Backup and DR plan owns the backups, without which their settings would mislead.
func rememberInstance(snapshot, live map[string]any) {
	if tier := schema.Get(live, backupTier); tier == "ENHANCED" {
		schema.Set(snapshot, Keys(backupTier), tier)
	}
}
