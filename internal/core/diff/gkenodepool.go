package diff

import "github.com/holdfast/holdfast/internal/core/schema"

const (
	taints   = "config.taints"
	podRange = "networkConfig.podIpv4CidrBlock"
)

// GKENodePool has the rules for a node pool.
var GKENodePool = Rules{
	creationOnly: paths{"initialNodeCount"},
	remember:     rememberPool,

	spellings: []respelling{
		{name: "an image type ignores case", paths: paths{"config.imageType"}, respell: onText(lowerCase)},
		{name: "an automatic CPU platform is none", paths: paths{"config.minCpuPlatform"}, respell: onText(withoutAutomatic)},
		{name: "GKE adds taints of its own", paths: paths{taints}, respell: withoutGKEsTaints},
	},

	acceptances: []acceptance{
		{"a version alias accepts its full version", paths{"version"}, fitsAlias},
		{"under auto-upgrade, the version is a floor", paths{"version"}, wasAutoUpgraded},
		{"a size accepts any range of that size", paths{podRange}, hasDeclaredSize},
		{"a network's name or URL equals its path", paths{
			"networkConfig.network", "networkConfig.subnetwork", "networkConfig.additionalPodNetworkConfigs.subnetwork",
			"networkConfig.additionalNodeNetworkConfigs.network", "networkConfig.additionalNodeNetworkConfigs.subnetwork",
		}, isSameNetwork},
	},

	effects: []effect{
		{
			paths: paths{
				"config.serviceAccount", "config.oauthScopes", "config.preemptible", "config.spot", "config.metadata", "config.localSsdCount",
				"config.minCpuPlatform", "config.shieldedInstanceConfig", "config.bootDiskKmsKey", "maxPodsConstraint", "placementPolicy",
				podRange, "networkConfig.podRange", "networkConfig.network", "networkConfig.subnetwork",
			},
			effect: Immutable, advice: "This is fixed when a node pool is created. Declare the live value, or add a new pool, drain this one and delete it by hand.",
		},
		{paths: paths{"version"}, effect: Upgrade},
		{paths: paths{"locations"}, when: removesEntry, effect: Restart},
		{paths: paths{taints}, when: evictsPods, effect: Restart},
		{paths: paths{taints, "config.labels", "config.tags", "config.resourceManagerTags"}, effect: InPlace},
		// Where Google does not say that running nodes take a change, it is taken to recreate them.
		{paths: paths{"config", "networkConfig"}, effect: Restart},
	},

	// How nodes are replaced is settled before anything that replaces them.
	steps: []step{
		{method: "nodePools.setManagement", paths: paths{"management"}, request: wholeRequest("management")},
		{method: "nodePools.setAutoscaling", paths: paths{"autoscaling"}, request: wholeRequest("autoscaling")},
		poolUpdate("upgradeSettings", "upgradeSettings"),
		poolUpdate("nodeDrainConfig", "nodeDrainConfig"),
		poolUpdate("maintenancePolicy", "maintenancePolicy"),
		poolUpdate("config.labels", "labels.labels"),
		{method: "nodePools.update", paths: paths{taints}, request: taintsRequest},
		poolUpdate("config.tags", "tags.tags"),
		poolUpdate("config.resourceManagerTags", "resourceManagerTags"),
		poolUpdate("locations", "locations"),

		poolUpdate("version", "nodeVersion"),
		poolUpdate("config.imageType", "imageType"),
		poolUpdate("config.machineType", "machineType"),
		poolUpdate("config.diskType", "diskType"),
		poolUpdate("config.diskSizeGb", "diskSizeGb"),
		poolUpdate("config.bootDisk", "bootDisk"),
		poolUpdate("config.storagePools", "storagePools"),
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

	together: []paths{{"autoscaling"}, {"upgradeSettings"}, {"config.linuxNodeConfig.swapConfig"}, {"config.containerdConfig.privateRegistryAccessConfig"}},
	creation: creation{"nodePools.create", poolCreate},
}

// rememberPool drops a count that the autoscaler may move. Without one, it shows that somebody resized the pool.
func rememberPool(snapshot, live map[string]any) {
	if schema.Get(live, "autoscaling.enabled") == true {
		delete(snapshot, "initialNodeCount")
	}
}
