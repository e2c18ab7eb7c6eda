package fakegke

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	container "google.golang.org/api/container/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

const (
	clusterTakes = 4 * time.Minute // to create or delete
	poolTakes    = time.Minute
	updateTakes  = 30 * time.Second

	failureCode    = 8 // RESOURCE_EXHAUSTED
	failureMessage = "Requested resource is exhausted: not all instances are running."
)

type operation struct {
	name, kind        string
	target            Name
	started, finished time.Time
	failed            bool
}

// work is what an operation does.
type work struct {
	takes  time.Duration
	done   func() // done and failed are optional
	failed func()
}

// start runs the operation that a call asked for, and returns the call's reply.
func (s *Server) start(c *call, cl *cluster, w work) (any, error) {
	now := s.Now()
	op := &operation{name: fmt.Sprintf("operation-%d-%s", now.UnixMilli(), fakeapi.UUID(s.Serial())), kind: c.route.kind, target: c.target, started: now}
	op.target.Pool = cmp.Or(op.target.Pool, c.editedPool)
	s.operations[op.target.Project] = append(s.operations[op.target.Project], op)
	cl.running, c.started = op, op
	s.logFirst(c)
	if !c.Fault.HangOperation {
		s.Schedule(now.Add(w.takes), func() {
			cl.running, op.finished, op.failed = nil, s.Now(), c.Fault.FailOperation
			if !op.failed && w.done != nil {
				w.done()
			} else if op.failed && w.failed != nil {
				w.failed()
			}
			s.logLast(c)
		})
	}
	return op.showAccepted(c.version), nil
}

// statusOf returns the status, if any, that the operation gives a pool, or the cluster if pool is "".
func (op *operation) statusOf(pool string) string {
	switch own := op.target.Pool == pool; {
	case op.kind == "CREATE_CLUSTER", own && op.kind == "CREATE_NODE_POOL":
		return provisioning
	case op.kind == "DELETE_CLUSTER", own && op.kind == "DELETE_NODE_POOL":
		return stopping
	case own:
		return reconciling
	}
	return ""
}

func (op *operation) showAccepted(version string) *container.Operation {
	shown := op.show(version)
	if op.target.Pool != "" {
		shown.Status = "PENDING"
	}
	return shown
}

func (op *operation) show(version string) *container.Operation {
	n, number := op.target, fakeapi.ProjectNumber(op.target.Project)
	shown := &container.Operation{
		Name: op.name, OperationType: op.kind, Status: running, Zone: n.Location,
		StartTime: fakeapi.Timestamp(op.started), EndTime: fakeapi.Timestamp(op.finished),
		SelfLink:   link(version, fmt.Sprintf("projects/%s/%s/%s/operations/%s", number, n.scope(), n.Location, op.name)),
		TargetLink: link(version, n.under(number, n.scope())),
	}
	if !op.finished.IsZero() {
		shown.Status = "DONE"
	}
	if op.failed {
		shown.StatusMessage, shown.Error = failureMessage, &container.Status{Code: failureCode, Message: failureMessage}
	}
	return shown
}

func (s *Server) getOperation(c *call) (any, error) {
	id := c.PathValue("operation")
	for _, op := range slices.Backward(s.operations[c.target.Project]) {
		if op.name == id && op.target.Location == c.target.Location {
			return op.show(c.version), nil
		}
	}
	return nil, notFound("operation %s.", id)
}

func (s *Server) listOperations(c *call) (any, error) {
	var shown []*container.Operation
	for _, op := range s.operations[c.target.Project] {
		if s.listCovers(c, op.target) {
			shown = append(shown, op.show(c.version))
		}
	}
	return fakeapi.OmitEmpty(object{"operations": shown, "missingZones": s.missingFrom(c)}), nil
}

const anywhere = "-"

// listCovers reports whether a list call covers n and can reach it.
func (s *Server) listCovers(c *call, n Name) bool {
	return (c.target.Location == anywhere || c.target.Location == n.Location) && !slices.Contains(s.missingZones, n.Location)
}

func (s *Server) missingFrom(c *call) []string {
	if c.target.Location != anywhere {
		return nil
	}
	return s.missingZones
}
