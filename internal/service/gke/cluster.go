package gke

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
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
	endpointSubnetworks = diff.Paths{"privateClusterConfig.privateEndpointSubnetwork", ipEndpoints + ".privateEndpointSubnetwork"}
	clusterRanges       = diff.Paths{
		"clusterIpv4Cidr", masterRange, "ipAllocationPolicy.tpuIpv4CidrBlock",
		"ipAllocationPolicy.clusterIpv4Cidr", "ipAllocationPolicy.clusterIpv4CidrBlock",
		"ipAllocationPolicy.servicesIpv4Cidr", "ipAllocationPolicy.servicesIpv4CidrBlock",
		"ipAllocationPolicy.nodeIpv4Cidr", "ipAllocationPolicy.nodeIpv4CidrBlock",
	}
)

var clusterRules = diff.Rules{
	NotReinstated: diff.Paths{masterVersion},
	Alternatives:  alternatives, Exclusions: exclusions, Blanks: map[string]map[string]any{cloudRun: {"disabled": true}},
	CreationOnly: diff.Paths{
		"initialClusterVersion", "initialNodeCount", "nodeConfig", "nodePools", "masterAuth",
		"ipAllocationPolicy.createSubnetwork", "ipAllocationPolicy.subnetworkName",
	},
	AdjustSnapshot:  snapshotCluster,
	Rebuild:         rebuildCluster,
	Defaults:        clusterDefaults,
	OmittedDefaults: diff.Paths{"ipAllocationPolicy.stackType"},
	// A cluster can be in no channel.
	ExplicitZeros: diff.Paths{"releaseChannel.channel"},
	Implications:  clusterImplications,
	Toggles:       clusterToggles,
	Effects:       slices.Concat(autopilotEffects, clusterEffects),

	Normalisations: append(scopeNormalisations(provisioned+".oauthScopes", "monitoring", "monitoring.write"), []diff.Normalisation{
		{Name: "the platform's DNS is kube-dns", Paths: diff.Paths{"networkConfig.dnsConfig.clusterDns"}, Normalise: diff.OnText(withoutKubeDNS)},
		{
			Name: "a policy's name ignores case", Normalise: diff.OnText(diff.LowerCase),
			Paths: diff.Paths{autoKubelet + ".memoryManager.policy", nodeDefaults + ".nodeKubeletConfig.memoryManager.policy"},
		},
		{Name: "an image type ignores case", Paths: diff.Paths{provisioned + ".imageType"}, Normalise: diff.OnText(diff.LowerCase)},
		{Name: "an automatic CPU platform is none", Paths: diff.Paths{provisioned + ".minCpuPlatform"}, Normalise: diff.OnText(withoutAutomatic)},
		{
			Name:  "a bare address equals its range of one",
			Paths: diff.Paths{masterNetworks + ".cidrBlocks.cidrBlock", endpointNetworks + ".cidrBlocks.cidrBlock"}, Normalise: diff.OnText(diff.AddressRange), Sent: true,
		},
		{Name: "an hour needs no leading zero", Paths: diff.Paths{maintenance + ".dailyMaintenanceWindow.startTime"}, Normalise: diff.OnText(diff.PaddedTime), Sent: true},
		{
			Name:  "a recurrence is compared by the days it names",
			Paths: diff.Paths{maintenance + ".recurringWindow.recurrence", maintenance + ".recurringMaintenanceWindow.recurrence"}, Normalise: diff.OnText(plainRecurrence),
		},
	}...),

	Acceptances: []diff.Acceptance{
		{Name: "a network's name or URL equals its path", Paths: diff.Paths{"network", "subnetwork"}, When: isClustersNetwork},
		{Name: "a network's name or URL equals its path", Paths: endpointSubnetworks, When: diff.IsSameNetwork},
		{Name: "GKE chooses what is left blank", Paths: slices.Concat(endpointSubnetworks, clusterRanges, diff.Paths{"loggingService", "monitoringService"}), When: diff.DesiredIs("")},
		{Name: "zero leaves the choice to GKE", Paths: diff.Paths{provisioned + ".diskSizeGb", "defaultMaxPodsConstraint.maxPodsPerNode"}, When: diff.DesiredIsZero},
		{Name: "a project's id may be read back as its number", Paths: diff.Paths{"fleet.project"}, When: namesSameProject},
		{Name: "evaluationMode overrules enabled", Paths: diff.Paths{binaryAuthorization}, When: diff.OverruledBy(evaluationMode)},
		clusterSuccessors.Overrules(),
		diff.Successors{privateEndpoint: publicEndpoint}.Overrules(),
		{Name: "enableRelay overrules relayMode", Paths: diff.Paths{relayMode}, When: diff.OverruledBy(enableRelay)},
		{Name: "a size accepts any range of that size", Paths: clusterRanges, When: hasDeclaredSize},
		{Name: "with neither aliases nor routes, GKE chooses", Paths: diff.Paths{"ipAllocationPolicy.useIpAliases", "ipAllocationPolicy.useRoutes"}, When: leavesRoutingOpen},
		{Name: "a version alias accepts its full version", Paths: diff.Paths{masterVersion}, When: fitsAlias},
		{Name: "GKE upgrades control planes by itself, so their version is a floor", Paths: diff.Paths{masterVersion}, When: meetsFloor},
		{Name: "encrypting all objects includes secrets", Paths: diff.Paths{"databaseEncryption.state"}, When: encryptsEverything},
	},

	Urgent: []diff.UrgentRule{
		{Paths: diff.Paths{masterNetworks}, When: onlyNarrows(masterNetworks), Urgency: diff.ClosesNetwork},
		{Paths: diff.Paths{endpointNetworks}, When: onlyNarrows(endpointNetworks), Urgency: diff.ClosesNetwork},
		{Paths: diff.Paths{endpoints + ".dnsEndpointConfig.allowExternalTraffic"}, When: diff.DesiredIs(false), Urgency: diff.ClosesNetwork},
		{Paths: diff.Paths{masterNetworks}, When: closesCluster(masterNetworks), Urgency: diff.ClosesInternet},
		{Paths: diff.Paths{endpointNetworks}, When: closesCluster(endpointNetworks), Urgency: diff.ClosesInternet},
		{Paths: diff.Paths{publicEndpoint}, When: diff.DesiredIs(false), Urgency: diff.ClosesInternet},
		{Paths: diff.Paths{privateEndpoint}, When: diff.DesiredIs(true), Urgency: diff.ClosesInternet},
	},
	Safeguards: clusterSafeguards,
	Losses:     safeguardLosses,
	Harms:      clusterHarms,
	Aliases:    append(clusterSuccessors.Aliases(), diff.Paths{privateEndpoint, publicEndpoint}, diff.Paths{binaryAuthorization, evaluationMode}, diff.Paths{enableRelay, relayMode}),
	RangeKeys:  map[string]string{masterNetworks + ".cidrBlocks": "cidrBlock", endpointNetworks + ".cidrBlocks": "cidrBlock"},

	Steps: clusterSteps,

	Together: []diff.Paths{
		{"loggingService", "monitoringService"},
		{"autoscaling.enableNodeAutoprovisioning", "autoscaling.resourceLimits"},
		{masterNetworks},
		{endpointNetworks, publicEndpoint},
		{provisioned + ".upgradeSettings"},
		{maintenance + ".recurringWindow"},
		{maintenance + ".recurringMaintenanceWindow"},
		{"authenticatorGroupsConfig"}, {"databaseEncryption"}, {"networkPolicy"}, {"notificationConfig"},
	},

	Creation: diff.Step{Method: "clusters.create", Request: clusterCreate},
}

