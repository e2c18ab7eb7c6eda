package fakegke

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// Write is the server's own record of one mutating request, refused or not.
type Write struct {
	Time      time.Time
	Principal string
	Method    string // such as "PUT"
	Call      string // such as "UpdateCluster"; "" if it is not served
	Target    Name
	Body      json.RawMessage // nil if there was none or it did not decode
	Status    int             // the outcome, even if the reply was then lost
	Operation string          // "" if it was refused
	Before    json.RawMessage // the target as the request found it
}

func (s *Server) record(c *call, method string, before json.RawMessage, err error) {
	w := Write{
		Time: s.engine.Now(), Principal: c.Caller.Principal, Method: method, Call: c.route.method,
		Target: c.target, Status: http.StatusOK, Before: before,
	}
	if c.Body != nil {
		w.Body = fakeapi.Marshal(c.Body)
	}
	if err == nil {
		w.Operation = c.started.name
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

// Projects returns, sorted, the projects that have ever held a cluster.
func (s *Server) Projects() (ids []string) {
	s.engine.Locked(func() { ids = sortedKeys(s.clusters) })
	return ids
}

// Operations returns a project's operations, oldest first.
func (s *Server) Operations(project string) (shown []*container.Operation) {
	s.engine.Locked(func() {
		for _, op := range s.operations[project] {
			shown = append(shown, op.show(v1))
		}
	})
	return shown
}

// Resource returns a cluster or pool as a GET would, with no call counted and no fault.
func (s *Server) Resource(n Name) (doc json.RawMessage, exists bool) {
	s.engine.Locked(func() { doc = s.read(n) })
	return doc, doc != nil
}

func (s *Server) read(n Name) json.RawMessage {
	switch cl, doc, err := s.find(n); {
	case err != nil:
		return nil
	case n.Pool == "":
		return fakeapi.Marshal(cl.show(v1))
	default:
		return fakeapi.Marshal(cl.showPool(doc, v1))
	}
}
