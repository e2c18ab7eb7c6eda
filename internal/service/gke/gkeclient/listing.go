package gkeclient

import (
	"context"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/gke"
)

// Variable names the endpoint that stands in for GKE's.
const Variable = "HOLDFAST_CONTAINER_ENDPOINT"

// Listing is this client's entry in the list of clients.
var Listing = gcp.Service{
	Root: gke.Cluster, Variable: Variable, Routes: Routes, Saved: Saved,
	Open: func(ctx context.Context, endpoint gcp.Endpoint, readOnly bool, _ []gcp.Route) (cloud.Reader, error) {
		return New(ctx, endpoint, readOnly)
	},
	WriteRoles: []gcp.Role{{Name: "holdfastGKEWrite", Purpose: "write to GKE", Writes: gke.Cluster, Permissions: gcp.WritePermissions(Routes, "")}},
}
