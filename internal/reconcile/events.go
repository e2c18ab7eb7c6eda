package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/audit"
	"github.com/holdfast/holdfast/internal/decide"
	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/state"
)

// Audit records one audit entry and, if its operation has ended, looks at the resource.
// A deletion's history, tombstone and alert go in the first commit, which waits for no lease and no API.
func (e *Engine) Audit(ctx context.Context, entry audit.Operation) error {
	if !e.Env.Watches(entry) {
		return nil
	}
	root, whole := entry.Root(), decide.NeedsWholeFamily(entry)
	result, err := e.commit(ctx, func(tx state.Tx, now time.Time) (decide.Result, error) {
		family, stored, err := tx.Entry(root, whole, entry.Key())
		if err != nil {
			return decide.Result{}, err
		}
		return decide.Entry(family, *stored, entry, e.Env, now), nil
	})
	if err != nil {
		return err
	}
	for _, row := range result.History {
		e.Log.InfoContext(ctx, "operation", "resource", row.String(), "operation", row.ID, "verb", row.Verb,
			"principal", row.Principal, "outcome", row.Outcome, "verdict", row.Verdict)
	}
	if !result.Look {
		return nil
	}
	return e.look(ctx, Look{Root: root})
}

// DesiredChange is a write to a document in desired/.
type DesiredChange struct {
	ID   string
	Edit state.Edit
	// Versions are the document before and after, as far as the event tells. They say only where to look.
	Versions []resource.Document
}

// Desired reacts to a change of a document, by looking at what it names and what it used to name.
func (e *Engine) Desired(ctx context.Context, change DesiredChange) error {
	current, err := e.Store.Document(ctx, change.ID)
	if err != nil {
		return err
	}
	versions := slices.Clone(change.Versions)
	if current != nil {
		versions = append(versions, *current)
	}
	isConfig := slices.ContainsFunc(versions, func(doc resource.Document) bool { return doc.Kind == resource.KindConfig })
	var toLook []resource.Ref
	_, err = e.commit(ctx, func(tx state.Tx, now time.Time) (result decide.Result, err error) {
		if toLook, err = noteEdit(tx, change, versions, now); err != nil {
			return result, err
		}
		result = decide.Stray(change.ID, current)
		if isConfig {
			fleet, err := tx.Family(resource.Ref{})
			if err != nil {
				return result, err
			}
			result.Alerts = append(result.Alerts, decide.Configs(fleet).Alerts...)
		}
		return result, nil
	})
	if err != nil {
		return err
	}
	if isConfig {
		err = e.wakeHeldBack(ctx)
	}
	for _, root := range toLook {
		err = errors.Join(err, e.look(ctx, Look{Root: root}))
	}
	return err
}

func noteEdit(tx state.Tx, change DesiredChange, versions []resource.Document, now time.Time) (toLook []resource.Ref, err error) {
	last, err := tx.Edit(change.ID)
	if err != nil {
		return nil, err
	}
	if change.Edit.At.After(last.At) {
		*last = change.Edit
	}
	for _, doc := range versions {
		root := doc.Target.Root()
		if root == (resource.Ref{}) {
			continue
		}
		family, err := tx.Family(root)
		if err != nil {
			return nil, err
		}
		if decide.Edited(family, doc.Target, doc.Kind == resource.KindHold, change.Edit, now).Look && !slices.Contains(toLook, root) {
			toLook = append(toLook, root)
		}
	}
	return toLook, nil
}

// wakeHeldBack looks again at every resource whose write the Config may have been holding back.
func (e *Engine) wakeHeldBack(ctx context.Context) error {
	statuses, err := e.Store.InState(ctx, state.Drifted, state.Waiting, state.Parked, state.Blocked, state.Missing)
	var looks []Look
	listed := map[resource.Ref]bool{}
	for _, status := range statuses {
		if root := status.Root(); !listed[root] {
			looks, listed[root] = append(looks, Look{Root: root}), true
		}
	}
	return errors.Join(err, e.wake(ctx, looks))
}
