package restore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
)

// Ended is the start of the last progress line for each resource in an incident.
const Ended = "Ended: "

// RunIncident carries out the plans, up to parallel at once. A plan that fails has its Error set, and stops no other plan.
func (r Restorer) RunIncident(ctx context.Context, in *Incident, parallel int) error {
	// An instance or cluster takes one operation at a time, and its status records one recovery, so a family's plans run in turn.
	toRun := slices.DeleteFunc(slices.Clone(in.Plans), func(plan *Plan) bool { return len(plan.Steps) == 0 })
	var group errgroup.Group
	group.SetLimit(parallel)
	for _, family := range state.Group(toRun, func(plan *Plan) resource.Ref { return plan.job.Ref.Root() }) {
		group.Go(func() error {
			for _, plan := range usersFirst(family) {
				err := ctx.Err()
				if err == nil {
					err = r.Run(ctx, plan)
				}
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if err != nil {
					plan.Error = err.Error()
				}
				r.Progress(plan.Resource, Ended+cmp.Or(plan.Error, "all its steps are done."))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := r.addMissed(ctx, in); err != nil {
		return err
	}
	return r.resolve(ctx, in)
}

// addMissed adds a plan for each database that was to come back with its instance, and did not. It runs none, since nobody has seen their steps.
func (r Restorer) addMissed(ctx context.Context, in *Incident) error {
	leader, alerts, _, err := r.losses(ctx, in.Key)
	for _, alert := range alerts {
		hasPlan := slices.ContainsFunc(in.Plans, func(plan *Plan) bool { return plan.job.Alert == alert.Key || plan.job.covers(alert) })
		isDatabase := !alert.IsRoot() && cloud.HoldsData(alert.Kind)
		wasMeant := slices.Contains(in.planned, alert.Key) && !slices.Contains(state.KeysOf(in.LeftOut), alert.Key)
		if !isDatabase || !wasMeant || !isOutstanding(alert, leader) || hasPlan {
			continue
		}
		plan := r.planLoss(ctx, in, alert)
		if len(plan.Steps) > 0 {
			plan.Error = "it did not come back with its instance. Run this again to recover it by itself"
		}
		// Its instance's plan has the Terraform blocks for it.
		plan.Terraform = ""
		in.Plans = append(in.Plans, plan)
	}
	return err
}

// usersFirst puts users ahead of the rest, since an import fails or loses its grants if the database's owner is missing.
func usersFirst(plans []*Plan) []*Plan {
	isUser := func(plan *Plan) bool { return plan.job.Ref.Kind.Definition().Account }
	users := slices.DeleteFunc(slices.Clone(plans), func(plan *Plan) bool { return !isUser(plan) })
	return append(users, slices.DeleteFunc(slices.Clone(plans), isUser)...)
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
	// An alert cannot show that its loss is outstanding, if a person has closed it with the whole incident.
	isUnfinished := func(plan *Plan) bool { return plan.Error != "" || !plan.Recovered && plan.Route != cloud.NoRoute }
	if !slices.ContainsFunc(in.Plans, func(plan *Plan) bool { return plan.Recovered }) || slices.ContainsFunc(in.Plans, isUnfinished) {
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
