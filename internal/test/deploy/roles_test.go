package deploy

import (
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/google/secrets"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakekms"
	"github.com/holdfast/holdfast/internal/sandbox/fakeproject"
	"github.com/holdfast/holdfast/internal/service/clients"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
	"github.com/holdfast/holdfast/internal/service/gke/gkeclient"
)

type roles struct {
	Custom map[string][]string `json:"custom"`
	// Secret has the predefined role that gives each permission on one secret.
	Secret map[string]string `json:"secret"`
}

func TestRolesHoldEverythingThatTheTransportAllows(t *testing.T) {
	module := data[roles](t, "roles.json")
	for _, service := range clients.All {
		for _, name := range gcp.Permissions(service.AllowedCalls) {
			if !slices.Contains(slices.Concat(slices.Collect(maps.Values(module.Custom))...), name) {
				t.Errorf("no role holds %s", name)
			}
		}
	}
	if diff := cmp.Diff(gcp.Permissions(secrets.AllowedCalls), slices.Sorted(maps.Keys(module.Secret))); diff != "" {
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
	page := string(read(t, "docs/deploy.md"))
	for _, name := range names {
		if !strings.Contains(page, "`"+name+"`") {
			t.Errorf("docs/deploy.md does not list %s", name)
		}
	}
}

// The writes are sent by these routes alone, with no generated client to spell their paths.
func TestRoutesAreThoseOfGooglesDiscoveryDocuments(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	must(t, err)
	placeholder := regexp.MustCompile(`\{\w+\}`)
	for api, routes := range map[string][]gcp.AllowedCall{"sqladmin": slices.Concat(sqlclient.AllowedCalls, sqlclient.RecoveryCalls), "container": gkeclient.AllowedCalls} {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), api, "v1", api+"-api.json"))
		must(t, err)
		var known []string
		for _, m := range regexp.MustCompile(`"flatPath": "(.+)",\s+"httpMethod": "(\w+)",\s+"id": ".*?(\w+\.\w+)"`).FindAllStringSubmatch(string(text), -1) {
			known = append(known, m[3]+" "+m[2]+" /"+placeholder.ReplaceAllString(m[1], "*"))
		}
		for _, route := range routes {
			if call := route.Name + " " + route.Method + " " + placeholder.ReplaceAllString(route.Path, "*"); route.Write && !slices.Contains(known, call) {
				t.Errorf("%s has no %s", api, call)
			}
		}
	}
}

func TestTheDependenciesCallsAreThoseOfGooglesDiscoveryDocuments(t *testing.T) {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "google.golang.org/api").Output()
	must(t, err)
	placeholder := regexp.MustCompile(`\{\w+\}`)
	var known, calls []string
	for _, api := range []string{"backupdr/v1", "cloudkms/v1", "cloudbilling/v1", "serviceusage/v1", "cloudresourcemanager/v1", "cloudresourcemanager/v3"} {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), api, filepath.Dir(api)+"-api.json"))
		must(t, err)
		for _, m := range regexp.MustCompile(`"flatPath": "(.+)",\s+"httpMethod": "(\w+)"`).FindAllStringSubmatch(string(text), -1) {
			known = append(known, m[2]+" "+placeholder.ReplaceAllString(strings.Replace(m[1], "{v1Id}", "projects", 1), "*"))
		}
	}
	for _, route := range slices.Concat(fakekms.New(fakeapi.Options{}).Routes(), fakeproject.New(fakeapi.Options{}).Routes()) {
		calls = append(calls, route.Pattern)
	}
	reads := sqlclient.VaultAPI.AllowedCalls
	for _, client := range clients.Dependencies {
		reads = slices.Concat(reads, client.AllowedCalls)
	}
	for _, route := range reads {
		calls = append(calls, "GET "+placeholder.ReplaceAllString(route.Path[1:], "*"))
		if route.Method != http.MethodGet {
			t.Errorf("the transport lets %s through", route.Name)
		}
	}
	for _, call := range calls {
		if !slices.Contains(known, call) {
			t.Errorf("Google has no %s", call)
		}
	}
}
