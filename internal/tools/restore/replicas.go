package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
	"github.com/holdfast/holdfast/internal/google/store"
)

// replicasWithin is how long before its primary a replica's deletion is taken for part of the same loss. Google lets no primary go before them.
const replicasWithin = time.Hour

// replica is one that was lost.
type replica struct {
	*state.Status
	deleted *state.Generation
	// of is the replica that it followed, or nil if it followed the primary.
	of     *replica
	target resource.Ref
}

// primaryOf returns the instance that a configuration's replica follows. It is zero for any other configuration.
func primaryOf(ref resource.Ref, config map[string]any) resource.Ref {
	name, _ := config["masterInstanceName"].(string)
	if name == "" {
		return resource.Ref{}
	}
	ref.Name = name[strings.LastIndex(name, ":")+1:]
	return ref
}

func (j *job) roots(ctx context.Context) (roots []*state.Status, _ error) {
	if j.Connect == nil {
		return nil, nil
	}
	err := j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) (err error) {
		roots, err = records.Roots(ctx, j.Ref.Project)
		return readable(err)
	})
	return roots, err
}

// findReplicas lists those that were lost with a primary, each after the one that it follows.
func (j *job) findReplicas(ctx context.Context) error {
	if !j.Ref.IsRoot() || !j.holdsData() || j.way.Deleted == nil {
		return nil
	}
	roots, err := j.roots(ctx)
	if err != nil {
		return err
	}
	return j.addFollowers(ctx, roots, j.Ref, nil)
}

func (j *job) addFollowers(ctx context.Context, roots []*state.Status, followed resource.Ref, of *replica) error {
	for _, m := range roots {
		deleted := j.lostFollower(m, followed)
		if deleted == nil || m.Ref == j.Ref || slices.ContainsFunc(j.replicas, func(r *replica) bool { return r.Ref == m.Ref }) {
			continue
		}
		found := &replica{Status: m, deleted: deleted, of: of}
		if err := cmp.Or(j.includeReplica(ctx, found), j.addFollowers(ctx, roots, m.Ref, found)); err != nil {
			return err
		}
	}
	return nil
}

// lostFollower returns the generation of m that followed an instance and went in this loss, or nil.
func (j *job) lostFollower(m *state.Status, followed resource.Ref) *state.Generation {
	loss := j.way.Deleted.Deletion
	isMeant := func(r *state.DeletionRecord) bool { return r.Expected() && r.Excuse.Basis == timeline.Announced }
	for i := range slices.Backward(m.Generations) {
		generation := &m.Generations[i]
		r := generation.Deletion
		if r == nil || m.Kind != followed.Kind || primaryOf(m.Ref, m.LastConfig(generation)) != followed || r.Earliest.After(loss.Latest) {
			continue
		}
		if slices.Contains(j.incident, r.Alert) || loss.Earliest.Sub(r.Latest) <= replicasWithin && (!isMeant(r) || isMeant(loss)) {
			return generation
		}
	}
	return nil
}

func (j *job) includeReplica(ctx context.Context, r *replica) (err error) {
	past := pastOf(r.Status, r.deleted, time.Time{})
	if past.Operations, err = j.history(ctx, r.Ref, past.At.Add(-recovery.AdditionsFor)); err != nil {
		return err
	}
	j.keepGood(past)
	j.replicas = append(j.replicas, r)
	return nil
}

