package doctor

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/cloudsql"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/gke"
)

// need is a set of permissions that the deployment grants as one role.
type need struct {
	// purpose completes "it cannot …".
	purpose string
	// role is the custom role as the Terraform module names it, and scope where it is granted.
	role, scope string
	permissions []string
}

func discovery(parent string) need {
	return need{"find projects", "holdfastDiscover", parent, demandedBy(gcp.ProjectRoutes, every)}
}

func every(gcp.Route) bool { return true }

// needs follows the transport's routes, so that a new call is checked for with no change here.
func (e examination) needs(project, readScope string) []need {
	reads := func(route gcp.Route) bool { return !route.Write }
	needs := []need{{"read", "holdfastRead", readScope, demandedBy(slices.Concat(cloudsql.Routes, gke.Routes), reads)}}
	optIn := func(kind resource.Kind, purpose, role string, routes []gcp.Route, belongs func(gcp.Route) bool) {
		if e.Writable.Allows(kind, project) {
			writes := func(route gcp.Route) bool { return route.Write && belongs(route) }
			needs = append(needs, need{purpose, role, projectScope(project), demandedBy(routes, writes)})
		}
	}
	onUsers := func(route gcp.Route) bool { return strings.HasPrefix(route.Name, "users.") }
	optIn(resource.SQLInstance, "write to Cloud SQL", "holdfastSQLWrite", cloudsql.Routes, func(route gcp.Route) bool { return !onUsers(route) })
	optIn(resource.SQLUser, "write passwords", "holdfastPasswordWrite", cloudsql.Routes, onUsers)
	optIn(resource.GKECluster, "write to GKE", "holdfastGKEWrite", gke.Routes, every)
	return needs
}

func demandedBy(routes []gcp.Route, wanted func(gcp.Route) bool) (permissions []string) {
	for _, route := range routes {
		if wanted(route) {
			permissions = append(permissions, route.Permissions...)
		}
	}
	slices.Sort(permissions)
	return slices.Compact(permissions)
}
