package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

const (
	binaryAuthorization = "binaryAuthorization.enabled"
	evaluationMode      = "binaryAuthorization.evaluationMode"
	enableRelay         = "monitoringConfig.advancedDatapathObservabilityConfig.enableRelay"
	relayMode           = "monitoringConfig.advancedDatapathObservabilityConfig.relayMode"
	privateEndpoint     = "privateClusterConfig.enablePrivateEndpoint"
	publicEndpoint      = ipEndpoints + ".enablePublicEndpoint"
	defaultPrivateNodes = "networkConfig.defaultEnablePrivateNodes"
	masterGlobalAccess  = "privateClusterConfig.masterGlobalAccessConfig.enabled"
	autoKubelet         = "nodePoolAutoConfig.nodeKubeletConfig"
	readOnlyPort        = ".insecureKubeletReadonlyPortEnabled"
	cloudRun            = "addonsConfig.cloudRunConfig"
	enforcesPolicy      = "PROJECT_SINGLETON_POLICY_ENFORCE"
)

var kubeletDefaults = defaults{
	"cpuCfsQuota": true, "cpuCfsQuotaPeriod": "100ms", "cpuManagerPolicy": "none", "memoryManager.policy": "None",
	"topologyManager.policy": "none", "topologyManager.scope": "container", "crashLoopBackOff.maxContainerRestartPeriod": "300s",
	"containerLogMaxFiles": 5.0, "containerLogMaxSize": "10Mi", "containerLogMaxWorkers": 1.0, "containerLogMonitorInterval": "10s",
	"imageGcHighThresholdPercent": 85.0, "imageGcLowThresholdPercent": 80.0, "imageMaximumGcAge": "0s", "imageMinimumGcAge": "2m0s",
}

var linuxDefaults = defaults{
	"nodeVfioConfig.dmaEntryLimit": 65535.0, "nodeKernelModuleLoading.policy": "DO_NOT_ENFORCE_SIGNED_MODULES",
	"transparentHugepageEnabled": "TRANSPARENT_HUGEPAGE_ENABLED_MADVISE", "transparentHugepageDefrag": "TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE",
}

// runtimeDefaults and machineDefaults are in a pool's config, and in what a cluster gives its new pools.
var (
	runtimeDefaults = defaults{
		"loggingConfig.variantConfig.variant":               "DEFAULT",
		"containerdConfig.registryHosts.hosts.dialTimeout":  "30s",
		"containerdConfig.registryHosts.hosts.capabilities": []any{"HOST_CAPABILITY_PULL", "HOST_CAPABILITY_RESOLVE", "HOST_CAPABILITY_PUSH"},
	}
	machineDefaults = defaults{"diskSizeGb": 100.0, "diskType": "pd-standard", "serviceAccount": "default", "imageType": "COS_CONTAINERD"}
	upgradeDefaults = defaults{"strategy": "SURGE", "blueGreenSettings.autoscaledRolloutPolicy.waitForDrainDuration": "259200s"}
)

var poolDefaults = defaults{
	"autoscaling.locationPolicy":                    "BALANCED",
	"maxPodsConstraint.maxPodsPerNode":              "110",
	"config.machineType":                            "e2-medium",
	"config.advancedMachineFeatures.threadsPerCore": "2",
	"config.workloadMetadataConfig.mode":            "GCE_METADATA",
	"config.taintConfig.architectureTaintBehavior":  "ARM",

	"config.reservationAffinity.consumeReservationType":                "ANY_RESERVATION",
	"config.accelerators.gpuDriverInstallationConfig.gpuDriverVersion": "INSTALLATION_DISABLED",
}.and(machineDefaults, "config").and(runtimeDefaults, "config").and(upgradeDefaults, "upgradeSettings").
	and(kubeletDefaults, "config.kubeletConfig").and(linuxDefaults, "config.linuxNodeConfig")

