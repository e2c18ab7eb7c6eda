package reconcile

import (
	"context"
	"errors"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// contendedAfter is how many commit conflicts on a family one event may have before that counts as a burst.
const contendedAfter = 3

// Audit records one audit entry and, if its operation has ended, reconciles the family. It fails only if the entry is not stored.
// A deletion's history, evidence and alert go in one commit, which waits for no lease and no API.
func (e *Engine) Audit(ctx context.Context, entry audit.Operation) error {
	if !e.Env.Watches(entry.Ref) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	if entry.OnDependency() {
		return e.dependencyEntry(ctx, entry)
	}
	deletesProject := entry.Kind == resource.Project && e.Dependencies != nil
	request := Request{Root: entry.Root(), IfDue: true}
	var result decide.Result
	s, err := e.lastAttempt(ctx, func(s *session) (err error) {
		// At the first attempt, an ordinary entry shares one commit with its reconcile.
		shared := s.conflicts == 0 && decide.CanShareCommit(entry)
		result, err = s.decideEntry(entry, shared || decide.NeedsWholeFamily(entry))
		if err != nil {
			return err
		}
		if deletesProject {
			if err := s.projectDeleted(entry, &result); err != nil {
				return err
			}
		}
		if !shared || !result.Reconcile || len(result.Alerts) > 0 {
			return s.commit(result)
		}
		err = s.stage(result)
		if err == nil {
			result.Reconcile, err = s.round(request)
		}
		if s.committed {
			return e.leaveToTick(ctx, err)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, row := range result.History {
		e.Log.InfoContext(ctx, "operation", "resource", row.String(), "operation", row.ID, "verb", row.Verb,
			"principal", row.Principal, "outcome", row.Outcome, "verdict", row.Verdict)
	}
	if result.Reconcile {
		err = s.reconcile(request)
	}
	err = errors.Join(err, e.noteCopy(ctx, entry))
	if entry.Hint == audit.HintIndirect && entry.Done() && entry.Outcome != audit.Denied {
		// Only a list can show which resources the call removed.
		err = errors.Join(err, e.Bus.PublishTasks(ctx, []Task{{Sweep: &Sweep{Project: entry.Project, At: e.Now()}}}))
	}
	if deletesProject && !entry.Refused() {
		err = errors.Join(err, e.checkDependencies(e.begin(ctx), DependencyCheck{Holder: entry.Project, Full: true}, nil))
	}
	if origin, is := recovery.Origin(entry.Ref); is && entry.Verb != audit.Update && !entry.Refused() {
		// The target name in an alert's restore command has been taken, or is free again.
		err = errors.Join(err, e.recheck(ctx, origin))
	}
	return e.leaveToTick(ctx, err)
}

func (s *session) decideEntry(entry audit.Operation, whole bool) (decide.Result, error) {
	family, stored, err := s.Entry(entry, whole)
	if err != nil {
		return decide.Result{}, err
	}
	if s.conflicts >= contendedAfter && len(family.Members) > 0 {
		family.Control().StartBurst(s.Now())
	}
	result, err := s.decide(family, func() decide.Result { return decide.Entry(family, *stored, entry, s.Env, s.Now()) })
	for _, change := range result.Alerts {
		// A deletion's first audit entry seldom finds its alert stored already, and skipping that read saves a round trip.
		isFirstEntry := s.conflicts == 0 && stored.ID == ""
		if isFirstEntry && entry.Kind != resource.Project && change.Alert != nil && change.Operation == entry.Key() {
			s.AssumeNew(change.Key)
		}
	}
	return result, err
}
