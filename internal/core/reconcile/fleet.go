package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/state"
)

// fleetTasks returns this minute's sweeps and fleet-wide tasks. Each project has its own minute, which spreads the load over the hour.
func (e *Engine) fleetTasks(ctx context.Context, all *state.Fleet, at time.Time) (tasks []Task, err error) {
	var found []string
	switch {
	case all.Newer:
		// The fleet record cannot be stored, so each tick lists the projects, and none of them counts as new.
		_, err = e.listProjects(ctx, all, at)
		if at.Minute() == 0 {
			tasks = append(tasks, Task{Maintenance: &Maintenance{}})
		}
	case at.Truncate(time.Hour).After(all.ListedAt) || state.Canonical(all.Deployment) != state.Canonical(e.Deployment):
		found, err = e.listProjects(ctx, all, at)
		tasks = append(tasks, Task{Maintenance: &Maintenance{}})
	}
	if !all.Migration.Done && !all.Newer {
		tasks = append(tasks, Task{Migrate: &all.Migration})
	}
	swept := fleet.SweptAt(all.Projects, found, at)
	for _, project := range swept {
		tasks = append(tasks, Task{Sweep: &Sweep{Project: project, At: at, Unwatched: slices.Contains(all.Unwatched, project), Others: len(swept) - 1}})
	}
	now := e.Now()
	tasks = slices.Concat(tasks, e.extensionTasks(all, now), dependencyTasks(all, at))
	var rechecked time.Time
	if !all.RecheckAt.IsZero() && !now.Before(all.RecheckAt) {
		wakeErr := errors.Join(e.wakeHeldBack(ctx), e.reclassifyDeletions(ctx))
		err = errors.Join(err, wakeErr)
		if wakeErr == nil {
			rechecked = all.RecheckAt
		}
	}
	if _, lifted := fleet.LiftCap(*all, now); !rechecked.IsZero() || len(lifted) > 0 || fleet.SummaryDue(*all, now) {
		commitErr := e.transact(ctx, func(s *session) error { return s.maintainFleet(rechecked) })
		err = errors.Join(err, commitErr)
	}
	return tasks, err
}

// listProjects renews the fleet's projects, and returns those that are new.
func (e *Engine) listProjects(ctx context.Context, all *state.Fleet, at time.Time) (found []string, err error) {
	listCtx, cancel := context.WithTimeout(ctx, callTimeout)
	projects, err := e.Projects(listCtx)
	cancel()
	if err != nil {
		e.Log.ErrorContext(ctx, "projects could not be listed; those already known are still swept", "error", err)
		projects = without(all.Projects, all.Unwatched)
	}
	// A project that is not watched is still swept while its resources cannot be read, so that its alert is raised and later resolved.
	failing, err := e.Store.FailingProjects(ctx)
	if err != nil {
		return nil, err
	}
	watched := projects
	projects = slices.Concat(projects, failing)
	err = e.update(ctx, func(tx state.Tx) error {
		stored, err := tx.Fleet()
		if err != nil {
			return err
		}
		kept, err := stillAlerted(tx, stored.Projects, projects)
		if err != nil {
			return err
		}
		for _, left := range without(stored.Projects, projects) {
			// A deleted project leaves its parent's list, perhaps before any sweep has noticed.
			if e.Dependencies != nil {
				stored.SetHolder(left, at)
			}
		}
		*stored, found = fleet.Watch(*stored, append(kept, projects...), at)
		stored.TickedAt, stored.Deployment = at, e.Deployment
		stored.Unwatched = without(stored.Projects, watched)
		*all = *stored
		return nil
	})
	return found, err
}

func without(projects, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(projects), func(project string) bool {
		_, found := slices.BinarySearch(others, project)
		return found
	})
}

// including appends the item unless the list has it already.
func including[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// stillAlerted returns the projects that have left the list but have an open alert. They stay until a sweep has resolved the alert.
func stillAlerted(tx state.Tx, before, after []string) (kept []string, err error) {
	left := without(before, after)
	projects, err := tx.ProjectRecords(left)
	for i, project := range projects {
		if project.Alerted {
			kept = append(kept, left[i])
		}
	}
	return kept, err
}

// maintainFleet does what has fallen due for the whole fleet. rechecked is the RecheckAt that has just been carried out.
func (s *session) maintainFleet(rechecked time.Time) error {
	all, err := s.Fleet()
	if err != nil {
		return err
	}
	if all.RecheckAt.Equal(rechecked) {
		all.RecheckAt = time.Time{}
	}
	var changes []alert.Change
	*all, changes = fleet.LiftCap(*all, s.Now())
	if fleet.SummaryDue(*all, s.Now()) {
		all.Summarised = true
		projects, err := s.ProjectRecords(all.Projects)
		if err != nil {
			return err
		}
		changes = append(changes, fleet.Summary(projects)...)
	}
	return s.commitAlerts(changes...)
}
