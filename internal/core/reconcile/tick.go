package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Task is one message on the tick topic. With nothing set, it is the scheduler's tick.
type Task struct {
	Reconcile *Request `json:"look,omitempty"`
	Sweep     *Sweep   `json:"sweep,omitempty"`
	Check     *Check   `json:"survey,omitempty"`
	Upkeep    *Upkeep  `json:"upkeep,omitempty"`
}

const (
	// looksAMinute keeps a backlog within Cloud SQL's quota of 500 reads a minute, at a few reads a look.
	looksAMinute  = 100
	alertsAMinute = 100
	// sweptAtOnce is how many newly found projects are swept without waiting for their minute.
	sweptAtOnce = 5
	// staleAfter is when a tick has been overtaken by later ones, which hand out all that it would.
	staleAfter = 2 * time.Minute
)

// Run carries out a task that was published at the given time.
func (e *Engine) Run(ctx context.Context, task Task, published time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	switch {
	case task.Reconcile != nil && task.Reconcile.IfDue:
		return e.leaveToTick(ctx, e.begin(ctx).look(*task.Reconcile))
	case task.Reconcile != nil:
		return e.begin(ctx).look(*task.Reconcile)
	case task.Sweep != nil:
		return e.sweep(ctx, *task.Sweep)
	case task.Check != nil:
		return e.survey(ctx, *task.Check)
	case task.Upkeep != nil:
		return e.upkeep(ctx, *task.Upkeep)
	case e.Now().Sub(published) > staleAfter:
		e.Log.InfoContext(ctx, "a stale tick was dropped", "published", published)
		return nil
	}
	return e.tick(ctx, published)
}

// tick hands out whatever is due. Its parts are independent, so one that fails holds up no other.
func (e *Engine) tick(ctx context.Context, at time.Time) error {
	now := e.Now()
	alerts, alertsErr := e.Store.DueAlerts(ctx, now, alertsAMinute)
	if alertsErr = e.reportUnreadable(ctx, alertsErr); len(alerts) > 0 {
		alertsErr = errors.Join(alertsErr, e.Bus.PublishAlerts(ctx, alerts))
	}
	due, dueErr := e.Store.DueFamilies(ctx, now, looksAMinute)
	dueErr = e.reportUnreadable(ctx, dueErr)
	tasks, fleetErr := e.fleetTasks(ctx, at)
	for _, status := range due {
		if !status.Control.Leased(now) {
			tasks = append(tasks, Task{Reconcile: &Request{Root: status.Ref, IfDue: true}})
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
	fleet, err := e.Store.Begin(ctx).Fleet()
	if err != nil {
		return nil, err
	}
	var found []string
	if at.Truncate(time.Hour).After(fleet.ListedAt) || state.Canonical(fleet.Deployment) != state.Canonical(e.Deployment) {
		found, err = e.listProjects(ctx, fleet, at)
		tasks = append(tasks, Task{Upkeep: &Upkeep{}})
	}
	for _, project := range fleet.Projects {
		if decide.Slot(project, 60) == at.Minute() || slices.Contains(found[:min(len(found), sweptAtOnce)], project) {
			tasks = append(tasks, Task{Sweep: &Sweep{Project: project, At: at, Unwatched: slices.Contains(fleet.Unwatched, project)}})
		}
	}
	now := e.Now()
	var rechecked time.Time
	if !fleet.RecheckAt.IsZero() && !now.Before(fleet.RecheckAt) {
		wakeErr := e.wakeHeldBack(ctx)
		if err = errors.Join(err, wakeErr); wakeErr == nil {
			rechecked = fleet.RecheckAt
		}
	}
	if !rechecked.IsZero() || decide.CapLifted(fleet, now) || digestDue(fleet, now) {
		_, commitErr := e.transact(ctx, func(s *session) error { return s.tidyFleet(rechecked) })
		err = errors.Join(err, commitErr)
	}
	return tasks, err
}

// listProjects renews fleet's projects, and returns those that are new.
func (e *Engine) listProjects(ctx context.Context, fleet *state.Fleet, at time.Time) (found []string, err error) {
	projects, err := timed(ctx, e.Projects)
	if err != nil {
		e.Log.ErrorContext(ctx, "projects could not be listed; those already known are still swept", "error", err)
		projects = without(fleet.Projects, fleet.Unwatched)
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
	err = e.update(ctx, func(tx state.Tx) error {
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
		stored.Unwatched = without(stored.Projects, watched)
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

// tidyFleet does what has fallen due for the whole fleet. rechecked is the RecheckAt that has been seen to.
func (s *session) tidyFleet(rechecked time.Time) error {
	fleet, err := s.Fleet()
	if err != nil {
		return err
	}
	if fleet.RecheckAt.Equal(rechecked) {
		fleet.RecheckAt = time.Time{}
	}
	var result decide.Result
	if decide.CapLifted(fleet, s.Now()) {
		result = decide.LiftCap(fleet)
	}
	if digestDue(fleet, s.Now()) {
		fleet.Digested = true
		projects := make([]*state.Project, len(fleet.Projects))
		for i, id := range fleet.Projects {
			if projects[i], err = s.Project(id); err != nil {
				return err
			}
		}
		result.Alerts = append(result.Alerts, decide.FleetDigest(projects).Alerts...)
	}
	return s.commit(result)
}

// looksAtOnce is how many looks one event may start together. The rest are marked due, and ticks pace them.
const looksAtOnce = 25

func (e *Engine) wake(ctx context.Context, looks []Request) (err error) {
	var tasks []Task
	for _, look := range looks[:min(len(looks), looksAtOnce)] {
		tasks = append(tasks, Task{Reconcile: &look})
	}
	if len(tasks) > 0 {
		err = e.Bus.PublishTasks(ctx, tasks)
	}
	return errors.Join(err, e.markDue(ctx, looks[len(tasks):]))
}

// markDue leaves the looks to ticks.
func (e *Engine) markDue(ctx context.Context, looks []Request) (err error) {
	for batch := range slices.Chunk(looks, 20) {
		err = errors.Join(err, e.update(ctx, func(tx state.Tx) error {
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
