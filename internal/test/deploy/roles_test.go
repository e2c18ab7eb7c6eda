package deploy

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/google/cloudsql"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/gke"
	"github.com/holdfast/holdfast/internal/google/secrets"
)

type roles struct {
	Custom map[string][]string
	// Secret has the predefined role that gives each permission on one secret.
	Secret map[string]string
}

func permissions(routes []gcp.Route, keep func(gcp.Route) bool) (names []string) {
	for _, route := range routes {
		if keep(route) {
			names = append(names, route.Permissions...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestRolesHoldExactlyWhatTheTransportAllows(t *testing.T) {
	all := func(gcp.Route) bool { return true }
	onUsers := func(route gcp.Route) bool { return strings.HasPrefix(route.Name, "users.") }
	reads := permissions(slices.Concat(cloudsql.Routes, gke.Routes), func(route gcp.Route) bool { return !route.Write })
	writes := func(routes []gcp.Route, users bool) []string {
		names := permissions(routes, func(route gcp.Route) bool { return route.Write && onUsers(route) == users })
		return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(reads, name) })
	}
	module := data[roles](t, "roles.json")
	if diff := cmp.Diff(map[string][]string{
		"Read":          reads,
		"Discover":      permissions(gcp.ProjectRoutes, all),
		"SQLWrite":      writes(cloudsql.Routes, false),
		"PasswordWrite": writes(cloudsql.Routes, true),
		"GKEWrite":      writes(gke.Routes, false),
	}, module.Custom); diff != "" {
		t.Errorf("infra/data/roles.json (-code +module):\n%s", diff)
	}
	if diff := cmp.Diff(permissions(secrets.Routes, all), slices.Sorted(maps.Keys(module.Secret))); diff != "" {
		t.Errorf("the grants on a secret (-code +module):\n%s", diff)
	}
}

func TestTheSecurityPageListsEveryPermissionAndRole(t *testing.T) {
	names := slices.Concat(slices.Collect(maps.Values(data[roles](t, "roles.json").Custom))...)
	for _, pattern := range []string{"/infra/*.tf", "/infra/data/*", "/scripts/subscriptions"} {
		files, err := filepath.Glob(root + pattern)
		must(t, err)
		for _, file := range files {
			names = append(names, regexp.MustCompile(`roles/\w+\.\w+`).FindAllString(string(read(t, strings.TrimPrefix(file, root))), -1)...)
		}
	}
	page := string(read(t, "docs/security.md"))
	for _, name := range names {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("docs/security.md does not list %s", name)
		}
	}
}
