package platform

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// Admin answers reads of projects, IAM policies, roles, log sinks and subscriptions. The replies describe a deployment and enforce
// nothing: the sandbox refuses no caller, and its own sink cannot be changed.
type Admin struct {
	replies     sync.Map
	intercepted atomic.Bool
}

// Set gives the reply for a name, such as organizations/1/sinks/holdfast or projects/p:getIamPolicy.
// The reply is a value to send as JSON, an error, or nil for what the name gives by default.
func (a *Admin) Set(name string, reply any) { a.replies.Store(name, reply) }

var (
	adminPath   = regexp.MustCompile(`^/v[123]/(.+)$`)
	projectName = regexp.MustCompile(`^projects/([^/]+)$`)
	sinkList    = regexp.MustCompile(`^projects/[^/]+/sinks$`)
)

func (a *Admin) read(r *http.Request) (any, error) {
	path := adminPath.FindStringSubmatch(r.URL.Path)
	isPolicy := strings.HasSuffix(r.URL.Path, ":getIamPolicy")
	method := http.MethodGet
	if isPolicy && strings.HasPrefix(r.URL.Path, "/v3/") {
		method = http.MethodPost // Only Resource Manager reads policies by POST.
	}
	notFound := fakeapi.NotFoundf("Not found: %s.", r.URL.Path)
	if path == nil || r.Method != method {
		return nil, notFound
	}
	reply, _ := a.replies.Load(path[1])
	if err, fails := reply.(error); fails {
		return nil, err
	}
	listsSinks := sinkList.MatchString(path[1])
	switch project := projectName.FindStringSubmatch(path[1]); {
	case listsSinks && !strings.Contains(r.FormValue("filter"), "in_scope"):
		return struct{}{}, nil // Ancestors' sinks are listed only when asked for.
	case reply != nil:
		return reply, nil
	case listsSinks && a.intercepted.Load():
		return map[string]any{"sinks": []any{map[string]any{"name": "central", "includeChildren": true, "interceptChildren": true}}}, nil
	case listsSinks:
		return struct{}{}, nil
	case isPolicy:
		return map[string]any{"version": 1, "etag": "ACAB"}, nil
	case project != nil:
		return showProject(project[1]), nil
	}
	return nil, notFound
}

func showProject(id string) map[string]string {
	return map[string]string{
		"name": "projects/" + fakeapi.ProjectNumber(id), "parent": Organization, "projectId": id, "displayName": id, "state": "ACTIVE",
	}
}
