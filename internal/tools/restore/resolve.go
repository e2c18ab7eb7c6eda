package restore

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
)

// isBeyondRecovery reports whether the alert offers no recovery. It is for a loss that was not planned afresh.
func isBeyondRecovery(alert *state.Alert) bool {
	if alert.Deletion == nil {
		return false
	}
	chosen := alert.Deletion.Recovery
	nothingLeft := chosen != nil && chosen.Route == cloud.NoRoute && !chosen.Has(cloud.Replica)
	return !alert.Kind.HasStatus() || nothingLeft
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
