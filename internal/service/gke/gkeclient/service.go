// Package gkeclient reads and writes clusters and node pools through the Kubernetes Engine API.
package gkeclient

import (
	"context"
	"net/http"
	"regexp"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/gke"
)

const (
	locationPath = "/v1/projects/{project}/locations/{location}"
	clusterPath  = locationPath + "/clusters/{cluster}"
	poolPath     = clusterPath + "/nodePools/{pool}"

	// mayUpdate also lets its holder delete node pools. Only the transport's allow-list prevents that.
	mayUpdate = "container.clusters.update"
)

// AllowedCalls are the only calls that a Service can make.
var AllowedCalls = []gcp.AllowedCall{
	gcp.Read("clusters.list", locationPath+"/clusters", "container.clusters.list"),
	gcp.Read("clusters.get", clusterPath, "container.clusters.get"),
	gcp.Read("operations.list", locationPath+"/operations", "container.operations.list"),
	gcp.Read("operations.get", locationPath+"/operations/{operation}", "container.operations.get"),

	gcp.Write("clusters.create", http.MethodPost, locationPath+"/clusters", "container.clusters.create"),
	gcp.Write("clusters.update", http.MethodPut, clusterPath, mayUpdate),
	gcp.Write("clusters.setResourceLabels", http.MethodPost, clusterPath+":setResourceLabels", mayUpdate),
	gcp.Write("clusters.setMaintenancePolicy", http.MethodPost, clusterPath+":setMaintenancePolicy", mayUpdate),
	gcp.Write("clusters.setNetworkPolicy", http.MethodPost, clusterPath+":setNetworkPolicy", mayUpdate),
	gcp.Write("clusters.setLegacyAbac", http.MethodPost, clusterPath+":setLegacyAbac", mayUpdate),
	gcp.Write("nodePools.create", http.MethodPost, clusterPath+"/nodePools", mayUpdate),
	gcp.Write("nodePools.update", http.MethodPut, poolPath, mayUpdate),
	gcp.Write("nodePools.setAutoscaling", http.MethodPost, poolPath+":setAutoscaling", mayUpdate),
	gcp.Write("nodePools.setManagement", http.MethodPost, poolPath+":setManagement", mayUpdate),
}

// Variable is the environment variable that points this client at a sandbox.
const Variable = "HOLDFAST_CONTAINER_ENDPOINT"

// Listing is this client's entry in the list of clients.
var Listing = gcp.Service{
	Root: gke.Cluster, Variable: Variable, AllowedCalls: AllowedCalls, Saved: Saved,
	Open: func(ctx context.Context, endpoint gcp.Endpoint, readOnly bool, _ []gcp.AllowedCall) (cloud.Reader, error) {
		return New(ctx, endpoint, readOnly)
	},
	WriteRoles: []gcp.Role{{Name: "holdfastGKEWrite", Purpose: "write to GKE", Writes: gke.Cluster, Setting: "writes.gke", Permissions: gcp.WritePermissions(AllowedCalls, "")}},
	Reasons: []gcp.Reason{
		{Permissions: "container.clusters.get container.clusters.list", Why: "Read clusters and node pools. `get` also lets the account authenticate to a cluster, where it has only what RBAC gives every Google account"},
		{Permissions: "container.operations.get container.operations.list", Why: "Follow an operation; wait for someone else's"},
		{Permissions: "container.clusters.update", Why: "Repair clusters and pools; create a declared pool"},
		{Permissions: "container.clusters.create", Why: "Create a declared cluster"},
	},
}

// Service implements cloud.Writer for clusters and node pools.
type Service struct {
	api    *container.ProjectsLocationsService
	client *gcp.Client
}

var _ cloud.Writer = (*Service)(nil)

// New returns a Service. It makes no call. If readOnly is set, every write fails with cloud.Denied.
func New(ctx context.Context, endpoint gcp.Endpoint, readOnly bool) (*Service, error) {
	api, client, err := gcp.Open(ctx, endpoint, gcp.API{URL: "https://container.googleapis.com/", AllowedCalls: AllowedCalls, ReadOnly: readOnly}, container.NewService)
	if err != nil {
		return nil, err
	}
	return &Service{api.Projects.Locations, client}, nil
}

func locationName(ref resource.Ref) string {
	return "projects/" + ref.Project + "/locations/" + ref.Location
}

// clusterName names the cluster that ref is, or belongs to.
func clusterName(ref resource.Ref) string { return locationName(ref) + "/clusters/" + ref.Root().Name }

// busyOrStale matches the message of a failed precondition that waiting or a fresh read will satisfy.
// GKE gives such a failure the same code and reason as a permanent failure.
var busyOrStale = regexp.MustCompile(
	`(?i)\bis currently (\w+ing|being)\b|wait and try again|operation.* in progress|fingerprint|resource[ _]?version|\betag\b`)

func classify(err error) error {
	failed := gcp.Classify(err)
	if cloud.FaultOf(failed) == cloud.Refused && gcp.HasReason(err, "failedPrecondition") && busyOrStale.MatchString(failed.Error()) {
		return gcp.Failure(cloud.Later, "%s", failed)
	}
	return failed
}