var clusterDefaults = defaults{
	"network": "default",
	"addonsConfig.cloudRunConfig.loadBalancerType": "LOAD_BALANCER_TYPE_EXTERNAL",
	"anonymousAuthenticationConfig.mode":           "ENABLED",
	"autoscaling.autoscalingProfile":               "BALANCED",
	"autoscaling.autopilotGeneralProfile":          "NONE",
	"compliancePostureConfig.mode":                 "DISABLED",
	"databaseEncryption.state":                     "DECRYPTED",
	"defaultMaxPodsConstraint.maxPodsPerNode":      "110",
	"managedOpentelemetryConfig.scope":             "NONE",
	"networkPolicy.provider":                       "CALICO",
	"securityPostureConfig.mode":                   "DISABLED",
	"securityPostureConfig.vulnerabilityMode":      "VULNERABILITY_DISABLED",
	ipEndpoints + ".enabled":                       true,
	publicEndpoint:                                 true,

	"monitoringConfig.managedPrometheusConfig.autoMonitoringConfig.scope": "NONE",
}.and(defaults{"stackType": "IPV4", "ipv6AccessType": "EXTERNAL", "networkTierConfig.networkTier": "NETWORK_TIER_DEFAULT"}, "ipAllocationPolicy").
	and(defaults{
		"datapathProvider": "LEGACY_DATAPATH", "dataplaneV2Config.scalabilityMode": "DISABLED", "gatewayApiConfig.channel": "CHANNEL_DISABLED",
		"dnsConfig.clusterDns": "PLATFORM_DEFAULT", "dnsConfig.clusterDnsScope": "CLUSTER_SCOPE", "dnsConfig.clusterDnsDomain": "cluster.local",
		"inTransitEncryptionConfig": "IN_TRANSIT_ENCRYPTION_DISABLED", "privateIpv6GoogleAccess": "PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED",
	}, "networkConfig").
	and(defaults{"rotationConfig.rotationInterval": "120s"}, "secretManagerConfig", "secretSyncConfig").
	and(machineDefaults, provisioned).and(upgradeDefaults, provisioned+".upgradeSettings").and(runtimeDefaults, nodeDefaults).
	and(kubeletDefaults, nodeDefaults+".nodeKubeletConfig", autoKubelet)

var poolSuccessors = successors{"config.diskSizeGb": "config.bootDisk.sizeGb", "config.diskType": "config.bootDisk.diskType"}

var poolImplications = slices.Concat(
	poolSuccessors.implications(),
	[]implication{
		whenAbsent("networkConfig.enablePrivateNodes", func(in Input) any {
			return cmp.Or(schema.Get(in.Parent, defaultPrivateNodes), schema.Get(in.Parent, privateNodes))
		}),
		whenAbsent("config.linuxNodeConfig.cgroupMode", func(in Input) any {
			return strings.TrimPrefix(text(schema.Get(in.Live, "config.effectiveCgroupMode")), "EFFECTIVE_")
		}),
	},
)

var clusterSuccessors = successors{
	masterNetworks + ".enabled":                           endpointNetworks + ".enabled",
	masterNetworks + ".cidrBlocks":                        endpointNetworks + ".cidrBlocks",
	masterNetworks + ".gcpPublicCidrsAccessEnabled":       endpointNetworks + ".gcpPublicCidrsAccessEnabled",
	masterNetworks + ".privateEndpointEnforcementEnabled": endpointNetworks + ".privateEndpointEnforcementEnabled",
	privateNodes:               defaultPrivateNodes,
	masterGlobalAccess:         ipEndpoints + ".globalAccess",
	provisioned + readOnlyPort: autoKubelet + readOnlyPort,
}

var clusterImplications = slices.Concat(
	clusterSuccessors.implications(),
	// These are fixed at creation, so neither of a pair overrules the other.
	successors{
		endpointSubnetworks[0]:                endpointSubnetworks[1],
		"clusterIpv4Cidr":                     "ipAllocationPolicy.clusterIpv4CidrBlock",
		"ipAllocationPolicy.clusterIpv4Cidr":  "ipAllocationPolicy.clusterIpv4CidrBlock",
		"ipAllocationPolicy.servicesIpv4Cidr": "ipAllocationPolicy.servicesIpv4CidrBlock",
		"ipAllocationPolicy.nodeIpv4Cidr":     "ipAllocationPolicy.nodeIpv4CidrBlock",
	}.implications(),
	[]implication{
		offWithoutBlock(cloudRun), offWithoutBlock("addonsConfig.kubernetesDashboard"), offWithoutBlock("addonsConfig.networkPolicyConfig"),
		whenAbsent("enterpriseConfig.desiredTier", func(in Input) any { return schema.Get(in.Live, "enterpriseConfig.clusterTier") }),
		whenAbsent("ipAllocationPolicy.useRoutes", func(in Input) any { return schema.Get(in.Live, "ipAllocationPolicy.useIpAliases") != true }),
		whenAbsent(privateEndpoint, func(in Input) any { return schema.Get(in.Live, publicEndpoint) == false }),
		whenAbsent(publicEndpoint, func(in Input) any {
			return schema.Get(in.Live, privateEndpoint) != true && schema.Get(in.Live, ipEndpoints+".enabled") != false
		}),
		// Where there is a mode, GKE ignores the flag.
		{binaryAuthorization, func(in Input) any { return liveEvaluationMode(in) == enforcesPolicy }},
		{evaluationMode, liveEvaluationMode},
		whenAbsent(enableRelay, func(in Input) any { return strings.HasSuffix(text(schema.Get(in.Live, relayMode)), "_LB") }),
		whenAbsent(relayMode, func(in Input) any {
			if schema.Get(in.Live, enableRelay) != true {
				return "DISABLED"
			}
			// Either kind of load balancer now means only that the relay is on.
			return map[bool]string{true: "EXTERNAL_LB", false: "INTERNAL_VPC_LB"}[schema.Get(in.Spec, relayMode) == "EXTERNAL_LB"]
		}),
	},
)

