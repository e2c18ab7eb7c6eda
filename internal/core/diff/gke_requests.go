package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// clusterUpdate is the step that sends the field at path, whole, as a member of a ClusterUpdate.
func clusterUpdate(path, member string) step {
	return step{method: "clusters.update", paths: paths{path}, request: func(in Input, changed map[string]any) map[string]any {
		return map[string]any{"update": withEtag(in, member, whole(in, changed, path))}
	}}
}

// poolUpdate is the step that sends the field at path, whole, as a member of an UpdateNodePoolRequest.
func poolUpdate(path, member string) step {
	return step{method: "nodePools.update", paths: paths{path}, request: func(in Input, changed map[string]any) map[string]any {
		return withEtag(in, member, whole(in, changed, path))
	}}
}

// withEtag builds an update that GKE will abort if the resource has changed since it was read.
func withEtag(in Input, member string, value any) map[string]any {
	update := map[string]any{}
	schema.Set(update, strings.Split(member, "."), value)
	copyToken(update, in.Live, "etag")
	return update
}

func copyToken(to, from map[string]any, key string) {
	if token := text(from[key]); token != "" {
		to[key] = token
	}
}

// wholeRequest is for a call whose request has just that one field of the resource.
func wholeRequest(key string) func(Input, map[string]any) map[string]any {
	return func(in Input, changed map[string]any) map[string]any {
		return map[string]any{key: whole(in, changed, key)}
	}
}

func legacyAbacRequest(in Input, changed map[string]any) map[string]any {
	return object(whole(in, changed, "legacyAbac"))
}

func labelsRequest(in Input, changed map[string]any) map[string]any {
	body := map[string]any{"resourceLabels": whole(in, changed, "resourceLabels")}
	copyToken(body, in.Live, "labelFingerprint")
	return body
}

func maintenanceRequest(in Input, changed map[string]any) map[string]any {
	policy := object(whole(in, changed, "maintenancePolicy"))
	copyToken(policy, object(in.Live["maintenancePolicy"]), "resourceVersion")
	return map[string]any{"maintenancePolicy": policy}
}

// servicesRequest names both services, because the API changes neither alone.
func servicesRequest(in Input, changed map[string]any) map[string]any {
	update := map[string]any{}
	for key, member := range map[string]string{"loggingService": "desiredLoggingService", "monitoringService": "desiredMonitoringService"} {
		if service := whole(in, changed, key); service != nil {
			maps.Copy(update, withEtag(in, member, service))
		}
	}
	return map[string]any{"update": update}
}

// gVisorKey is the label and the taint that GKE gives a sandboxed pool by itself, and refuses from anyone else.
const gVisorKey = "sandbox.gke.io/runtime"

func isGVisors(taint any) bool { return object(taint)["key"] == gVisorKey }

func taintsRequest(in Input, changed map[string]any) map[string]any {
	all := slices.Clone(list(schema.Get(changed, taints)))
	live := fieldAt(in, taints)
	for _, taint := range list(live.settable(live.live)) {
		if isGKEsTaint(in, taint) {
			all = append(all, taint)
		}
	}
	return withEtag(in, "taints.taints", slices.DeleteFunc(all, isGVisors))
}

func nodeLabelsRequest(in Input, changed map[string]any) map[string]any {
	labels := object(whole(in, changed, "config.labels"))
	delete(labels, gVisorKey)
	return withEtag(in, "labels.labels", labels)
}

func dropGVisors(config map[string]any) {
	delete(object(config["labels"]), gVisorKey)
	if all := list(config["taints"]); all != nil {
		config["taints"] = slices.DeleteFunc(all, isGVisors)
	}
}

func machineRequest(in Input, changed map[string]any) map[string]any {
	update := map[string]any{}
	for _, path := range machine {
		if schema.Get(changed, path) != nil {
			update[strings.TrimPrefix(path, "config.")] = whole(in, changed, path)
		}
	}
	// The boot disk repeats these two, and must not bring back their old values.
	for outer, inner := range map[string]string{"diskType": "diskType", "diskSizeGb": "sizeGb"} {
		if disk := object(update["bootDisk"]); disk != nil && update[outer] != nil && schema.Get(changed, "config.bootDisk."+inner) == nil {
			disk[inner] = text(update[outer])
		}
	}
	copyToken(update, in.Live, "etag")
	return update
}

// bothSetsOfZones goes first when zones are swapped, because one request cannot both add and remove them.
func bothSetsOfZones(in Input, changed map[string]any) map[string]any {
	live, wanted := list(in.Live["locations"]), list(changed["locations"])
	lacking := func(zones, from []any) []any {
		return slices.DeleteFunc(slices.Clone(zones), func(zone any) bool { return slices.Contains(from, zone) })
	}
	if len(lacking(wanted, live)) == 0 || len(lacking(live, wanted)) == 0 {
		return nil
	}
	return map[string]any{"locations": slices.Concat(live, lacking(wanted, live))}
}

// clusterCreate settles where the first nodes come from: the API wants pools or a count, and refuses both.
func clusterCreate(in Input, cluster map[string]any) map[string]any {
	cluster["name"] = in.Name
	dropGVisors(object(cluster["nodeConfig"]))
	for _, pool := range list(cluster["nodePools"]) {
		dropGVisors(object(object(pool)["config"]))
	}
	if version := cluster[masterVersion]; version != nil {
		cluster["initialClusterVersion"] = version
		delete(cluster, masterVersion)
	}
	if len(list(cluster["nodePools"])) > 0 {
		delete(cluster, "initialNodeCount")
		delete(cluster, "nodeConfig")
	} else if isZero(cluster["initialNodeCount"]) && schema.Get(cluster, "autopilot.enabled") != true {
		cluster["initialNodeCount"] = 1.0
	}
	return map[string]any{"cluster": cluster}
}

func poolCreate(in Input, pool map[string]any) map[string]any {
	pool["name"] = in.Name
	dropGVisors(object(pool["config"]))
	return map[string]any{"nodePool": pool}
}
