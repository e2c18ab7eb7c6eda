package fakegke

import (
	"encoding/json"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

func (s *Server) record(c *call, err error) {
	w := fakeapi.NewWrite(s.Now(), c.Caller, c.route.method, c.Sent, err)
	if err == nil {
		w.Operation = c.started.name
	} else if c.route.method != "" {
		s.Log(s.requestEntry(c).Refused(err))
	}
	s.Record(w)
}

// Projects returns, sorted, the projects that have ever held a cluster.
func (s *Server) Projects() (ids []string) {
	s.Locked(func() { ids = tree.Keys(s.clusters) })
	return ids
}

// Operations returns a project's operations, oldest first.
func (s *Server) Operations(project string) (shown []*container.Operation) {
	s.Locked(func() {
		for _, op := range s.operations[project] {
			shown = append(shown, op.show(v1))
		}
	})
	return shown
}

// Resource returns a cluster or pool as a GET would, with no call counted and no fault.
func (s *Server) Resource(n Name) (doc json.RawMessage, exists bool) {
	s.Locked(func() {
		if shown, err := s.get(&call{target: n, version: v1}); err == nil {
			doc = fakeapi.Marshal(shown)
		}
	})
	return doc, doc != nil
}
