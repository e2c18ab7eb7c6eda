package gke

import (
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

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
