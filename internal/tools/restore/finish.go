package restore

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/notify"
)

// ChildrenOf lists ref's children. It returns a test of whether ref has a child with the same name as a child of another root.
func (j *Job) ChildrenOf(ctx context.Context, ref resource.Ref) (has func(resource.Ref) bool, _ error) {
	root, err := j.Service().Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	children, err := j.Service().Children(ctx, root)
	return func(child resource.Ref) bool {
		return slices.ContainsFunc(children, func(live cloud.Resource) bool { return live.Names(live.Ref, child.Under(ref)) })
	}, err
}

// Finish resolves the alerts on everything that has been recovered.
func (j *Job) Finish(ctx context.Context) error {
	back := []deletion.Replacement{{Lost: j.Ref, Deletion: j.Loss.Deleted.Deletion.Deletion, As: j.Into}}
	if j.IsDatabase() {
		back[0].As = j.Destination
	}
	if j.Ref.IsRoot() {
		has, err := j.ChildrenOf(ctx, j.Into)
		if err != nil {
			return err
		}
		back[0].HasDropped = j.predatesDrops()
		back[0].As, err = j.successor(ctx)
		if err != nil {
			return err
		}
		isExtra := back[0].As != j.Into
		if isExtra {
			j.Warnf("This is a second copy. Whatever else is recovered goes to the first, %s.", back[0].As)
		}
		for _, child := range j.Loss.Children {
			switch {
			case isExtra && child.Deleted.Deletion.RecoveredAs != "":
			case has(child.Ref) && j.lacks(child):
				back[0].HasDropped = false
				j.Warnf("%s does not count as back, since %s may have another %s of that name. For the one that was lost, run: %s",
					child.Ref, j.Into, child.Kind.Definition().Noun, notify.Lost{Ref: child.Ref}.Recover("--deleted"))
			case has(child.Ref):
				// An incident's run goes by this job's copy of the record.
				child.Deleted.Deletion.RecoveredAs = child.Under(j.Into).String()
				back = append(back, deletion.Replacement{Lost: child.Ref, Deletion: child.Deleted.Deletion.Deletion, As: child.Under(j.Into)})
			case cloud.HoldsData(child.Kind):
				// This may be the one that an unnamed drop took.
				back[0].HasDropped = false
				j.Warnf("%s is not in %s. To see whether anything else holds it, run: %s", child.Ref, j.Into, notify.Lost{Ref: child.Ref}.Recover())
			case !slices.Contains(j.Suspects, child.Ref):
				j.Warnf("%s is not in %s.", child.Ref, j.Into)
			}
		}
	}
	if err := j.declareAtDestination(ctx); err != nil {
		return err
	}
	j.Recovered = true
	back[0].ByHand = j.manualStepsToStore()
	err := j.NoteRecovered(ctx, back...)
	j.Recovered = err == nil
	return err
}
