package service_test

import "testing"

func TestWhatAbsenceMeans(t *testing.T) {
	checkFields(t, gkeNodePool, []fieldCase{
		{"config.kubeletConfig", "{cpuCfsQuota: false}", "{}", "", "cpuCfsQuota restart"},
		{"config.kubeletConfig", "{containerLogMaxFiles: 0, imageMinimumGcAge: 120s, memoryManager: {policy: none}, maxParallelImagePulls: 3}", "", "", ""},
		{"config.kubeletConfig", "{containerLogMaxFiles: 6}", "", "", "containerLogMaxFiles restart"},
		{"config.loggingConfig.variantConfig.variant", "DEFAULT", "MAX_THROUGHPUT", "", "variant restart"},
		{"config.containerdConfig.registryHosts", "[{hosts: [{host: h, dialTimeout: 30s}]}]", "[{hosts: [{host: h}]}]", "", ""},
		{"config.linuxNodeConfig.cgroupMode", "CGROUP_MODE_V2", "", "config.effectiveCgroupMode: EFFECTIVE_CGROUP_MODE_V2", ""},
		{"config.linuxNodeConfig.cgroupMode", "CGROUP_MODE_V1", "", "config.effectiveCgroupMode: EFFECTIVE_CGROUP_MODE_V2", "cgroupMode restart"},
	})
	checkFields(t, gkeCluster, []fieldCase{
		{cloudRun + ".disabled", "true", "", "", ""},
		{cloudRun, "{disabled: true}", "{}", "", "disabled assumed"},
		{"ipAllocationPolicy.useRoutes", "true", "", "ipAllocationPolicy.useIpAliases: true", "useRoutes immutable"},
		{"networkConfig.dnsConfig.clusterDns", "KUBE_DNS", "PROVIDER_UNSPECIFIED", "", ""},
	})
	checkFields(t, sqlInstance, []fieldCase{
		{"settings.storageAutoResize", "false", "", "", "storageAutoResize in-place"},
		{insights + ".queryPlansPerMinute", "0", "", "", "queryPlansPerMinute assumed"},
		{"settings.crashSafeReplicationEnabled", "true", "", "", ""},
	})
}

func TestUnspecifiedLeavesTheChoiceToTheServer(t *testing.T) {
	checkFields(t, sqlInstance, []fieldCase{{edition, "EDITION_UNSPECIFIED", "ENTERPRISE_PLUS", "", ""}})
	checkFields(t, gkeNodePool, []fieldCase{
		{"config.reservationAffinity.consumeReservationType", "UNSPECIFIED", "NO_RESERVATION", "", ""},
		{taints, "[{key: a, effect: EFFECT_UNSPECIFIED}]", "[{key: a, effect: NO_SCHEDULE}]", "", ""},
	})
	checkFields(t, gkeCluster, []fieldCase{{"releaseChannel.channel", "UNSPECIFIED", "REGULAR", "", "channel in-place"}})
}

func TestADeprecatedFieldAndItsSuccessorMeanOneThing(t *testing.T) {
	const enforced = evaluationMode + ": " + enforcesPolicy
	checkFields(t, gkeCluster, []fieldCase{
		{binaryAuthorization, "false", "", enforced, "enabled in-place"},
		{binaryAuthorization, "true", "true", evaluationMode + ": DISABLED", "enabled in-place"},
		{evaluationMode, enforcesPolicy, "", binaryAuthorization + ": true", ""},
		{"binaryAuthorization", "{enabled: false, evaluationMode: " + enforcesPolicy + "}", "", enforced, ""},
		{enableRelay, "true", "", relayMode + ": INTERNAL_VPC_LB", ""},
		{relayMode, "DISABLED", "", enableRelay + ": true", "relayMode assumed"},
		{privateEndpoint, "true", "", publicEndpoint + ": false", ""},
		{publicEndpoint, "false", "", "", "enablePublicEndpoint in-place closes-internet"},
		{defaultPrivateNodes, "true", "", privateNodes + ": true", ""},
		{masterNetworks, "{enabled: true, cidrBlocks: []}", "", endpointNetworks + ": {enabled: true, cidrBlocks: [{cidrBlock: 0.0.0.0/0}]}", "cidrBlocks in-place closes-internet"},
	})
	checkFields(t, gkeNodePool, []fieldCase{{"config.bootDisk", "{sizeGb: '50', diskType: pd-ssd}", "", "config: {diskSizeGb: 50, diskType: pd-ssd}", ""}})
	checkFields(t, sqlInstance, []fieldCase{
		{sslMode, "TRUSTED_CLIENT_CERTIFICATE_REQUIRED", "", requireSSL + ": true", ""},
		{sslMode, anySSLMode, "", requireSSL + ": true", "sslMode in-place"},
		{logArchiving, "false", "", pointInTime + ": true", "replicationLogArchivingEnabled assumed"},
	})
}

