package fakesql

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

func (s *Server) record(c *call, err error) {
	w := fakeapi.NewWrite(s.Now(), c.Caller, c.route.method, withoutSecrets(c.Sent), err)
	w.Instance = c.instance
	if strings.HasPrefix(w.Call, "databases.") || strings.HasPrefix(w.Call, "users.") {
		w.Child = cmp.Or(c.PathValue("database"), c.Query("name"), tree.Text(c.Sent, "name"))
	}
	if err == nil {
		w.Operation = c.operation.name
	} else if c.route.method != "" {
		s.logRefusal(c, err)
	}
	// A deployment probes its sink by asking to back up a missing instance, which does not count as a write.
	if c.route.method != "backupRuns.create" || c.project.instances[c.instance] != nil {
		s.Record(w)
	}
}

// Projects returns, sorted, the projects that have ever held an instance.
func (s *Server) Projects() (ids []string) {
	s.Locked(func() { ids = tree.Keys(s.projects) })
	return ids
}

// Operations returns a project's operations, oldest first.
func (s *Server) Operations(project string) (shown []*sqladmin.Operation) {
	s.Locked(func() {
		for _, op := range s.project(project).operations {
			shown = append(shown, op.show("v1"))
		}
	})
	return shown
}

// Instance returns an instance as a GET would, with no call counted and no fault.
func (s *Server) Instance(project, name string) (doc json.RawMessage, exists bool) {
	s.Locked(func() {
		if in := s.project(project).instances[name]; in != nil {
			doc, exists = slices.Clone(in.doc), true
		}
	})
	return doc, exists
}

// Password returns a user's password, or "" if there is none or no such user.
func (s *Server) Password(project, instance, user, host string) (password string) {
	s.Locked(func() {
		if in := s.project(project).instances[instance]; in != nil {
			password = in.users[in.userKey(user, defaultHost(host))].password
		}
	})
	return password
}

// BackupContents returns the databases that a restore of a backup would bring back, and when their instance was created.
// It is the server's own record, which no API shows. ok is false if the restore would be refused.
func (s *Server) BackupContents(backup string) (databases []string, created string, ok bool) {
	s.Locked(func() {
		if b, err := s.findBackup(backup); err == nil && b.status == successful {
			databases, created, ok = tree.Keys(b.contents.databases), tree.Text(tree.Parse(b.source), "createTime"), true
		}
	})
	return databases, created, ok
}

// CloneContents is BackupContents for a clone with this cloneContext.
func (s *Server) CloneContents(project, name string, context map[string]any) (databases []string, created string, ok bool) {
	s.Locked(func() {
		c := &call{Received: fakeapi.Received{Request: &http.Request{}}, project: s.project(project), instance: name}
		if in, held, err := s.cloneSource(c, context); err == nil {
			databases, created, ok = tree.Keys(held.databases), tree.Text(tree.Parse(in.doc), "createTime"), true
		}
	})
	return databases, created, ok
}
