// Package gke has all that Holdfast knows of GKE, short of calling it: its kinds, audit entries, comparison rules, safeguards,
// rebuilds, and other tools' names for its fields.
package gke

import (
	_ "embed" // for the schema
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// The kinds.
const (
	Cluster  resource.Kind = "GKECluster"
	NodePool resource.Kind = "GKENodePool"
)

//go:embed schema.txt
var schemaText string

//go:embed gcloud.txt
var gcloudText string

// Schemas are the objects of container/v1.
var Schemas = schema.NewTable(gcloudText, schemaText)

// Kinds says what each kind is.
var Kinds = []*resource.Definition{
	{
		Kind: Cluster, Noun: "cluster", Word: "gke", Scope: []string{"location"}, External: clusterExternal,
		Schema: Schemas.Object("Cluster"), Rules: &clusterRules, Chosen: clusterChoices, OptIn: "HOLDFAST_GKE_WRITE_PROJECTS",
		Labels: "resourceLabels", NeedsAPI: true,
		NotRebuilt: "Its workloads must be deployed again, or restored from Backup for GKE; check Compute Engine for its persistent disks.",
	},
	{
		Kind: NodePool, Parent: Cluster, Noun: "node pool", Word: "pools", Redundant: true, External: poolExternal,
		Schema: Schemas.Object("NodePool"), Rules: &poolRules, Chosen: poolChoices, OptIn: "HOLDFAST_GKE_WRITE_PROJECTS",
		Placeholder: "default-pool", BuiltIn: func(_ string, cluster map[string]any) bool { return onAutopilot(cluster) },
		NotRebuilt: "Its boot disks and local SSDs are gone; pods that have a controller will be scheduled on the new nodes.",
	},
}

// clusterChoices leave out the versions, ranges and zones that GKE picks, and the add-ons and monitoring components that come with a version.
var clusterChoices = resource.Choices{
	Kept: strings.Fields(`network subnetwork autopilot.enabled releaseChannel resourceLabels workloadIdentityConfig networkPolicy legacyAbac
		masterAuthorizedNetworksConfig.enabled masterAuthorizedNetworksConfig.cidrBlocks binaryAuthorization authenticatorGroupsConfig
		maintenancePolicy.window.dailyMaintenanceWindow maintenancePolicy.window.recurringWindow notificationConfig costManagementConfig
		databaseEncryption verticalPodAutoscaling autoscaling.enableNodeAutoprovisioning autoscaling.resourceLimits autoscaling.autoscalingProfile
		networkConfig.defaultEnablePrivateNodes privateClusterConfig.enablePrivateEndpoint`),
	Defaults: map[string]string{
		"network": `"default"`, "subnetwork": `"default"`, "releaseChannel.channel": `"REGULAR"`,
		"databaseEncryption.state": `"DECRYPTED"`, "autoscaling.autoscalingProfile": `"BALANCED"`,
	},
	Unless: resource.Conditions{
		"verticalPodAutoscaling": onAutopilot, "workloadIdentityConfig": onAutopilot, "autoscaling.resourceLimits": onAutopilot,
		"autoscaling.enableNodeAutoprovisioning": onAutopilot, "autoscaling.autoscalingProfile": onAutopilot,
	},
}

var poolChoices = resource.Choices{
	Kept: slices.Concat(
		diff.Members("", "version autoscaling upgradeSettings"),
		diff.Members("config", `machineType diskSizeGb diskType imageType serviceAccount spot preemptible localSsdCount accelerators
			labels resourceLabels taints tags workloadMetadataConfig bootDiskKmsKey shieldedInstanceConfig.enableSecureBoot`),
	),
	Defaults: map[string]string{
		"config.diskSizeGb": `100`, "config.diskType": `"pd-balanced"`, "config.imageType": `"COS_CONTAINERD"`, "config.serviceAccount": `"default"`,
		"upgradeSettings.maxSurge": `1`, "upgradeSettings.strategy": `"SURGE"`, "autoscaling.locationPolicy": `"BALANCED"`,
	},
	OnByDefault:  []string{"management.autoRepair", "management.autoUpgrade"},
	Unless:       resource.Conditions{"version": resource.IsOn("management.autoUpgrade")},
	SystemLabels: []string{"sandbox.gke.io/"},
}

// onAutopilot reports whether a read is of a cluster in Autopilot mode, whose pools GKE manages.
func onAutopilot(live map[string]any) bool { return schema.Get(live, "autopilot.enabled") == true }
