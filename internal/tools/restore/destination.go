package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// findDestination follows a lost child's root to where that was recovered. Whatever has the root's old name now may be an empty replacement.
func (j *Job) findDestination(ctx context.Context) error {
	root, lost := j.Ref.Root(), j.Loss.RootLoss
	switch {
	case lost == nil:
		return nil
	case lost.RecoveredAs == "":
		if j.isStillToRecover(lost) {
			j.lackRoot(j.whyRootFirst(lost))
		}
		return nil
	}
	as, err := j.latestCopy(ctx, lost)
	j.Destination = j.Ref.Under(as)
	switch {
	case errors.As(err, new(lostAgainError)):
		j.lackRoot(fmt.Sprintf("%s was recovered as %s, which has been deleted. If another copy is to take its place, name that one in: %s. Otherwise first run: %s",
			root, as, notify.Lost{Ref: root}.Recover("--deleted", "--run", "--as", "NAME"), notify.Lost{Ref: as}.Recover("--deleted")))
		return nil
	case err != nil || as == root:
		return err
	}
	j.Loss.Root, err = j.Find(ctx, as)
	if err != nil {
		return err
	}
	j.Loss.Live, err = j.Find(ctx, j.Destination)
	return err
}

// isStillToRecover reports whether a root's deletion can be undone, and nobody has undone or accepted it.
func (j *Job) isStillToRecover(r *state.DeletionRecord) bool {
	hasNoRoute := r.Recovery != nil && r.Recovery.Route == cloud.NoRoute
	isInThisRun := r.OwesAlert() && slices.Contains(j.Incident, r.Alert)
	return !hasNoRoute && (j.IsOpen(r) || isInThisRun)
}

// lackRoot plans as if the child had no root to go back to.
func (j *Job) lackRoot(why string) { j.Loss.Root, j.Loss.Live, j.whyNoRoot = nil, nil, why }

func (j *Job) whyRootFirst(r *state.DeletionRecord) string {
	why := fmt.Sprintf("%s was deleted at %s, and has not been recovered. ", j.Ref.Root(), state.When(r.Operation.Time))
	if slices.Contains(j.Incident, r.Alert) {
		return why + "Run this again once it is back."
	}
	if j.Loss.Root != nil {
		why += "The one that has its name now is used only once the alert on that deletion is resolved. "
	}
	return why + "To recover it first, run: " + j.recoverRootCommand(r)
}

// recoverRootCommand names a root's deletion by its alert, if that has been raised.
func (j *Job) recoverRootCommand(r *state.DeletionRecord) string {
	root := notify.Lost{Ref: j.Ref.Root()}
	for _, stored := range deletion.Deleted(j.Family) {
		if r.Alert != "" && stored.Deletion.Alert == r.Alert {
			return root.Recover("--alert", r.Alert)
		}
	}
	return root.Recover("--deleted")
}

// WhyNoRoot says why a lost child cannot be put back, and what to do about it.
func (j *Job) WhyNoRoot() string {
	root := j.Destination.Root()
	return cmp.Or(j.whyNoRoot, fmt.Sprintf("%s is gone too or cannot be read, so nothing can be put into it. Run: %s", root, notify.Lost{Ref: root}.Recover()))
}

// warnOfDestination says where a child goes, unless that is the very root that it was lost from.
func (j *Job) warnOfDestination() {
	root, lost := j.Ref.Root(), j.Loss.RootLoss
	if lost != nil && j.wasLeftBehind() {
		j.Warnf("This goes back to the loss, so it lacks whatever has been written since into %s.", j.Loss.Deleted.Deletion.RecoveredAs)
	}
	switch {
	case lost == nil || j.Loss.Root == nil:
	case j.Destination != j.Ref:
		j.Warnf("%s was recovered as %s, so that is where %s belongs.", root, j.Destination.Root(), j.Ref.Name)
	case lost.RecoveredAs == "":
		j.Warnf("%s is not the %s that %s was lost from, which was deleted at %s. For that one, run: %s",
			root, root.Kind.Definition().Noun, j.Ref.Name, state.When(lost.Operation.Time), j.recoverRootCommand(lost))
	}
}

// wasLeftBehind reports whether a child was recovered into a copy of its root, and another copy without it has since taken that copy's place.
// A copy that was lost and recovered in its turn is not such a case, since its own losses have newer data.
func (j *Job) wasLeftBehind() bool {
	r, lost := j.Loss.Deleted.Deletion, j.Loss.RootLoss
	wasOvertaken := lost != nil && r.RecoveredAt.After(lost.Latest) && lost.RecoveredAt.After(r.RecoveredAt)
	isElsewhere := wasOvertaken && lost.RecoveredAs == j.Destination.Root().String() && r.RecoveredAs != j.Destination.String()
	return isElsewhere && j.Loss.Root != nil && j.Loss.Live == nil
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
