package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// entriesArriveIn is how long an operation's audit entries are given before the sweep stands in for them.
	entriesArriveIn = 5 * time.Minute
	// backupDeletionsFor is how far back it looks, and backupDeletionsAtOnce how many it passes on. The next sweep goes on from there.
	backupDeletionsFor    = 25 * time.Hour
	backupDeletionsAtOnce = 50
)

// findBackupDeletions passes on the deletions of backups in a project's list of operations, as their audit entries would have.
// It returns when the last of them ended. A backup has no status, so nothing else would miss it.
func (s *sweeper) findBackupDeletions(ctx context.Context, passedOn time.Time) (time.Time, error) {
	var service cloud.BackupReader
	for root := range s.known {
		if reader, has := s.Services[root.Kind].(cloud.BackupReader); has {
			service = reader
		}
	}
	if service == nil {
		return passedOn, nil
	}
	after := slices.MaxFunc([]time.Time{passedOn, s.Now().Add(-backupDeletionsFor)}, time.Time.Compare)
	deletions, err := timed(ctx, func(ctx context.Context) ([]audit.Operation, error) {
		return service.BackupDeletions(ctx, s.Project, after)
	})
	slices.SortStableFunc(deletions, func(a, b audit.Operation) int { return a.End.Compare(b.End) })
	for i, op := range deletions {
		if s.Now().Sub(op.End) < entriesArriveIn || i >= backupDeletionsAtOnce && op.End.After(passedOn) {
			break
		}
		if err := s.passOn(ctx, op); err != nil {
			return after, err
		}
		passedOn = op.End
	}
	return passedOn, err
}

func (s *sweeper) passOn(ctx context.Context, op audit.Operation) error {
	root := s.known[op.Root()]
	if root == nil || len(root.Incarnations) == 0 || op.Time.Before(root.Incarnations[0].FirstSeen) || op.Principal == "" || op.System {
		return nil
	}
	// An entry about a backup that has outlived its instance may name only the project, and so has another key.
	unplaced := op
	unplaced.Instance = ""
	told, err := s.Store.Begin(ctx).Operation(unplaced.Key())
	switch {
	case err != nil:
		return err
	case told.ID != "":
		return errors.Join(s.Audit(ctx, unplaced), s.recheck(ctx, op.Root()))
	}
	return s.Audit(ctx, op)
}

// recheck reads again the ways back that a family's alerts offer.
func (e *Engine) recheck(ctx context.Context, root resource.Ref) error {
	result, err := e.change(ctx, root, func(family *state.Family) decide.Result { return decide.RecheckRecoveries(family, e.Now()) })
	if err != nil || !result.Reconcile {
		return err
	}
	return e.begin(ctx).reconcile(Request{Root: root, IfDue: true})
}
