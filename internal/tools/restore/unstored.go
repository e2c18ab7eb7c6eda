package restore

import (
	"context"

	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// noteUnstored keeps, for the run to store, the evidence of a deletion that the functions have not recorded yet.
func (j *Job) noteUnstored(loss forecast.Assessment) {
	if loss.Deleted != nil && !loss.Unstored.IsEmpty() {
		j.unstored[loss.Status.Root()] = loss.Unstored
	}
}

// storeEvidence must precede the recovery. The functions would otherwise find the deletion after it, and page for it.
func (j *Job) storeEvidence(ctx context.Context) error {
	for root, found := range j.unstored {
		err := j.Update(ctx, func(ctx context.Context, engine *reconcile.Engine) error { return engine.Found(ctx, root, found) })
		if err != nil {
			return err
		}
	}
	return nil
}

// Reread returns another root's status as a fresh read leaves it, in case the functions have not recorded its deletion.
func (j *Job) Reread(ctx context.Context, root resource.Ref) (*state.Status, error) {
	family, err := j.familyOf(ctx, root)
	if err != nil {
		return nil, err
	}
	loss, err := reconcile.AssessRecovery(ctx, j.Services, family, forecast.Question{Ref: root}, j.Planned)
	if err == nil {
		j.noteUnstored(loss)
	}
	return loss.Status, err
}

// StoredAlert returns the key of the loss's alert, or "" if that has not been raised yet.
func (j *Job) StoredAlert() (key string) {
	lost := j.Loss.Deleted.Deletion
	for m, generation := range deletion.Deleted(j.Family) {
		r := generation.Deletion
		sameLoss := m.Ref == j.Ref && r.Overlaps(lost.Deletion)
		if r.Alert == lost.Alert || key == "" && sameLoss {
			key = r.Alert
		}
	}
	return key
}
