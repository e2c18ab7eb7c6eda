package gke

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// clusterUpdate is the step that sends the field at path, whole, as a member of a ClusterUpdate.
func clusterUpdate(path, member string) diff.Step {
	return diff.Step{Method: "clusters.update", Paths: diff.Paths{path}, Request: func(in diff.Input, changed map[string]any) map[string]any {
		return map[string]any{"update": withEtag(in, member, diff.Whole(in, changed, path))}
	}}
}

// poolUpdate is the step that sends the field at path, whole, as a member of an UpdateNodePoolRequest.
func poolUpdate(path, member string) diff.Step {
	return diff.Step{Method: "nodePools.update", Paths: diff.Paths{path}, Request: func(in diff.Input, changed map[string]any) map[string]any {
		return withEtag(in, member, diff.Whole(in, changed, path))
	}}
}

// withEtag builds an update that GKE will abort if the resource has changed since it was read.
func withEtag(in diff.Input, member string, value any) map[string]any {
	update := diff.With(nil, diff.Keys(member), value)
	copyToken(update, in.Live, "etag")
	return update
}

func copyToken(to, from map[string]any, key string) {
	if token := diff.Text(from[key]); token != "" {
		to[key] = token
	}
}

// wholeRequest is for a call whose request has just that one field of the resource.
func wholeRequest(key string) func(diff.Input, map[string]any) map[string]any {
	return func(in diff.Input, changed map[string]any) map[string]any {
		return map[string]any{key: diff.Whole(in, changed, key)}
	}
}

func legacyAbacRequest(in diff.Input, changed map[string]any) map[string]any {
	return diff.Object(diff.Whole(in, changed, "legacyAbac"))
}

func labelsRequest(in diff.Input, changed map[string]any) map[string]any {
	body := map[string]any{"resourceLabels": diff.Whole(in, changed, "resourceLabels")}
	copyToken(body, in.Live, "labelFingerprint")
	return body
}

func maintenanceRequest(in diff.Input, changed map[string]any) map[string]any {
	policy := diff.Object(diff.Whole(in, changed, "maintenancePolicy"))
	copyToken(policy, diff.Object(in.Live["maintenancePolicy"]), "resourceVersion")
	return map[string]any{"maintenancePolicy": policy}
}

// servicesRequest names both services, because the API changes neither alone.
func servicesRequest(in diff.Input, changed map[string]any) map[string]any {
	update := map[string]any{}
	for key, member := range map[string]string{"loggingService": "desiredLoggingService", "monitoringService": "desiredMonitoringService"} {
		if service := diff.Whole(in, changed, key); service != nil {
			maps.Copy(update, withEtag(in, member, service))
		}
	}
	return map[string]any{"update": update}
}

// gVisorKey is the label and the taint that GKE gives a sandboxed pool by itself, and refuses from anyone else.
const gVisorKey = "sandbox.gke.io/runtime"

func isGVisors(taint any) bool { return diff.Object(taint)["key"] == gVisorKey }

func taintsRequest(in diff.Input, changed map[string]any) map[string]any {
	all := slices.Clone(diff.List(schema.Get(changed, taints)))
	live := diff.FieldAt(in, taints)
	for _, taint := range diff.List(live.Settable(live.Live)) {
		if isGKEsTaint(in, taint) {
			all = append(all, taint)
		}
	}
	return withEtag(in, "taints.taints", slices.DeleteFunc(all, isGVisors))
}

func nodeLabelsRequest(in diff.Input, changed map[string]any) map[string]any {
	labels := diff.Object(diff.Whole(in, changed, "config.labels"))
	delete(labels, gVisorKey)
	return withEtag(in, "labels.labels", labels)
}

func dropGVisors(config map[string]any) {
	delete(diff.Object(config["labels"]), gVisorKey)
	if all := diff.List(config["taints"]); all != nil {
		config["taints"] = slices.DeleteFunc(all, isGVisors)
	}
}

func machineRequest(in diff.Input, changed map[string]any) map[string]any {
	update := map[string]any{}
	for _, path := range machine {
		if schema.Get(changed, path) != nil {
			update[strings.TrimPrefix(path, "config.")] = diff.Whole(in, changed, path)
		}
	}
	// The boot disk repeats these two fields, and must not bring back their old values.
	for outer, inner := range map[string]string{"diskType": "diskType", "diskSizeGb": "sizeGb"} {
		if disk := diff.Object(update["bootDisk"]); disk != nil && update[outer] != nil && schema.Get(changed, "config.bootDisk."+inner) == nil {
			disk[inner] = diff.Text(update[outer])
		}
	}
	copyToken(update, in.Live, "etag")
	return update
}

