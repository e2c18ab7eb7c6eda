package platform

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// Projects returns, in order, the id of every project that has held an instance or a cluster. Holding a key does not count.
func (c *Cloud) Projects() []string {
	ids := slices.Concat(c.SQL.Projects(), c.GKE.Projects())
	slices.Sort(ids)
	return slices.Compact(ids)
}

// resourceManager is the v3 API of one organization that has no folders. It also serves Admin, the audit log,
// and the reads with which Terraform and gcloud check that a private network is peered, which always passes, and that an API is on.
func (c *Cloud) resourceManager() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /v3/projects", fakeapi.Handler(c.listProjects))
	mux.Handle("GET /v3/folders", fakeapi.Handler(func(r *http.Request) (any, error) { return struct{}{}, checkParent(r) }))
	mux.Handle("GET /v1/projects/{project}", fakeapi.Handler(func(r *http.Request) (any, error) {
		id := r.PathValue("project")
		return map[string]string{"projectId": id, "projectNumber": fakeapi.ProjectNumber(id), "lifecycleState": cmp.Or(c.Lifecycle.Dependencies.State("projects/"+id), "ACTIVE")}, nil
	}))
	mux.Handle("GET /v1/services/{service}/connections", fakeapi.Handler(func(r *http.Request) (any, error) {
		return map[string]any{"connections": []any{map[string]string{"network": r.FormValue("network"), "service": r.PathValue("service")}}}, nil
	}))
	mux.Handle("/v1/projects/{project}/services/{service}", c.wakingLoop(c.Lifecycle))
	mux.Handle("POST /v2/entries:list", fakeapi.Handler(c.log.list))
	mux.Handle("/", fakeapi.Handler(c.Admin.read))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, isProject := strings.CutPrefix(r.URL.Path, "/v3/projects/")
		changes := r.Method == http.MethodDelete && strings.Contains(r.URL.Path, "/projects/") || strings.HasSuffix(r.URL.Path, ":undelete")
		if changes || isProject && c.Lifecycle.Dependencies.Deleted(id) {
			c.wakingLoop(c.Lifecycle).ServeHTTP(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

func checkParent(r *http.Request) error {
	switch parent := r.URL.Query().Get("parent"); parent {
	case Organization:
		return nil
	case "":
		return fakeapi.Invalidf("parent is required, such as %s", Organization)
	default:
		return fakeapi.Statusf(http.StatusForbidden, "PERMISSION_DENIED", "Permission denied on resource %q (or it may not exist).", parent)
	}
}

func (c *Cloud) listProjects(r *http.Request) (any, error) {
	if err := checkParent(r); err != nil {
		return nil, err
	}
	query := r.URL.Query()
	size, err := strconv.Atoi(cmp.Or(query.Get("pageSize"), "0"))
	if err != nil || size < 0 {
		return nil, fakeapi.Invalidf("pageSize is %q; it must be a whole number of zero or more", query.Get("pageSize"))
	}
	const defaultSize = 100
	size = cmp.Or(size, defaultSize)

	var page struct {
		Projects      []map[string]string `json:"projects,omitempty"`
		NextPageToken string              `json:"nextPageToken,omitempty"`
	}
	ids := slices.DeleteFunc(c.Projects(), func(id string) bool { return id <= query.Get("pageToken") || c.Lifecycle.Dependencies.Deleted(id) })
	if len(ids) > size {
		ids, page.NextPageToken = ids[:size], ids[size-1]
	}
	for _, id := range ids {
		page.Projects = append(page.Projects, showProject(id))
	}
	return page, nil
}
