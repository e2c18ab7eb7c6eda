package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/comply"
	"github.com/holdfast/holdfast/internal/core/decide/configaudit"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Rollout is a task that applies edits to one page of the statuses, and publishes a task for the next page.
type Rollout struct {
	Edits []comply.Rollout `json:"edits,omitempty"`
	After string           `json:"after,omitempty"`
	// Woken counts the families that have been given a time to be read, from Began on.
	Woken int       `json:"woken,omitempty"`
	Began time.Time `json:"began"`
}

const (
	// rolloutAMinute leaves room among a tick's reconciles for what cannot wait, such as a deletion's follow-up.
	rolloutAMinute = reconcilesAMinute * 3 / 4
	// summariesAtOnce is how many edits' alerts share a commit.
	summariesAtOnce = 100
)

func (e *Engine) startRollout(ctx context.Context, edits []state.PolicyEdit) error {
	if len(edits) == 0 {
		return nil
	}
	r := &Rollout{Began: e.Now(), Edits: state.Map(edits, func(edit state.PolicyEdit) comply.Rollout { return comply.Rollout{PolicyEdit: edit} })}
	return e.Bus.PublishTasks(ctx, []Task{{Rollout: r}})
}

// checkPatterns starts the search for resources that match the patterns which an edit has added to the Config.
func (e *Engine) checkPatterns(ctx context.Context, change DesiredChange) error {
	edit := state.PolicyEdit{Unmatched: configaudit.NewPatterns(change.Before, change.After), Source: change.ID}
	if change.After.Config == nil || len(edit.Unmatched) == 0 {
		return nil
	}
	return e.Bus.PublishTasks(ctx, []Task{{Rollout: &Rollout{Edits: []comply.Rollout{{PolicyEdit: edit, Config: true}}}}})
}

// rollOut tallies a page of statuses, and hands out a policy check for each family that the edits may affect.
func (e *Engine) rollOut(ctx context.Context, r Rollout) error {
	if len(r.Edits) == 0 {
		return nil
	}
	documents, err := e.Store.Policies(ctx)
	if err != nil {
		return err
	}
	set := policy.Among(documents)
	if r.After == "" && !r.Edits[0].Config {
		if err := e.forgetEarlierRollouts(ctx); err != nil {
			return err
		}
	}
	statuses, next, err := e.Store.StatusPage(ctx, r.After)
	if err := e.reportUnreadable(ctx, err); err != nil {
		return err
	}
	families, err := e.reached(ctx, &r, set, statuses)
	if err != nil {
		return err
	}
	var tasks []Task
	for batch := range slices.Chunk(families, policyChecksAtOnce) {
		tasks = append(tasks, Task{PolicyChecks: batch})
	}
	r.After = next
	goesOn := next != "" && slices.ContainsFunc(r.Edits, func(edit comply.Rollout) bool { return !edit.Config || len(edit.Unmatched) > 0 })
	if goesOn {
		tasks = append(tasks, Task{Rollout: &r})
	}
	if err := e.publish(ctx, tasks); err != nil || goesOn {
		return err
	}
	for edits := range slices.Chunk(r.Edits, summariesAtOnce) {
		var changes []alert.Change
		for _, edit := range edits {
			changes = append(changes, edit.Summary(set, e.Now())...)
		}
		if err := e.transact(ctx, func(s *session) error { return s.commitAlerts(changes...) }); err != nil {
			return err
		}
	}
	return nil
}

// reached returns the families on a page that the edits may affect. Those that may need a write are given turns at the services' quota.
func (e *Engine) reached(ctx context.Context, r *Rollout, set policy.Set, statuses []*state.Status) (families []PolicyCheck, _ error) {
	roots, mayWrite := map[resource.Ref]*state.Status{}, map[resource.Ref]bool{}
	for _, m := range statuses {
		if m.IsRoot() {
			roots[m.Ref] = m
		} else if roots[m.Root()] == nil && set.ReachChildren(m.Root().Kind) {
			family, err := e.Store.Begin(ctx).Head(m.Root())
			if err != nil {
				return nil, err
			}
			roots[m.Root()] = family.Ensure(m.Root())
		}
		outcome, affected := comply.Stored(set, m, roots[m.Root()], e.Now()), false
		for i := range r.Edits {
			affected = r.Edits[i].Reaches(m, outcome) || affected
		}
		if !affected {
			continue
		}
		if _, listed := mayWrite[m.Root()]; !listed {
			families = append(families, PolicyCheck{Root: m.Root()})
		}
		mayWrite[m.Root()] = mayWrite[m.Root()] || len(m.Differences) > 0 || outcome.WantsRepair()
	}
	for i, family := range families {
		if !mayWrite[family.Root] {
			continue
		}
		families[i].AtOnce = r.Woken < reconcilesAtOnce
		families[i].ReadAt = r.Began.Add(time.Duration(max(r.Woken-reconcilesAtOnce, 0)/rolloutAMinute) * time.Minute)
		r.Woken++
	}
	return families, nil
}

// forgetEarlierRollouts drops the count of writes of each policy that has been edited since, or is gone or invalid.
func (e *Engine) forgetEarlierRollouts(ctx context.Context) error {
	return e.transact(ctx, func(s *session) error {
		all, err := s.Fleet()
		if err != nil || len(all.Rollouts) == 0 {
			return err
		}
		// The policies are read after the counts, so that the count of a later edit is never dropped.
		documents, err := e.Store.Policies(ctx)
		if err != nil {
			return err
		}
		var changes []alert.Change
		set := policy.Among(documents)
		for _, name := range slices.Sorted(maps.Keys(all.Rollouts)) {
			if current := set.Named(name); current == nil || current.Edit() != all.Rollouts[name].Edit {
				changes = append(changes, fleet.ChangeRollout(all, name, state.Rollout{}, s.Now())...)
			}
		}
		return s.commitAlerts(changes...)
	})
}

// ReleasePolicy lets the rollout of this edit of a policy run to its end, and returns how far it had got.
func (e *Engine) ReleasePolicy(ctx context.Context, p *resource.Policy) (before state.Rollout, err error) {
	err = amend(ctx, e, state.Tx.Fleet, func(all *state.Fleet) []alert.Change {
		before = all.RolloutOf(p)
		all.RecheckAt = e.Now().Add(EventTimeout).Truncate(time.Second)
		return fleet.ChangeRollout(all, p.Name, state.Rollout{Edit: p.Edit(), Written: before.Written, Released: true}, e.Now())
	})
	return before, err
}
