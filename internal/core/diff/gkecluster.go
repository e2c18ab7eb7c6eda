package diff

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

const (
	endpoints        = "controlPlaneEndpointsConfig"
	ipEndpoints      = endpoints + ".ipEndpointsConfig"
	endpointNetworks = ipEndpoints + ".authorizedNetworksConfig"
	masterNetworks   = "masterAuthorizedNetworksConfig"
	masterVersion    = "currentMasterVersion"
	masterRange      = "privateClusterConfig.masterIpv4CidrBlock"
	privateNodes     = "privateClusterConfig.enablePrivateNodes"
	provisioned      = "autoscaling.autoprovisioningNodePoolDefaults"
	nodeDefaults     = "nodePoolDefaults.nodeConfigDefaults"
	maintenance      = "maintenancePolicy.window"
)

var (
	endpointSubnetworks = paths{"privateClusterConfig.privateEndpointSubnetwork", ipEndpoints + ".privateEndpointSubnetwork"}
	clusterRanges       = paths{
		"clusterIpv4Cidr", masterRange, "ipAllocationPolicy.tpuIpv4CidrBlock",
		"ipAllocationPolicy.clusterIpv4Cidr", "ipAllocationPolicy.clusterIpv4CidrBlock",
		"ipAllocationPolicy.servicesIpv4Cidr", "ipAllocationPolicy.servicesIpv4CidrBlock",
		"ipAllocationPolicy.nodeIpv4Cidr", "ipAllocationPolicy.nodeIpv4CidrBlock",
	}
)

// GKECluster has the rules for a cluster.
var GKECluster = Rules{
	creationOnly: paths{
		"initialClusterVersion", "initialNodeCount", "nodeConfig", "nodePools", "masterAuth",
		"ipAllocationPolicy.createSubnetwork", "ipAllocationPolicy.subnetworkName",
	},
	remember:   rememberCluster,
	rebuild:    rebuildCluster,
	defaults:   clusterDefaults,
	unrecorded: paths{"ipAllocationPolicy.stackType"},
	// A cluster can be in no channel.
	chosenZeros:  paths{"releaseChannel.channel"},
	implications: clusterImplications,
	toggles:      clusterToggles,
	effects:      clusterEffects,

	spellings: append(scopeSpellings(provisioned+".oauthScopes", "monitoring", "monitoring.write"), []respelling{
		{name: "the platform's DNS is kube-dns", paths: paths{"networkConfig.dnsConfig.clusterDns"}, respell: onText(withoutKubeDNS)},
		{name: "an image type ignores case", paths: paths{provisioned + ".imageType"}, respell: onText(lowerCase)},
		{name: "an automatic CPU platform is none", paths: paths{provisioned + ".minCpuPlatform"}, respell: onText(withoutAutomatic)},
		{
			name:  "a bare address equals its range of one",
			paths: paths{masterNetworks + ".cidrBlocks.cidrBlock", endpointNetworks + ".cidrBlocks.cidrBlock"}, respell: onText(addressRange), sent: true,
		},
		{name: "an hour needs no leading zero", paths: paths{maintenance + ".dailyMaintenanceWindow.startTime"}, respell: onText(paddedTime), sent: true},
		{
			name:  "a recurrence is compared by the days it names",
			paths: paths{maintenance + ".recurringWindow.recurrence", maintenance + ".recurringMaintenanceWindow.recurrence"}, respell: onText(plainRecurrence),
		},
	}...),

	acceptances: []acceptance{
		{"a network's name or URL equals its path", paths{"network", "subnetwork"}, isClustersNetwork},
		{"a network's name or URL equals its path", endpointSubnetworks, isSameNetwork},
		{"GKE chooses what is left blank", slices.Concat(endpointSubnetworks, clusterRanges, paths{"loggingService", "monitoringService"}), desiredIs("")},
		{"a project's id may be read back as its number", paths{"fleet.project"}, namesSameProject},
		{"evaluationMode overrules enabled", paths{binaryAuthorization}, overruledBy(evaluationMode)},
		clusterSuccessors.overrules(),
		successors{privateEndpoint: publicEndpoint}.overrules(),
		{"enableRelay overrules relayMode", paths{relayMode}, overruledBy(enableRelay)},
		{"a size accepts any range of that size", clusterRanges, hasDeclaredSize},
		{"with neither aliases nor routes, GKE chooses", paths{"ipAllocationPolicy.useIpAliases", "ipAllocationPolicy.useRoutes"}, leavesRoutingOpen},
		{"a version alias accepts its full version", paths{masterVersion}, fitsAlias},
		{"GKE upgrades control planes by itself, so their version is a floor", paths{masterVersion}, liveIsNoOlder},
		{"encrypting all objects includes secrets", paths{"databaseEncryption.state"}, encryptsEverything},
	},

	safeguards: []safeguard{
		{paths{masterNetworks}, onlyNarrows(masterNetworks), ClosesNetwork},
		{paths{endpointNetworks}, onlyNarrows(endpointNetworks), ClosesNetwork},
		{paths{endpoints + ".dnsEndpointConfig.allowExternalTraffic"}, desiredIs(false), ClosesNetwork},
		{paths{masterNetworks}, closesCluster(masterNetworks), ClosesInternet},
		{paths{endpointNetworks}, closesCluster(endpointNetworks), ClosesInternet},
		{paths{publicEndpoint}, desiredIs(false), ClosesInternet},
		{paths{privateEndpoint}, desiredIs(true), ClosesInternet},
	},
	defences: clusterDefences,
	harms:    clusterHarms,
	twins:    append(clusterSuccessors.twins(), paths{privateEndpoint, publicEndpoint}, paths{binaryAuthorization, evaluationMode}, paths{enableRelay, relayMode}),
	ranges:   map[string]string{masterNetworks + ".cidrBlocks": "cidrBlock", endpointNetworks + ".cidrBlocks": "cidrBlock"},

	steps: clusterSteps,

	together: []paths{
		{"loggingService", "monitoringService"},
		{"autoscaling.enableNodeAutoprovisioning", "autoscaling.resourceLimits"},
		{masterNetworks},
		{endpointNetworks, publicEndpoint},
		{provisioned + ".upgradeSettings"},
		{maintenance + ".recurringWindow"},
		{maintenance + ".recurringMaintenanceWindow"},
		{"authenticatorGroupsConfig"}, {"databaseEncryption"}, {"networkPolicy"}, {"notificationConfig"},
	},

	creation: creation{"clusters.create", clusterCreate},
}

