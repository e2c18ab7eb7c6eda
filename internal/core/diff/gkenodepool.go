package diff

import "github.com/holdfast/holdfast/internal/core/schema"

const (
	taints   = "config.taints"
	podRange = "networkConfig.podIpv4CidrBlock"
)

// machine are the fields that go in one update. Apart, each would recreate the nodes, and a new series may refuse the old disk.
var machine = paths{"config.machineType", "config.diskType", "config.diskSizeGb", "config.bootDisk", "config.storagePools"}

// GKENodePool has the rules for a node pool.
var GKENodePool = Rules{
	creationOnly: paths{"initialNodeCount"},
	remember:     rememberPool,
	rebuild:      rebuildPool,
	defaults:     poolDefaults,
	implications: poolImplications,
	toggles:      poolToggles,
	effects:      poolEffects,
	harms:        poolHarms,
	twins:        poolSuccessors.twins(),

	spellings: append(scopeSpellings("config.oauthScopes", "monitoring", "monitoring.write", "logging.write"), []respelling{
		{name: "an image type ignores case", paths: paths{"config.imageType"}, respell: onText(lowerCase)},
		{name: "a policy's name ignores case", paths: paths{"config.kubeletConfig.memoryManager.policy"}, respell: onText(lowerCase)},
		{name: "an automatic CPU platform is none", paths: paths{"config.minCpuPlatform"}, respell: onText(withoutAutomatic)},
		{name: "GKE adds taints of its own", paths: paths{taints}, respell: withoutGKEsTaints},
	}...),

	acceptances: []acceptance{
		{"a version alias accepts its full version", paths{"version"}, fitsAlias},
		{"under auto-upgrade, the version is a floor", paths{"version"}, wasAutoUpgraded},
		poolSuccessors.overrules(),
		{"GKE chooses what is left blank", paths{podRange, "config.diskType", "config.bootDisk.diskType", "config.machineType", "config.imageType"}, desiredIs("")},
		{"absent means 2 or 3, by the type of disk", paths{"config.kubeletConfig.maxParallelImagePulls"}, isUsualPullCount},
		{"a size accepts any range of that size", paths{podRange}, hasDeclaredSize},
		{"a network's name or URL equals its path", paths{
			"networkConfig.network", "networkConfig.subnetwork", "networkConfig.additionalPodNetworkConfigs.subnetwork",
			"networkConfig.additionalNodeNetworkConfigs.network", "networkConfig.additionalNodeNetworkConfigs.subnetwork",
		}, isSameNetwork},
	},

	// How nodes are replaced is settled before anything that replaces them.
	steps: []step{
		{method: "nodePools.setManagement", paths: paths{"management"}, request: wholeRequest("management")},
		{method: "nodePools.setAutoscaling", paths: paths{"autoscaling"}, request: wholeRequest("autoscaling")},
		poolUpdate("upgradeSettings", "upgradeSettings"),
		poolUpdate("nodeDrainConfig", "nodeDrainConfig"),
		poolUpdate("maintenancePolicy", "maintenancePolicy"),
		{method: "nodePools.update", paths: paths{"config.labels"}, request: nodeLabelsRequest},
		{method: "nodePools.update", paths: paths{taints}, request: taintsRequest},
		poolUpdate("config.tags", "tags.tags"),
		poolUpdate("config.resourceManagerTags", "resourceManagerTags"),
		poolUpdate("locations", "locations"),

		poolUpdate("version", "nodeVersion"),
		poolUpdate("config.imageType", "imageType"),
		{method: "nodePools.update", paths: machine, request: machineRequest},
		poolUpdate("config.accelerators", "accelerators"),
		poolUpdate("config.resourceLabels", "resourceLabels.labels"),
		poolUpdate("config.workloadMetadataConfig", "workloadMetadataConfig"),
		poolUpdate("config.kubeletConfig", "kubeletConfig"),
		poolUpdate("config.linuxNodeConfig", "linuxNodeConfig"),
		poolUpdate("config.windowsNodeConfig", "windowsNodeConfig"),
		poolUpdate("config.containerdConfig", "containerdConfig"),
		poolUpdate("config.loggingConfig", "loggingConfig"),
		poolUpdate("config.gcfsConfig", "gcfsConfig"),
		poolUpdate("config.gvnic", "gvnic"),
		poolUpdate("config.fastSocket", "fastSocket"),
		poolUpdate("config.confidentialNodes", "confidentialNodes"),
		poolUpdate("config.consolidationDelay", "consolidationDelay"),
		poolUpdate("config.flexStart", "flexStart"),
		poolUpdate("config.maxRunDuration", "maxRunDuration"),
		poolUpdate("config.taintConfig", "taintConfig"),
		poolUpdate("networkConfig.enablePrivateNodes", "nodeNetworkConfig.enablePrivateNodes"),
		poolUpdate("networkConfig.networkPerformanceConfig", "nodeNetworkConfig.networkPerformanceConfig"),
	},

	together: []paths{machine, {"autoscaling"}, {"upgradeSettings"}, {"config.linuxNodeConfig.swapConfig"}, {"config.containerdConfig.privateRegistryAccessConfig"}},
	creation: creation{"nodePools.create", poolCreate},
}

// rememberPool drops a count that the autoscaler may move. Without one, it shows that somebody resized the pool.
func rememberPool(snapshot, live map[string]any) {
	if schema.Get(live, "autoscaling.enabled") == true {
		delete(snapshot, "initialNodeCount")
	}
}
