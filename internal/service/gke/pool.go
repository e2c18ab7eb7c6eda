package gke

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

const (
	taints   = "config.taints"
	podRange = "networkConfig.podIpv4CidrBlock"
)

// machine are the fields that go in one update. Sent separately, each would recreate the nodes, and a new series may refuse the old disk.
var machine = diff.Paths{"config.machineType", "config.diskType", "config.diskSizeGb", "config.bootDisk", "config.storagePools"}

var poolRules = diff.Rules{
	Alternatives: alternatives, Exclusions: exclusions,
	CreationOnly:   diff.Paths{"initialNodeCount"},
	AdjustSnapshot: snapshotPool,
	Rebuild:        rebuildPool,
	Defaults:       poolDefaults,
	Implications:   poolImplications,
	Toggles:        poolToggles,
	Effects:        poolEffects,
	Harms:          poolHarms,
	Aliases:        poolSuccessors.Aliases(),

	Normalisations: append(scopeNormalisations("config.oauthScopes", "monitoring", "monitoring.write", "logging.write"), []diff.Normalisation{
		{Name: "an image type ignores case", Paths: diff.Paths{"config.imageType"}, Normalise: diff.OnText(diff.LowerCase)},
		{Name: "a policy's name ignores case", Paths: diff.Paths{"config.kubeletConfig.memoryManager.policy"}, Normalise: diff.OnText(diff.LowerCase)},
		{Name: "an automatic CPU platform is none", Paths: diff.Paths{"config.minCpuPlatform"}, Normalise: diff.OnText(withoutAutomatic)},
		{Name: "GKE adds taints of its own", Paths: diff.Paths{taints}, Normalise: withoutGKEsTaints},
	}...),

	Acceptances: slices.Concat(machineAcceptances, poolIgnores, []diff.Acceptance{
		{Name: "a version alias accepts its full version", Paths: diff.Paths{"version"}, When: fitsAlias},
		{Name: "under auto-upgrade, the version is a floor", Paths: diff.Paths{"version"}, When: wasAutoUpgraded},
		poolSuccessors.Overrules(),
		{Name: "GKE chooses what is left blank", Paths: diff.Paths{podRange, "config.diskType", "config.bootDisk.diskType", "config.machineType", "config.imageType"}, When: diff.DesiredIs("")},
		{Name: "a size accepts any range of that size", Paths: diff.Paths{podRange}, When: hasDeclaredSize},
		{Name: "a network's name or URL equals its path", Paths: diff.Paths{
			"networkConfig.network", "networkConfig.subnetwork", "networkConfig.additionalPodNetworkConfigs.subnetwork",
			"networkConfig.additionalNodeNetworkConfigs.network", "networkConfig.additionalNodeNetworkConfigs.subnetwork",
		}, When: diff.IsSameNetwork},
	}),

	// The settings that control how nodes are replaced are sent before any change that replaces nodes.
	Steps: []diff.Step{
		{Method: "nodePools.setManagement", Paths: diff.Paths{"management"}, Request: wholeRequest("management")},
		{Method: "nodePools.setAutoscaling", Paths: diff.Paths{"autoscaling"}, Request: wholeRequest("autoscaling")},
		poolUpdate("upgradeSettings", "upgradeSettings"),
		poolUpdate("nodeDrainConfig", "nodeDrainConfig"),
		poolUpdate("maintenancePolicy", "maintenancePolicy"),
		{Method: "nodePools.update", Paths: diff.Paths{"config.labels"}, Request: nodeLabelsRequest},
		{Method: "nodePools.update", Paths: diff.Paths{taints}, Request: taintsRequest},
		poolUpdate("config.tags", "tags.tags"),
		poolUpdate("config.resourceManagerTags", "resourceManagerTags"),
		poolUpdate("locations", "locations"),

		poolUpdate("version", "nodeVersion"),
		poolUpdate("config.imageType", "imageType"),
		{Method: "nodePools.update", Paths: machine, Request: machineRequest},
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

	Together: []diff.Paths{machine, {"autoscaling"}, {"upgradeSettings"}, {"config.linuxNodeConfig.swapConfig"}, {"config.containerdConfig.privateRegistryAccessConfig"}},
	Creation: diff.Step{Method: "nodePools.create", Request: poolCreate},
}

// snapshotPool drops a count that the autoscaler may change. Without an autoscaler, the count shows that somebody resized the pool.
func snapshotPool(snapshot, live map[string]any) {
	if schema.Get(live, "autoscaling.enabled") == true {
		delete(snapshot, "initialNodeCount")
	}
}

// These match the machine types that come with their own local SSDs, with their own GPUs, and with one thread to a core.
var (
	bundlesSSDs  = regexp.MustCompile(`lssd|^(a2-ultragpu|a[3-9]|z\d)`)
	bundlesGPUs  = regexp.MustCompile(`^[ag]\d`)
	singleThread = regexp.MustCompile(`^(t2[ad]|[cn]\da|h\dd?|a4x)-`)
)

// machineAcceptances are the fields in which a zero asks for whatever the machine type or its disk has.
var machineAcceptances = []diff.Acceptance{
	{
		Name: "zero means the machine type's own local SSDs", When: diff.Both(diff.DesiredIsZero, machineIs(bundlesSSDs)),
		Paths: diff.Paths{"config.ephemeralStorageLocalSsdConfig.localSsdCount", "config.localNvmeSsdBlockConfig.localSsdCount"},
	},
	{Name: "none means the machine type's own GPUs", Paths: diff.Paths{"config.accelerators"}, When: diff.Both(asksForNoGPUs, machineIs(bundlesGPUs))},
	{Name: "zero or absent means all of a core's threads", Paths: diff.Paths{"config.advancedMachineFeatures.threadsPerCore"}, When: hasSameThreads},
	{Name: "zero or absent means 2 or 3, by the type of disk", Paths: diff.Paths{"config.kubeletConfig.maxParallelImagePulls"}, When: isUsualPullCount},
	{Name: "zero leaves the choice to GKE", When: diff.DesiredIsZero, Paths: diff.Paths{
		"config.diskSizeGb", "config.bootDisk.sizeGb", diskIOPS, diskThroughput, "maxPodsConstraint.maxPodsPerNode",
	}},
}

func machineIs(types *regexp.Regexp) diff.Condition {
	return func(f diff.Field) bool { return types.MatchString(diff.Text(f.In.Now("config.machineType"))) }
}

func asksForNoGPUs(f diff.Field) bool {
	return diff.DesiredIsZero(f) && (f.Path == "config.accelerators" || f.Path == "config.accelerators.acceleratorCount")
}

func hasSameThreads(f diff.Field) bool {
	all := 2.0
	if machineIs(singleThread)(f) {
		all = 1
	}
	return cmp.Or(diff.Number(f.Desired), all) == cmp.Or(diff.Number(f.Live), all)
}

func isUsualPullCount(f diff.Field) bool {
	isUsual := func(count any) bool { return count == 2.0 || count == 3.0 }
	return f.Live == nil && isUsual(f.Desired) || diff.DesiredIsZero(f) && isUsual(f.Live)
}
