package sqlrestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// replicasWithin is how long before its primary a replica's deletion counts as part of the same loss. Google makes replicas go first.
const replicasWithin = time.Hour

// findReplicas lists the replicas that were lost with a primary, each after the instance that it follows.
func (j *job) findReplicas(ctx context.Context) error {
	if !j.Ref.IsRoot() || j.Loss.Deleted == nil || j.InDoubt() {
		return nil
	}
	roots, err := j.Roots(ctx)
	if err != nil {
		return err
	}
	return j.addFollowers(ctx, roots, j.Ref, nil)
}

func (j *job) addFollowers(ctx context.Context, roots []*state.Status, followed resource.Ref, of *restore.Replica) error {
	for _, status := range roots {
		if status.Alive() && status.Kind == followed.Kind && cloudsql.PrimaryOf(status.Ref, status.LastKnownConfig()) == followed {
			// A replica must go before the instance that it follows, so the audit entries of its deletion may have been lost.
			if fresh, err := j.Reread(ctx, status.Ref); err == nil {
				status = fresh
			} else {
				j.Warnf("Its replica %s cannot be read, and is left out: %v.", status.Ref, err)
			}
		}
		deleted := j.lostFollower(status, followed)
		if deleted == nil || status.Ref == j.Ref || slices.ContainsFunc(j.Replicas, func(r *restore.Replica) bool { return r.Ref == status.Ref }) {
			continue
		}
		found := &restore.Replica{Child: forecast.Child{Status: status, Deleted: deleted}, Of: of}
		if err := cmp.Or(j.IncludeReplica(ctx, found), j.addFollowers(ctx, roots, status.Ref, found)); err != nil {
			return err
		}
	}
	return nil
}

// lostFollower returns the generation of a root that replicated the given instance and was deleted in this loss, or nil.
func (j *job) lostFollower(status *state.Status, followed resource.Ref) *state.Generation {
	loss := j.Loss.Deleted.Deletion
	isAnnounced := func(r *state.DeletionRecord) bool { return r.Expected() && r.Excuse.Basis == timeline.Announced }
	for i := range slices.Backward(status.Generations) {
		generation := &status.Generations[i]
		r := generation.Deletion
		wasFollower := r != nil && r.Replica && status.Kind == followed.Kind && cloudsql.PrimaryOf(status.Ref, status.LastConfig(generation)) == followed
		if !wasFollower || r.Earliest.After(loss.Latest) {
			continue
		}
		justBefore := loss.Earliest.Sub(r.Latest) <= replicasWithin && (!isAnnounced(r) || isAnnounced(loss))
		if slices.Contains(j.Incident, r.Alert) || justBefore {
			return generation
		}
	}
	return nil
}

// planReplica plans for a replica that an incident lost without its primary, or that is still missing after its primary was recovered.
func (j *job) planReplica(ctx context.Context) error {
	roots, err := j.Roots(ctx)
	if err != nil {
		return err
	}
	primary := cloudsql.PrimaryOf(j.Ref, j.Loss.Status.LastConfig(j.Loss.Deleted))
	// If the primary was deleted afterwards, its data is wherever it was recovered to, whichever instance has its name now.
	if status := state.First(roots, func(root *state.Status) bool { return root.Ref == primary }); status != nil {
		later := state.Find(status.Generations, func(g state.Generation) bool { return g.Deletion != nil && g.Deletion.Latest.After(j.LostAt()) })
		if later != nil {
			primary, err = j.LiveCopy(ctx, later.Deletion)
		}
	}
	if err != nil {
		return err
	}
	if primary == (resource.Ref{}) {
		j.Route, j.Summary = cloud.NoRoute, "It was a replica, with no data of its own, and can be created again only once its primary is back."
		return nil
	}
	j.Into = primary
	j.Route, j.Target, j.Summary = cloud.Rebuild, j.Ref.String(), "It was a replica, and is created again from "+primary.String()+"."
	own := &restore.Replica{Child: forecast.Child{Status: j.Loss.Status, Deleted: j.Loss.Deleted}}
	if err := cmp.Or(j.IncludeReplica(ctx, own), j.addFollowers(ctx, roots, j.Ref, own)); err != nil {
		return err
	}
	j.addReplicas()
	return nil
}

func (j *job) addReplicas() {
	for _, r := range j.Replicas {
		j.Add("Create the replica "+r.String()+" again.", func(ctx context.Context) error {
			err := j.createReplica(ctx, r)
			switch {
			case r.Ref == j.Ref && err == nil:
				j.Target, j.Recovered = r.As.String(), true
			case r.Ref != j.Ref && err != nil && ctx.Err() == nil && !errors.Is(err, reconcile.ErrOvertaken):
				// The primary is back all the same, and the replica's own alert stays open.
				j.Failures = append(j.Failures, fmt.Errorf("the replica %s is not back: %w. To try again, run: %s", r.Ref, err, restore.IncidentCommand(r.Deleted.Deletion.Alert, restore.Request{State: j.State})))
				r.As, err = resource.Ref{}, nil
			}
			return err
		})
	}
}

// createReplica uses the old name, unless Google refuses that name or an instance that does not follow this primary has it.
func (j *job) createReplica(ctx context.Context, r *restore.Replica) (err error) {
	followed := j.Into
	if r.Of != nil {
		followed = r.Of.As
		if followed == (resource.Ref{}) {
			return &cloud.Error{Fault: cloud.Refused, Message: "it followed " + r.Of.String() + ", which is not"}
		}
	}
	var free []resource.Ref
	for _, name := range []resource.Ref{r.Ref, recovery.Target(r.Ref, r.Deleted.Deletion.Operation.Time)} {
		switch live, err := j.Find(ctx, name); {
		case err != nil:
			return err
		case live == nil:
			free = append(free, name)
		case live.Primary == followed:
			return j.replicaIsBack(ctx, r, name)
		}
	}
	err = errors.New("other instances have both its old name and its new one, and are left as they are")
	for _, name := range free {
		spec := name.DiffTarget().Rebuilt(j.Configs[r.Ref])
		spec["masterInstanceName"] = followed.Name
		failure := j.insertReplica(ctx, r, restore.Creation(name, spec, nil))
		if failure == nil {
			return j.replicaIsBack(ctx, r, name)
		}
		if !restore.IsNotMade(failure) {
			return failure
		}
		if cloud.FaultOf(err) != cloud.Refused {
			err = failure
		}
	}
	return err
}

func (j *job) insertReplica(ctx context.Context, r *restore.Replica, write cloud.Write) error {
	_, err := j.Make(ctx, write.Ref, write, func(at time.Time, operation string) error {
		if at.IsZero() {
			return j.SaveCheckpointOf(ctx, r.Ref, nil)
		}
		return j.SaveCheckpointOf(ctx, r.Ref, &state.Recovering{Target: write.Ref, At: at, Deleted: r.Deleted.Deletion.Latest, Operation: operation})
	})
	return err
}

func (j *job) replicaIsBack(ctx context.Context, r *restore.Replica, as resource.Ref) error {
	if err := j.Await(ctx, as); err != nil {
		return err
	}
	r.As = as
	return j.NoteRecovered(ctx, deletion.Replacement{Lost: r.Ref, Deletion: r.Deleted.Deletion.Deletion, As: as})
}
