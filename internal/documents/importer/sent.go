package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/service/gke"
)

// asSent does to a converted spec what its tool does on the way to the API. All but classic Crossplane go through Terraform's provider.
func (w *walk) asSent(spec map[string]any) {
	for _, path := range []string{"config", "nodeConfig", "autoscaling.autoprovisioningNodePoolDefaults"} {
		nodes, _ := schema.Get(spec, path).(map[string]any)
		if nodes["oauthScopes"] != nil {
			nodes["oauthScopes"] = gke.ExpandScopes(nodes["oauthScopes"])
		}
		if w.from.tool != classic {
			dropUnusedAccelerators(nodes)
		}
	}
	if w.from.tool == classic || !w.ref.IsRoot() {
		return
	}
	// A zonal cluster lists only its extra zones.
	if zones, listed := spec["locations"].([]any); listed && strings.Count(w.ref.Location, "-") == 2 && !slices.Contains(zones, any(w.ref.Location)) {
		spec["locations"] = append([]any{w.ref.Location}, zones...)
	} else if listed && len(zones) == 0 {
		delete(spec, "locations")
	}
	if group, named := schema.Get(spec, "authenticatorGroupsConfig.securityGroup").(string); named {
		put(spec, []string{"authenticatorGroupsConfig", "enabled"}, group != "", false)
	}
	if policy, present := spec["ipAllocationPolicy"].(map[string]any); present && policy["useRoutes"] == nil && !w.isState() {
		put(policy, []string{"useIpAliases"}, true, false)
	}
}

// dropUnusedAccelerators removes the entries with a count of zero, which modules write to mean none.
func dropUnusedAccelerators(nodes map[string]any) {
	all, listed := nodes["accelerators"].([]any)
	if !listed || len(all) == 0 {
		return
	}
	used := slices.DeleteFunc(all, func(entry any) bool {
		fields, _ := entry.(map[string]any)
		return fields["acceleratorCount"] == nil || fields["acceleratorCount"] == "0"
	})
	if nodes["accelerators"] = used; len(used) == 0 {
		delete(nodes, "accelerators")
	}
}

// useEffectiveTaints declares all of a pool's taints if state has any. Its own list holds only those that Terraform
// manages, and Holdfast, which manages a list whole, would remove the others.
func useEffectiveTaints(body *resource.Node) {
	blocks := body.ItemsAt("node_config")
	if len(blocks) != 1 || len(blocks[0].ItemsAt("taint")) == 0 || len(blocks[0].ItemsAt("effective_taints")) == 0 {
		return
	}
	config := &resource.Node{Line: blocks[0].Line, Fields: maps.Clone(blocks[0].Fields)}
	config.Fields["taint"] = config.Fields["effective_taints"]
	body.Fields["node_config"] = &resource.Node{Line: config.Line, Items: []*resource.Node{config}}
}