func TestAWriteThatCannotSucceedIsNotPlanned(t *testing.T) {
	const onMySQL, onPostgres = "databaseVersion: MYSQL_8_0", "databaseVersion: POSTGRES_16"
	checkFields(t, sqlInstance, []fieldCase{
		{backups, "{enabled: false}", "{enabled: true, pointInTimeRecoveryEnabled: true}", onPostgres, "enabled immutable"},
		{backups, "{enabled: false, binaryLogEnabled: false}", "{enabled: true, binaryLogEnabled: true}", onMySQL, "binaryLogEnabled assumed, enabled assumed"},
		{backups, "{binaryLogEnabled: true}", "{enabled: false}", onMySQL, "binaryLogEnabled immutable"},
		{backups, "{binaryLogEnabled: true}", "{enabled: false}", onMySQL + ", masterInstanceName: m", "binaryLogEnabled assumed"},
		{backups, "{enabled: true}", "{enabled: false}", "masterInstanceName: m", "enabled immutable"},
		{backups, "{pointInTimeRecoveryEnabled: true}", "{enabled: true}", onMySQL, "pointInTimeRecoveryEnabled immutable"},
		{backups, "{startTime: '01:00'}", "{enabled: true, backupTier: ENHANCED}", "", "startTime immutable"},
		{"sqlNetworkArchitecture", "NEW_NETWORK_ARCHITECTURE", "OLD_NETWORK_ARCHITECTURE", "", "sqlNetworkArchitecture assumed"},
		{insights, "{queryInsightsEnabled: false, queryStringLength: 4000}", "{queryStringLength: 1024}", "", ""},
		{insights, "{queryStringLength: 4000}", "{queryInsightsEnabled: true}", "", "queryStringLength restart"},
	})
	checkFields(t, gkeCluster, []fieldCase{
		{"networkConfig.enableMultiNetworking", "false", "true", "", "enableMultiNetworking immutable"},
		{"loggingService", "logging.googleapis.com", "logging.googleapis.com/kubernetes", "", "loggingService immutable"},
		{"shieldedNodes.enabled", "false", "true", "autopilot.enabled: true", "enabled immutable"},
		{provisioned + ".imageType", "ubuntu", "COS_CONTAINERD", "", "imageType immutable"},
		{masterNetworks, "{cidrBlocks: [{cidrBlock: 10.0.0.0/8}]}", "{}", "", "cidrBlocks immutable"},
		{masterNetworks, "{enabled: false, cidrBlocks: [{cidrBlock: 10.0.0.0/8}]}", "{}", "", ""},
		{"notificationConfig.pubsub", "{topic: t}", "{}", "", ""},
		{"notificationConfig.pubsub", "{enabled: true, topic: t}", "{}", "", "enabled in-place, topic in-place"},
	})
	checkFields(t, gkeNodePool, []fieldCase{{"autoscaling", "{enabled: false, maxNodeCount: 3}", "", "", ""}})
}

func TestAValueIsComparedByItsType(t *testing.T) {
	const key, write = "projects/p/locations/l/keyRings/r/cryptoKeys/k", "'" + scopePrefix + "logging.write'"
	checkFields(t, sqlInstance, []fieldCase{
		{"settings.denyMaintenancePeriods", "[{startDate: '01-05', endDate: '2027-02-01', time: '00:00:00'}]", "[{startDate: 1-5, endDate: '2027-2-1'}]", "", ""},
		{"settings.denyMaintenancePeriods", "[{startDate: 1-10}]", "[{startDate: 1-1}]", "", "denyMaintenancePeriods in-place"},
		{"diskEncryptionConfiguration.kmsKeyName", "//cloudkms.googleapis.com/" + key, key, "", ""},
		{"diskEncryptionConfiguration.kmsKeyName", key + "2", key, "", "kmsKeyName immutable"},
		{"settings.databaseFlags", "[{name: f, value: 60s}]", "[{name: f, value: 1m}]", "", "databaseFlags restart"},
		{"settings.userLabels", "{day: 01-05}", "{day: 1-5}", "", "day in-place"},
	})
	checkFields(t, gkeCluster, []fieldCase{
		{"notificationConfig.pubsub", "{topic: t}", "{enabled: true, topic: projects/p/topics/t}", "", ""},
		{"notificationConfig.pubsub", "{topic: t}", "{enabled: true, topic: projects/q/topics/t}", "", "topic in-place"},
		{"notificationConfig.pubsub", "{topic: projects/p/topics/t}", "{enabled: true, topic: projects/q/topics/t}", "", "topic in-place"},
		{"fleet.project", "p", "'1234'", "", ""},
	})
	checkFields(t, gkeNodePool, []fieldCase{
		{"config.oauthScopes", "[logging-write, " + write + "]", "[" + write + ", '" + scopePrefix + "monitoring']", "", ""},
		{"config.oauthScopes", "[logging-write]", "[" + write + ", '" + scopePrefix + "cloud-platform']", "", "oauthScopes immutable"},
		{"config.oauthScopes", "[sql]", "[{}, {}]", "", "oauthScopes immutable"},
		{"config.serviceAccount", "Nodes@p.example", "nodes@p.example", "", ""},
	})
}

func TestOnlyWhatIsKnownToBeHarmlessIsInPlace(t *testing.T) {
	checkFields(t, sqlInstance, []fieldCase{
		{"settings.enableGoogleMlIntegration", "true", "", "", "enableGoogleMlIntegration assumed"},
		{psc + ".pscEnabled", "false", "true", "", "pscEnabled restart"},
		{requireSSL, "true", "false", "databaseVersion: SQLSERVER_2022_WEB", "requireSsl restart"},
		{requireSSL, "true", "false", "databaseVersion: POSTGRES_16", "requireSsl in-place"},
		{"settings.timeZone", "a", "b", "", "timeZone restart"},
		{backups + ".backupRetentionSettings.retainedBackups", "30", "7", "", "retainedBackups in-place"},
		{"settings.retainBackupsOnDelete", "true", "", "", "retainBackupsOnDelete in-place"},
	})
	checkFields(t, gkeCluster, []fieldCase{
		{defaultPrivateNodes, "true", "false", "", "defaultEnablePrivateNodes in-place"},
		{defaultPrivateNodes, "true", "false", "autopilot.enabled: true", "defaultEnablePrivateNodes restart"},
		{"networkConfig.enableFqdnNetworkPolicy", "true", "", "", "enableFqdnNetworkPolicy assumed"},
	})
}
