package simulation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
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
			ref += "/databases/" + w.Child
		case strings.HasPrefix(w.Call, "users."):
			ref += "/users/" + w.Child
		case strings.HasPrefix(w.Call, "backup"):
			ref += "/backups/" + s.backupOf(w.Operation)
		}
		requests = append(requests, request{w.Time, w.Principal, w.Call, w.Instance, ref, w.Body, w.Operation})
		s.sqlChecked++
	}
	for _, w := range s.gke.Journal()[s.gkeChecked:] {
		ref := refOf(cluster)
		if strings.Contains(w.Call, "NodePool") {
			ref = web
		}
		requests = append(requests, request{w.Time, w.Principal, w.Call, cluster, ref, w.Body, w.Operation})
		s.gkeChecked++
	}
	return requests
}

// backupOf returns the id of the backup that an operation is on.
func (s *sim) backupOf(operation string) string {
	for _, op := range s.sql.Operations(project) {
		if op.Name == operation {
			return fmt.Sprint(op.BackupContext.BackupId)
		}
	}
	return ""
}

type ending struct {
	outcome string
	at      time.Time
}

// outcome asks the cloud how an operation stands.
func (s *sim) outcome(id string) string {
	if _, ended := s.endings[id]; !ended && id != "" {
		for _, op := range s.sql.Operations(project) {
			s.noteEnding(op.Name, op.EndTime, op.Error != nil)
		}
		for _, op := range s.gke.Operations(project) {
			s.noteEnding(op.Name, op.EndTime, op.Error != nil)
		}
		return cmp.Or(s.endings[id].outcome, "running")
	}
	return s.endings[id].outcome
}

func (s *sim) noteEnding(id, end string, failed bool) {
	switch {
	case failed:
		s.endings[id] = ending{"failed", must(time.Parse(time.RFC3339, end))}
	case end != "":
		s.endings[id] = ending{"succeeded", must(time.Parse(time.RFC3339, end))}
	}
}

// endOf is the zero time for no operation, and for one that is running.
func (s *sim) endOf(id string) time.Time {
	s.outcome(id)
	return s.endings[id].at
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
