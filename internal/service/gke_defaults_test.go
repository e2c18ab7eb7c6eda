package service_test

import (
	"slices"
	"testing"
)

// The discovery document of container/v1 states these, of the field or of one of its values, unless a comment says otherwise.
var (
	kubeletAnswers = []answer{
		{"containerLogMaxFiles", "5", "6", ""},
		{"containerLogMaxSize", "10Mi", "20Mi", ""},
		{"containerLogMaxWorkers", "1", "2", ""},
		{"containerLogMonitorInterval", "10s", "20s", ""},
		{"cpuCfsQuota", "true", "false", ""},
		{"cpuManagerPolicy", "none", "static", ""},
		{"crashLoopBackOff.maxContainerRestartPeriod", "300s", "60s", ""}, // the "maximum", which is "300 seconds"
		{"imageGcHighThresholdPercent", "85", "84", ""},
		{"imageGcLowThresholdPercent", "80", "79", ""},
		{"imageMaximumGcAge", "0s", "1h", ""},
		{"imageMinimumGcAge", "2m0s", "1m", ""},
		{"memoryManager.policy", "none", "static", ""},
		{"topologyManager.policy", "none", "restricted", ""},
		{"topologyManager.scope", "container", "pod", ""},
	}
	runtimeAnswers = []answer{
		{"containerdConfig.registryHosts.hosts.capabilities", "[HOST_CAPABILITY_PULL, HOST_CAPABILITY_PUSH, HOST_CAPABILITY_RESOLVE]", "[HOST_CAPABILITY_PULL]", ""},
		{"containerdConfig.registryHosts.hosts.dialTimeout", "30s", "180s", ""},
		{"loggingConfig.variantConfig.variant", "DEFAULT", "MAX_THROUGHPUT", ""},
	}
	machineAnswers = []answer{
		{"diskSizeGb", "100", "200", ""},
		{"diskType", "pd-standard", "pd-balanced", ""},
		{"serviceAccount", "default", "nodes@p.iam.gserviceaccount.com", ""},
	}
	upgradeAnswers = []answer{
		{"strategy", "SURGE", "BLUE_GREEN", ""},
		{"blueGreenSettings.autoscaledRolloutPolicy.waitForDrainDuration", "259200s", "86400s", ""}, // "3 days"
	}

	clusterAnswers = []answer{
		{"autoscaling.autopilotGeneralProfile", "NONE", "NO_PERFORMANCE", ""},
		{"autoscaling.autoscalingProfile", "BALANCED", "OPTIMIZE_UTILIZATION", ""},
		{"ipAllocationPolicy.ipv6AccessType", "EXTERNAL", "INTERNAL", "ipAllocationPolicy.stackType: IPV4_IPV6"},
		{"ipAllocationPolicy.networkTierConfig.networkTier", "NETWORK_TIER_DEFAULT", "NETWORK_TIER_STANDARD", ""},
		{"ipAllocationPolicy.stackType", "IPV4", "IPV4_IPV6", ""},
		{"network", "default", "shared", ""},
		{"networkConfig.datapathProvider", "LEGACY_DATAPATH", "ADVANCED_DATAPATH", ""}, // "the IPTables-based kube-proxy"
		{"networkConfig.dnsConfig.clusterDns", "PLATFORM_DEFAULT", "CLOUD_DNS", ""},
		{"networkConfig.dnsConfig.clusterDnsDomain", "cluster.local", "shop.internal", ""}, // gcloud's help for --cluster-dns-domain
		{"networkConfig.dnsConfig.clusterDnsScope", "CLUSTER_SCOPE", "VPC_SCOPE", ""},
		{"networkConfig.privateIpv6GoogleAccess", "PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED", "PRIVATE_IPV6_GOOGLE_ACCESS_TO_GOOGLE", ""},
		{"secretManagerConfig.rotationConfig.rotationInterval", "120s", "300s", "secretManagerConfig: {enabled: true, rotationConfig: {enabled: true}}"},
		{"secretSyncConfig.rotationConfig.rotationInterval", "120s", "300s", "secretSyncConfig: {enabled: true, rotationConfig: {enabled: true}}"},
	}
	poolAnswers = answersAt([]answer{
		{"accelerators.gpuDriverInstallationConfig.gpuDriverVersion", "INSTALLATION_DISABLED", "DEFAULT", ""},
		{"kubeletConfig.memoryManager.policy", "none", "static", ""},
		{"linuxNodeConfig.nodeKernelModuleLoading.policy", "DO_NOT_ENFORCE_SIGNED_MODULES", "ENFORCE_SIGNED_MODULES", ""},
		{"linuxNodeConfig.nodeVfioConfig.dmaEntryLimit", "65535", "131070", ""},
		{"linuxNodeConfig.transparentHugepageDefrag", "TRANSPARENT_HUGEPAGE_DEFRAG_MADVISE", "TRANSPARENT_HUGEPAGE_DEFRAG_NEVER", ""},
		{"linuxNodeConfig.transparentHugepageEnabled", "TRANSPARENT_HUGEPAGE_ENABLED_MADVISE", "TRANSPARENT_HUGEPAGE_ENABLED_NEVER", ""},
		{"machineType", "e2-medium", "e2-small", ""},
		{"taintConfig.architectureTaintBehavior", "ARM", "NONE", ""},
	}, "config")
)

