// Package reconcile is the one loop: load, read, decide, commit, act. It knows no kind of resource,
// never sleeps or polls, and keeps nothing between calls.
package reconcile

import (
	"context"
	"log/slog"
	"time"

	"github.com/holdfast/holdfast/internal/cloud"
	"github.com/holdfast/holdfast/internal/decide"
	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/state"
)

// Store holds the records and the desired documents.
type Store interface {
	Update(ctx context.Context, change func(state.Tx) error) error
	View(ctx context.Context, read func(state.Tx) error) error
	DueFamilies(ctx context.Context, now time.Time, limit int) ([]*state.Status, error)
	DueAlerts(ctx context.Context, now time.Time, limit int) ([]*state.Alert, error)
	Roots(ctx context.Context, project string) ([]*state.Status, error)
	FailingRoots(ctx context.Context) ([]*state.Status, error)
	InState(ctx context.Context, states ...state.State) ([]*state.Status, error)
	Documents(ctx context.Context, project string) ([]resource.Document, error)
	Document(ctx context.Context, id string) (*resource.Document, error)
}

// Bus hands work to other invocations.
type Bus interface {
	PublishTasks(ctx context.Context, tasks []Task) error
	PublishAlerts(ctx context.Context, alerts []*state.Alert) error
}

// Engine runs the loop. It is safe for concurrent use.
type Engine struct {
	Store Store
	Bus   Bus
	// Services has the adapter for each kind of root.
	Services map[resource.Kind]cloud.Service
	Secrets  cloud.Secrets
	// Projects lists the projects to sweep.
	Projects  func(context.Context) ([]string, error)
	Receivers []Receiver
	Env       decide.Env
	Now       func() time.Time
	// Deployment is recorded with each list of projects.
	Deployment *state.Deployment
	// Random returns text that nobody can guess, for lease tokens and throwaway passwords.
	Random func() string
	Log    *slog.Logger
}

// decision changes records inside a transaction, and says what else follows.
type decision func(tx state.Tx, now time.Time) (decide.Result, error)

// commit stores a decision with its history and alerts in one transaction, then publishes the alerts.
func (e *Engine) commit(ctx context.Context, decided decision) (result decide.Result, err error) {
	var alerts []*state.Alert
	err = e.Store.Update(ctx, func(tx state.Tx) (err error) {
		now := e.Now()
		if result, err = decided(tx, now); err != nil {
			return err
		}
		alerts, err = apply(tx, result, now)
		return err
	})
	if err != nil {
		return decide.Result{}, err
	}
	if len(alerts) > 0 {
		if err := e.Bus.PublishAlerts(ctx, alerts); err != nil {
			e.Log.ErrorContext(ctx, "alerts are stored but not published; a tick will try again", "error", err)
		}
	}
	return result, nil
}

// apply merges a result into the history and the outbox, and returns the alerts that changed.
func apply(tx state.Tx, result decide.Result, now time.Time) ([]*state.Alert, error) {
	for _, row := range result.History {
		stored, err := tx.Operation(row.Key())
		if err != nil {
			return nil, err
		}
		*stored = stored.Merge(row)
	}
	var changed []*state.Alert
	listed := map[string]bool{}
	for _, change := range result.Alerts {
		alert, err := tx.Alert(change.Key)
		if err != nil {
			return nil, err
		}
		if change.Apply(alert, now) && !listed[change.Key] {
			changed, listed[change.Key] = append(changed, alert), true
		}
	}
	return changed, nil
}

// Release lets ref be written again. The next tick looks at it, and publishes the alerts that this resolves.
func Release(ctx context.Context, store Store, ref resource.Ref, now time.Time) (known bool, err error) {
	err = store.Update(ctx, func(tx state.Tx) error {
		family, err := tx.Family(ref.Root())
		if err != nil {
			return err
		}
		known = len(family.Members) > 0
		_, err = apply(tx, decide.Release(family, ref, now), now)
		return err
	})
	return known, err
}
