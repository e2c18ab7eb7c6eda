package diff

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

const (
	fixedInCluster = "This is fixed when a cluster is created. Declare the live value, or move the workloads to a new cluster."
	staysOn        = "GKE cannot switch this off once it is on. Declare the live value, or leave the field out."
	setByAutopilot = "Autopilot fixes this setting. Declare the live value, or leave the field out."
	noDocker       = "GKE has refused images with Docker since 1.24. Declare the image's containerd variant, such as COS_CONTAINERD."
)

var clusterEffects = []effect{
	blocked("GKE kept no such range: it applies only to a cluster that is created with private nodes. Leave the field out.", liveIsAbsent, masterRange),
	blocked("No call changes this older field. Declare networkConfig.defaultEnablePrivateNodes in its place.", nil, privateNodes),
	blocked(fixedInCluster, nil, slices.Concat(clusterRanges, endpointSubnetworks)...),
	blocked(fixedInCluster, nil,
		"description", "network", "subnetwork", "autopilot.enabled", "defaultMaxPodsConstraint", "confidentialNodes", "enableKubernetesAlpha",
		"ipAllocationPolicy.clusterSecondaryRangeName", "ipAllocationPolicy.servicesSecondaryRangeName",
		"ipAllocationPolicy.useIpAliases", "ipAllocationPolicy.useRoutes"),
	blocked(fixedInCluster, liveHas("networkConfig.dnsConfig.clusterDnsScope", "VPC_SCOPE"), "networkConfig.dnsConfig"),
	blocked(staysOn, desiredIs(false), "networkConfig.enableL4ilbSubsetting", "networkConfig.enableMultiNetworking"),
	blocked(noDocker, usesDocker, provisioned+".imageType"),
	blocked("GKE has not had this since 1.15. Declare the live value, or leave the field out.", isRetired,
		"loggingService", "monitoringService", "addonsConfig.kubernetesDashboard"),
	blocked("Dataplane V2 enforces network policy by itself, and GKE refuses Calico beside it. Leave the field out.",
		both(desiredIs(true), liveHas("networkConfig.datapathProvider", "ADVANCED_DATAPATH")), "networkPolicy.enabled"),
	blocked("Authorized networks are off, so this list closes nothing. Declare enabled: true beside it.", listsUnusedNetworks,
		masterNetworks+".cidrBlocks", endpointNetworks+".cidrBlocks"),
	blocked(setByAutopilot, both(isAutopilot, switchesOff),
		"shieldedNodes", "workloadIdentityConfig", "verticalPodAutoscaling", "autoscaling.enableNodeAutoprovisioning", "releaseChannel",
		"networkConfig.gatewayApiConfig", "networkConfig.enableIntraNodeVisibility", "addonsConfig.dnsCacheConfig"),

	{paths: paths{masterVersion}, effect: Upgrade},
	{paths: paths{"locations"}, when: removesEntry, effect: Restart},
	{paths: paths{defaultPrivateNodes}, when: isAutopilot, effect: Restart},
	// These recreate nodes, at once or in the next maintenance window.
	{effect: Restart, paths: paths{
		"networkPolicy", "shieldedNodes", "addonsConfig.networkPolicyConfig", "addonsConfig.dnsCacheConfig", "networkConfig.enableIntraNodeVisibility",
	}},
	{effect: InPlace, paths: paths{
		masterNetworks, endpoints, privateEndpoint, "privateClusterConfig.masterGlobalAccessConfig", defaultPrivateNodes,
		"legacyAbac", "anonymousAuthenticationConfig", "authenticatorGroupsConfig", "rbacBindingConfig", "binaryAuthorization",
		"resourceLabels", "maintenancePolicy", "releaseChannel", "gkeAutoUpgradeConfig", "notificationConfig",
		"loggingService", "monitoringService", "loggingConfig", "monitoringConfig.componentConfig", "monitoringConfig.managedPrometheusConfig",
		"costManagementConfig", "resourceUsageExportConfig", "securityPostureConfig", "compliancePostureConfig",
		"databaseEncryption", "verticalPodAutoscaling",
		"locations", "autoscaling", "podAutoscaling", "nodePoolAutoConfig.networkTags", "nodePoolAutoConfig.resourceManagerTags",
		"networkConfig.gatewayApiConfig", "networkConfig.serviceExternalIpsConfig", "networkConfig.disableL4LbFirewallReconciliation",
		"addonsConfig.httpLoadBalancing", "addonsConfig.horizontalPodAutoscaling", "addonsConfig.configConnectorConfig", "addonsConfig.gkeBackupAgentConfig",
	}},
	// Switched off, these take volumes or credentials from running pods.
	{effect: InPlace, when: func(f field) bool { return !isZero(f.desired) }, paths: paths{
		"workloadIdentityConfig",
		"addonsConfig.gcePersistentDiskCsiDriverConfig", "addonsConfig.gcpFilestoreCsiDriverConfig", "addonsConfig.gcsFuseCsiDriverConfig",
	}},
}

var poolEffects = []effect{
	blocked("This is fixed when a node pool is created. Declare the live value, or add a new pool, drain this one and delete it by hand.", nil,
		"config.serviceAccount", "config.oauthScopes", "config.preemptible", "config.spot", "config.metadata", "config.localSsdCount",
		"config.minCpuPlatform", "config.shieldedInstanceConfig", "config.bootDiskKmsKey", "maxPodsConstraint", "placementPolicy",
		podRange, "networkConfig.podRange", "networkConfig.network", "networkConfig.subnetwork"),
	blocked(noDocker, usesDocker, "config.imageType"),

	{paths: paths{"version"}, effect: Upgrade},
	{paths: paths{"locations"}, when: removesEntry, effect: Restart},
	{paths: paths{taints}, when: evictsPods, effect: Restart},
	{paths: machine, effect: Restart},
	{effect: Restart, paths: paths{
		"config.imageType", "config.kubeletConfig", "config.linuxNodeConfig", "config.containerdConfig", "config.loggingConfig",
		"config.workloadMetadataConfig", "config.gcfsConfig", "config.gvnic",
	}},
	{effect: InPlace, paths: paths{
		"management", "autoscaling", "upgradeSettings", "nodeDrainConfig", "maintenancePolicy", "locations",
		taints, "config.labels", "config.tags", "config.resourceManagerTags",
	}},
}

var isAutopilot = liveHas("autopilot.enabled", true)

func switchesOff(f field) bool {
	return isZero(f.desired) || f.desired == "CHANNEL_DISABLED" || f.desired == "UNSPECIFIED"
}

func usesDocker(f field) bool {
	return slices.Contains([]string{"COS", "UBUNTU", "WINDOWS_LTSC", "WINDOWS_SAC"}, strings.ToUpper(text(f.desired)))
}

// isRetired holds for the dashboard switched on, and for the services from before those that end in /kubernetes.
func isRetired(f field) bool {
	return f.desired == false || strings.HasSuffix(text(f.desired), ".googleapis.com")
}

func listsUnusedNetworks(f field) bool {
	declared := schema.Get(f.in.Spec, masterNetworks+".enabled") != nil || schema.Get(f.in.Spec, endpointNetworks+".enabled") != nil
	return !isZero(f.desired) && !declared && f.in.effective(strings.TrimSuffix(f.path, "cidrBlocks")+"enabled") != true
}
