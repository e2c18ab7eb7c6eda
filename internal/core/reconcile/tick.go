package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Task is one message on the tick topic. With nothing set, it is the scheduler's tick.
type Task struct {
	Reconcile    *Request         `json:"look,omitempty"`
	Sweep        *Sweep           `json:"sweep,omitempty"`
	Check        *Check           `json:"survey,omitempty"`
	Maintenance  *Maintenance     `json:"upkeep,omitempty"`
	Rollout      *Rollout         `json:"rollout,omitempty"`
	PolicyChecks []PolicyCheck    `json:"judge,omitempty"`
	Migrate      *state.Migration `json:"migrate,omitempty"`
	Extend       *state.Extension `json:"extend,omitempty"`
	Dependencies *DependencyCheck `json:"dependencies,omitempty"`
	// Deletion is a deletion or restore that the sweep found in a list of operations.
	Deletion *audit.Operation `json:"deletion,omitempty"`
}

const (
	// reconcilesAMinute keeps a backlog within Cloud SQL's quota of 500 reads a minute, at a few reads each.
	reconcilesAMinute = 100
	alertsAMinute     = 100
	// staleAfter is the age at which a tick is dropped, since later ticks hand out all the work that it would.
	staleAfter = 2 * time.Minute
)

// Run carries out a task that was published at the given time.
func (e *Engine) Run(ctx context.Context, task Task, published time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	switch {
	case task.Reconcile != nil && task.Reconcile.IfDue:
		return e.leaveToTick(ctx, e.begin(ctx).reconcile(*task.Reconcile))
	case task.Reconcile != nil:
		return e.begin(ctx).reconcile(*task.Reconcile)
	case task.Sweep != nil:
		return e.sweep(ctx, *task.Sweep)
	case task.Check != nil:
		return e.check(ctx, *task.Check)
	case task.Deletion != nil:
		return e.listedDeletion(ctx, *task.Deletion)
	case task.Dependencies != nil:
		return e.checkDependencies(e.begin(ctx), *task.Dependencies, nil)
	case task.Rollout != nil:
		return e.rollOut(ctx, *task.Rollout)
	case task.PolicyChecks != nil:
		return e.checkPolicies(ctx, task.PolicyChecks)
	case task.Maintenance != nil:
		return e.maintain(ctx, *task.Maintenance)
	case task.Migrate != nil:
		return e.leaveToTick(ctx, e.migrate(ctx, *task.Migrate))
	case task.Extend != nil:
		return e.leaveToTick(ctx, e.extendHistory(ctx, *task.Extend))
	case e.Now().Sub(published) > staleAfter:
		e.Log.InfoContext(ctx, "a stale tick was dropped", "published", published)
		return nil
	}
	return e.tick(ctx, published)
}

// tick hands out whatever is due. Its parts are independent, so one that fails holds up no other.
func (e *Engine) tick(ctx context.Context, at time.Time) error {
	now := e.Now()
	var (
		alerts                      []*state.Alert
		due                         []*state.Status
		all                         *state.Fleet
		tasks                       []Task
		alertsErr, dueErr, fleetErr error
	)
	e.overlap(
		func() {
			alerts, alertsErr = e.Store.DueAlerts(ctx, now, alertsAMinute)
			alertsErr = e.reportUnreadable(ctx, alertsErr)
			if len(alerts) > 0 {
				alertsErr = errors.Join(alertsErr, e.Bus.PublishAlerts(ctx, alerts))
			}
		},
		func() {
			due, dueErr = e.Store.DueFamilies(ctx, now, reconcilesAMinute)
			dueErr = e.reportUnreadable(ctx, dueErr)
		},
		func() { all, fleetErr = e.Store.Begin(ctx).Fleet() },
	)
	if fleetErr == nil {
		tasks, fleetErr = e.fleetTasks(ctx, all, at)
	}
	for _, status := range due {
		if !status.Control.Leased(now) {
			tasks = append(tasks, Task{Reconcile: &Request{Root: status.Ref, IfDue: true}})
		}
	}
	if err := errors.Join(alertsErr, dueErr, fleetErr, e.publish(ctx, tasks)); err != nil {
		return err
	}
	e.Log.InfoContext(ctx, "heartbeat", "due", len(due), "undelivered", len(alerts))
	return nil
}

func (e *Engine) publish(ctx context.Context, tasks []Task) error {
	if len(tasks) == 0 {
		return nil
	}
	return e.Bus.PublishTasks(ctx, tasks)
}

// reconcilesAtOnce is how many reconciles one event may start together. The rest are marked due, and ticks pace them.
const reconcilesAtOnce = 25

func (e *Engine) wake(ctx context.Context, requests []Request) error {
	tasks := state.Map(requests[:min(len(requests), reconcilesAtOnce)], func(request Request) Task { return Task{Reconcile: &request} })
	return errors.Join(e.publish(ctx, tasks), e.markDue(ctx, requests[len(tasks):]))
}

// markDue leaves the requests to ticks.
func (e *Engine) markDue(ctx context.Context, requests []Request) (err error) {
	for batch := range slices.Chunk(requests, 20) {
		err = errors.Join(err, e.update(ctx, func(tx state.Tx) error {
			for _, request := range batch {
				family, err := tx.Head(request.Root)
				if err != nil {
					return err
				}
				request.note(family.Control())
				family.Control().MarkDirty(e.Now())
			}
			return nil
		}))
	}
	return err
}
