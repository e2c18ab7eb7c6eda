package restore

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/notify"
)

// load reads the family's stored records, including archived children. Corrupt records are skipped, so that they cannot block a recovery.
func (j *Job) load(ctx context.Context) error {
	j.Family = &state.Family{Root: j.Ref.Root()}
	return j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		alerts, err := records.Alerts(ctx, j.Ref.Root())
		if err := state.IgnoreUnreadable(err); err != nil {
			return err
		}
		for _, alert := range alerts {
			if alert.DealtWith() {
				j.Resolved = append(j.Resolved, alert.Key)
			}
			if alert.Key == j.Alert && alert.Deletion != nil {
				j.Operation = alert.Deletion.Operation
			}
		}
		j.Family, err = readFamily(ctx, records, j.Ref)
		return err
	})
}

// familyOf reads the stored records of any resource's family. With no deployment, the family is empty.
func (j *Job) familyOf(ctx context.Context, ref resource.Ref) (*state.Family, error) {
	family := &state.Family{Root: ref.Root()}
	err := j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) (err error) {
		family, err = readFamily(ctx, records, ref)
		return err
	})
	return family, err
}

func readFamily(ctx context.Context, records *store.Store, ref resource.Ref) (*state.Family, error) {
	statuses, err := records.Statuses(ctx, ref.Root())
	if err := state.IgnoreUnreadable(err); err != nil {
		return nil, err
	}
	return state.FamilyWith(records.Begin(ctx), ref.Root(), append(state.RefsOf(statuses), ref)...)
}

// Update changes the records as the functions would.
func (r Restorer) Update(ctx context.Context, change func(context.Context, *reconcile.Engine) error) error {
	return r.Connect(ctx, func(ctx context.Context, records *store.Store, now time.Time) error {
		return change(ctx, reconcile.ForCommands(records, notify.Describe, now))
	})
}

// SaveCheckpoint stores the recovery's progress.
func (j *Job) SaveCheckpoint(ctx context.Context) error {
	run := j.Checkpoint
	run.Contested, run.To, run.Flags = j.contested, j.To, j.requestFor(j.As, j.Backup, j.Via).flags()
	if j.Loss.Deleted != nil {
		run.Deleted = j.Loss.Deleted.Deletion.Latest
	}
	return j.SaveCheckpointOf(ctx, j.Ref, &run)
}

// SaveCheckpointOf stores the progress of another resource's recovery. A nil run records that nothing was created.
func (j *Job) SaveCheckpointOf(ctx context.Context, lost resource.Ref, run *state.Recovering) error {
	err := j.Update(ctx, func(ctx context.Context, engine *reconcile.Engine) error {
		return engine.Recovering(ctx, lost, j.checkpoints[lost], run)
	})
	if err == nil {
		j.checkpoints[lost] = run
	}
	return err
}

// Roots returns the stored statuses of the roots in the project.
func (j *Job) Roots(ctx context.Context) (roots []*state.Status, _ error) {
	err := j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) (err error) {
		roots, err = records.Roots(ctx, j.Ref.Project)
		return state.IgnoreUnreadable(err)
	})
	return roots, err
}

// History returns the stored operations on a family since the given time.
func (j *Job) History(ctx context.Context, root resource.Ref, since time.Time) (operations []state.Operation, _ error) {
	err := j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		rows, err := records.Search(ctx, state.Search{Ref: root, Since: since})
		operations = state.Map(rows, func(row *state.Operation) state.Operation { return *row })
		return state.IgnoreUnreadable(err)
	})
	return operations, err
}

// NoteRecovered ends the recovery of members of one family, and resolves their alerts.
func (j *Job) NoteRecovered(ctx context.Context, back ...deletion.Replacement) error {
	return j.Update(ctx, func(ctx context.Context, engine *reconcile.Engine) error { return engine.Recovered(ctx, back) })
}

// Declare stores those of one family's documents that nobody has stored yet.
func (j *Job) Declare(ctx context.Context, documents []resource.Document) error {
	if len(documents) == 0 {
		return nil
	}
	j.declared = true
	return j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		stored, err := records.Begin(ctx).Family(documents[0].Target.Root())
		if err != nil {
			return err
		}
		_, err = records.Apply(ctx, slices.DeleteFunc(documents, func(doc resource.Document) bool {
			return slices.ContainsFunc(stored.Documents, func(other resource.Document) bool { return other.Subject() == doc.Subject() })
		}))
		return err
	})
}
