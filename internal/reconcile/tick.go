package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/decide"
	"github.com/holdfast/holdfast/internal/state"
)

// Task is one message on the tick topic. With nothing set, it is the scheduler's tick.
type Task struct {
	Look   *Look   `json:"look,omitempty"`
	Sweep  *Sweep  `json:"sweep,omitempty"`
	Survey *Survey `json:"survey,omitempty"`
}

const (
	// looksAMinute keeps a backlog within Cloud SQL's quota of 500 reads a minute, at a few reads a look.
	looksAMinute  = 100
	alertsAMinute = 100
	// sweptAtOnce is how many newly found projects are swept without waiting for their minute.
	sweptAtOnce = 5
)

// Run carries out a task that was published at the given time.
func (e *Engine) Run(ctx context.Context, task Task, published time.Time) error {
	var err error
	switch {
	case task.Look != nil:
		err = e.look(ctx, *task.Look)
	case task.Sweep != nil:
		err = e.sweep(ctx, *task.Sweep)
	case task.Survey != nil:
		err = e.survey(ctx, *task.Survey)
	default:
		err = e.tick(ctx, published)
	}
	if errors.Is(err, ErrUnread) {
		// A tick will ask again, after the backoff that the status records.
		e.Log.WarnContext(ctx, "a look failed", "error", err)
		return nil
	}
	return err
}

// tick hands out whatever is due. Its parts are independent, so one that fails holds up no other.
func (e *Engine) tick(ctx context.Context, at time.Time) error {
	now := e.Now()
	alerts, alertsErr := e.Store.DueAlerts(ctx, now, alertsAMinute)
	if len(alerts) > 0 {
		alertsErr = errors.Join(alertsErr, e.Bus.PublishAlerts(ctx, alerts))
	}
	due, dueErr := e.Store.DueFamilies(ctx, now, looksAMinute)
	tasks, fleetErr := e.fleetTasks(ctx, at)
	for _, status := range due {
		if !status.Control.Leased(now) {
			tasks = append(tasks, Task{Look: &Look{Root: status.Ref, IfDue: true}})
		}
	}
	if len(tasks) > 0 {
		dueErr = errors.Join(dueErr, e.Bus.PublishTasks(ctx, tasks))
	}
	if err := errors.Join(alertsErr, dueErr, fleetErr); err != nil {
		return err
	}
	e.Log.InfoContext(ctx, "heartbeat", "due", len(due), "undelivered", len(alerts))
	return nil
}

// fleetTasks returns the sweeps for this minute: each project has its own, which spreads the load over the hour.
func (e *Engine) fleetTasks(ctx context.Context, at time.Time) (tasks []Task, err error) {
	var fleet *state.Fleet
	if err := e.Store.View(ctx, func(tx state.Tx) (err error) { fleet, err = tx.Fleet(); return err }); err != nil {
		return nil, err
	}
	var found []string
	if at.Truncate(time.Hour).After(fleet.ListedAt) || state.Canonical(fleet.Deployment) != state.Canonical(e.Deployment) {
		found, err = e.listProjects(ctx, fleet, at)
	}
	for _, project := range fleet.Projects {
		if decide.Slot(project, 60) == at.Minute() || slices.Contains(found[:min(len(found), sweptAtOnce)], project) {
			tasks = append(tasks, Task{Sweep: &Sweep{Project: project, At: at, Stray: slices.Contains(fleet.Strays, project)}})
		}
	}
	if now := e.Now(); decide.CapLifted(fleet, now) || digestDue(fleet, now) {
		_, commitErr := e.commit(ctx, tidyFleet)
		err = errors.Join(err, commitErr)
	}
	return tasks, err
}

// listProjects renews fleet's projects, and returns those that are new.
func (e *Engine) listProjects(ctx context.Context, fleet *state.Fleet, at time.Time) (found []string, err error) {
	projects, err := timed(ctx, e.Projects)
	if err != nil {
		e.Log.ErrorContext(ctx, "projects could not be listed; those already known are still swept", "error", err)
		projects = without(fleet.Projects, fleet.Strays)
	}
	// A project that is not watched, or no longer, must still be able to say that it cannot be read, and later that it can.
	failing, err := e.Store.FailingRoots(ctx)
	if err != nil && !errors.Is(err, state.ErrUnreadable) {
		return nil, err
	}
	watched := projects
	projects = slices.Clone(projects)
	for _, status := range failing {
		projects = append(projects, status.Project)
	}
	err = e.Store.Update(ctx, func(tx state.Tx) error {
		stored, err := tx.Fleet()
		if err != nil {
			return err
		}
		kept, err := stillAlerted(tx, stored.Projects, projects)
		if err != nil {
			return err
		}
		found = decide.Watch(stored, append(kept, projects...), sweptAtOnce, at)
		stored.TickedAt, stored.Deployment = at, e.Deployment
		stored.Strays = without(stored.Projects, watched)
		*fleet = *stored
		return nil
	})
	return found, err
}

func without(projects, others []string) []string {
	return slices.DeleteFunc(slices.Clone(projects), func(project string) bool { return slices.Contains(others, project) })
}

// stillAlerted keeps a project that has left the list until a sweep has resolved its alert.
func stillAlerted(tx state.Tx, before, after []string) (kept []string, err error) {
	for _, id := range before {
		if slices.Contains(after, id) {
			continue
		}
		project, err := tx.Project(id)
		if err != nil {
			return nil, err
		}
		if project.Alerted {
			kept = append(kept, id)
		}
	}
	return kept, nil
}

func digestDue(fleet *state.Fleet, now time.Time) bool {
	return !fleet.Digested && !fleet.DigestAt.IsZero() && !now.Before(fleet.DigestAt)
}

func tidyFleet(tx state.Tx, now time.Time) (result decide.Result, err error) {
	fleet, err := tx.Fleet()
	if err != nil {
		return result, err
	}
	if decide.CapLifted(fleet, now) {
		result = decide.LiftCap(fleet)
	}
	if !digestDue(fleet, now) {
		return result, nil
	}
	fleet.Digested = true
	projects := make([]*state.Project, len(fleet.Projects))
	for i, id := range fleet.Projects {
		if projects[i], err = tx.Project(id); err != nil {
			return result, err
		}
	}
	result.Alerts = append(result.Alerts, decide.FleetDigest(projects).Alerts...)
	return result, nil
}

// looksAtOnce is how many looks one event may start together. The rest are marked due, and ticks pace them.
const looksAtOnce = 25

func (e *Engine) wake(ctx context.Context, looks []Look) (err error) {
	var tasks []Task
	for _, look := range looks[:min(len(looks), looksAtOnce)] {
		tasks = append(tasks, Task{Look: &look})
	}
	if len(tasks) > 0 {
		err = e.Bus.PublishTasks(ctx, tasks)
	}
	for batch := range slices.Chunk(looks[len(tasks):], 20) {
		err = errors.Join(err, e.Store.Update(ctx, func(tx state.Tx) error {
			for _, look := range batch {
				family, err := tx.Head(look.Root)
				if err != nil {
					return err
				}
				look.note(family.Control())
				decide.MarkDirty(family.Control(), e.Now())
			}
			return nil
		}))
	}
	return err
}
