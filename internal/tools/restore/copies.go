package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// lostAgainError says that a recovery's copy has been deleted. That is a separate loss, with newer data.
type lostAgainError struct{ copied resource.Ref }

func (e lostAgainError) Error() string {
	return fmt.Sprintf("it was recovered as %s, which has been deleted again since. For that loss, run: %s", e.copied, notify.Lost{Ref: e.copied}.Recover("--deleted"))
}

// latestCopy follows a recovery through any later losses and recoveries of its copy. It fails if the last copy is deleted.
func (j *Job) latestCopy(ctx context.Context, lost *state.DeletionRecord) (resource.Ref, error) {
	as, err := resource.ParseRef(lost.RecoveredAs)
	status, exists := j.Loss.Status, true
	if err == nil && as != j.Ref {
		status, exists, err = j.recordOf(ctx, as)
	}
	if err != nil {
		return as, err
	}
	again := state.Find(status.Generations, func(g state.Generation) bool {
		// A child that went with a root of another name is checked through that root.
		isOwnLoss := g.Deletion != nil && (as == j.Ref || !g.Deletion.WithParent)
		return isOwnLoss && g.Deletion.Latest.After(lost.Latest) && g.Deletion.Latest.After(lost.RecoveredAt)
	})
	switch {
	case again != nil && again.Deletion.RecoveredAs != "":
		return j.latestCopy(ctx, again.Deletion)
	case again != nil || !exists:
		return as, lostAgainError{as}
	}
	return as, nil
}

// LiveCopy is latestCopy, but returns zero if the loss has not been recovered, or its last copy is deleted.
func (j *Job) LiveCopy(ctx context.Context, lost *state.DeletionRecord) (none resource.Ref, _ error) {
	if lost.RecoveredAs == "" {
		return none, nil
	}
	latest, err := j.latestCopy(ctx, lost)
	if errors.As(err, new(lostAgainError)) {
		return none, nil
	}
	return latest, err
}

// recordOf returns another resource's stored status, which may be blank. Only a root is read, to see whether it exists.
func (j *Job) recordOf(ctx context.Context, ref resource.Ref) (status *state.Status, exists bool, _ error) {
	family, err := j.familyOf(ctx, ref)
	if err != nil {
		return nil, false, err
	}
	status = cmp.Or(family.Member(ref), &state.Status{})
	if !ref.IsRoot() {
		return status, true, nil
	}
	live, err := j.Find(ctx, ref)
	return status, live != nil, err
}

// firstCopy returns the earlier copy of a root that keeps its place, or zero. A later copy takes that place only under the old name, or once the first is gone.
func (j *Job) firstCopy(ctx context.Context) (none resource.Ref, _ error) {
	if j.Into == j.Ref {
		return none, nil
	}
	first, err := j.LiveCopy(ctx, j.Loss.Deleted.Deletion)
	if first == j.Into {
		return none, nil
	}
	return first, err
}
