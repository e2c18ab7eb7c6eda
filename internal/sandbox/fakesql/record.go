package fakesql

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// Write is the server's own record of one mutating request, refused or not.
type Write struct {
	Time      time.Time
	Principal string
	Method    string // such as "PATCH"
	Call      string // such as "instances.update"; "" if it is not served
	Target    string // such as "projects/P/instances/I/users?name=U"
	Project   string
	Instance  string
	Body      json.RawMessage // without passwords; nil if there was none or it did not decode
	Status    int             // the outcome, even if the reply was then lost
	Operation string          // "" if it was refused
	Before    json.RawMessage // the instance, database or user as the request found it
}

func (c *call) target() string {
	return strings.TrimPrefix(strings.TrimPrefix(c.URL.Path, "/v1/"), "/sql/v1beta4/")
}

func (s *Server) record(c *call, err error) {
	w := Write{
		Time: c.at, Principal: c.caller.Principal, Method: c.Method, Call: c.route.method, Target: c.target(),
		Project: c.project.id, Instance: c.instance, Status: http.StatusOK, Before: c.before,
	}
	if query := c.userQuery(); query != "" {
		w.Target += "?" + query
	}
	if c.body != nil {
		w.Body = fakeapi.Marshal(withoutSecrets(c.body))
	}
	if err == nil {
		w.Operation = c.operation.name
	} else {
		refusal := fakeapi.AsError(err)
		w.Status = refusal.Code
		if c.route.method != "" {
			s.logRefusal(c, refusal)
		}
	}
	s.journal = append(s.journal, w)
}

// Journal returns every mutating request so far, oldest first. It is a view
// that costs nothing to take, and must not be modified.
func (s *Server) Journal() (journal []Write) {
	s.engine.Locked(func() { journal = slices.Clip(s.journal) })
	return journal
}

// Calls returns how many requests a principal has made, refused or not.
func (s *Server) Calls(principal string) (reads, writes int) { return s.engine.Calls(principal) }

// Projects returns, sorted, the projects that have ever held an instance.
func (s *Server) Projects() (ids []string) {
	s.engine.Locked(func() { ids = sortedKeys(s.projects) })
	return ids
}

// Operations returns a project's operations, oldest first.
func (s *Server) Operations(project string) (shown []*sqladmin.Operation) {
	s.engine.Locked(func() {
		for _, op := range s.project(project).operations {
			shown = append(shown, op.show("v1"))
		}
	})
	return shown
}

// Instance returns an instance as a GET would, with no call counted and no fault.
func (s *Server) Instance(project, name string) (doc json.RawMessage, exists bool) {
	s.engine.Locked(func() {
		if in := s.project(project).instances[name]; in != nil {
			doc, exists = slices.Clone(in.doc), true
		}
	})
	return doc, exists
}

// Password returns a user's password, or "" if there is none or no such user.
func (s *Server) Password(project, instance, user, host string) (password string) {
	s.engine.Locked(func() {
		if in := s.project(project).instances[instance]; in != nil {
			password = in.users[in.userKey(user, defaultHost(host))].password
		}
	})
	return password
}