// Neither the discovery document nor gcloud's help states these, so they are only held as they are. Add none.
var (
	kubeletAssumed = []answer{{"cpuCfsQuotaPeriod", "100ms", "300ms", ""}}
	machineAssumed = []answer{{"imageType", "COS_CONTAINERD", "UBUNTU_CONTAINERD", ""}}

	clusterAssumed = []answer{
		// A feature that nobody switched on is taken to be off.
		{"anonymousAuthenticationConfig.mode", "ENABLED", "LIMITED", ""},
		{"compliancePostureConfig.mode", "DISABLED", "ENABLED", ""},
		{"databaseEncryption.state", "DECRYPTED", "ENCRYPTED", ""},
		{"managedOpentelemetryConfig.scope", "NONE", "COLLECTION_AND_INSTRUMENTATION_COMPONENTS", ""},
		{"monitoringConfig.managedPrometheusConfig.autoMonitoringConfig.scope", "NONE", "ALL", ""},
		{"networkConfig.dataplaneV2Config.scalabilityMode", "DISABLED", "SCALE_OPTIMIZED", ""},
		{"networkConfig.gatewayApiConfig.channel", "CHANNEL_DISABLED", "CHANNEL_STANDARD", ""},
		{"networkConfig.inTransitEncryptionConfig", "IN_TRANSIT_ENCRYPTION_DISABLED", "IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT", ""},
		{"securityPostureConfig.mode", "DISABLED", "BASIC", ""},
		{"securityPostureConfig.vulnerabilityMode", "VULNERABILITY_DISABLED", "VULNERABILITY_BASIC", ""},

		{"addonsConfig.cloudRunConfig.loadBalancerType", "LOAD_BALANCER_TYPE_EXTERNAL", "LOAD_BALANCER_TYPE_INTERNAL", ""},
		{"controlPlaneEndpointsConfig.ipEndpointsConfig.enabled", "true", "false", ""},
		{"controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint", "true", "false", ""},
		{"defaultMaxPodsConstraint.maxPodsPerNode", "'110'", "'64'", ""},
		{"networkPolicy.provider", "CALICO", "", "networkPolicy.enabled: true"},
	}
	poolAssumed = []answer{
		{"autoscaling.locationPolicy", "BALANCED", "ANY", "autoscaling.enabled: true"},
		{"config.advancedMachineFeatures.threadsPerCore", "'2'", "'1'", ""}, // Google says the most that the processor supports.
		{"config.reservationAffinity.consumeReservationType", "ANY_RESERVATION", "NO_RESERVATION", ""},
		{"config.workloadMetadataConfig.mode", "GCE_METADATA", "GKE_METADATA", ""},
		{"maxPodsConstraint.maxPodsPerNode", "'110'", "'64'", ""},
	}
)

func TestEveryGKEDefaultHoldsBothWays(t *testing.T) {
	kubelet, machine := slices.Concat(kubeletAnswers, kubeletAssumed), slices.Concat(machineAnswers, machineAssumed)
	checkDefaults(t, gkeCluster, clusterAnswers, clusterAssumed,
		answersAt(kubelet, "nodePoolAutoConfig.nodeKubeletConfig", "nodePoolDefaults.nodeConfigDefaults.nodeKubeletConfig"),
		answersAt(runtimeAnswers, "nodePoolDefaults.nodeConfigDefaults"),
		answersAt(machine, "autoscaling.autoprovisioningNodePoolDefaults"),
		answersAt(upgradeAnswers, "autoscaling.autoprovisioningNodePoolDefaults.upgradeSettings"))
	checkDefaults(t, gkeNodePool, poolAnswers, poolAssumed,
		answersAt(kubelet, "config.kubeletConfig"), answersAt(runtimeAnswers, "config"), answersAt(machine, "config"), answersAt(upgradeAnswers, "upgradeSettings"))
}
