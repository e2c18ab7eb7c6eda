package sqlclient

import (
	"context"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

// Variable names the endpoint that stands in for Cloud SQL's.
const Variable = "HOLDFAST_SQLADMIN_ENDPOINT"

// Listing is this client's entry in the list of clients.
var Listing = gcp.Service{
	Root: cloudsql.Instance, Variable: Variable, Routes: Routes, RecoveryRoutes: RestoreRoutes, OpenProbe: NewProbe, Saved: Saved,
	Open: func(ctx context.Context, endpoint gcp.Endpoint, readOnly bool, more []gcp.Route) (cloud.Reader, error) {
		return New(ctx, endpoint, readOnly, more...)
	},
	WriteRoles: []gcp.Role{
		{Name: "holdfastSQLWrite", Purpose: "write to Cloud SQL", Writes: cloudsql.Instance, Permissions: gcp.WritePermissions(Routes, "instances.", "databases.")},
		{Name: "holdfastPasswordWrite", Purpose: "write passwords", Writes: cloudsql.User, Permissions: gcp.WritePermissions(Routes, "users.")},
	},
}