// planReplica is for one that an incident lost without its primary, or that is left over once that is back.
func (j *job) planReplica(ctx context.Context) error {
	roots, err := j.roots(ctx)
	if err != nil {
		return err
	}
	primary := primaryOf(j.Ref, j.way.Status.LastConfig(j.way.Deleted))
	gone := primary == resource.Ref{}
	if i := slices.IndexFunc(roots, func(m *state.Status) bool { return m.Ref == primary }); i >= 0 {
		// Whatever has the name of a primary that went afterwards, its data is where that was recovered.
		for _, generation := range roots[i].Generations {
			if r := generation.Deletion; r != nil && r.Latest.After(j.lostAt()) {
				recovered, err := resource.ParseRef(r.RecoveredAs)
				primary, gone = recovered, err != nil
				break
			}
		}
	}
	if gone {
		j.Route, j.Summary = cloud.NoRoute, "It was a replica, with no data of its own, and can be created again only once its primary is back."
		return nil
	}
	j.target, j.configs = primary, map[resource.Ref]map[string]any{}
	j.Route, j.Target, j.Summary = cloud.Rebuild, j.Ref.String(), "It was a replica, and is created again from "+primary.String()+"."
	own := &replica{Status: j.way.Status, deleted: j.way.Deleted}
	if err := cmp.Or(j.includeReplica(ctx, own), j.addFollowers(ctx, roots, j.Ref, own)); err != nil {
		return err
	}
	j.addReplicas()
	j.handOver()
	return nil
}

func (j *job) addReplicas() {
	for _, r := range j.replicas {
		j.add("Create the replica "+r.String()+" again.", func(ctx context.Context) error {
			err := j.createReplica(ctx, r)
			switch {
			case r.Ref == j.Ref && err == nil:
				j.Target, j.Recovered = r.target.String(), true
			case r.Ref != j.Ref && err != nil && ctx.Err() == nil:
				// The primary is back all the same, and the replica's own alert stays open.
				j.failures = append(j.failures, fmt.Errorf("the replica %s is not back: %w. To try again, run: %s", r.Ref, err, IncidentCommand(r.deleted.Deletion.Alert, Request{})))
				r.target, err = resource.Ref{}, nil
			}
			return err
		})
	}
}

// createReplica takes the old name unless an instance that follows another has it, or Google refuses it.
func (j *job) createReplica(ctx context.Context, r *replica) (err error) {
	followed := j.target
	if r.of != nil {
		if followed = r.of.target; followed == (resource.Ref{}) {
			return &cloud.Error{Fault: cloud.Refused, Message: "it followed " + r.of.String() + ", which is not"}
		}
	}
	names := []resource.Ref{r.Ref, recovery.Target(r.Ref, r.deleted.Deletion.Operation.Time)}
	for _, name := range names {
		live, err := j.find(ctx, name)
		if err != nil {
			return err
		}
		if live != nil && primaryOf(name, live.Raw) == followed {
			return j.replicaIsBack(ctx, r, name)
		}
	}
	for _, name := range names {
		spec := name.DiffTarget().Rebuilt(j.configs[r.Ref])
		spec["masterInstanceName"] = followed.Name
		failure := j.insertReplica(ctx, r, creation(name, spec, nil))
		if failure == nil {
			return j.replicaIsBack(ctx, r, name)
		}
		if _, refused := errors.AsType[notMade](failure); !refused {
			return failure
		}
		if err == nil || cloud.FaultOf(err) != cloud.Refused {
			err = failure
		}
	}
	return err
}

func (j *job) insertReplica(ctx context.Context, r *replica, write cloud.Write) error {
	for {
		now, err := j.Now(ctx)
		run := state.Recovering{Target: write.Ref, At: now, Deleted: r.deleted.Deletion.Latest}
		if err == nil {
			err = j.noteOn(ctx, r.Ref, new(run))
		}
		if err != nil {
			return err
		}
		op, err := j.sendIfAbsent(ctx, write.Ref, write)
		if _, refused := errors.AsType[notMade](err); refused {
			return cmp.Or(j.noteOn(ctx, r.Ref, nil), err)
		}
		if err != nil {
			return err
		}
		if op.ID == "" {
			continue
		}
		run.Operation = op.ID
		if err := j.noteOn(ctx, r.Ref, &run); err != nil {
			return err
		}
		return j.follow(ctx, op)
	}
}

func (j *job) replicaIsBack(ctx context.Context, r *replica, as resource.Ref) error {
	if err := j.await(ctx, as); err != nil {
		return err
	}
	r.target = as
	back := []decide.Replacement{{Lost: r.Ref, Deletion: r.deleted.Deletion.Deletion, As: as}}
	return j.update(ctx, func(ctx context.Context, engine *reconcile.Engine) error { return engine.Recovered(ctx, back) })
}
