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

// successor returns the root that takes the lost one's place. That is the first copy for as long as it exists, unless a later one has the old name.
func (j *Job) successor(ctx context.Context) (resource.Ref, error) {
	lost := j.Loss.Deleted.Deletion
	if lost.RecoveredAs == "" || j.Into == j.Ref {
		return j.Into, nil
	}
	first, err := j.latestCopy(ctx, lost)
	if errors.As(err, new(lostAgainError)) {
		return j.Into, nil
	}
	return first, err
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
	switch {
	case lost == nil:
		return nil
	case lost.Deletion.RecoveredAs == "":
		if cloud.HoldsData(root.Kind) && j.isStillToRecover(lost.Deletion) {
			j.lackRoot(j.rootFirst(lost.Deletion))
		}
		return nil
	}
	as, err := j.latestCopy(ctx, lost.Deletion)
	switch {
	case errors.As(err, new(lostAgainError)):
		j.Destination = j.Ref.Under(as)
		j.lackRoot("")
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

// isStillToRecover reports whether a root's deletion can be undone, and nobody has accepted it.
func (j *Job) isStillToRecover(r *state.DeletionRecord) bool {
	isBeyondRecovery := r.Recovery != nil && r.Recovery.Route == cloud.NoRoute
	return !isBeyondRecovery && (slices.Contains(j.Incident, r.Alert) || r.OwesAlert() && !slices.Contains(j.Resolved, r.Alert))
}

// lackRoot plans as if the child had no root to go back to. advice, if any, says how to get one.
func (j *Job) lackRoot(advice string) { j.Loss.Root, j.Loss.Live, j.rootAdvice = nil, nil, advice }

func (j *Job) rootFirst(r *state.DeletionRecord) string {
	if slices.Contains(j.Incident, r.Alert) {
		return "Run this again once that is back."
	}
	advice := "Recover that first, and then run this again: " + notify.Lost{Ref: j.Ref.Root()}.Recover("--deleted")
	if j.Loss.Root != nil && r.Alert != "" {
		advice += ". To use the one that has its name now, first run: " + ResolveCommand(r.Alert)
	}
	return advice
}

// WhyNoRoot says why a lost child cannot be put back, and what to do about it.
func (j *Job) WhyNoRoot() string {
	root := j.Destination.Root()
	return fmt.Sprintf("%s is gone too or cannot be read, so nothing can be put into it. %s", root, cmp.Or(j.rootAdvice, "Run: "+notify.Lost{Ref: root}.Recover()))
}

// declareAtDestination copies the document of a child that has come back into a root of another name.
func (j *Job) declareAtDestination(ctx context.Context) error {
	var documents []resource.Document
	for _, doc := range j.Family.Documents {
		if j.Destination != j.Ref && doc.Desired != nil && j.Loss.Status.Names(j.Ref, doc.Target) {
			documents = append(documents, doc.Desired.For(doc.Target.Under(j.Destination.Root())))
		}
	}
	return j.Declare(ctx, documents)
}
