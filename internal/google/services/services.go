// Package services puts each adapter under the kind of root that it reads.
package services

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/cloudsql"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/gke"
)

// New builds the adapters. The transport of a family that may be written nowhere refuses every write.
// more are further calls to Cloud SQL.
func New(ctx context.Context, sqlAdmin, container gcp.Endpoint, writable resource.Writable, more ...gcp.Route) (cloud.Services, error) {
	instances, sqlErr := cloudsql.New(ctx, sqlAdmin, !writable.AllowsFamily(resource.SQLInstance), more...)
	clusters, gkeErr := gke.New(ctx, container, !writable.AllowsFamily(resource.GKECluster))
	return cloud.Services{resource.SQLInstance: instances, resource.GKECluster: clusters}, cmp.Or(sqlErr, gkeErr)
}

// Saved makes a resource of a saved description, as its adapter would of a read.
func Saved(ref resource.Ref, raw map[string]any) cloud.Resource {
	if saved := map[resource.Kind]func(resource.Ref, map[string]any) cloud.Resource{resource.SQLInstance: cloudsql.Saved, resource.GKECluster: gke.Saved}[ref.Kind]; saved != nil {
		return saved(ref, raw)
	}
	return cloud.Resource{Ref: ref, Raw: raw}
}

// Role is one of the Terraform module's custom roles, with what the adapters' routes demand of it.
type Role struct {
	// Purpose completes "it cannot …".
	Name, Purpose string
	// Writes is the kind whose opt-in grants it, and is empty for the role that reads.
	Writes      resource.Kind
	Permissions []string
}

// Roles has the one that reads first.
var Roles = []Role{
	{"holdfastRead", "read", "", demanded(slices.Concat(cloudsql.Routes, gke.Routes), false, "")},
	{"holdfastSQLWrite", "write to Cloud SQL", resource.SQLInstance, demanded(cloudsql.Routes, true, "instances.", "databases.")},
	{"holdfastPasswordWrite", "write passwords", resource.SQLUser, demanded(cloudsql.Routes, true, "users.")},
	{"holdfastGKEWrite", "write to GKE", resource.GKECluster, demanded(gke.Routes, true, "")},
}

func demanded(routes []gcp.Route, write bool, prefixes ...string) []string {
	return gcp.Permissions(slices.DeleteFunc(slices.Clone(routes), func(route gcp.Route) bool {
		return route.Write != write || !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(route.Name, prefix) })
	}))
}
