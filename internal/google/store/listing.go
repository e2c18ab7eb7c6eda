package store

import (
	"context"
	"slices"

	"cloud.google.com/go/firestore"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// These queries let a page show part of a large fleet without reading the rest.

// CountStates counts the statuses in each state, at one read for each thousand.
func (s *Store) CountStates(ctx context.Context) (map[state.State]int, error) {
	found := make([]int64, len(state.States))
	var group errgroup.Group
	for i, in := range state.States {
		group.Go(func() (err error) {
			found[i], err = count(ctx, s.statuses().Where(stateField, "==", in))
			return err
		})
	}
	err := group.Wait()
	counts := map[state.State]int{}
	for i, in := range state.States {
		counts[in] = int(found[i])
	}
	return counts, err
}

// FirstInState returns the first statuses in a state, in order of id.
func (s *Store) FirstInState(ctx context.Context, in state.State, limit int) ([]*state.Status, error) {
	return tracked(list[state.Status](ctx, s.statuses().Where(stateField, "==", in).Limit(limit)))
}

// StatusesOf returns the statuses of those resources that have one.
func (s *Store) StatusesOf(ctx context.Context, refs []resource.Ref) ([]*state.Status, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	found, err := s.client.GetAll(ctx, state.Map(state.Map(refs, statusID), s.doc))
	if err != nil {
		return nil, err
	}
	return tracked(decodeAll[state.Status](slices.DeleteFunc(found, func(one *firestore.DocumentSnapshot) bool { return !one.Exists() })))
}

// InProject returns the statuses of everything in a project.
func (s *Store) InProject(ctx context.Context, project string) ([]*state.Status, error) {
	var queries []firestore.Query
	for _, kind := range resource.Roots() {
		prefix := kind.Definition().Word + "/" + project
		queries = append(queries, s.statuses().WhereEntity(beneath(familyField, prefix)), s.statuses().WhereEntity(beneath(archiveField, prefix)))
	}
	return tracked(list[state.Status](ctx, queries...))
}

func tracked(rows []*state.Status, err error) ([]*state.Status, error) {
	return slices.DeleteFunc(rows, func(row *state.Status) bool { return !row.Tracked() }), err
}
