package gke

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

const clusterLink = `/projects/([^/]+)/(?:locations|zones)/([^/]+)/clusters/([^/]+)`

var clusterExternal = resource.External{
	AssetType: "container.googleapis.com/Cluster", Link: regexp.MustCompile(clusterLink + "$"), ListKey: "clusters", MissingKey: "missingZones",
	Manifests: []string{"container/ContainerCluster", "container/Cluster", "container/GKECluster"},
	Terraform: resource.Terraform{
		Type: "google_container_cluster", ImportID: "projects/{project}/locations/{location}/clusters/{name}",
		Computed: []string{
			"masterVersion", "masterAuth", "operation", "terraformLabels", "clusterIpv4Cidr", "nodePool", "nodeConfig", "fleet.membershipId", "fleet.membershipLocation",
		},
		IgnoreChanges: []string{"initial_node_count", "remove_default_node_pool"},
		Triggers:      clusterTriggers, Weakest: weakestCluster, Restart: "recreates nodes or interrupts its control plane",
		API: "container.googleapis.com", APINeeds: []string{"compute.googleapis.com", "oslogin.googleapis.com"},
	},
	Conversion: conversion,
}

var poolExternal = resource.External{
	AssetType: "container.googleapis.com/NodePool", Link: regexp.MustCompile(clusterLink + "/nodePools/([^/]+)$"), ListKey: "nodePools",
	Manifests: []string{"container/ContainerNodePool", "container/NodePool"},
	Terraform: resource.Terraform{
		Type: "google_container_node_pool", ImportID: "{project}/{location}/{cluster}/{name}", Block: "node_pool",
		Computed: []string{"operation", "managedInstanceGroupUrls", "nodeCount", "namePrefix", "nodeConfig.effectiveTaints"},
		Unread:   []string{"name_prefix"}, IgnoreChanges: []string{"initial_node_count"}, ImportsParentName: true,
		Triggers: poolTriggers, Restart: "recreates or drains its nodes",
		ParentArguments: map[string]string{"node_config": "node_config", "node_version": "version"},
	},
	Conversion: conversion,
}

var subnetwork = resource.Referent{Kinds: []string{"ComputeSubnetwork", "Subnetwork"}, Format: "projects/{project}/regions/{location}/subnetworks/{name}"}

