package store

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// maxSharedChildren keeps the families that are read together within a function's memory.
	maxSharedChildren = 100
	// familiesAQuery keeps a query for documents within Firestore's 30 disjunctions: three for each family, and those that they share.
	familiesAQuery = 9
)

// Families returns the families of roots that have been read already, for reading only. The roots are not read again, and the families share
// their reads of the Config and policies. A family is left out if it is large or has an unreadable record, and so needs a Tx.
func (s *Store) Families(ctx context.Context, roots []*state.Status) (map[resource.Ref]*state.Family, error) {
	t := s.Begin(ctx).(*tx)
	roots = slices.DeleteFunc(slices.Clone(roots), func(root *state.Status) bool { return root.Newer })
	if len(roots) == 0 {
		return nil, nil
	}
	children := make([]*query, len(roots))
	for i, root := range roots {
		// A child's id begins with its root's, and so comes after it.
		inOrder := inFamily(s.statuses(), root.Ref).OrderBy(firestore.DocumentID, firestore.Asc)
		children[i] = &query{Query: inOrder.StartAfter(statusID(root.Ref).ID).Limit(maxSharedChildren + 1)}
	}
	first := &query{Query: s.statuses().Select().Limit(1)}
	if err := t.fetch([]state.RecordID{criticalPatternsRecord}, append(children, first)...); err != nil {
		return nil, err
	}
	if len(first.found) > 0 && strings.HasPrefix(first.found[0].Ref.ID, "#") {
		// The id of a child with a very long name is a hash, which comes before every root.
		return nil, nil
	}
	configHistory := t.fetchedConfigHistory()
	families := map[resource.Ref]*state.Family{}
	for i, root := range roots {
		if members, whole := membersOf(root, children[i].found); whole {
			families[root.Ref] = &state.Family{Root: root.Ref, Members: members, ConfigHistory: configHistory}
		}
	}
	if err := t.addDocuments(families); err != nil {
		return nil, err
	}
	return families, nil
}

// membersOf returns a root and its children, in the order of a Tx. whole is false unless all of them were found and are sound.
func membersOf(root *state.Status, found []*firestore.DocumentSnapshot) (members []*state.Status, whole bool) {
	children, _ := decodeAll[state.Status](found)
	children = slices.DeleteFunc(children, func(child *state.Status) bool { return child.Root() != root.Ref })
	slices.SortFunc(children, byName)
	return append([]*state.Status{root}, children...), len(children) == len(found) && len(found) <= maxSharedChildren
}

// addDocuments reads the families' documents in one round trip.
func (t *tx) addDocuments(families map[resource.Ref]*state.Family) error {
	sorted := slices.SortedFunc(maps.Keys(families), byName)
	var all []*query
	queries := map[resource.Ref][]*query{}
	for _, ofKind := range state.Group(sorted, func(root resource.Ref) resource.Kind { return root.Kind }) {
		for roots := range slices.Chunk(ofKind, familiesAQuery) {
			shared := t.store.sharedDocumentQueries(roots)
			all = append(all, shared...)
			for _, root := range roots {
				queries[root] = shared
			}
		}
	}
	if err := t.fetch([]state.RecordID{policyIndexRecord}, all...); err != nil {
		return err
	}
	for root, family := range families {
		family.Documents = documentsOn(root, results(queries[root]))
		if t.store.indexed && t.addIndexed(family) {
			continue
		}
		if err := t.queryPolicies(&loadedFamily{Family: family}); err != nil {
			return err
		}
	}
	return nil
}

// sharedDocumentQueries find all that documentQueries would find for any of the roots.
func (s *Store) sharedDocumentQueries(roots []resource.Ref) []*query {
	var declared, named []firestore.EntityFilter
	for _, root := range roots {
		for _, term := range declaring(root, nil) {
			if !slices.ContainsFunc(declared, func(other firestore.EntityFilter) bool { return reflect.DeepEqual(term, other) }) {
				declared = append(declared, term)
			}
		}
		named = append(named, beneath("resource", root.String()))
	}
	return []*query{s.desiredWhere(anyOf(declared...)), s.desiredWhere(anyOf(named...))}
}
