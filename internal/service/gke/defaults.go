package gke

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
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

var kubeletDefaults = diff.Defaults{
	"cpuCfsQuota": true, "cpuCfsQuotaPeriod": "100ms", "cpuManagerPolicy": "none", "memoryManager.policy": "None",
	"topologyManager.policy": "none", "topologyManager.scope": "container", "crashLoopBackOff.maxContainerRestartPeriod": "300s",
	"containerLogMaxFiles": 5.0, "containerLogMaxSize": "10Mi", "containerLogMaxWorkers": 1.0, "containerLogMonitorInterval": "10s",
	"imageGcHighThresholdPercent": 85.0, "imageGcLowThresholdPercent": 80.0, "imageMaximumGcAge": "0s", "imageMinimumGcAge": "2m0s",
}

var linuxDefaults = diff.Defaults{
	"nodeVfioConfig.dmaEntryLimit": 65535.0, "nodeKernelModuleLoading.policy": "DO_NOT_ENFORCE_SIGNED_MODULES",
	"transparentHugepageEnabled": "TRANSPARENT_HUGEPAGE_ENABLED_MADVISE", "transparentHugepageDefrag": "TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE",
}

// runtimeDefaults and machineDefaults are in a pool's config, and in what a cluster gives its new pools.
var (
	runtimeDefaults = diff.Defaults{
		"loggingConfig.variantConfig.variant":               "DEFAULT",
		"containerdConfig.registryHosts.hosts.dialTimeout":  "30s",
		"containerdConfig.registryHosts.hosts.capabilities": []any{"HOST_CAPABILITY_PULL", "HOST_CAPABILITY_RESOLVE", "HOST_CAPABILITY_PUSH"},
	}
	machineDefaults = diff.Defaults{"diskSizeGb": 100.0, "diskType": "pd-standard", "serviceAccount": "default", "imageType": "COS_CONTAINERD"}
	upgradeDefaults = diff.Defaults{"strategy": "SURGE", "blueGreenSettings.autoscaledRolloutPolicy.waitForDrainDuration": "259200s"}
)

var poolDefaults = diff.Defaults{
	"autoscaling.locationPolicy":                    "BALANCED",
	"maxPodsConstraint.maxPodsPerNode":              "110",
	"config.machineType":                            "e2-medium",
	"config.advancedMachineFeatures.threadsPerCore": "2",
	"config.workloadMetadataConfig.mode":            "GCE_METADATA",
	"config.taintConfig.architectureTaintBehavior":  "ARM",

	"config.reservationAffinity.consumeReservationType":                "ANY_RESERVATION",
	"config.accelerators.gpuDriverInstallationConfig.gpuDriverVersion": "INSTALLATION_DISABLED",
}.And(machineDefaults, "config").And(runtimeDefaults, "config").And(upgradeDefaults, "upgradeSettings").
	And(kubeletDefaults, "config.kubeletConfig").And(linuxDefaults, "config.linuxNodeConfig")

var clusterDefaults = diff.Defaults{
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
	ipAccess:       true,
	publicEndpoint: true,

	"monitoringConfig.managedPrometheusConfig.autoMonitoringConfig.scope": "NONE",
}.And(diff.Defaults{"stackType": "IPV4", "ipv6AccessType": "EXTERNAL", "networkTierConfig.networkTier": "NETWORK_TIER_DEFAULT"}, "ipAllocationPolicy").
	And(diff.Defaults{
		"datapathProvider": "LEGACY_DATAPATH", "dataplaneV2Config.scalabilityMode": "DISABLED", "gatewayApiConfig.channel": "CHANNEL_DISABLED",
		"dnsConfig.clusterDns": "PLATFORM_DEFAULT", "dnsConfig.clusterDnsScope": "CLUSTER_SCOPE", "dnsConfig.clusterDnsDomain": "cluster.local",
		"inTransitEncryptionConfig": "IN_TRANSIT_ENCRYPTION_DISABLED", "privateIpv6GoogleAccess": "PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED",
	}, "networkConfig").
	And(diff.Defaults{"rotationConfig.rotationInterval": "120s"}, "secretManagerConfig", "secretSyncConfig").
	And(machineDefaults, provisioned).And(upgradeDefaults, provisioned+".upgradeSettings").And(runtimeDefaults, nodeDefaults).
	And(kubeletDefaults, nodeDefaults+".nodeKubeletConfig", autoKubelet)

