package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/tools/scan"
)

// Incident has the plans for everything that one incident lost, the nearest deadline first.
type Incident struct {
	Key   string
	Plans []*Plan
	// LeftOut are the alerts on losses that have no plan: those that a person closed one by one, and what the caller was only tidying up.
	LeftOut []*state.Alert
	// Resolved is set once a run has recovered everything that can be recovered.
	Resolved bool
	// Quieted is set if a person has closed the incident's alerts.
	Quieted bool

	// planned has the keys of the alerts that the plans account for.
	planned []string
	// shared has the flags that every plan is made with.
	shared Request
}

// PlanIncident plans for every loss in the incident of the alert with this key. Only Keep, Via and State are used from shared.
func (r Restorer) PlanIncident(ctx context.Context, key string, shared Request, parallel int) (*Incident, error) {
	leader, alerts, tidied, err := r.losses(ctx, key)
	if err != nil {
		return nil, err
	}
	in := &Incident{Key: leader.Key, Plans: []*Plan{}, Quieted: leader.ResolvedBy != "", planned: state.KeysOf(alerts), shared: shared}
	// Roots are planned first, so that a child which comes back with its root costs no reads.
	roots := slices.DeleteFunc(slices.Clone(alerts), func(alert *state.Alert) bool { return !alert.IsRoot() })
	rootPlans := r.planLosses(ctx, in, roots, parallel)
	isCovered := func(alert *state.Alert) bool {
		return slices.ContainsFunc(rootPlans, func(plan *Plan) bool { return plan.job.covers(alert) })
	}
	children := slices.DeleteFunc(alerts, func(alert *state.Alert) bool { return alert.IsRoot() || isCovered(alert) })
	plans := slices.Concat(rootPlans, r.planLosses(ctx, in, children, parallel))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, alert := range slices.Concat(roots, children) {
		switch {
		case isCovered(alert):
		case alert.ResolvedBy != "" && plans[i].job.needsPerson:
			in.LeftOut = append(in.LeftOut, alert)
		case isOutstanding(alert, leader) || plans[i].Recovered || plans[i].job.lostAgain || alert.Key == key:
			in.Plans = append(in.Plans, plans[i])
		case alert.ResolvedBy != "":
			in.LeftOut = append(in.LeftOut, alert)
		}
	}
	for _, alert := range tidied {
		if !alert.DealtWith() && !isCovered(alert) {
			in.LeftOut = append(in.LeftOut, alert)
		}
	}
	slices.SortStableFunc(in.Plans, func(a, b *Plan) int {
		never := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
		return cmp.Or(cmp.Or(a.Until, never).Compare(cmp.Or(b.Until, never)), strings.Compare(a.Resource, b.Resource))
	})
	return in, checkKept(shared.Keep, in.Plans...)
}

// isOutstanding reports whether a loss is still to be recovered. A person may close a whole incident only to quiet it.
func isOutstanding(alert, leader *state.Alert) bool {
	withIncident := alert.Resolution == leader.Resolution || leader.Mass != nil && slices.Contains(leader.Mass.QuietedAs, alert.Resolution)
	return !alert.DealtWith() || alert.ResolvedBy != "" && withIncident
}

// losses returns the alert that leads an incident, and its alerts that report a deletion or overwritten data.
// Those on tidying up are returned apart, unless the key is their own.
func (r Restorer) losses(ctx context.Context, key string) (leader *state.Alert, losses, tidied []*state.Alert, _ error) {
	err := r.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		found, err := records.Incident(ctx, key)
		switch {
		case len(found) == 0 && err != nil:
			return err
		case len(found) == 0:
			return fmt.Errorf("no alert has the key %s: holdfast alerts resolve, with no key, closes nothing and lists them", key)
		}
		leader = &state.Alert{Content: state.Content{Key: found[0].IncidentKey()}}
		slices.SortFunc(found, func(a, b *state.Alert) int { return strings.Compare(a.Key, b.Key) })
		for _, a := range found {
			if a.Key == leader.Key {
				leader = a
			}
			deleted := a.Type == state.UnexpectedDeletion && a.Deletion != nil
			overwritten := a.Recovery != nil && !a.DealtWith()
			if deleted && a.Deletion.TidyingUp && a.Key != key {
				tidied = append(tidied, a)
			} else if deleted || overwritten {
				losses = append(losses, a)
			}
		}
		return nil
	})
	switch {
	case err != nil || len(losses)+len(tidied) > 0:
	case leader.Dependency != nil && !leader.Resolved && leader.Command != "":
		err = fmt.Errorf("%s. Holdfast never changes what a resource depends on, so run this yourself: %s\n%s", leader.Summary, leader.Command, leader.RecoveryNote)
	default:
		err = fmt.Errorf("nothing was deleted or overwritten in the incident %s", leader.Key)
	}
	return leader, losses, tidied, err
}