// clusterSteps put access first, then what only describes the cluster, then features ahead of those that depend on them.
var clusterSteps = []step{
	clusterUpdate(masterNetworks, "desiredMasterAuthorizedNetworksConfig"),
	clusterUpdate(endpoints, "desiredControlPlaneEndpointsConfig"),
	clusterUpdate(privateEndpoint, "desiredEnablePrivateEndpoint"),
	clusterUpdate("privateClusterConfig.masterGlobalAccessConfig", "desiredPrivateClusterConfig.masterGlobalAccessConfig"),
	clusterUpdate(defaultPrivateNodes, "desiredDefaultEnablePrivateNodes"),
	{method: "clusters.setLegacyAbac", paths: paths{"legacyAbac"}, request: legacyAbacRequest},
	clusterUpdate("anonymousAuthenticationConfig", "desiredAnonymousAuthenticationConfig"),
	clusterUpdate("authenticatorGroupsConfig", "desiredAuthenticatorGroupsConfig"),
	clusterUpdate("rbacBindingConfig", "desiredRbacBindingConfig"),

	{method: "clusters.setResourceLabels", paths: paths{"resourceLabels"}, request: labelsRequest},
	{method: "clusters.setMaintenancePolicy", paths: paths{"maintenancePolicy"}, request: maintenanceRequest},
	clusterUpdate("releaseChannel", "desiredReleaseChannel"),
	clusterUpdate("gkeAutoUpgradeConfig", "gkeAutoUpgradeConfig"),
	clusterUpdate("notificationConfig", "desiredNotificationConfig"),

	clusterUpdate("workloadIdentityConfig", "desiredWorkloadIdentityConfig"),
	// Network policy needs its add-on, so it goes off before the add-on does, and on after.
	{method: "clusters.setNetworkPolicy", paths: paths{"networkPolicy"}, when: networkPolicyIsOff, request: wholeRequest("networkPolicy")},
	clusterUpdate("addonsConfig", "desiredAddonsConfig"),
	{method: "clusters.setNetworkPolicy", paths: paths{"networkPolicy"}, request: wholeRequest("networkPolicy")},
	{method: "clusters.update", paths: paths{"loggingService", "monitoringService"}, request: servicesRequest},
	clusterUpdate("loggingConfig", "desiredLoggingConfig"),
	clusterUpdate("monitoringConfig", "desiredMonitoringConfig"),
	clusterUpdate("binaryAuthorization", "desiredBinaryAuthorization"),
	clusterUpdate("databaseEncryption", "desiredDatabaseEncryption"),
	clusterUpdate("costManagementConfig", "desiredCostManagementConfig"),
	clusterUpdate("identityServiceConfig", "desiredIdentityServiceConfig"),
	clusterUpdate("meshCertificates", "desiredMeshCertificates"),
	clusterUpdate("resourceUsageExportConfig", "desiredResourceUsageExportConfig"),
	clusterUpdate("secretManagerConfig", "desiredSecretManagerConfig"),
	clusterUpdate("secretSyncConfig", "desiredSecretSyncConfig"),
	clusterUpdate("securityPostureConfig", "desiredSecurityPostureConfig"),
	clusterUpdate("compliancePostureConfig", "desiredCompliancePostureConfig"),
	clusterUpdate("managedOpentelemetryConfig", "desiredManagedOpentelemetryConfig"),
	clusterUpdate("managedMachineLearningDiagnosticsConfig", "desiredManagedMachineLearningDiagnosticsConfig"),
	clusterUpdate("autopilot.clusterPolicyConfig", "desiredAutopilotClusterPolicyConfig"),
	clusterUpdate("autopilot.privilegedAdmissionConfig", "desiredPrivilegedAdmissionConfig"),
	clusterUpdate("autopilot.workloadPolicyConfig", "desiredAutopilotWorkloadPolicyConfig"),

	{method: "clusters.update", paths: paths{"locations"}, request: clusterUpdate("locations", "desiredLocations").request, interim: bothSetsOfZones},
	clusterUpdate("autoscaling", "desiredClusterAutoscaling"),
	clusterUpdate("podAutoscaling", "desiredPodAutoscaling"),
	clusterUpdate("verticalPodAutoscaling", "desiredVerticalPodAutoscaling"),
	clusterUpdate("nodePoolAutoConfig.networkTags", "desiredNodePoolAutoConfigNetworkTags"),
	clusterUpdate("nodePoolAutoConfig.resourceManagerTags", "desiredNodePoolAutoConfigResourceManagerTags"),
	clusterUpdate("ipAllocationPolicy.autoIpamConfig", "desiredAutoIpamConfig"),
	clusterUpdate("networkConfig.defaultSnatStatus", "desiredDefaultSnatStatus"),
	clusterUpdate("networkConfig.disableL4LbFirewallReconciliation", "desiredDisableL4LbFirewallReconciliation"),
	clusterUpdate("networkConfig.enableCiliumClusterwideNetworkPolicy", "desiredEnableCiliumClusterwideNetworkPolicy"),
	clusterUpdate("networkConfig.enableFqdnNetworkPolicy", "desiredEnableFqdnNetworkPolicy"),
	clusterUpdate("networkConfig.enableL4ilbSubsetting", "desiredL4ilbSubsettingConfig.enabled"),
	clusterUpdate("networkConfig.gatewayApiConfig", "desiredGatewayApiConfig"),
	clusterUpdate("networkConfig.serviceExternalIpsConfig", "desiredServiceExternalIpsConfig"),

	clusterUpdate("shieldedNodes", "desiredShieldedNodes"),
	clusterUpdate("ipAllocationPolicy.stackType", "desiredStackType"),
	clusterUpdate("networkConfig.dnsConfig", "desiredDnsConfig"),
	clusterUpdate("networkConfig.enableIntraNodeVisibility", "desiredIntraNodeVisibilityConfig.enabled"),
	clusterUpdate("networkConfig.enableMultiNetworking", "desiredEnableMultiNetworking"),
	clusterUpdate("networkConfig.inTransitEncryptionConfig", "desiredInTransitEncryptionConfig"),
	clusterUpdate("networkConfig.networkPerformanceConfig", "desiredNetworkPerformanceConfig"),
	clusterUpdate("networkConfig.privateIpv6GoogleAccess", "desiredPrivateIpv6GoogleAccess"),
	clusterUpdate("nodePoolAutoConfig.nodeKubeletConfig", "desiredNodePoolAutoConfigKubeletConfig"),
	clusterUpdate(nodeDefaults+".containerdConfig", "desiredContainerdConfig"),
	clusterUpdate(nodeDefaults+".gcfsConfig", "desiredGcfsConfig"),
	clusterUpdate(nodeDefaults+".loggingConfig", "desiredNodePoolLoggingConfig"),
	clusterUpdate(nodeDefaults+".nodeKubeletConfig", "desiredNodeKubeletConfig"),
	clusterUpdate(masterVersion, "desiredMasterVersion"),
}

// rememberCluster drops the pools, which have snapshots of their own. A Shared VPC's network is kept by its path, since a name would not find it again.
func rememberCluster(snapshot, live map[string]any) {
	for _, key := range []string{"network", "subnetwork"} {
		path := resourcePath.FindStringSubmatch(text(schema.Get(live, "networkConfig."+key)))
		if path != nil && live["selfLink"] != nil && !strings.Contains(text(live["selfLink"]), "/projects/"+path[1]+"/") {
			snapshot[key] = path[0]
		}
	}
	for _, key := range []string{"nodePools", "nodeConfig", "initialNodeCount", "masterAuth"} {
		delete(snapshot, key)
	}
}
