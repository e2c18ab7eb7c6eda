package gke

import "github.com/holdfast/holdfast/internal/core/diff"

func listsInternet(v diff.View) bool {
	return diff.IsOpen(v.Value(diff.Keys(endpointNetworks+".cidrBlocks")), "cidrBlock")
}

func clusterExposure(v diff.View) float64 {
	if !v.IsOn(endpointNetworks + ".enabled") {
		return diff.OpenToAll
	}
	return diff.Exposure(v.Value(diff.Keys(endpointNetworks+".cidrBlocks")), "cidrBlock")
}

var clusterSafeguards = []diff.Safeguard{
	{
		Name:    diff.AuthorizedNetworks,
		Paths:   diff.Paths{masterNetworks + ".enabled", masterNetworks + ".cidrBlocks", endpointNetworks + ".enabled", endpointNetworks + ".cidrBlocks"},
		Level:   clusterExposure,
		Exposed: func(v diff.View) bool { return v.IsOn(ipAccess) && v.IsOn(publicEndpoint) && listsInternet(v) },
		// Authorized networks restrict only the IP endpoints.
		Unless: func(v diff.View) bool { return !v.IsOn(ipAccess) },
	},
	{Name: "private-endpoint", Paths: diff.Paths{privateEndpoint, publicEndpoint}, Level: diff.LevelOf(func(v diff.View) bool { return !v.IsOn(publicEndpoint) })},
	diff.SwitchAt("legacy-abac", "legacyAbac.enabled", false),
}

// safeguardLosses has the words for each safeguard.
var safeguardLosses = map[string]diff.Loss{
	diff.AuthorizedNetworks: {Change: "opened its control plane to any network", Risk: "Any network can try to connect to its control plane."},
	"private-endpoint":      {Change: "gave its control plane a public endpoint", Risk: "Its control plane can be reached from outside your network."},
	"legacy-abac":           {Change: "switched on its legacy ABAC", Risk: "Callers may get more access than RBAC gives them."},
}

// closesCluster holds for the change that ends the public exposure of the authorized networks at config.
func closesCluster(config string) diff.Condition {
	return func(f diff.Field) bool {
		open := func(value func(string) any) bool {
			return value(config+".enabled") != true || diff.IsOpen(value(config+".cidrBlocks"), "cidrBlock")
		}
		return open(f.In.Now) && !open(f.In.Effective)
	}
}
