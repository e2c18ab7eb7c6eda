package reconcile

import (
	"context"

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