// planLosses returns a plan for each alert, and makes up to parallel at once.
func (r Restorer) planLosses(ctx context.Context, in *Incident, alerts []*state.Alert, parallel int) []*Plan {
	plans := make([]*Plan, len(alerts))
	scan.InParallel(alerts, parallel, func(i int, alert *state.Alert) { plans[i] = r.planLoss(ctx, in, alert) })
	return plans
}

// planLoss returns the plan for one of an incident's alerts. A plan that cannot be made has its Error set.
func (r Restorer) planLoss(ctx context.Context, in *Incident, alert *state.Alert) *Plan {
	j := newJob(r, Request{Question: forecast.Question{Ref: alert.Ref, Alert: alert.Key}, Keep: in.shared.Keep, Via: in.shared.Via, State: in.shared.State, Incident: in.planned})
	if err := j.planFor(ctx, alert); err != nil {
		j.Deleted, j.Steps, j.Error = true, []Step{}, err.Error()
	}
	j.writeTerraform(ctx)
	return j.Plan
}

// planFor plans the recovery of the loss that one alert reports.
func (j *Job) planFor(ctx context.Context, alert *state.Alert) error {
	switch {
	case alert.Recovery != nil:
		if err := j.load(ctx); err != nil {
			return err
		}
		root := j.Family.Member(j.Ref)
		if root == nil || root.Control == nil || root.Control.Restore == nil {
			return fmt.Errorf("the time of the restore is no longer on record: run %s", alert.Command)
		}
		j.Alert, j.To = "", state.JustBefore(root.Control.Restore.At)
	case alert.Name == "" && alert.Kind.HasStatus():
		return fmt.Errorf("no audit entry or list has said which one it was: holdfast explain %s shows what is known%s", alert.Root(), j.leaveToPerson(alert.Key))
	}
	return j.plan(ctx)
}

// leaveToPerson marks a loss that only a person can deal with. It returns the sentence that ends the error, which is empty for a loss with no alert.
func (j *Job) leaveToPerson(key string) string {
	j.needsPerson = true
	if key == "" {
		return ""
	}
	return ". Once it is dealt with, run " + ResolveCommand(key)
}

// covers reports whether the plan for a root also recovers the loss that another alert reports.
func (j *Job) covers(alert *state.Alert) bool {
	missedByRecovery := j.Recovered && !alert.DealtWith()
	if !j.Ref.IsRoot() || j.Loss.Deleted == nil || missedByRecovery {
		return false
	}
	isIts := func(deleted *state.Generation) bool { return deleted.Deletion.Alert == alert.Key }
	bringsBack := func(child forecast.Child) bool {
		// The alert cannot show that a database was missed, if a person has closed it with the whole incident.
		missed := j.Recovered && cloud.HoldsData(child.Kind) && child.Deleted.Deletion.RecoveredAs == ""
		return isIts(child.Deleted) && !missed
	}
	return alert.Name == "" && alert.Root() == j.Ref || slices.ContainsFunc(j.Loss.Children, bringsBack) ||
		slices.ContainsFunc(j.Replicas, func(r *Replica) bool { return r.Ref != j.Ref && isIts(r.Deleted) })
}

// addChildrenOfIncident adds to a root's recovery the users and pools that were deleted earlier in the same incident.
// A database that was dropped so early has a better route of its own.
func (j *Job) addChildrenOfIncident() {
	if !j.Ref.IsRoot() || j.Loss.Deleted == nil {
		return
	}
	for _, m := range j.Family.Members {
		deleted := m.LastDeleted()
		listed := slices.ContainsFunc(j.Loss.Children, func(child forecast.Child) bool { return child.Ref == m.Ref })
		inIncident := deleted != nil && slices.Contains(j.Incident, deleted.Deletion.Alert) && deleted.Deletion.OwesAlert()
		if inIncident && !m.IsRoot() && !listed && !cloud.HoldsData(m.Kind) {
			j.Loss.Children = append(j.Loss.Children, forecast.Child{Status: m, Deleted: deleted})
		}
	}
}
