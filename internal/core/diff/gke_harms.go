package diff

import (
	"slices"
	"strings"
)

var clusterHarms = harms{
	disconnects: []exception{
		{paths{masterNetworks + ".cidrBlocks", endpointNetworks + ".cidrBlocks"}, func(f field) bool { return dropsNetwork(f) || switchesNetworksOn(f) }},
		{slices.Concat(
			under(masterNetworks, "enabled", "privateEndpointEnforcementEnabled"), under(endpointNetworks, "enabled", "privateEndpointEnforcementEnabled"),
			paths{privateEndpoint, "addonsConfig.httpLoadBalancing", cloudRun + ".disabled", "networkConfig.defaultSnatStatus"},
		), desiredIs(true)},
		{paths{
			masterNetworks + ".gcpPublicCidrsAccessEnabled", endpointNetworks + ".gcpPublicCidrsAccessEnabled", masterGlobalAccess,
			publicEndpoint, ipEndpoints + ".enabled", ipEndpoints + ".globalAccess", endpoints + ".dnsEndpointConfig",
			"identityServiceConfig", "meshCertificates", "networkConfig.gatewayApiConfig", "networkConfig.serviceExternalIpsConfig",
		}, switchesOff},
		{paths{"anonymousAuthenticationConfig"}, desiredIs("LIMITED")},
		{paths{"ipAllocationPolicy.stackType"}, desiredIs("IPV4")},
		// Only Autopilot moves the nodes that it has already.
		{paths{defaultPrivateNodes}, both(desiredIs(true), isAutopilot)},
		{paths{
			cloudRun + ".loadBalancerType", "authenticatorGroupsConfig", "networkConfig.dnsConfig", "networkConfig.privateIpv6GoogleAccess",
			"nodePoolAutoConfig.resourceManagerTags",
		}, replacesValue},
		// Firewall rules select nodes by their tags.
		{paths{"nodePoolAutoConfig.networkTags"}, removesEntry},
	},
	irreversible: []exception{
		{paths{masterVersion, "networkConfig.enableL4ilbSubsetting", "networkConfig.enableMultiNetworking"}, nil},
		{paths{"networkConfig.dnsConfig.clusterDnsScope"}, desiredIs("VPC_SCOPE")},
	},
	neither: slices.Concat(
		paths{
			"autopilot", "autoscaling", "binaryAuthorization", "compliancePostureConfig", "costManagementConfig", "databaseEncryption", "gkeAutoUpgradeConfig",
			"ipAllocationPolicy.autoIpamConfig", "legacyAbac", "locations", "loggingConfig", "loggingService", "maintenancePolicy",
			"managedMachineLearningDiagnosticsConfig", "managedOpentelemetryConfig", "monitoringConfig", "monitoringService", "networkPolicy", autoKubelet,
			"nodePoolDefaults", "notificationConfig", "podAutoscaling", "rbacBindingConfig", "releaseChannel", "resourceLabels", "resourceUsageExportConfig",
			"secretManagerConfig", "secretSyncConfig", "securityPostureConfig", "shieldedNodes", "verticalPodAutoscaling", "workloadIdentityConfig",
		},
		under("addonsConfig",
			"agentSandboxConfig", "configConnectorConfig", "dnsCacheConfig", "gcePersistentDiskCsiDriverConfig", "gcpFilestoreCsiDriverConfig",
			"gcsFuseCsiDriverConfig", "gkeBackupAgentConfig", "highScaleCheckpointingConfig", "horizontalPodAutoscaling", "kubernetesDashboard",
			"lustreCsiDriverConfig", "networkPolicyConfig", "nodeReadinessConfig", "parallelstoreCsiDriverConfig", "podSnapshotConfig", "rayOperatorConfig",
			"sliceControllerConfig", "slurmOperatorConfig", "statefulHaConfig", "wizSensorConfig"),
		under("networkConfig",
			"disableL4LbFirewallReconciliation", "enableCiliumClusterwideNetworkPolicy", "enableFqdnNetworkPolicy", "enableIntraNodeVisibility",
			"inTransitEncryptionConfig", "networkPerformanceConfig"),
	),
}

var poolHarms = harms{
	disconnects: []exception{
		{paths{"networkConfig.enablePrivateNodes"}, desiredIs(true)},
		{paths{"config.tags"}, removesEntry},
		{paths{"config.resourceManagerTags"}, replacesValue},
	},
	irreversible: []exception{{paths{"version"}, nil}},
	neither: slices.Concat(
		paths{"autoscaling", "locations", "maintenancePolicy", "management", "networkConfig.networkPerformanceConfig", "nodeDrainConfig", "upgradeSettings"},
		machine,
		under("config",
			"accelerators", "confidentialNodes", "consolidationDelay", "containerdConfig", "fastSocket", "flexStart", "gcfsConfig", "gvnic", "imageType",
			"kubeletConfig", "labels", "linuxNodeConfig", "loggingConfig", "maxRunDuration", "resourceLabels", "taintConfig", "taints", "windowsNodeConfig",
			"workloadMetadataConfig"),
	),
}

// switchesNetworksOn makes a list of networks wait together with its switch, since GKE takes them in one call.
func switchesNetworksOn(f field) bool {
	enabled := strings.TrimSuffix(f.path, "cidrBlocks") + "enabled"
	return f.in.now(enabled) != true && f.in.effective(enabled) == true
}
