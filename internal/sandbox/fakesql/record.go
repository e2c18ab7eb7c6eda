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
func (s *Server) Journal() []Write {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.journal)
}

// Calls returns how many requests a principal has made, refused or not.
func (s *Server) Calls(principal string) (reads, writes int) { return s.calls.Calls(principal) }

// Projects returns, sorted, the projects that have ever held an instance.
func (s *Server) Projects() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return sortedKeys(s.projects)
}

// Operations returns a project's operations, oldest first.
func (s *Server) Operations(project string) []*sqladmin.Operation {
	s.mu.Lock()
	defer s.mu.Unlock()
	var shown []*sqladmin.Operation
	for _, op := range s.project(project).operations {
		shown = append(shown, op.show("v1"))
	}
	return shown
}

// Instance returns an instance as a GET would, with no call counted and no fault.
func (s *Server) Instance(project, name string) (json.RawMessage, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.project(project).instances[name]
	if in == nil {
		return nil, false
	}
	return slices.Clone(in.doc), true
}

// Password returns a user's password, or "" if there is none or no such user.
func (s *Server) Password(project, instance, user, host string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.project(project).instances[instance]
	if in == nil {
		return ""
	}
	return in.users[in.userKey(user, defaultHost(host))].password
}
