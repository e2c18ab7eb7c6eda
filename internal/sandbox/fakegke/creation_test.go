package fakegke_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

func TestACreationIsRefusedWhatOnlyAReadMayShow(t *testing.T) {
	const autopilot = `"autopilot": {"enabled": true}, `
	for members, want := range map[string]string{
		`"privateClusterConfig": {"enablePrivateNodes": true, "masterIpv4CidrBlock": "172.16.0.0/28", "privateEndpointSubnetwork": "s"}`: "must be unset",
		`"ipAllocationPolicy": {"clusterIpv4CidrBlock": "10.200.0.0/16"}`:                                                                `secondary range "pods"`,
		autopilot + `"defaultMaxPodsConstraint": {"maxPodsPerNode": "110"}`:                                                              "defaultMaxPodsConstraint is not allowed",
		autopilot + `"releaseChannel": {"channel": "UNSPECIFIED"}`:                                                                       "cannot switch off releaseChannel",
	} {
		r := newRig(t)
		r.call(http.MethodPost, clusters, `{"cluster": {"name": "first", "initialNodeCount": 1, "ipAllocationPolicy": {"clusterSecondaryRangeName": "pods"}}}`)
		reply := r.call(http.MethodPost, clusters, `{"cluster": {"name": "new", "initialNodeCount": 1, `+members+`}}`)
		if got := tree.Text(reply, "error.message"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", members, got, want)
		}
	}
}
