package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/state"
)

// Every query here filters by equality alone, or ranges over one field, so none needs a composite index.

// DueFamilies returns the roots whose next look is due, the longest overdue first.
func (s *Store) DueFamilies(ctx context.Context, now time.Time, limit int) ([]*state.Status, error) {
	return list[state.Status](ctx, s.due(statusCollection, now, limit))
}

// DueAlerts returns the alerts that some receiver still lacks, and that are due another try.
func (s *Store) DueAlerts(ctx context.Context, now time.Time, limit int) ([]*state.Alert, error) {
	return list[state.Alert](ctx, s.due(alertsCollection, now, limit))
}

// Roots returns the statuses of a project's instances and clusters.
func (s *Store) Roots(ctx context.Context, project string) ([]*state.Status, error) {
	return list[state.Status](ctx, s.client.Collection(statusCollection).Where(rootOfField, "==", project))
}

// FailingRoots returns the statuses of the instances and clusters that cannot be read.
func (s *Store) FailingRoots(ctx context.Context) ([]*state.Status, error) {
	return list[state.Status](ctx, s.client.Collection(statusCollection).Where(failingField, "==", true))
}

// InState returns the statuses that are in one of the states.
func (s *Store) InState(ctx context.Context, states ...state.State) ([]*state.Status, error) {
	return list[state.Status](ctx, s.client.Collection(statusCollection).Where(stateField, "in", states))
}

// Statuses returns the status of ref and its children or, for the zero Ref, of everything, in order of name.
func (s *Store) Statuses(ctx context.Context, ref resource.Ref) ([]*state.Status, error) {
	rows, err := list[state.Status](ctx, s.about(statusCollection, ref))
	rows = slices.DeleteFunc(rows, func(row *state.Status) bool { return !row.Tracked() || !covers(ref, row.Ref) })
	slices.SortFunc(rows, func(a, b *state.Status) int { return strings.Compare(a.String(), b.String()) })
	return rows, err
}

// Alerts returns the alerts on ref and its children or, for the zero Ref, all alerts, oldest first.
func (s *Store) Alerts(ctx context.Context, ref resource.Ref) ([]*state.Alert, error) {
	rows, err := list[state.Alert](ctx, s.about(alertsCollection, ref))
	rows = slices.DeleteFunc(rows, func(row *state.Alert) bool { return !covers(ref, row.Ref) })
	slices.SortStableFunc(rows, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	return rows, err
}

// History returns the operations on ref and its children or, for the zero Ref, on everything, oldest first.
// A positive limit keeps only the latest so many.
func (s *Store) History(ctx context.Context, ref resource.Ref, limit int) ([]*state.Operation, error) {
	query := s.about(historyCollection, ref)
	if ref == (resource.Ref{}) && limit > 0 {
		query = query.OrderBy(timeField, firestore.Desc).Limit(limit)
	}
	rows, err := list[state.Operation](ctx, query)
	rows = slices.DeleteFunc(rows, func(row *state.Operation) bool { return !covers(ref, row.Ref) })
	slices.SortStableFunc(rows, func(a, b *state.Operation) int { return a.Time.Compare(b.Time) })
	if limit > 0 {
		rows = rows[max(len(rows)-limit, 0):]
	}
	return rows, err
}

func covers(filter, ref resource.Ref) bool { return filter == (resource.Ref{}) || ref.Within(filter) }

func (s *Store) doc(collection, key string) *firestore.DocumentRef {
	return s.client.Collection(collection).Doc(documentID(key))
}

func (s *Store) about(collection string, ref resource.Ref) firestore.Query {
	if ref == (resource.Ref{}) {
		return s.client.Collection(collection).Query
	}
	return s.inFamily(collection, ref.Root())
}

func (s *Store) inFamily(collection string, root resource.Ref) firestore.Query {
	return s.client.Collection(collection).Where(familyField, "==", root.String())
}

func (s *Store) due(collection string, now time.Time, limit int) firestore.Query {
	return s.client.Collection(collection).Where(dueField, "<=", now).OrderBy(dueField, firestore.Asc).Limit(limit)
}

// list returns the records that open, together with an error if some do not, so that one bad record hides no other.
func list[T any](ctx context.Context, query firestore.Query) ([]*T, error) {
	snapshots, err := query.Documents(ctx).GetAll()
	if err != nil {
		return nil, err
	}
	return decodeAll[T](snapshots)
}

func decodeAll[T any](snapshots []*firestore.DocumentSnapshot) (records []*T, problem error) {
	records = make([]*T, 0, len(snapshots))
	for _, snapshot := range snapshots {
		record := new(T)
		if err := decode(snapshot, record); err != nil {
			problem = fmt.Errorf("%w: %w", state.ErrUnreadable, err)
			continue
		}
		records = append(records, record)
	}
	return records, problem
}
