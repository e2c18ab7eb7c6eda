package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"
	"cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/api/iterator"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Every query here filters by equality alone, or ranges over one field, so none needs a composite index.

// DueFamilies returns the roots whose next reconcile is due, the longest overdue first.
func (s *Store) DueFamilies(ctx context.Context, now time.Time, limit int) ([]*state.Status, error) {
	return onlyRoots(listDue[state.Status](ctx, s.statuses(), now, limit))
}

// DueAlerts returns the alerts that some receiver still lacks, and that are due another try.
func (s *Store) DueAlerts(ctx context.Context, now time.Time, limit int) ([]*state.Alert, error) {
	return listDue[state.Alert](ctx, s.alerts(), now, limit)
}

// Roots returns the statuses of a project's instances and clusters.
// A status of a newer format is returned as a fresh status, so that a sweep still notices when its resource is gone.
func (s *Store) Roots(ctx context.Context, project string) ([]*state.Status, error) {
	found, err := s.statuses().Where(rootOfField, "==", project).Documents(ctx).GetAll()
	if err != nil {
		return nil, err
	}
	roots, err := onlyRoots(decodeAll[state.Status](found))
	for _, snapshot := range found {
		if field[int64](snapshot, formatField) <= Format {
			continue
		}
		if ref := refOf(snapshot.Ref.ID); ref.IsRoot() {
			roots = append(roots, freshStatus(snapshot, ref, true))
		}
	}
	return roots, err
}

// AllRoots returns the statuses of every project's instances and clusters.
func (s *Store) AllRoots(ctx context.Context) ([]*state.Status, error) {
	return onlyRoots(list[state.Status](ctx, s.statuses().OrderBy(rootOfField, firestore.Asc)))
}

// onlyRoots leaves out any child that a hand edit has given a root's query field, since callers rely on each root's control record.
func onlyRoots(rows []*state.Status, err error) ([]*state.Status, error) {
	return slices.DeleteFunc(rows, func(row *state.Status) bool { return !row.IsRoot() }), err
}

// FailingProjects returns the projects that have an instance or cluster that cannot be read, sorted.
// It reads only the records' names, since in an outage they may be the whole fleet's.
func (s *Store) FailingProjects(ctx context.Context) ([]string, error) {
	found := s.statuses().Where(failingField, "==", true).Select().Documents(ctx)
	defer found.Stop()
	projects := map[string]bool{}
	for {
		snapshot, err := found.Next()
		if errors.Is(err, iterator.Done) {
			return slices.Sorted(maps.Keys(projects)), nil
		}
		if err != nil {
			return nil, err
		}
		if ref := refOf(snapshot.Ref.ID); ref.Project != "" {
			projects[ref.Project] = true
		}
	}
}

// InState returns the statuses that are in one of the states.
func (s *Store) InState(ctx context.Context, states ...state.State) ([]*state.Status, error) {
	return list[state.Status](ctx, s.statuses().Where(stateField, "in", states))
}

// Statuses returns the status of ref and its children or, for the zero Ref, of everything, in order of name.
func (s *Store) Statuses(ctx context.Context, ref resource.Ref) ([]*state.Status, error) {
	query := s.statuses().Query
	if root := ref.Root().String(); ref != (resource.Ref{}) {
		query = query.WhereEntity(anyOf(equals(familyField, root), equals(archiveField, root)))
	}
	rows, err := list[state.Status](ctx, query)
	rows = slices.DeleteFunc(rows, func(row *state.Status) bool { return !row.Tracked() || !covers(ref, row.Ref) })
	slices.SortFunc(rows, byName)
	return rows, err
}

// statusPageSize keeps a page small in memory.
const statusPageSize = 500

// StatusPage returns the statuses after the given id, and the id to continue from, or "" at the end.
func (s *Store) StatusPage(ctx context.Context, after string) (statuses []*state.Status, next string, err error) {
	page := s.statuses().OrderBy(firestore.DocumentID, firestore.Asc).Limit(statusPageSize)
	if after != "" {
		page = page.StartAfter(after)
	}
	found, err := page.Documents(ctx).GetAll()
	if err != nil {
		return nil, "", err
	}
	if len(found) == statusPageSize {
		next = found[len(found)-1].Ref.ID
	}
	statuses, err = decodeAll[state.Status](found)
	return statuses, next, err
}

