package reconcile

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/state"
)

// ProbeReceived records that a probe's audit entry has been received through the sink and the topic.
func (e *Engine) ProbeReceived(ctx context.Context, probe audit.Operation) error {
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	return e.amendProject(ctx, probe.Project, func(project *state.Project) (changes []alert.Change) {
		project.Probes, changes = fleet.ProbeReceived(probe.Project, project.Probes, probe.Root().Name, e.Now())
		return changes
	})
}

// probed reports whether the project gets probes. Projects with nothing to lose do not, and most projects in an organisation are such.
func (s *sweeper) probed() bool {
	for _, status := range s.known {
		if status.Alive() {
			return s.Probe != nil && !s.Unwatched
		}
	}
	return false
}

// probe sends a probe if one is due, and returns the time of sending or zero. A call that may never have reached Google does not count.
func (s *sweeper) probe(ctx context.Context) time.Time {
	now := s.Now()
	if !s.probed() || !fleet.ProbeDue(s.Project, s.record.Probes, s.At, now) {
		return time.Time{}
	}
	if err := s.Probe(ctx, s.Project, audit.ProbeName(s.Random())); err != nil {
		s.Log.WarnContext(ctx, "the probe was not sent", "project", s.Project, "error", err)
		return time.Time{}
	}
	return now
}

// evaluateProbes checks whether the earlier probes were received, and then records the probe that was just sent.
func (s *sweeper) evaluateProbes(probes state.Probes, sentAt time.Time) (_ state.Probes, changes []alert.Change) {
	if !s.probed() {
		return fleet.StopProbing(s.Project, probes)
	}
	probes, changes = fleet.Quiet(s.Project, probes, s.Now())
	if !sentAt.IsZero() {
		probes = fleet.ProbeSent(probes, sentAt)
	}
	return probes, changes
}
