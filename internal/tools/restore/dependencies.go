package restore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/google/store"
)

// lostDependencies reads what the root's suspension points to. A dependency that cannot be read is left to the warning on the suspension.
func (j *Job) lostDependencies(ctx context.Context) []cloud.Condition {
	if j.Loss.Root == nil || j.Loss.Root.Suspension == nil {
		return nil
	}
	var needs []cloud.Need
	for _, cause := range j.Loss.Root.Suspension.Causes {
		// A key cannot be read while its project is deleted.
		for _, need := range []cloud.Need{cloud.ProjectNeed(cause.Holder()), cause} {
			if !slices.Contains(needs, need) {
				needs = append(needs, need)
			}
		}
	}
	return j.lostAmong(ctx, needs)
}

// lostAmong reads the dependencies, and returns those that are lost, in order, with what the deployment remembers of each, such as the billing account.
func (j *Job) lostAmong(ctx context.Context, needs []cloud.Need) []cloud.Condition {
	lost := j.Dependencies.LostAmong(ctx, needs)
	if len(lost) == 0 {
		return lost
	}
	// If the record cannot be read, the command has a placeholder instead.
	_ = j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		project, err := records.Begin(ctx).Project(j.Ref.Project)
		if err != nil {
			return err
		}
		for i, c := range lost {
			if w := depend.Find(project.Dependencies, c.Need); w != nil {
				lost[i].Note = w.Note
			}
		}
		return nil
	})
	return lost
}

// unblock is a step that only a person can take, since Holdfast never changes a dependency. A run stops at it, having sent nothing.
func unblock(lost cloud.Condition) Step {
	words := lost.Words()
	return Step{What: words.Event + ". Undo that yourself.", Command: words.Command, Manual: true, run: func(context.Context) error { return blockedBy(lost) }}
}

func blockedBy(lost cloud.Condition) error {
	words := lost.Words()
	return fmt.Errorf("%s, and the restore needs it. Run this, and then the recovery again: %s", words.Event, words.Command)
}
