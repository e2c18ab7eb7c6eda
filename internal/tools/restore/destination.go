package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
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
	if err != nil || as.Root() != as && as != j.Ref {
		// A child that was recovered with its instance is checked through that instance.
		return as, err
	}
	status, exists := j.Loss.Status, true
	if as != j.Ref {
		live, findErr := j.Find(ctx, as)
		roots, err := j.Roots(ctx)
		if err := cmp.Or(findErr, err); err != nil {
			return as, err
		}
		status, exists = cmp.Or(state.First(roots, func(root *state.Status) bool { return root.Ref == as }), &state.Status{}), live != nil
	}
	again := state.Find(status.Generations, func(g state.Generation) bool {
		return g.Deletion != nil && g.Deletion.Latest.After(lost.Latest) && g.Deletion.Latest.After(lost.RecoveredAt)
	})
	switch {
	case again != nil && again.Deletion.RecoveredAs != "":
		return j.latestCopy(ctx, again.Deletion)
	case again != nil || !exists:
		return as, lostAgainError{as}
	}
	return as, nil
}

// findDestination follows a lost child's root to where that was recovered. Whatever has the root's old name now may be an empty replacement.
func (j *Job) findDestination(ctx context.Context) error {
	root := j.Family.Member(j.Ref.Root())
	if j.Ref.IsRoot() || root == nil {
		return nil
	}
	lost := state.Find(root.Generations, func(g state.Generation) bool {
		return g.Deletion != nil && !g.Deletion.Latest.Before(j.Loss.Deleted.Deletion.Earliest)
	})
	if lost == nil {
		return nil
	}
	if lost.Deletion.RecoveredAs == "" {
		if slices.Contains(j.Incident, lost.Deletion.Alert) && cloud.HoldsData(root.Kind) {
			// The same run recovers the root, and its name is not known until then.
			j.Loss.Root, j.Loss.Live = nil, nil
		}
		return nil
	}
	as, err := j.latestCopy(ctx, lost.Deletion)
	switch {
	case errors.As(err, new(lostAgainError)):
		j.Destination, j.Loss.Root, j.Loss.Live = j.Ref.Under(as), nil, nil
		return nil
	case err != nil || as == root.Ref:
		return err
	}
	j.Destination = j.Ref.Under(as)
	j.Loss.Root, err = j.Find(ctx, as)
	if err != nil {
		return err
	}
	j.Loss.Live, err = j.Find(ctx, j.Destination)
	return err
}
