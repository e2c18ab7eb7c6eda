package reconcile

import (
	"cmp"
	"context"
	"fmt"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Drilled stores the result of a drill of source.
func (e *Engine) Drilled(ctx context.Context, source resource.Ref, result state.DrillResult) error {
	return e.changeUnless(ctx, source, refuseNewer, func(family *state.Family) decide.Result { return decide.Drilled(family, result, e.Now()) })
}

// DrillProgress changes a drill's record of a copy, and returns it as stored. change gets the zero record if none is stored, and runs again
// after a conflict. If it fails, nothing is stored. deleted is as in decide.DrillProgress.
func (e *Engine) DrillProgress(ctx context.Context, copied resource.Ref, deleted *audit.Operation, change func(*state.DrillCopy) error) (record state.DrillCopy, _ error) {
	changeRecord := func(family *state.Family) error {
		record = *cmp.Or(family.Clone().Ensure(copied).Drill, &state.DrillCopy{})
		if err := refuseNewer(family); err != nil {
			return err
		}
		return change(&record)
	}
	err := e.changeUnless(ctx, copied, changeRecord, func(family *state.Family) decide.Result {
		return decide.DrillProgress(family, record, deleted, e.Now())
	})
	return record, err
}

// refuseNewer keeps a drill's record from passing for stored if the status cannot be written.
func refuseNewer(family *state.Family) error {
	if m := family.Member(family.Root); m != nil && m.Newer {
		return fmt.Errorf("a newer Holdfast wrote the status of %s: upgrade this one", family.Root)
	}
	return nil
}