// bothSetsOfZones returns the old and new zones together. That is sent first when zones are swapped, because one request cannot both add and remove them.
func bothSetsOfZones(in diff.Input, changed map[string]any) map[string]any {
	live, wanted := diff.List(in.Live["locations"]), diff.List(changed["locations"])
	added := slices.DeleteFunc(slices.Clone(wanted), func(zone any) bool { return slices.Contains(live, zone) })
	removesAny := slices.ContainsFunc(live, func(zone any) bool { return !slices.Contains(wanted, zone) })
	if len(added) == 0 || !removesAny {
		return nil
	}
	return map[string]any{"locations": slices.Concat(live, added)}
}

// clusterCreate settles where the first nodes come from: the API wants pools or a count, and refuses both.
func clusterCreate(in diff.Input, cluster map[string]any) map[string]any {
	cluster["name"] = in.Name
	dropGVisors(diff.Object(cluster["nodeConfig"]))
	for _, pool := range diff.List(cluster["nodePools"]) {
		dropGVisors(diff.Object(diff.Object(pool)["config"]))
	}
	if version := cluster[masterVersion]; version != nil {
		cluster["initialClusterVersion"] = version
		delete(cluster, masterVersion)
	}
	if len(diff.List(cluster["nodePools"])) > 0 {
		diff.Drop(cluster, "initialNodeCount", "nodeConfig")
	} else if diff.IsZero(cluster["initialNodeCount"]) && !onAutopilot(cluster) {
		cluster["initialNodeCount"] = 1.0
	}
	return map[string]any{"cluster": cluster}
}

func poolCreate(in diff.Input, pool map[string]any) map[string]any {
	pool["name"] = in.Name
	dropGVisors(diff.Object(pool["config"]))
	return map[string]any{"nodePool": pool}
}

var alternatives = [][][]string{
	{{"dailyMaintenanceWindow"}, {"recurringWindow"}, {"recurringMaintenanceWindow"}},
	{{"minNodeCount", "maxNodeCount"}, {"totalMinNodeCount", "totalMaxNodeCount"}},
	{{"standardRolloutPolicy"}, {"autoscaledRolloutPolicy"}},
	{{"batchNodeCount"}, {"batchPercentage"}},
	{{"bootDiskProfile"}, {"ephemeralLocalSsdProfile"}, {"dedicatedLocalSsdProfile"}},
	{{"swapSizeGib"}, {"swapSizePercent"}},
}

var exclusions = []diff.Exclusion{
	{Paths: diff.Paths{masterNetworks + ".enabled", endpointNetworks + ".enabled"}, Value: false, Drops: []string{"cidrBlocks"}},
	{Paths: diff.Paths{"databaseEncryption.state"}, Value: "DECRYPTED", Drops: []string{"keyName"}},
	{Paths: diff.Paths{evaluationMode}, Value: nil, Drops: []string{"enabled"}},
	{Paths: diff.Paths{binaryAuthorization}, Value: nil, Drops: []string{"evaluationMode"}},
	{Paths: diff.Paths{enableRelay}, Value: nil, Drops: []string{"relayMode"}},
	{Paths: diff.Paths{relayMode}, Value: nil, Drops: []string{"enableRelay"}},
	{Paths: diff.Paths{"autoscaling.enableNodeAutoprovisioning"}, Value: false, Drops: []string{"resourceLimits"}},
	{Paths: diff.Paths{"autoscaling.enabled"}, Value: false, Drops: []string{"minNodeCount", "maxNodeCount", "totalMinNodeCount", "totalMaxNodeCount", "locationPolicy"}},
	{Paths: diff.Paths{"upgradeSettings.strategy", provisioned + ".upgradeSettings.strategy"}, Value: "SURGE", Drops: []string{"blueGreenSettings"}},
	{Paths: diff.Paths{"upgradeSettings.strategy", provisioned + ".upgradeSettings.strategy"}, Value: "BLUE_GREEN", Drops: []string{"maxSurge", "maxUnavailable"}},
	{Paths: diff.Paths{"config.linuxNodeConfig.swapConfig.enabled"}, Value: false, Drops: []string{"bootDiskProfile", "ephemeralLocalSsdProfile", "dedicatedLocalSsdProfile", "encryptionConfig"}},
}
