package fakegke

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// secondaryRange is a range that a user made. The sandbox has no subnetworks,
// so it assumes such a range to exist from when a cluster names it, and to outlive that cluster.
type secondaryRange struct{ subnetwork, name, cidr string }

var (
	endpointSubnetworks = []string{"controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork", "privateClusterConfig.privateEndpointSubnetwork"}
	// Each use of a range has a default size, a start address for a range that GKE makes, and another for a user's range.
	rangeUses = []struct{ field, size, chosen, users string }{
		{"ipAllocationPolicy.cluster", "/14", "10.112.0.0", "10.200.0.0"},
		{"ipAllocationPolicy.services", "/20", "34.118.224.0", "10.204.0.0"},
	}
)

// allocateRanges gives a new cluster its ranges for pods and services, and returns those that are the user's.
func (s *Server) allocateRanges(n Name, doc object) ([]secondaryRange, error) {
	if tree.IsTrue(doc, "ipAllocationPolicy.useRoutes") {
		doc["clusterIpv4Cidr"] = withAddress(cmp.Or(tree.Text(doc, "clusterIpv4Cidr"), "/14"), rangeUses[0].chosen)
		doc["servicesIpv4Cidr"] = rangeUses[1].chosen + rangeUses[1].size
		return nil, nil
	}
	tree.Set(doc, "ipAllocationPolicy.useIpAliases", true)
	tree.SetDefault(doc, "ipAllocationPolicy.clusterIpv4CidrBlock", doc["clusterIpv4Cidr"])
	var named []secondaryRange
	subnetwork := tree.Text(doc, "networkConfig.subnetwork")
	for _, use := range rangeUses {
		name, asked := tree.Text(doc, use.field+"SecondaryRangeName"), cmp.Or(tree.Text(doc, use.field+"Ipv4CidrBlock"), use.size)
		cidr := withAddress(asked, use.chosen)
		if name != "" {
			cidr = withAddress(asked, use.users)
			named = append(named, secondaryRange{subnetwork, name, cidr})
		} else if err := s.checkFree(subnetwork, asked); err != nil {
			return nil, err
		}
		tree.Set(doc, use.field+"Ipv4Cidr", cidr)
		tree.Set(doc, use.field+"Ipv4CidrBlock", cidr)
	}
	doc["clusterIpv4Cidr"], doc["servicesIpv4Cidr"] = tree.Get(doc, "ipAllocationPolicy.clusterIpv4Cidr"), tree.Get(doc, "ipAllocationPolicy.servicesIpv4Cidr")
	tree.SetDefault(doc, "ipAllocationPolicy.clusterSecondaryRangeName", "gke-"+n.Cluster+"-pods-"+n.suffix())
	return named, nil
}

// checkFree refuses a new range that overlaps a user's range. A bare size overlaps nothing.
func (s *Server) checkFree(subnetwork, cidr string) error {
	asked, _ := netip.ParsePrefix(cidr)
	for _, taken := range s.usersRanges {
		existing, _ := netip.ParsePrefix(taken.cidr)
		if taken.subnetwork == subnetwork && existing.Overlaps(asked) {
			return invalid("The range %s conflicts with the secondary range %q of %s.", cidr, taken.name, subnetwork)
		}
	}
	return nil
}

// allocateEndpoint makes a subnetwork out of a private control plane's range. A read shows both, but a request may give only one.
func allocateEndpoint(n Name, doc object) error {
	const masterRange = "privateClusterConfig.masterIpv4CidrBlock"
	if !tree.IsTrue(doc, "privateClusterConfig.enablePrivateNodes") && !tree.IsTrue(doc, "networkConfig.defaultEnablePrivateNodes") {
		tree.Set(doc, masterRange, nil)
	}
	if tree.Get(doc, masterRange) == nil {
		return nil
	}
	if slices.ContainsFunc(endpointSubnetworks, func(path string) bool { return tree.Get(doc, path) != nil }) {
		return invalid("When masterIpv4Cidr is set, privateEndpointSubnetwork must be unset.")
	}
	tree.Set(doc, endpointSubnetworks[0], "projects/"+n.Project+"/regions/"+n.region()+"/subnetworks/gke-"+n.Cluster+"-"+n.suffix()+"-pe-subnet")
	return nil
}

// suffix is in the names of what GKE makes for a cluster.
func (n Name) suffix() string { return fakeapi.Digest([]byte(n.String()))[:8] }

// withAddress turns a bare size, such as "/20", into a range.
func withAddress(cidr, start string) string {
	if strings.HasPrefix(cidr, "/") {
		return start + cidr
	}
	return cidr
}