// conversion serves both kinds, since a cluster can hold pools and a pool's nodeConfig.
var conversion = resource.Conversion{
	Renames: map[string][]string{
		// Clusters
		"locations":                        {"nodeLocations", "additionalZones"},
		"currentMasterVersion":             {"minMasterVersion"},
		"currentNodeVersion":               {"nodeVersion"},
		"resourceLabels":                   {"effectiveLabels"},
		"autopilot.enabled":                {"enableAutopilot"},
		"autopilot.workloadPolicyConfig.":  {"allowNetAdmin"},
		"legacyAbac.enabled":               {"enableLegacyAbac"},
		"shieldedNodes.enabled":            {"enableShieldedNodes"},
		"binaryAuthorization.enabled":      {"enableBinaryAuthorization"},
		"autoscaling":                      {"clusterAutoscaling"},
		"enableNodeAutoprovisioning":       {"enabled"},
		"autoprovisioningNodePoolDefaults": {"autoProvisioningDefaults"},
		"ipAllocationPolicy":               {"networkingMode"},
		"defaultMaxPodsConstraint":         {"defaultMaxPodsPerNode"},
		"componentConfig.":                 {"enableComponents"},
		"managedPrometheusConfig":          {"managedPrometheus"},
		"window.":                          {"dailyMaintenanceWindow", "recurringWindow", "startTime", "endTime"},
		"window.maintenanceExclusions":     {"maintenanceExclusion"},
		"maintenanceExclusionOptions":      {"exclusionOptions"},
		"disable":                          {"disabled"},
		"diskSizeGb":                       {"diskSize"},
		"consumptionMeteringConfig":        {"enableResourceConsumptionMetering"},
		"additionalIpRangesConfigs":        {"additionalIpRangesConfig"},
		"workloadPool":                     {"identityNamespace"},
		"nodeKubeletConfig.":               {"insecureKubeletReadonlyPortEnabled"},
		"networkConfig.": {
			"datapathProvider", "defaultSnatStatus", "dnsConfig", "gatewayApiConfig", "enableIntranodeVisibility", "enableL4IlbSubsetting",
			"enableMultiNetworking", "enableFqdnNetworkPolicy", "enableCiliumClusterwideNetworkPolicy", "disableL4LbFirewallReconciliation",
			"inTransitEncryptionConfig", "privateIpv6GoogleAccess", "serviceExternalIpsConfig", "networkPerformanceConfig",
		},

		// Node pools, and a cluster's nodeConfig
		"config":                      {"nodeConfig"},
		"initialNodeCount":            {"nodeCount"},
		"maxPodsConstraint":           {"maxPodsPerNode"},
		"taints":                      {"taint"},
		"accelerators":                {"guestAccelerator"},
		"acceleratorType":             {"type"},
		"acceleratorCount":            {"count"},
		"loggingConfig.variantConfig": {"loggingVariant"},
		"nodeAffinities":              {"nodeAffinity"},
		"hugepages":                   {"hugepagesConfig"},
		"bootDiskKmsKey":              {"bootDiskKMSCryptoKey"},
		"type":                        {"sandboxType"},
		"mode":                        {"nodeMetadata"},
	},
	Reshapes: map[string]func(*resource.Node) *resource.Node{"networkingMode": networkingMode, "maintenanceExclusion": keyedExclusions, "nodeMetadata": metadataMode},
	References: map[string]resource.Referent{
		"network": resource.VPCNetwork, "subnetwork": subnetwork, "privateEndpointSubnetwork": subnetwork,
		"bootDiskKmsKey": resource.CryptoKey, "keyName": resource.CryptoKey,
		"serviceAccount": {Kinds: []string{"IAMServiceAccount", "ServiceAccount"}, Format: "{name}@{project}.iam.gserviceaccount.com"},
		"topic":          {Kinds: []string{"PubSubTopic", "Topic"}, Format: "projects/{project}/topics/{name}"},
		"nodeGroup":      {Kinds: []string{"ComputeNodeGroup", "NodeGroup"}, Format: "{name}"},
		"policyName":     {Kinds: []string{"ComputeResourcePolicy", "ResourcePolicy"}, Format: "{name}"},
	},
	EnabledByPresence: []string{masterNetworks, "autoscaling"},
	Instructions:      []string{"namePrefix", "ignoreNodeCountChanges"},
	// A registry's headers carry its credentials.
	Secrets: []string{"clientKey", "clientKeySecretRef", "header"},
	ExplicitZeros: []string{
		"management.autoRepair", "management.autoUpgrade", "autoscaling.minNodeCount", "upgradeSettings.maxSurge",
		"shieldedNodes.enabled", "shieldedInstanceConfig.enableIntegrityMonitoring", "ipEndpointsConfig.enabled",
		"managedPrometheusConfig.enabled", "gcePersistentDiskCsiDriverConfig.enabled",
	},
	Before: beforeConversion, After: afterConversion,
}

var clusterTriggers = []resource.Trigger{
	{Argument: "remove_default_node_pool", To: true, Outcome: resource.DeletesPlaceholder, Consequence: "deletes the pool with its nodes"},
	// The differ would compare the new floor with the old floor, and not with the version that runs.
	{Argument: "min_master_version", If: raisesMaster, Field: masterVersion, Outcome: resource.Disrupts, Consequence: "upgrades its control plane"},
}

var poolTriggers = []resource.Trigger{
	{Argument: "node_count", To: 0.0, Outcome: resource.Disrupts, Consequence: "removes all its nodes"},
	// The differ accepts a newer version than is declared, but the provider does not.
	{Argument: "version", If: lowersVersion, Outcome: resource.Disrupts, Consequence: "recreates its nodes at an older version"},
}

func raisesMaster(before, after map[string]any) bool {
	return diff.CompareVersions(diff.Text(after["min_master_version"]), diff.Text(before["master_version"])) > 0
}

// lowersVersion does not hold for an alias of the running version, such as 1.33.
func lowersVersion(before, after map[string]any) bool {
	running, planned := diff.Text(before["version"]), diff.Text(after["version"])
	return planned != "latest" && !strings.HasPrefix(running, planned) && diff.CompareVersions(planned, running) < 0
}

var weakestCluster = map[string]any{
	"enable_legacy_abac": true,

	"private_cluster_config.enable_private_endpoint":             false,
	"control_plane_endpoints_config.ip_endpoints_config.enabled": true,
	"master_authorized_networks_config.cidr_blocks":              []any{map[string]any{"cidr_block": "0.0.0.0/0"}},
	"master_authorized_networks_config.cidr_blocks.cidr_block":   "0.0.0.0/0",
}
