package restore

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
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
		back[0].As = j.Ref
	}
	if j.Ref.IsRoot() {
		has, err := j.ChildrenOf(ctx, j.Into)
		if err != nil {
			return err
		}
		back[0].HasDropped = j.predatesDrops()
		for _, child := range j.Loss.Children {
			switch {
			case has(child.Ref) && j.mayHaveAnother(child):
				back[0].HasDropped = false
				j.Warnf("%s does not count as back, since %s may have another %s of that name. For the one that was lost, run: %s",
					child.Ref, j.Into, child.Kind.Definition().Noun, notify.Lost{Ref: child.Ref}.Recover("--deleted"))
			case has(child.Ref):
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
	j.Recovered = true
	back[0].ByHand = j.manualStepsToStore()
	err := j.NoteRecovered(ctx, back...)
	j.Recovered = err == nil
	return err
}

// resolveIncidentIfLast resolves the incident of a resource that was recovered by itself, if nothing else in it is left to recover.
func (j *Job) resolveIncidentIfLast(ctx context.Context) error {
	alerted := j.Loss.Deleted != nil && j.Loss.Deleted.Deletion.Alert != ""
	if j.Incident != nil || !j.Recovered || !alerted {
		return nil
	}
	var incident string
	err := j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		alert, err := records.Begin(ctx).Alert(j.Loss.Deleted.Deletion.Alert)
		if err == nil {
			incident = alert.Incident
		}
		return err
	})
	if err != nil || !state.IsMass(incident) {
		return err
	}
	return j.resolve(ctx, &Incident{Key: incident, Plans: []*Plan{j.Plan}})
}

// resolve closes a mass deletion once everything recoverable is back. It reads the losses again, since the caller may have gone on deleting.
func (r Restorer) resolve(ctx context.Context, in *Incident) error {
	if !slices.ContainsFunc(in.Plans, func(plan *Plan) bool { return plan.Recovered }) || slices.ContainsFunc(in.Plans, func(plan *Plan) bool { return plan.Error != "" }) {
		return nil
	}
	_, alerts, _, err := r.losses(ctx, in.Key)
	if err != nil {
		return err
	}
	for _, alert := range alerts {
		settled := slices.ContainsFunc(in.Plans, func(plan *Plan) bool {
			j := plan.job
			isLost := plan.Route == cloud.NoRoute && (j.Alert == alert.Key || j.covers(alert))
			isItsOverwrite := alert.Recovery != nil && j.Ref == alert.Ref
			return isLost || isItsOverwrite && (plan.Recovered || plan.Route == cloud.NoRoute)
		})
		mayBeRecoverable := in.planned != nil || !isBeyondRecovery(alert)
		if !alert.DealtWith() && !settled && mayBeRecoverable {
			return nil
		}
	}
	in.Resolved = true
	return r.Update(ctx, func(ctx context.Context, engine *reconcile.Engine) error {
		return engine.IncidentRecovered(ctx, in.Key)
	})
}

// isBeyondRecovery reports whether the alert offers no recovery. It is for a loss that was not planned afresh.
func isBeyondRecovery(alert *state.Alert) bool {
	if alert.Deletion == nil {
		return false
	}
	chosen := alert.Deletion.Recovery
	nothingLeft := chosen != nil && chosen.Route == cloud.NoRoute && !chosen.Has(cloud.Replica)
	return !alert.Kind.HasStatus() || nothingLeft
}
