package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Rebuilt turns a snapshot into the spec of a new resource like it. What the server chose for the old one is left for it to choose again.
func (t Target) Rebuilt(snapshot map[string]any) map[string]any {
	root := rootField(Input{Target: t})
	spec := object(root.settable(snapshot))
	if spec == nil {
		return map[string]any{}
	}
	drop(spec, "name", "project", "instance")
	if rebuild := root.in.Rules.rebuild; rebuild != nil {
		rebuild(spec)
	}
	return spec
}

// Reinstated is the spec that gives a new resource the settings of a snapshot. It also clears those that the snapshot lacks.
func (t Target) Reinstated(snapshot, live map[string]any) map[string]any {
	spec := t.Rebuilt(snapshot)
	drop(spec, masterVersion)
	present := rootField(Input{Target: t, Spec: t.Rebuilt(t.Snapshot(live))})
	present.walk(func(f field) {
		holder := spec
		for _, key := range f.keys[:len(f.keys)-1] {
			holder = object(holder[key])
		}
		switch _, kept := holder[f.keys[len(f.keys)-1]]; {
		case kept:
		case f.keyed:
			schema.Set(spec, f.keys, nil)
		case f.schema.Type == schema.List:
			schema.Set(spec, f.keys, []any{})
		case f.schema.Type == schema.Bool && f.in.Rules.defaults[f.path] != true:
			schema.Set(spec, f.keys, false)
		}
	})
	return spec
}

func drop(spec map[string]any, fields ...string) {
	for _, path := range fields {
		holder, last := spec, strings.LastIndex(path, ".")
		if last >= 0 {
			holder = object(schema.Get(spec, path[:last]))
		}
		delete(holder, path[last+1:])
	}
}

// rebuildInstance keeps only settings. The rest comes with the backup, and the new instance should run.
func rebuildInstance(spec map[string]any) {
	maps.DeleteFunc(spec, func(key string, _ any) bool { return key != "settings" })
	drop(spec, "settings.locationPreference", activationPolicy)
}

// rebuildCluster takes out what GKE refuses to be told twice, and what went with the old cluster.
func rebuildCluster(spec map[string]any) {
	const policy = "ipAllocationPolicy."
	drop(spec, "initialClusterVersion", "labelFingerprint", "maintenancePolicy.resourceVersion", "clusterIpv4Cidr",
		policy+"clusterIpv4Cidr", policy+"servicesIpv4Cidr", policy+"nodeIpv4Cidr")
	for older, newer := range map[string]string{
		masterNetworks: endpointNetworks, privateNodes: defaultPrivateNodes, privateEndpoint: ipEndpoints, masterGlobalAccess: ipEndpoints,
		endpointSubnetworks[0]: endpointSubnetworks[1], "loggingService": "loggingConfig", "monitoringService": "monitoringConfig",
	} {
		if schema.Get(spec, newer) != nil {
			drop(spec, older)
		}
	}
	for name, block := range map[string]string{"clusterSecondaryRangeName": "clusterIpv4CidrBlock", "servicesSecondaryRangeName": "servicesIpv4CidrBlock"} {
		if named := text(schema.Get(spec, policy+name)); isGKEsRange(named) {
			drop(spec, policy+name)
		} else if named != "" {
			drop(spec, policy+block)
		}
	}
	if schema.Get(spec, policy+"useIpAliases") != true {
		// A cluster on routes takes its range only in the older field.
		if pods := schema.Get(spec, policy+"clusterIpv4CidrBlock"); pods != nil {
			spec["clusterIpv4Cidr"] = pods
		}
		spec["ipAllocationPolicy"] = map[string]any{"useRoutes": true}
	}
	dropGooglesLabels(spec["resourceLabels"])
	// The patch may no longer be offered.
	if parts := strings.SplitN(text(spec[masterVersion]), ".", 3); len(parts) == 3 {
		spec[masterVersion] = parts[0] + "." + parts[1]
	}
}

func isGKEsRange(name string) bool { return strings.HasPrefix(name, "gke-") }

func dropGooglesLabels(labels any) {
	maps.DeleteFunc(object(labels), func(key string, _ any) bool { return strings.HasPrefix(key, "goog-") })
}

// rebuildPool gives the pool its control plane's version, which is sure to be offered.
func rebuildPool(spec map[string]any) {
	drop(spec, "version", podRange, "networkConfig.createPodRange")
	if isGKEsRange(text(schema.Get(spec, "networkConfig.podRange"))) {
		drop(spec, "networkConfig.podRange")
	}
	dropGooglesLabels(schema.Get(spec, "config.resourceLabels"))
	if all := list(schema.Get(spec, taints)); all != nil {
		object(spec["config"])["taints"] = slices.DeleteFunc(all, func(taint any) bool { return isGKEsTaint(Input{}, taint) })
	}
	if schema.Get(spec, "autoscaling.enabled") == true {
		spec["initialNodeCount"] = max(number(schema.Get(spec, "autoscaling.minNodeCount")), 1)
	}
}
