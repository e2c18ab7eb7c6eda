package gke

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

const (
	fixedInCluster = "This is fixed when a cluster is created. Declare the live value, or move the workloads to a new cluster."
	staysOn        = "GKE cannot switch this off once it is on. Declare the live value, or leave the field out."
	noVersion      = `This is no version. Declare one such as "1.31" or 1.31.4-gke.100, or latest.`
	noDocker       = "GKE has refused images with Docker since 1.24. Declare the image's containerd variant, such as COS_CONTAINERD."
)

var clusterEffects = []diff.EffectRule{
	diff.Blocked("GKE kept no such range: it applies only to a cluster that is created with private nodes. Leave the field out.", diff.LiveIsAbsent, masterRange),
	diff.Blocked("No call changes this older field. Declare networkConfig.defaultEnablePrivateNodes in its place.", nil, privateNodes),
	diff.Blocked(fixedInCluster, nil, slices.Concat(clusterRanges, endpointSubnetworks)...),
	diff.Blocked(fixedInCluster, nil,
		"description", "network", "subnetwork", "autopilot.enabled", "defaultMaxPodsConstraint", "confidentialNodes", "enableKubernetesAlpha",
		"ipAllocationPolicy.clusterSecondaryRangeName", "ipAllocationPolicy.servicesSecondaryRangeName",
		"ipAllocationPolicy.useIpAliases", "ipAllocationPolicy.useRoutes"),
	diff.Blocked(fixedInCluster, diff.LiveHas("networkConfig.dnsConfig.clusterDnsScope", "VPC_SCOPE"), "networkConfig.dnsConfig"),
	diff.Blocked(staysOn, diff.DesiredIs(false), "networkConfig.enableL4ilbSubsetting", "networkConfig.enableMultiNetworking"),
	diff.Blocked(noDocker, usesDocker, provisioned+".imageType"),
	diff.Blocked("GKE has not had this since 1.15. Declare the live value, or leave the field out.", isRetired,
		"loggingService", "monitoringService", "addonsConfig.kubernetesDashboard"),
	diff.Blocked("Dataplane V2 enforces network policy by itself, and GKE refuses Calico beside it. Leave the field out.",
		diff.Both(diff.DesiredIs(true), diff.LiveHas("networkConfig.datapathProvider", "ADVANCED_DATAPATH")), "networkPolicy.enabled"),
	diff.Blocked("Authorized networks are off, so this list closes nothing. Declare enabled: true beside it.", listsUnusedNetworks,
		masterNetworks+".cidrBlocks", endpointNetworks+".cidrBlocks"),

	diff.Blocked(noVersion, isNoVersion, masterVersion),
	{Paths: diff.Paths{masterVersion}, Effect: diff.Upgrade},
	{Paths: diff.Paths{"locations"}, When: diff.RemovesEntry, Effect: diff.Restart},
	{Paths: diff.Paths{defaultPrivateNodes}, When: isAutopilot, Effect: diff.Restart},
	// These fields recreate nodes, at once or in the next maintenance window.
	{Effect: diff.Restart, Paths: diff.Paths{
		"networkPolicy", "shieldedNodes", "addonsConfig.networkPolicyConfig", "addonsConfig.dnsCacheConfig", "networkConfig.enableIntraNodeVisibility",
	}},
	{Effect: diff.InPlace, Paths: diff.Paths{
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
	// Switching these fields off takes volumes or credentials from running pods.
	{Effect: diff.InPlace, When: diff.DesiredIsSet, Paths: diff.Paths{
		"workloadIdentityConfig",
		"addonsConfig.gcePersistentDiskCsiDriverConfig", "addonsConfig.gcpFilestoreCsiDriverConfig", "addonsConfig.gcsFuseCsiDriverConfig",
	}},
}

var poolEffects = []diff.EffectRule{
	autopilotPool,
	diff.Blocked(noVersion, isNoVersion, "version"),
	diff.Blocked("This is fixed when a node pool is created. Declare the live value, or add a new pool, drain this one and delete it by hand.", nil,
		"config.serviceAccount", "config.oauthScopes", "config.preemptible", "config.spot", "config.metadata", "config.localSsdCount",
		"config.minCpuPlatform", "config.shieldedInstanceConfig", "config.bootDiskKmsKey", "maxPodsConstraint", "placementPolicy",
		podRange, "networkConfig.podRange", "networkConfig.network", "networkConfig.subnetwork"),
	diff.Blocked(noDocker, usesDocker, "config.imageType"),

	{Paths: diff.Paths{"version"}, Effect: diff.Upgrade},
	{Paths: diff.Paths{"locations"}, When: diff.RemovesEntry, Effect: diff.Restart},
	{Paths: diff.Paths{taints}, When: evictsPods, Effect: diff.Restart},
	{Paths: machine, Effect: diff.Restart},
	{Effect: diff.Restart, Paths: diff.Paths{
		"config.imageType", "config.kubeletConfig", "config.linuxNodeConfig", "config.containerdConfig", "config.loggingConfig",
		"config.workloadMetadataConfig", "config.gcfsConfig", "config.gvnic",
	}},
	{Effect: diff.InPlace, Paths: diff.Paths{
		"management", "autoscaling", "upgradeSettings", "nodeDrainConfig", "maintenancePolicy", "locations",
		taints, "config.labels", "config.tags", "config.resourceManagerTags",
	}},
}

const (
	setByAutopilot = "Autopilot fixes this setting. Declare the live value, or leave the field out."
	notOnAutopilot = "Autopilot does not have this feature. Declare the live value, or leave the field out."
)

// autopilotEffects block what Google's comparison of the two modes calls pre-configured, or offers only on Standard.
// The Filestore driver is left out, since the API lets an Autopilot cluster switch it off.
var autopilotEffects = []diff.EffectRule{
	diff.Blocked(setByAutopilot, diff.Both(isAutopilot, switchesOff), slices.Concat(
		diff.Members("", "shieldedNodes workloadIdentityConfig verticalPodAutoscaling autoscaling.enableNodeAutoprovisioning releaseChannel"),
		diff.Members("networkConfig", "gatewayApiConfig enableIntraNodeVisibility"),
		diff.Members("addonsConfig", "dnsCacheConfig gcePersistentDiskCsiDriverConfig gcsFuseCsiDriverConfig statefulHaConfig"),
		diff.Paths{prometheus + ".enabled", nodeDefaults + ".gcfsConfig"},
	)...),
	diff.Blocked(setByAutopilot, diff.Both(isAutopilot, diff.DesiredIs(true)),
		"addonsConfig.httpLoadBalancing.disabled", "addonsConfig.horizontalPodAutoscaling.disabled"),
	diff.Blocked(setByAutopilot, isAutopilot, slices.Concat(
		diff.Paths{"autoscaling.resourceLimits", "autoscaling.autoscalingProfile", nodeDefaults + ".nodeKubeletConfig", dns},
		diff.Members(provisioned, "diskSizeGb diskType imageType management minCpuPlatform shieldedInstanceConfig upgradeSettings"),
	)...),
	diff.Blocked(setByAutopilot, diff.Both(isAutopilot, diff.DesiredIs("none")), "loggingService", "monitoringService"),
	diff.Blocked("Autopilot always has system logs and metrics. Add SYSTEM_COMPONENTS to the list.", diff.Both(isAutopilot, lacksSystemComponents),
		"loggingConfig.componentConfig.enableComponents", "monitoringConfig.componentConfig.enableComponents"),
	diff.Blocked(notOnAutopilot, diff.Both(isAutopilot, diff.DesiredIsSet),
		"addonsConfig.configConnectorConfig", "networkPolicy.enabled", "legacyAbac", "resourceUsageExportConfig"),
	diff.Blocked(notOnAutopilot, diff.Both(isAutopilot, diff.DesiredIs(false)), cloudRun+".disabled", "addonsConfig.networkPolicyConfig.disabled"),
}

// autopilotPool blocks every field of a pool that Autopilot runs.
var autopilotPool = diff.Blocked("Autopilot manages this node pool, and GKE refuses any change to it. Remove the pool's document.", isAutopilotsPool,
	diff.Members("", "autoscaling config locations maintenancePolicy management networkConfig nodeDrainConfig upgradeSettings version")...)

var isAutopilot = diff.LiveHas("autopilot.enabled", true)

func isAutopilotsPool(f diff.Field) bool {
	return onAutopilot(f.In.Parent) || f.In.Now("autopilotConfig.enabled") == true
}

func lacksSystemComponents(f diff.Field) bool {
	return !slices.Contains(diff.List(f.Desired), any("SYSTEM_COMPONENTS"))
}

func switchesOff(f diff.Field) bool {
	return diff.IsZero(f.Desired) || f.Desired == "CHANNEL_DISABLED" || f.Desired == "UNSPECIFIED"
}

func usesDocker(f diff.Field) bool {
	return slices.Contains([]string{"COS", "UBUNTU", "WINDOWS_LTSC", "WINDOWS_SAC"}, strings.ToUpper(diff.Text(f.Desired)))
}

// isRetired holds for the dashboard switched on, and for the legacy logging and monitoring services, whose names lack /kubernetes.
func isRetired(f diff.Field) bool {
	return f.Desired == false || strings.HasSuffix(diff.Text(f.Desired), ".googleapis.com")
}

func listsUnusedNetworks(f diff.Field) bool {
	declared := schema.Get(f.In.Spec, masterNetworks+".enabled") != nil || schema.Get(f.In.Spec, endpointNetworks+".enabled") != nil
	return !diff.IsZero(f.Desired) && !declared && f.In.Effective(strings.TrimSuffix(f.Path, "cidrBlocks")+"enabled") != true
}
