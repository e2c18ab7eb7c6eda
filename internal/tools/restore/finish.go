package restore

import (
	"cmp"
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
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
func (j *Job) Finish(ctx context.Context) (err error) {
	back := []deletion.Replacement{{Lost: j.Ref, Deletion: j.Loss.Deleted.Deletion.Deletion, As: j.Destination}}
	if j.Ref.IsRoot() {
		back, err = j.rootAndChildren(ctx)
	} else {
		err = j.declareAtDestination(ctx)
	}
	if err != nil {
		return err
	}
	j.Recovered = true
	back[0].ByHand = j.manualStepsToStore()
	err = j.NoteRecovered(ctx, back...)
	j.Recovered = err == nil
	return err
}

// rootAndChildren returns the root, and then the children that came back with it. It warns of those that did not.
func (j *Job) rootAndChildren(ctx context.Context) ([]deletion.Replacement, error) {
	has, listErr := j.ChildrenOf(ctx, j.Into)
	first, err := j.firstCopy(ctx)
	if err := cmp.Or(listErr, err); err != nil {
		return nil, err
	}
	back := []deletion.Replacement{{Lost: j.Ref, Deletion: j.Loss.Deleted.Deletion.Deletion, As: j.Into, HasDropped: j.predatesDrops()}}
	add := func(child forecast.Child) {
		// An incident's run goes by this job's copy of the record.
		child.Deleted.Deletion.RecoveredAs = child.Under(j.Into).String()
		back = append(back, deletion.Replacement{Lost: child.Ref, Deletion: child.Deleted.Deletion.Deletion, As: child.Under(j.Into)})
	}
	isExtra := first != resource.Ref{}
	if isExtra {
		back[0].Extra = true
		j.Warnf("This is a second copy. Whatever else is recovered goes to the first, %s.", first)
	}
	for _, child := range j.Loss.Children {
		switch {
		case isExtra && child.Deleted.Deletion.RecoveredAs != "":
		case has(child.Ref) && j.lacks(child):
			back[0].HasDropped = false
			j.Warnf("%s does not count as back, since %s may have another %s of that name. For the one that was lost, run: %s",
				child.Ref, j.Into, child.Kind.Definition().Noun, notify.Lost{Ref: child.Ref}.Recover("--deleted"))
		case has(child.Ref):
			add(child)
		case cloud.HoldsData(child.Kind):
			// This may be the one that an unnamed drop took.
			back[0].HasDropped = false
			j.Warnf("%s is not in %s. To see whether anything else holds it, run: %s", child.Ref, j.Into, notify.Lost{Ref: child.Ref}.Recover())
		case !slices.Contains(j.Suspects, child.Ref):
			j.Warnf("%s is not in %s.", child.Ref, j.Into)
		}
	}
	for _, child := range j.Loss.DroppedBefore {
		r := child.Deleted.Deletion
		isOpen := j.IsOpen(r)
		isBestRoute := r.Recovery != nil && r.Recovery.Route == cloud.FromBackup && r.Recovery.Backup == j.Loss.Backup
		switch {
		case isExtra, slices.Contains(j.Incident, r.Alert):
		case isOpen && isBestRoute && has(child.Ref):
			add(child)
		case isOpen, r.RecoveredAs != "" && !has(child.Ref):
			j.Warnf("%s was dropped earlier, and does not come back with this recovery. For that, run: %s", child.Ref, notify.Lost{Ref: child.Ref}.Recover("--deleted"))
		}
	}
	return back, nil
}
