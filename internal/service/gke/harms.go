package gke

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
)

var clusterHarms = diff.Harms{
	Disconnects: []diff.Case{
		{Paths: diff.Paths{masterNetworks + ".cidrBlocks", endpointNetworks + ".cidrBlocks"}, When: func(f diff.Field) bool { return diff.DropsNetwork(f) || switchesNetworksOn(f) }},
		{Paths: slices.Concat(
			diff.Members(masterNetworks, "enabled privateEndpointEnforcementEnabled"), diff.Members(endpointNetworks, "enabled privateEndpointEnforcementEnabled"),
			diff.Paths{privateEndpoint, "addonsConfig.httpLoadBalancing", cloudRun + ".disabled", "networkConfig.defaultSnatStatus"},
		), When: diff.DesiredIs(true)},
		{Paths: diff.Paths{
			masterNetworks + ".gcpPublicCidrsAccessEnabled", endpointNetworks + ".gcpPublicCidrsAccessEnabled", masterGlobalAccess,
			publicEndpoint, ipAccess, ipEndpoints + ".globalAccess", endpoints + ".dnsEndpointConfig",
			"identityServiceConfig", "meshCertificates", "networkConfig.gatewayApiConfig", "networkConfig.serviceExternalIpsConfig",
		}, When: switchesOff},
		{Paths: diff.Paths{"anonymousAuthenticationConfig"}, When: diff.DesiredIs("LIMITED")},
		{Paths: diff.Paths{"ipAllocationPolicy.stackType"}, When: diff.DesiredIs("IPV4")},
		// Only Autopilot moves its existing nodes to private addresses.
		{Paths: diff.Paths{defaultPrivateNodes}, When: diff.Both(diff.DesiredIs(true), isAutopilot)},
		{Paths: diff.Paths{
			cloudRun + ".loadBalancerType", "authenticatorGroupsConfig", "networkConfig.dnsConfig", "networkConfig.privateIpv6GoogleAccess",
			"nodePoolAutoConfig.resourceManagerTags",
		}, When: diff.ReplacesValue},
		// Firewall rules select nodes by their tags.
		{Paths: diff.Paths{"nodePoolAutoConfig.networkTags"}, When: diff.RemovesEntry},
	},
	Irreversible: []diff.Case{
		{Paths: diff.Paths{masterVersion, "networkConfig.enableL4ilbSubsetting", "networkConfig.enableMultiNetworking"}, When: nil},
		{Paths: diff.Paths{"networkConfig.dnsConfig.clusterDnsScope"}, When: diff.DesiredIs("VPC_SCOPE")},
	},
	Harmless: slices.Concat(
		diff.Paths{
			"autopilot", "autoscaling", "binaryAuthorization", "compliancePostureConfig", "costManagementConfig", "databaseEncryption", "gkeAutoUpgradeConfig",
			"ipAllocationPolicy.autoIpamConfig", "legacyAbac", "locations", "loggingConfig", "loggingService", "maintenancePolicy",
			"managedMachineLearningDiagnosticsConfig", "managedOpentelemetryConfig", "monitoringConfig", "monitoringService", "networkPolicy", autoKubelet,
			"nodePoolDefaults", "notificationConfig", "podAutoscaling", "rbacBindingConfig", "releaseChannel", "resourceLabels", "resourceUsageExportConfig",
			"secretManagerConfig", "secretSyncConfig", "securityPostureConfig", "shieldedNodes", "verticalPodAutoscaling", "workloadIdentityConfig",
		},
		diff.Members("addonsConfig", `agentSandboxConfig configConnectorConfig dnsCacheConfig gcePersistentDiskCsiDriverConfig gcpFilestoreCsiDriverConfig
			gcsFuseCsiDriverConfig gkeBackupAgentConfig highScaleCheckpointingConfig horizontalPodAutoscaling kubernetesDashboard
			lustreCsiDriverConfig networkPolicyConfig nodeReadinessConfig parallelstoreCsiDriverConfig podSnapshotConfig rayOperatorConfig
			sliceControllerConfig slurmOperatorConfig statefulHaConfig wizSensorConfig`),
		diff.Members("networkConfig", `disableL4LbFirewallReconciliation enableCiliumClusterwideNetworkPolicy enableFqdnNetworkPolicy enableIntraNodeVisibility
			inTransitEncryptionConfig networkPerformanceConfig`),
	),
}

var poolHarms = diff.Harms{
	Disconnects: []diff.Case{
		{Paths: diff.Paths{"networkConfig.enablePrivateNodes"}, When: diff.DesiredIs(true)},
		{Paths: diff.Paths{"config.tags"}, When: diff.RemovesEntry},
		{Paths: diff.Paths{"config.resourceManagerTags"}, When: diff.ReplacesValue},
	},
	Irreversible: []diff.Case{{Paths: diff.Paths{"version"}, When: nil}},
	Harmless: slices.Concat(
		diff.Paths{"autoscaling", "locations", "maintenancePolicy", "management", "networkConfig.networkPerformanceConfig", "nodeDrainConfig", "upgradeSettings"},
		machine,
		diff.Members("config", `accelerators confidentialNodes consolidationDelay containerdConfig fastSocket flexStart gcfsConfig gvnic imageType
			kubeletConfig labels linuxNodeConfig loggingConfig maxRunDuration resourceLabels taintConfig taints windowsNodeConfig
			workloadMetadataConfig`),
	),
}

// switchesNetworksOn makes a list of networks wait together with its switch, since GKE takes them in one call.
func switchesNetworksOn(f diff.Field) bool {
	enabled := strings.TrimSuffix(f.Path, "cidrBlocks") + "enabled"
	return f.In.Now(enabled) != true && f.In.Effective(enabled) == true
}