// offWithoutBlock is for an add-on that is on if a read has its block, even an empty one, and does not say disabled.
func offWithoutBlock(addon string) implication {
	return whenAbsent(addon+".disabled", func(in Input) any { return schema.Get(in.Live, addon) == nil })
}

func liveEvaluationMode(in Input) any {
	switch mode := schema.Get(in.Live, evaluationMode); {
	case !isUnset(mode):
		return mode
	case schema.Get(in.Live, binaryAuthorization) == true:
		return enforcesPolicy
	}
	return "DISABLED"
}

var poolToggles = []toggle{
	{path: "autoscaling.enabled", governs: paths{"autoscaling"}},
	{path: "upgradeSettings.strategy", off: "SURGE", governs: paths{"upgradeSettings.blueGreenSettings"}, kept: true},
	{path: "upgradeSettings.strategy", off: "BLUE_GREEN", governs: paths{"upgradeSettings.maxSurge", "upgradeSettings.maxUnavailable"}, kept: true},
	{path: "config.linuxNodeConfig.swapConfig.enabled", governs: paths{"config.linuxNodeConfig.swapConfig"}, kept: true},
	{path: "config.containerdConfig.privateRegistryAccessConfig.enabled", governs: paths{"config.containerdConfig.privateRegistryAccessConfig"}, kept: true},
}

var clusterToggles = []toggle{
	{path: "autoscaling.enableNodeAutoprovisioning", governs: paths{"autoscaling.resourceLimits"}},
	{path: "autoscaling.enableNodeAutoprovisioning", governs: paths{provisioned, "autoscaling.autoprovisioningLocations"}, kept: true},
	// A list of networks that nobody switched on is blocked instead: its author takes the cluster to be closed.
	{path: masterNetworks + ".enabled", governs: paths{masterNetworks + ".cidrBlocks"}, kept: true},
	{path: endpointNetworks + ".enabled", governs: paths{endpointNetworks + ".cidrBlocks"}, kept: true},
	{path: "databaseEncryption.state", off: "DECRYPTED", governs: paths{"databaseEncryption"}, kept: true},
	{path: "authenticatorGroupsConfig.enabled", governs: paths{"authenticatorGroupsConfig"}},
	{path: "networkPolicy.enabled", governs: paths{"networkPolicy"}},
	{path: "notificationConfig.pubsub.enabled", governs: paths{"notificationConfig.pubsub"}},
	{path: "addonsConfig.rayOperatorConfig.enabled", governs: paths{"addonsConfig.rayOperatorConfig"}},
	{path: "addonsConfig.lustreCsiDriverConfig.enabled", governs: paths{"addonsConfig.lustreCsiDriverConfig"}},
	{path: "secretManagerConfig.enabled", governs: paths{"secretManagerConfig"}},
	{path: "secretManagerConfig.rotationConfig.enabled", governs: paths{"secretManagerConfig.rotationConfig"}},
	{path: "secretSyncConfig.enabled", governs: paths{"secretSyncConfig"}},
	{path: "secretSyncConfig.rotationConfig.enabled", governs: paths{"secretSyncConfig.rotationConfig"}},
	{path: "ipAllocationPolicy.stackType", off: "IPV4", governs: paths{"ipAllocationPolicy.ipv6AccessType"}},
	{path: "enableTpu", governs: paths{"ipAllocationPolicy.tpuIpv4CidrBlock"}},
}
