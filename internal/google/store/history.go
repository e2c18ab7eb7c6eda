package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// History returns the operations on ref and its children or, for the zero Ref, on everything, oldest first.
// A positive limit keeps only that many of the latest operations.
func (s *Store) History(ctx context.Context, ref resource.Ref, limit int) ([]*state.Operation, error) {
	return s.Search(ctx, state.Search{Ref: ref, Limit: limit})
}

// Search returns the rows of history that match, oldest first.
func (s *Store) Search(ctx context.Context, search state.Search) ([]*state.Operation, error) {
	query, ordered, err := s.narrowest(ctx, search)
	if err != nil {
		return nil, err
	}
	var rows []*state.Operation
	// Conditions that the query could not express are applied here, so a page may have too few matches.
	for size := search.Limit; ; size *= 4 {
		page := query
		if ordered && size > 0 {
			page = query.Limit(size)
		}
		found, failure := page.Documents(ctx).GetAll()
		if failure != nil {
			return nil, failure
		}
		rows, err = decodeAll[state.Operation](found)
		rows = slices.DeleteFunc(rows, func(row *state.Operation) bool { return !search.Fits(row) })
		mayHaveMore := ordered && size > 0 && len(found) >= size
		if !mayHaveMore || len(rows) >= search.Limit {
			break
		}
	}
	if ordered {
		slices.Reverse(rows)
	}
	slices.SortStableFunc(rows, func(a, b *state.Operation) int { return a.Time.Compare(b.Time) })
	if search.Limit > 0 {
		rows = state.Latest(rows, search.Limit)
	}
	return rows, err
}

// narrowest returns a query for every matching row and as few others as possible, and reports whether it gives the newest first.
func (s *Store) narrowest(ctx context.Context, search state.Search) (_ firestore.Query, ordered bool, _ error) {
	since, until := search.Since, cmp.Or(search.Until, endOfTime)
	between := func(field string, from, to any) firestore.Query {
		return s.history().Where(field, ">=", from).Where(field, "<=", to).OrderBy(field, firestore.Desc)
	}
	var field, key string
	switch {
	case search.Edits:
		return between(editedField, since, until), true, nil
	case search.Ref != resource.Ref{}:
		field, key = byFamilyField, search.Ref.Root().String()
	case search.Principal != "":
		field, key = byPrincipalField, strings.ToLower(search.Principal)
	case search.Project != "":
		field, key = byProjectField, search.Project
	default:
		return between(timeField, since, until), true, nil
	}
	switch migrated, err := s.migrated(ctx); {
	case err != nil || migrated:
		return between(field, timedKey(key, since), timedKey(key, until)), true, err
	case field == byFamilyField:
		return inFamily(s.history(), search.Ref.Root()), false, nil
	}
	return between(timeField, since, until), true, nil
}

var endOfTime = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

// timedKey returns a value that sorts by key, and then by time. No key has a line break.
func timedKey(key string, at time.Time) string {
	return key + "\n" + at.UTC().Format("2006-01-02T15:04:05.000000000")
}
