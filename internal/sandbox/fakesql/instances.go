package fakesql

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

func (in *instance) show(c *call) json.RawMessage {
	if c.fault.Stale && in.previous != nil {
		return in.previous
	}
	return in.doc
}

func (s *Server) getInstance(c *call) (any, error) {
	in, err := s.find(c, reachable)
	if err == nil {
		return in.show(c), nil
	}
	if last := c.project.deleted[c.instance]; c.fault.Stale && last != nil {
		return last, nil
	}
	return nil, err
}

func (s *Server) listInstances(c *call) (any, error) {
	size, err := c.pageSize("maxResults")
	if err != nil {
		return nil, err
	}
	from, err := base64.RawURLEncoding.DecodeString(c.query("pageToken"))
	if err != nil {
		return nil, invalid("The page token is not valid.")
	}
	if c.query("filter") != "" {
		return nil, invalid("The sandbox does not filter instances.")
	}
	var page []json.RawMessage
	next := ""
	first, _ := slices.BinarySearch(c.project.names, string(from))
	for _, name := range c.project.names[first:] {
		if len(page) == size {
			next = base64.RawURLEncoding.EncodeToString([]byte(name))
			break
		}
		if in := c.project.instances[name]; !slices.Contains(s.unreachable, in.region) {
			page = append(page, in.show(c))
		}
	}
	reply := listing("sql#instancesList", page, next)
	for _, region := range s.unreachable {
		warning := object{"code": "REGION_UNREACHABLE", "region": region, "message": "The region " + region + " is unreachable."}
		reply["warnings"] = append(tree.List(reply, "warnings"), warning)
	}
	return reply, nil
}

func (s *Server) insertInstance(c *call) (any, error) {
	c.region = tree.Text(c.body, "region")
	in, doc, err := s.newInstance(c.project, c.body)
	if err != nil {
		return nil, err
	}
	w := work{kind: "CREATE", takes: createTakes}
	if doc["masterInstanceName"] != nil {
		w.kind = "CREATE_REPLICA"
	} else if engineOf(tree.Text(doc, "databaseVersion")) == sqlServer && tree.Text(c.body, "rootPassword") == "" {
		return nil, required("rootPassword")
	}
	s.rewrite(doc, c.body)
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
	state, description := in.state, c.query("finalBackupDescription")
	s.setState(in, pendingDelete)
	return s.start(c, in, work{
		kind: "DELETE", takes: deleteTakes,
		failed: func() { s.setState(in, state) },
		done: func() {
			s.leaveBackups(in, tree.IsTrue(doc, "settings.retainBackupsOnDelete"), finalDays, description)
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
		s.detach(in)
		in.contents = in.snapshot()
		doc := tree.Parse(in.doc)
		delete(doc, "masterInstanceName")
		delete(doc, "replicaConfiguration")
		doc["instanceType"] = "CLOUD_SQL_INSTANCE"
		bumpSettingsVersion(doc)
		s.store(in, doc)
	}})
}

func (s *Server) restoreBackup(c *call) (any, error) {
	b, err := s.backupToRestore(c)
	if err != nil {
		return nil, err
	}
	w := work{kind: "RESTORE_VOLUME", takes: restoreTakes}
	if c.project.instances[c.instance] == nil && tree.Text(c.body, "backup") != "" {
		sent := tree.Pick(tree.Parse(b.source), "region", "databaseVersion", "diskEncryptionConfiguration", "settings")
		tree.Set(sent, "settings.locationPreference", nil)
		tree.Merge(sent, tree.Child(c.body, "restoreInstanceSettings"))
		sent["name"] = c.instance
		in, doc, err := s.newInstance(c.project, sent)
		if err != nil {
			return nil, err
		}
		in.contents = b.contents.snapshot()
		return s.startCreation(c, in, doc, w)
	}
	in, err := s.find(c, notReplica)
	if err != nil {
		return nil, err
	}
	if tree.Parse(in.doc)["replicaNames"] != nil {
		return nil, invalid("An instance with replicas cannot be restored. Delete its replicas first.")
	}
	if majorVersion(b.version) != majorVersion(in.version) {
		return nil, invalid("The backup is of %s, and the instance is %s.", b.version, in.version)
	}
	w.done = func() { in.contents = b.contents.snapshot() }
	return s.start(c, in, w)
}

func (s *Server) backupToRestore(c *call) (b *backup, err error) {
	if name := tree.Text(c.body, "backup"); name != "" {
		b, _, err = s.findBackup(name)
	} else if context := tree.Child(c.body, "restoreBackupContext"); context == nil {
		return nil, required("backup or restoreBackupContext")
	} else {
		p := s.project(cmp.Or(tree.Text(context, "project"), c.project.id))
		source := p.instances[cmp.Or(tree.Text(context, "instanceId"), c.instance)]
		if source == nil {
			return nil, errNoInstance
		}
		b, err = source.backupRun(tree.Text(context, "backupRunId"))
	}
	if err == nil && b.status != successful {
		return nil, invalid("The backup is %s, and only a successful one can be restored.", b.status)
	}
	return b, err
}
