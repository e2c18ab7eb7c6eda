package reconcile

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/state"
)

// migrate upgrades one page of records, and publishes a task for the next page. Every tick publishes the stored next page, so a failure
// only delays the migration. If two workers take the same page, only the one that stores the progress continues.
func (e *Engine) migrate(ctx context.Context, from state.Migration) error {
	next, unsound, err := e.Store.Migrate(ctx, from)
	if err != nil {
		return err
	}
	if err := e.examine(ctx, unsound); err != nil {
		return err
	}
	var advanced bool
	err = amend(ctx, e, state.Tx.Fleet, func(fleet *state.Fleet) []alert.Change {
		advanced = fleet.Migration == from && !fleet.Newer
		if advanced {
			fleet.Migration = next
		}
		return nil
	})
	if err != nil || !advanced || next.Done {
		return err
	}
	return e.Bus.PublishTasks(ctx, []Task{{Migrate: &next}})
}

// extensionTasks returns the task for the next page of history, if stored rows may expire sooner than the deployment's setting asks.
func (e *Engine) extensionTasks(all *state.Fleet, now time.Time) []Task {
	if e.Deployment == nil || all.Newer || !all.Extension.Due(e.Deployment.HistoryDays, now) {
		return nil
	}
	return []Task{{Extend: new(all.Extension.For(e.Deployment.HistoryDays, now))}}
}

// extendHistory extends one page. It publishes no further task, so that each tick costs one page however long the history is.
func (e *Engine) extendHistory(ctx context.Context, from state.Extension) error {
	next, extended, err := e.Store.ExtendHistory(ctx, from)
	if err != nil {
		return err
	}
	return amend(ctx, e, state.Tx.Fleet, func(fleet *state.Fleet) []alert.Change {
		// A task that comes twice, or that is from before the setting changed, must not move the progress back.
		isNextPage := state.Canonical(fleet.Extension.For(from.Days, from.Began)) == state.Canonical(from)
		if isNextPage && fleet.HistoryDays() == from.Days {
			fleet.Extension = from.Advance(next, extended)
		}
		return nil
	})
}
