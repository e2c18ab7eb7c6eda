// Package reconcile is the one loop: load, read, decide, commit, act. It knows no kind of resource,
// never sleeps or polls, and keeps nothing between calls.
package reconcile

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Store holds the records and the desired documents.
type Store interface {
	Begin(ctx context.Context) state.Tx
	DueFamilies(ctx context.Context, now time.Time, limit int) ([]*state.Status, error)
	DueAlerts(ctx context.Context, now time.Time, limit int) ([]*state.Alert, error)
	Roots(ctx context.Context, project string) ([]*state.Status, error)
	// Families returns the families of roots that have been read already, for reading only. It leaves out any that needs a Tx,
	// because it is large or has an unreadable record.
	Families(ctx context.Context, roots []*state.Status) (map[resource.Ref]*state.Family, error)
	// FailingProjects returns the projects that have an instance or cluster that cannot be read.
	FailingProjects(ctx context.Context) ([]string, error)
	InState(ctx context.Context, states ...state.State) ([]*state.Status, error)
	Documents(ctx context.Context, project string) ([]resource.Document, error)
	Document(ctx context.Context, id string) (*resource.Document, error)
	Policies(ctx context.Context) ([]resource.Document, error)
	StatusPage(ctx context.Context, after string) (statuses []*state.Status, next string, err error)
	Search(ctx context.Context, search state.Search) ([]*state.Operation, error)
	OpenInIncident(ctx context.Context, incident string) ([]*state.Alert, error)
	InIncident(ctx context.Context, incident string) ([]*state.Alert, error)
	OpenAlerts(ctx context.Context, ref resource.Ref) ([]*state.Alert, error)
	// ExpiringAlerts returns the open warnings that could first expire between the two times.
	ExpiringAlerts(ctx context.Context, after, until time.Time) ([]*state.Alert, error)
	// Migrate upgrades one page of records. It returns where to continue, and the records that need a Tx to Examine them.
	Migrate(ctx context.Context, from state.Migration) (next state.Migration, examine []state.RecordID, err error)
	// ExtendHistory puts off the expiry of one page of history. It returns where to continue, or nil at the end, and how many rows it changed.
	ExtendHistory(ctx context.Context, from state.Extension) (next *state.HistoryCursor, extended int, err error)
}

// Bus hands work to other invocations.
type Bus interface {
	PublishTasks(ctx context.Context, tasks []Task) error
	PublishAlerts(ctx context.Context, alerts []*state.Alert) error
}

// Engine runs the loop. It is safe for concurrent use.
type Engine struct {
	Store    Store
	Bus      Bus
	Services cloud.Services
	Secrets  cloud.Secrets
	// Dependencies is nil if keys, billing and the like are not watched.
	Dependencies cloud.Dependencies
	// Probe is nil if the sweep sends no probes.
	Probe cloud.Probe
	// Projects lists the projects to sweep.
	Projects  func(context.Context) ([]string, error)
	Receivers []Receiver
	Describe  alert.Describe
	Env       facts.Env
	Now       func() time.Time
	// Deployment is recorded with each list of projects.
	Deployment *state.Deployment
	// Random returns text that nobody can guess, for throwaway passwords.
	Random func() string
	Log    *slog.Logger
	// Overlaps lets ticks and sweeps make independent calls together. Without it the order of calls is fixed, as a simulation needs.
	Overlaps bool
}

// EventTimeout limits the work on one event, so that it ends in good order before the function is cut off.
const EventTimeout = 100 * time.Second

// callsAtOnce limits the calls that overlap makes together.
const callsAtOnce = 20

// overlap makes calls that do not depend on each other, and returns when all have ended. A function is billed while it waits.
func (e *Engine) overlap(calls ...func()) {
	var running errgroup.Group
	running.SetLimit(callsAtOnce)
	for _, call := range calls {
		if e.Overlaps {
			running.Go(func() error { call(); return nil })
		} else {
			call()
		}
	}
	_ = running.Wait() // No call returns an error.
}

// overlapEach is overlap for one call on each item. It returns the results in the order of the items.
func overlapEach[Item, Result any](e *Engine, items []Item, call func(Item) Result) []Result {
	results, calls := make([]Result, len(items)), make([]func(), len(items))
	for i, item := range items {
		calls[i] = func() { results[i] = call(item) }
	}
	e.overlap(calls...)
	return results
}
