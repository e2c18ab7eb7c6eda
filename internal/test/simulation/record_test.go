package simulation

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakegke"
)

// request is one entry of the cloud's own record of writes, whichever service took it.
type request struct {
	at              time.Time
	principal, call string
	// root is the name of the instance or cluster, and ref names the target in full.
	root, ref string
	body      []byte
	// operation is empty if the request was refused.
	operation string
}

func (r request) deletes() bool { return strings.Contains(strings.ToLower(r.call), "delete") }
func (r request) creates() bool { return strings.Contains(strings.ToLower(r.call), "create") }

// newRequests returns what has reached the cloud since it was last called.
func (s *sim) newRequests() (requests []request) {
	for _, w := range s.sql.Journal()[s.sqlChecked:] {
		ref := refOf(w.Instance)
		switch {
		case strings.HasPrefix(w.Call, "databases."):
			ref = map[string]string{orders: shop, billing: temp}[w.Instance]
		case strings.HasPrefix(w.Call, "users."):
			ref = app
		case strings.HasPrefix(w.Call, "backup"):
			ref += anyBackup
		}
		requests = append(requests, request{w.Time, w.Principal, w.Call, w.Instance, ref, w.Body, w.Operation})
		s.sqlChecked++
	}
	for _, w := range s.gke.Journal()[s.gkeChecked:] {
		ref := refOf(cluster)
		if w.Target.Pool != "" {
			ref = web
		}
		requests = append(requests, request{w.Time, w.Principal, w.Call, cluster, ref, w.Body, w.Operation})
		s.gkeChecked++
	}
	return requests
}

// outcome asks the cloud how an operation stands.
func (s *sim) outcome(id string) string {
	verdict := func(status string, failed bool) string {
		switch {
		case status != "DONE":
			return "running"
		case failed:
			return "failed"
		}
		return "succeeded"
	}
	for _, op := range slices.Backward(s.sql.Operations(project)) {
		if op.Name == id {
			return verdict(op.Status, op.Error != nil)
		}
	}
	for _, op := range slices.Backward(s.gke.Operations(project)) {
		if op.Name == id {
			return verdict(op.Status, op.Error != nil)
		}
	}
	return ""
}

// live returns an instance or the cluster as it really is, or nil.
func (s *sim) live(name string) map[string]string {
	body, _ := s.sql.Instance(project, name)
	if name == cluster {
		body, _ = s.gke.Resource(fakegke.Name{Project: project, Location: zone, Cluster: cluster})
	}
	if body == nil {
		return nil
	}
	return fieldsOf(body)
}

const teamField, tierField = "settings.userLabels.team", "settings.tier"

// fieldsOf flattens a resource or a request to dotted paths. A cluster's label goes by the same path as an instance's.
func fieldsOf(body []byte) map[string]string {
	var decoded any
	fields := map[string]string{}
	var walk func(string, any)
	walk = func(path string, value any) {
		members, isObject := value.(object)
		if !isObject {
			fields[strings.Replace(path[1:], "resourceLabels", "settings.userLabels", 1)] = fmt.Sprint(value)
		}
		for key, member := range members {
			walk(path+"."+key, member)
		}
	}
	if json.Unmarshal(body, &decoded) == nil {
		walk("", decoded)
	}
	return fields
}

// urlOf is the path at which an instance or the cluster is read.
func urlOf(name string) string {
	if name == cluster {
		return "/v1/projects/" + project + "/locations/" + zone + "/clusters/" + cluster
	}
	return "/v1/projects/" + project + "/instances/" + name
}

// rootOf returns the name of the instance or cluster that a request is about. Only the new instance is ever inserted.
func rootOf(r *http.Request) string {
	if strings.Contains(r.URL.Path, "/locations/") {
		return cluster
	}
	_, rest, found := strings.Cut(r.URL.Path, "/instances/")
	if !found {
		return newInstance
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}
