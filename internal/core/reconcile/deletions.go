package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// entriesArriveIn is how long an operation's audit entries may take to arrive before the sweep passes the operation on instead.
	entriesArriveIn = 5 * time.Minute
	// deletionsListedFor reaches back to the last daily check of every instance.
	deletionsListedFor = 25 * time.Hour
)

// listDeletions lists a project's operations on one kind, unless the project has never had that kind.
func (s *sweeper) listDeletions(ctx context.Context, kind resource.Kind) facts.Fetched[cloud.Deletions] {
	_, listedBefore := s.record.DeletionsAfter[kind]
	service, lists := s.Services[kind].(cloud.OperationReader)
	if !lists || !listedBefore && !slices.ContainsFunc(s.roots, func(root *state.Status) bool { return root.Kind == kind }) {
		return facts.Fetched[cloud.Deletions]{}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return facts.Got(service.Deletions(ctx, s.Project, s.Now().Add(-deletionsListedFor)))
}

// findDeletions passes on the deletions and restores in a project's list of operations, in case their audit entries were lost. No read
// would show a restore, a missing backup, or a name that was deleted and reused between two reads. It reports whether the list was complete.
func (s *sweeper) findDeletions(ctx context.Context, kind resource.Kind, listed facts.Fetched[cloud.Deletions]) (complete bool) {
	if !listed.Tried {
		return false
	}
	after, listedBefore := s.record.DeletionsAfter[kind]
	found, err := listed.Value, listed.Err
	settled := s.Now().Add(-entriesArriveIn)
	passedOn := cmp.Or(after, settled)
	for _, op := range found.Operations {
		alreadyPassedOn := !op.End.After(after) && !s.mayBeLost(op)
		if !op.Done() || alreadyPassedOn || op.End.After(settled) {
			continue
		}
		passedOn = timeline.Later(passedOn, op.End)
		if s.concerns(op, listedBefore) {
			s.tasks = append(s.tasks, Task{Deletion: &op})
		}
	}
	if err != nil {
		s.Log.WarnContext(ctx, "the project's operations could not be listed in full", "project", s.Project, "kind", kind, "error", err)
		return false
	}
	s.deletionsAfter[kind] = passedOn
	return found.Complete
}

// mayBeLost reports whether a deletion may have been waiting for a name, and so had no alert yet, when its root's status was lost.
func (s *sweeper) mayBeLost(op audit.Operation) bool {
	root := s.known[op.Root()]
	return op.Name == "" && root != nil && op.Time.Before(root.ForgottenUntil) && root.ForgottenUntil.Sub(op.Time) < 2*timeline.ParentWait
}

// concerns filters out the deletions from before a family was watched. Once the project has been listed, every new deletion is later than that.
func (s *sweeper) concerns(op audit.Operation, listedBefore bool) bool {
	root := s.known[op.Root()]
	// A fresh status that replaced a lost one cannot say since when its family has been watched.
	watched := listedBefore || root != nil && (op.End.After(root.Control.OperationsSince) || !root.ForgottenUntil.IsZero())
	if cloud.IsBackup(op.Kind) {
		// A backup that expires has no caller. Nothing polls a backup's deletion, so a failed one is passed on too.
		return watched && op.Principal != "" && !op.System
	}
	return watched && !op.Refused()
}

// listedDeletion handles a deletion or a restore from the list of operations as if it were an audit entry.
func (e *Engine) listedDeletion(ctx context.Context, op audit.Operation) error {
	if !cloud.IsBackup(op.Kind) {
		return e.Audit(ctx, op)
	}
	// The audit entry for a backup that has outlived its instance may name only the project, and so has another key.
	unplaced := op
	unplaced.Ref = op.Under(resource.Ref{Kind: op.Kind.Root(), Project: op.Project})
	existing, err := e.Store.Begin(ctx).Operation(unplaced.Key())
	switch {
	case err != nil:
		return err
	case existing.ID != "":
		return errors.Join(e.Audit(ctx, unplaced), e.recheck(ctx, op.Root()))
	}
	return e.Audit(ctx, op)
}

// recheck chooses again the recoveries that a family's alerts offer.
func (e *Engine) recheck(ctx context.Context, root resource.Ref) error {
	var result decide.Result
	err := e.change(ctx, root, func(family *state.Family) decide.Result {
		result = decide.RecheckRecoveries(family, e.Now())
		return result
	})
	if err != nil || !result.Reconcile {
		return err
	}
	return e.begin(ctx).reconcile(Request{Root: root, IfDue: true})
}

// reclassifyDeletions runs after an edit of the Config. Until the edit's event has been handled, nothing shows that a rule was active
// before the edit, so a deletion that the rule excuses may have alerted.
func (e *Engine) reclassifyDeletions(ctx context.Context) error {
	history, err := e.Store.Begin(ctx).ConfigHistory()
	if err != nil || len(history.Rules) == 0 {
		return err
	}
	alerts, err := e.Store.OpenAlerts(ctx, resource.Ref{})
	err = e.reportUnreadable(ctx, err)
	for _, open := range alerts {
		if open.Deletion != nil && slices.ContainsFunc(history.Rules, func(rule state.Rule) bool { return rule.MayCover(open.Ref, open.Deletion.Time) }) {
			failure := e.change(ctx, open.Root(), func(family *state.Family) decide.Result { return decide.Reclassified(family, open.Content, e.Now()) })
			err = errors.Join(err, failure)
		}
	}
	return err
}
