package diff

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// These match the names of what GKE makes for a cluster, and deletes with it. A range's group is its owner.
var (
	gkeRange  = regexp.MustCompile(`^gke-(.+)-(?:pods|services)-[0-9a-f]{8}$`)
	gkeSubnet = regexp.MustCompile(`^gke-.+-[0-9a-f]{8}-pe-subnet$`)
)

// autopilotDecides are in a read of an Autopilot cluster, but are not for its creator to give.
var autopilotDecides = paths{
	"addonsConfig.dnsCacheConfig", "addonsConfig.gcpFilestoreCsiDriverConfig", "addonsConfig.networkPolicyConfig", "addonsConfig.statefulHaConfig",
	"autoscaling.enableNodeAutoprovisioning", "autoscaling.resourceLimits", "autoscaling.autoscalingProfile",
	provisioned + ".diskSizeGb", provisioned + ".diskType", provisioned + ".imageType", provisioned + ".management",
	provisioned + ".minCpuPlatform", provisioned + ".shieldedInstanceConfig", provisioned + ".upgradeSettings",
	"defaultMaxPodsConstraint", "networkConfig.enableIntraNodeVisibility", "networkPolicy", nodeDefaults + ".nodeKubeletConfig",
	"shieldedNodes", "workloadIdentityConfig",
}

// rebuildCluster takes out what GKE refuses to be told, and what went with the old cluster. It puts in what was off.
func rebuildCluster(spec map[string]any) {
	drop(spec, "initialClusterVersion", "labelFingerprint", "maintenancePolicy.resourceVersion")
	for older, newer := range map[string]string{
		masterNetworks: endpointNetworks, privateNodes: defaultPrivateNodes, privateEndpoint: ipEndpoints, masterGlobalAccess: ipEndpoints,
		endpointSubnetworks[0]: endpointSubnetworks[1],
	} {
		if schema.Get(spec, newer) != nil {
			drop(spec, older)
		}
	}
	rebuildRanges(spec)
	rebuildEndpoint(spec)
	rebuildTelemetry(spec)
	restoreZeros(spec, clusterZeros)
	if onAutopilot(spec) {
		drop(spec, autopilotDecides...)
	}
	dropGooglesLabels(spec["resourceLabels"])
	// The patch may no longer be offered.
	if parts := strings.SplitN(text(spec[masterVersion]), ".", 3); len(parts) == 3 {
		spec[masterVersion] = parts[0] + "." + parts[1]
	}
}

// rebuildRanges gives each range once: the user's by its name, and GKE's by its addresses.
func rebuildRanges(spec map[string]any) {
	const policy = "ipAllocationPolicy."
	if schema.Get(spec, policy+"useIpAliases") != true {
		// A cluster on routes takes its range only in the older field, and has no say in its pods per node.
		if pods := cmp.Or(spec["clusterIpv4Cidr"], schema.Get(spec, policy+"clusterIpv4CidrBlock")); pods != nil {
			spec["clusterIpv4Cidr"] = pods
		}
		spec["ipAllocationPolicy"] = map[string]any{"useRoutes": true}
		drop(spec, "defaultMaxPodsConstraint")
		return
	}
	drop(spec, "clusterIpv4Cidr", policy+"clusterIpv4Cidr", policy+"servicesIpv4Cidr", policy+"nodeIpv4Cidr")
	for _, use := range []string{policy + "cluster", policy + "services"} {
		name := text(schema.Get(spec, use+"SecondaryRangeName"))
		if owner := gkeRange.FindStringSubmatch(name); owner != nil && owner[1] == spec["name"] {
			drop(spec, use+"SecondaryRangeName")
		} else if name != "" {
			drop(spec, use+"Ipv4CidrBlock")
		}
	}
}

// rebuildEndpoint gives the user's subnetwork or the range from which GKE made its own, since both together are refused.
func rebuildEndpoint(spec map[string]any) {
	for _, field := range endpointSubnetworks {
		subnetwork := text(schema.Get(spec, field))
		if gkeSubnet.MatchString(path.Base(subnetwork)) {
			drop(spec, field)
		} else if subnetwork != "" {
			drop(spec, masterRange)
		}
	}
}

// rebuildTelemetry says everything by components, which GKE does not take beside the older names of services.
func rebuildTelemetry(spec map[string]any) {
	for _, kind := range []string{"logging", "monitoring"} {
		if spec[kind+"Service"] == "none" {
			setIfAbsent(spec, kind+"Config.componentConfig.enableComponents", []any{})
		}
		drop(spec, kind+"Service")
	}
}

func onAutopilot(spec map[string]any) bool { return schema.Get(spec, "autopilot.enabled") == true }

func dropGooglesLabels(labels any) {
	maps.DeleteFunc(object(labels), func(key string, _ any) bool { return strings.HasPrefix(key, "goog-") })
}

// rebuildPool gives the pool its control plane's version, which is sure to be offered.
func rebuildPool(spec map[string]any) {
	drop(spec, "version", podRange, "networkConfig.createPodRange")
	// A read names the image of the old version, but only a custom one may be asked for.
	if !strings.HasPrefix(text(schema.Get(spec, "config.imageType")), "CUSTOM") {
		drop(spec, "config.nodeImageConfig")
	}
	if gkeRange.MatchString(text(schema.Get(spec, "networkConfig.podRange"))) {
		drop(spec, "networkConfig.podRange")
	}
	restoreZeros(spec, poolZeros)
	dropGooglesLabels(schema.Get(spec, "config.resourceLabels"))
	if all := list(schema.Get(spec, taints)); all != nil {
		object(spec["config"])["taints"] = slices.DeleteFunc(all, func(taint any) bool { return isGKEsTaint(Input{}, taint) })
	}
	if schema.Get(spec, "autoscaling.enabled") == true {
		spec["initialNodeCount"] = max(number(schema.Get(spec, "autoscaling.minNodeCount")), 1)
	}
}