func byName[T fmt.Stringer](a, b T) int { return strings.Compare(a.String(), b.String()) }

func covers(filter, ref resource.Ref) bool { return filter == (resource.Ref{}) || ref.Within(filter) }

func recordID(collection, key string) state.RecordID {
	return state.RecordID{Collection: collection, ID: documentID(key)}
}

func (s *Store) doc(id state.RecordID) *firestore.DocumentRef {
	return s.client.Collection(id.Collection).Doc(id.ID)
}

func inFamily(collection *firestore.CollectionRef, root resource.Ref) firestore.Query {
	return collection.Where(familyField, "==", root.String())
}

func equals(field, value string) firestore.EntityFilter {
	return firestore.PropertyFilter{Path: field, Operator: "==", Value: value}
}

func anyOf(filters ...firestore.EntityFilter) firestore.EntityFilter {
	return firestore.OrFilter{Filters: filters}
}

func allOf(filters ...firestore.EntityFilter) firestore.EntityFilter {
	return firestore.AndFilter{Filters: filters}
}

// beneath matches the values that start with parent and a slash. It can be a range because "0" follows "/".
func beneath(field, parent string) firestore.EntityFilter {
	return allOf(firestore.PropertyFilter{Path: field, Operator: ">=", Value: parent + "/"}, firestore.PropertyFilter{Path: field, Operator: "<", Value: parent + "0"})
}

// listDue reads on past records of a newer format, which stay due for ever and would otherwise crowd out the rest.
func listDue[T any](ctx context.Context, collection *firestore.CollectionRef, now time.Time, limit int) ([]*T, error) {
	query := collection.Where(dueField, "<=", now).OrderBy(dueField, firestore.Asc)
	for size := limit; ; size *= 2 {
		found, err := query.Limit(size).Documents(ctx).GetAll()
		if err != nil {
			return nil, err
		}
		if records, err := decodeAll[T](found); len(records) >= limit || len(found) < size {
			return records[:min(len(records), limit)], err
		}
	}
}

// list returns the records that can be decoded, with an error if some cannot, so that one bad record hides no other.
func list[T any](ctx context.Context, queries ...firestore.Query) ([]*T, error) {
	found, err := runAll(ctx, queries)
	if err != nil {
		return nil, err
	}
	return decodeAll[T](found)
}

// runAll runs the queries in turn.
func runAll(ctx context.Context, queries []firestore.Query) (found []*firestore.DocumentSnapshot, _ error) {
	for _, query := range queries {
		more, err := query.Documents(ctx).GetAll()
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return found, nil
}

func decodeAll[T any](found []*firestore.DocumentSnapshot) ([]*T, error) {
	records := make([]*T, 0, len(found))
	var cause error
	var corrupt, newer []state.RecordID
	for _, snapshot := range found {
		if isFallback(snapshot.Ref) {
			continue
		}
		record := new(T)
		_, err := decode(snapshot, record)
		switch {
		case err == nil:
			records = append(records, record)
		case !errors.Is(err, ErrNewerFormat):
			cause, corrupt = err, append(corrupt, idOf(snapshot.Ref))
		case len(newer) == 0 || isUndelivered(snapshot):
			cause, newer = err, append(newer, idOf(snapshot.Ref))
		}
	}
	if cause == nil {
		return records, nil
	}
	return records, &state.UnreadableError{Cause: cause, Records: append(corrupt, newer...)}
}

// count costs one read for each thousand records.
func count(ctx context.Context, query firestore.Query) (int64, error) {
	result, err := query.NewAggregationQuery().WithCount("n").Get(ctx)
	n, _ := result["n"].(*firestorepb.Value)
	return n.GetIntegerValue(), err
}
