package reconcile

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/fleet"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// listTimeout allows for many pages, and for many secrets.
const listTimeout = 35 * time.Second

// kindLists are a project's lists of one kind of root.
type kindLists struct {
	kind      resource.Kind
	deletions facts.Fetched[cloud.Deletions]
	listing   cloud.Listing
	err       error
}

// readRoots returns the statuses of a project's roots, after replacing any that is corrupt.
func (e *Engine) readRoots(ctx context.Context, project string) ([]*state.Status, error) {
	roots, err := e.Store.Roots(ctx, project)
	if _, unreadable := errors.AsType[*state.UnreadableError](err); !unreadable {
		return roots, err
	}
	if err := e.reportUnreadable(ctx, err); err != nil {
		return nil, err
	}
	roots, err = e.Store.Roots(ctx, project)
	return roots, state.IgnoreUnreadable(err)
}

// read makes the project's lists, and reads the secrets that its roots use.
func (s *sweeper) read(ctx context.Context) (all []*kindLists) {
	var calls []func()
	for _, kind := range slices.Sorted(maps.Keys(s.Services)) {
		lists := &kindLists{kind: kind}
		all = append(all, lists)
		calls = append(calls, func() { lists.deletions = s.listDeletions(ctx, kind) }, func() {
			ctx, cancel := context.WithTimeout(ctx, listTimeout)
			defer cancel()
			lists.listing, lists.err = s.Services[kind].List(ctx, s.Project)
		})
	}
	s.overlap(append(calls, func() { s.readSecrets(ctx) })...)
	return all
}

func (s *sweeper) readSecrets(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	names := fleet.Secrets(s.roots, s.At)
	read := func(name string) facts.Fetched[cloud.SecretVersion] { return fetched(ctx, s.Secrets.Version, name) }
	s.secrets = map[string]facts.Fetched[cloud.SecretVersion]{}
	for i, version := range overlapEach(s.Engine, names, read) {
		s.secrets[names[i]] = version
	}
}

func (s *sweeper) secretMoved(status *state.Status) bool {
	for name, stored := range status.Control.Secrets {
		if current := password.SecretState(s.secrets[name]); current != "" && current != stored {
			return true
		}
	}
	return false
}
