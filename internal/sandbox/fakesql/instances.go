package fakesql

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

func (in *instance) show(c *call) json.RawMessage {
	if c.Fault.Stale && in.previous != nil {
		return in.previous
	}
	return in.doc
}

func (s *Server) getInstance(c *call) (any, error) {
	in, err := s.find(c, reachable)
	if err == nil {
		return in.show(c), nil
	}
	if last := c.project.deleted[c.instance]; c.Fault.Stale && last != nil {
		return last, nil
	}
	return nil, err
}

func (s *Server) listInstances(c *call) (any, error) {
	size, err := c.pageSize("maxResults")
	if err != nil {
		return nil, err
	}
	from, err := base64.RawURLEncoding.DecodeString(c.Query("pageToken"))
	if err != nil {
		return nil, invalid("The page token is not valid.")
	}
	if c.Query("filter") != "" {
		return nil, invalid("The sandbox does not filter instances.")
	}
	var page []json.RawMessage
	next := ""
	names := tree.Keys(c.project.instances)
	first, _ := slices.BinarySearch(names, string(from))
	for _, name := range names[first:] {
		if len(page) == size {
			next = base64.RawURLEncoding.EncodeToString([]byte(name))
			break
		}
		if in := c.project.instances[name]; !slices.Contains(s.unreachable, in.region) {
			page = append(page, in.show(c))
		}
	}
	return fakeapi.OmitEmpty(object{"kind": "sql#instancesList", "items": page, "nextPageToken": next, "warnings": s.warnings()}), nil
}

func (s *Server) warnings() (warnings []*sqladmin.ApiWarning) {
	for _, region := range s.unreachable {
		warnings = append(warnings, &sqladmin.ApiWarning{Code: "REGION_UNREACHABLE", Region: region, Message: "The region " + region + " is unreachable."})
	}
	return warnings
}

func (s *Server) insertInstance(c *call) (any, error) {
	c.region = tree.Text(c.Sent, "region")
	in, doc, err := s.newInstance(c.project, c.Sent)
	if err != nil {
		return nil, err
	}
	w := work{kind: "CREATE", takes: createTakes}
	if doc["masterInstanceName"] != nil {
		w.kind = "CREATE_REPLICA"
	} else if engineOf(tree.Text(doc, "databaseVersion")) == sqlServer && tree.Text(c.Sent, "rootPassword") == "" {
		return nil, required("rootPassword")
	}
	s.rewrite(doc, c.Sent)
	return s.startCreation(c, in, doc, w)
}

// startCreation shows an instance at once, as PENDING_CREATE. If the operation fails it stays, FAILED.
func (s *Server) startCreation(c *call, in *instance, doc object, w work) (any, error) {
	s.add(in, doc)
	c.region = in.region
	w.done = func() { s.setState(in, runnable) }
	w.failed = func() { s.setState(in, failed) }
	return s.start(c, in, w)
}

func (s *Server) deleteInstance(c *call, in *instance) (any, error) {
	doc := tree.Parse(in.doc)
	if tree.IsTrue(doc, "settings.deletionProtectionEnabled") {
		return nil, fakeapi.Reasonf(http.StatusBadRequest, "protectedInstance",
			"The instance is protected. Please disable the deletion protection and try again.")
	}
	if doc["replicaNames"] != nil {
		return nil, invalid("The requested operation is not valid for a replication master instance. Delete its replicas first.")
	}
	finalDays, err := finalBackupDays(c, doc)
	if err != nil {
		return nil, err
	}
	state, description := in.state, c.Query("finalBackupDescription")
	s.setState(in, pendingDelete)
	in.deleting = s.Now()
	return s.start(c, in, work{
		kind: "DELETE", takes: deleteTakes,
		failed: func() { s.setState(in, state) },
		done: func() {
			s.retainBackups(in, tree.IsTrue(doc, "settings.retainBackupsOnDelete"), finalDays, description)
			s.remove(in)
		},
	})
}

func (s *Server) restartInstance(c *call, in *instance) (any, error) {
	return s.start(c, in, work{kind: "RESTART", takes: updateTakes, done: func() {}})
}

func (s *Server) promoteReplica(c *call, in *instance) (any, error) {
	if in.primary == "" {
		return nil, invalid("The requested operation is only valid for a replica instance.")
	}
	return s.start(c, in, work{kind: "PROMOTE_REPLICA", takes: updateTakes, done: func() {
		s.setAttached(in, false)
		in.contents = in.snapshot()
		doc := tree.Parse(in.doc)
		tree.Merge(doc, object{"instanceType": "CLOUD_SQL_INSTANCE", "masterInstanceName": nil, "replicaConfiguration": nil})
		bumpSettingsVersion(doc)
		s.store(in, doc)
	}})
}

// failover swaps a regional instance's zones. Whether locationPreference follows is not known; in the sandbox it does.
func (s *Server) failover(c *call, in *instance) (any, error) {
	if tree.Text(tree.Parse(in.doc), "settings.availabilityType") != "REGIONAL" {
		return nil, invalid("The requested operation is only valid for an instance with high availability.")
	}
	return s.start(c, in, work{kind: "FAILOVER", takes: updateTakes, done: func() {
		doc := tree.Parse(in.doc)
		tree.Merge(doc, object{"settings": object{"locationPreference": object{"zone": doc["secondaryGceZone"], "secondaryZone": doc["gceZone"]}}})
		assignZonesAndAddresses(doc)
		s.store(in, doc)
	}})
}