var endpointsUpdate = clusterUpdate(endpoints, "desiredControlPlaneEndpointsConfig")

// clusterSteps put access first, then what only describes the cluster, then features ahead of those that depend on them.
var clusterSteps = []diff.Step{
	// While IP endpoints are off, GKE would ignore the authorized networks.
	{Method: "clusters.update", Paths: diff.Paths{endpoints}, When: diff.LiveHas(ipAccess, false), Request: endpointsUpdate.Request},
	clusterUpdate(masterNetworks, "desiredMasterAuthorizedNetworksConfig"),
	endpointsUpdate,
	clusterUpdate(privateEndpoint, "desiredEnablePrivateEndpoint"),
	clusterUpdate("privateClusterConfig.masterGlobalAccessConfig", "desiredPrivateClusterConfig.masterGlobalAccessConfig"),
	clusterUpdate(defaultPrivateNodes, "desiredDefaultEnablePrivateNodes"),
	{Method: "clusters.setLegacyAbac", Paths: diff.Paths{"legacyAbac"}, Request: legacyAbacRequest},
	clusterUpdate("anonymousAuthenticationConfig", "desiredAnonymousAuthenticationConfig"),
	clusterUpdate("authenticatorGroupsConfig", "desiredAuthenticatorGroupsConfig"),
	clusterUpdate("rbacBindingConfig", "desiredRbacBindingConfig"),

	{Method: "clusters.setResourceLabels", Paths: diff.Paths{"resourceLabels"}, Request: labelsRequest},
	{Method: "clusters.setMaintenancePolicy", Paths: diff.Paths{"maintenancePolicy"}, Request: maintenanceRequest},
	clusterUpdate("releaseChannel", "desiredReleaseChannel"),
	clusterUpdate("gkeAutoUpgradeConfig", "gkeAutoUpgradeConfig"),
	clusterUpdate("notificationConfig", "desiredNotificationConfig"),

	clusterUpdate("workloadIdentityConfig", "desiredWorkloadIdentityConfig"),
	// Network policy needs its add-on, so it goes off before the add-on does, and on after.
	{Method: "clusters.setNetworkPolicy", Paths: diff.Paths{"networkPolicy"}, When: networkPolicyIsOff, Request: wholeRequest("networkPolicy")},
	clusterUpdate("addonsConfig", "desiredAddonsConfig"),
	{Method: "clusters.setNetworkPolicy", Paths: diff.Paths{"networkPolicy"}, Request: wholeRequest("networkPolicy")},
	{Method: "clusters.update", Paths: diff.Paths{"loggingService", "monitoringService"}, Request: servicesRequest},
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

	{Method: "clusters.update", Paths: diff.Paths{"locations"}, Request: clusterUpdate("locations", "desiredLocations").Request, Interim: bothSetsOfZones},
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

// snapshotCluster drops the pools, which have snapshots of their own. A Shared VPC's network is kept by its path, since a name would not find it again.
func snapshotCluster(snapshot, live map[string]any) {
	for _, key := range []string{"network", "subnetwork"} {
		path := diff.ResourcePath.FindStringSubmatch(diff.Text(schema.Get(live, "networkConfig."+key)))
		if path != nil && live["selfLink"] != nil && !strings.Contains(diff.Text(live["selfLink"]), "/projects/"+path[1]+"/") {
			snapshot[key] = path[0]
		}
	}
	diff.Drop(snapshot, "nodePools", "nodeConfig", "initialNodeCount", "masterAuth")
}
