// Package reconcile is the one loop: load, read, decide, commit, act. It knows no kind of resource,
// never sleeps or polls, and keeps nothing between calls.
package reconcile

import (
	"context"
	"log/slog"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Store holds the records and the desired documents.
type Store interface {
	Records
	DueFamilies(ctx context.Context, now time.Time, limit int) ([]*state.Status, error)
	DueAlerts(ctx context.Context, now time.Time, limit int) ([]*state.Alert, error)
	Roots(ctx context.Context, project string) ([]*state.Status, error)
	FailingRoots(ctx context.Context) ([]*state.Status, error)
	InState(ctx context.Context, states ...state.State) ([]*state.Status, error)
	Documents(ctx context.Context, project string) ([]resource.Document, error)
	Document(ctx context.Context, id string) (*resource.Document, error)
	Mended(ctx context.Context) ([]state.RecordID, error)
	IndexAlerts(ctx context.Context, after string) (next string, err error)
}

// Records is the part of a Store that is read and committed together.
type Records interface {
	Begin(ctx context.Context) state.Tx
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
	Services cloud.Services
	Secrets  cloud.Secrets
	// Projects lists the projects to sweep.
	Projects  func(context.Context) ([]string, error)
	Receivers []Receiver
	Env       decide.Env
	Now       func() time.Time
	// Deployment is recorded with each list of projects.
	Deployment *state.Deployment
	// Random returns text that nobody can guess, for throwaway passwords.
	Random func() string
	Log    *slog.Logger
}

// EventTimeout bounds the work on one event, so that it ends in good order before the function is cut off.
const EventTimeout = 100 * time.Second

// offline is an engine for people's commands. What it stores is published by the next tick.
func offline(store Store, now time.Time) *Engine {
	return &Engine{Store: store, Now: func() time.Time { return now }}
}

// Release lets ref be written again. The next tick looks at it, and publishes the alerts that this resolves.
func Release(ctx context.Context, store Store, ref resource.Ref, now time.Time) (known bool, err error) {
	_, err = offline(store, now).transact(ctx, func(s *session) error {
		family, err := s.Family(ref.Root())
		if err != nil {
			return err
		}
		known = len(family.Members) > 0
		return s.commit(decide.Release(family, ref, now))
	})
	return known, err
}