var poolSuccessors = diff.Successors{"config.diskSizeGb": "config.bootDisk.sizeGb", "config.diskType": "config.bootDisk.diskType"}

var poolImplications = slices.Concat(
	poolSuccessors.Implications(),
	[]diff.Implication{
		diff.WhenAbsent("networkConfig.enablePrivateNodes", func(in diff.Input) any {
			return cmp.Or(schema.Get(in.Parent, defaultPrivateNodes), schema.Get(in.Parent, privateNodes))
		}),
		diff.WhenAbsent("config.linuxNodeConfig.cgroupMode", func(in diff.Input) any {
			return strings.TrimPrefix(diff.Text(in.Now("config.effectiveCgroupMode")), "EFFECTIVE_")
		}),
	},
)

var clusterSuccessors = diff.Successors{
	masterNetworks + ".enabled":                           endpointNetworks + ".enabled",
	masterNetworks + ".cidrBlocks":                        endpointNetworks + ".cidrBlocks",
	masterNetworks + ".gcpPublicCidrsAccessEnabled":       endpointNetworks + ".gcpPublicCidrsAccessEnabled",
	masterNetworks + ".privateEndpointEnforcementEnabled": endpointNetworks + ".privateEndpointEnforcementEnabled",
	privateNodes:               defaultPrivateNodes,
	masterGlobalAccess:         ipEndpoints + ".globalAccess",
	provisioned + readOnlyPort: autoKubelet + readOnlyPort,
}

var clusterImplications = slices.Concat(
	clusterSuccessors.Implications(),
	// These are fixed at creation, so neither of a pair overrules the other.
	diff.Successors{
		endpointSubnetworks[0]:                endpointSubnetworks[1],
		"clusterIpv4Cidr":                     "ipAllocationPolicy.clusterIpv4CidrBlock",
		"ipAllocationPolicy.clusterIpv4Cidr":  "ipAllocationPolicy.clusterIpv4CidrBlock",
		"ipAllocationPolicy.servicesIpv4Cidr": "ipAllocationPolicy.servicesIpv4CidrBlock",
		"ipAllocationPolicy.nodeIpv4Cidr":     "ipAllocationPolicy.nodeIpv4CidrBlock",
	}.Implications(),
	[]diff.Implication{
		offWithoutBlock(cloudRun), offWithoutBlock("addonsConfig.kubernetesDashboard"), offWithoutBlock("addonsConfig.networkPolicyConfig"),
		diff.WhenAbsent("enterpriseConfig.desiredTier", func(in diff.Input) any { return in.Now("enterpriseConfig.clusterTier") }),
		diff.WhenAbsent("ipAllocationPolicy.useRoutes", func(in diff.Input) any { return in.Now("ipAllocationPolicy.useIpAliases") != true }),
		diff.WhenAbsent(privateEndpoint, func(in diff.Input) any { return in.Now(publicEndpoint) == false }),
		diff.WhenAbsent(publicEndpoint, func(in diff.Input) any {
			return in.Now(privateEndpoint) != true && in.Now(ipAccess) != false
		}),
		// Where there is a mode, GKE ignores the flag.
		{Path: binaryAuthorization, Value: func(in diff.Input) any { return liveEvaluationMode(in) == enforcesPolicy }},
		{Path: evaluationMode, Value: liveEvaluationMode},
		diff.WhenAbsent(enableRelay, func(in diff.Input) any { return strings.HasSuffix(diff.Text(in.Now(relayMode)), "_LB") }),
		diff.WhenAbsent(relayMode, func(in diff.Input) any {
			if in.Now(enableRelay) != true {
				return "DISABLED"
			}
			// Either kind of load balancer now means only that the relay is on.
			if schema.Get(in.Spec, relayMode) == "EXTERNAL_LB" {
				return "EXTERNAL_LB"
			}
			return "INTERNAL_VPC_LB"
		}),
	},
)

// offWithoutBlock is for an add-on that is on if a read has its block, even an empty one, and does not say disabled.
func offWithoutBlock(addon string) diff.Implication {
	return diff.WhenAbsent(addon+".disabled", func(in diff.Input) any { return in.Now(addon) == nil })
}

func liveEvaluationMode(in diff.Input) any {
	switch mode := in.Now(evaluationMode); {
	case !diff.IsUnset(mode):
		return mode
	case in.Now(binaryAuthorization) == true:
		return enforcesPolicy
	}
	return "DISABLED"
}
