package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Documents returns the desired documents that declare a resource in project or, if it is empty, all of them.
func (s *Store) Documents(ctx context.Context, project string) ([]resource.Document, error) {
	query := s.desired().Query
	if project != "" {
		query = query.Where("project", "==", project)
	}
	snapshots, err := query.Documents(ctx).GetAll()
	return decodeDocuments(snapshots), err
}

// Policies returns every Policy and Exemption.
func (s *Store) Policies(ctx context.Context) ([]resource.Document, error) {
	return s.OfKinds(ctx, resource.KindPolicy, resource.KindExemption)
}

// OfKinds returns the documents of these kinds.
func (s *Store) OfKinds(ctx context.Context, kinds ...resource.Kind) ([]resource.Document, error) {
	snapshots, err := s.desired().Where("kind", "in", kinds).Documents(ctx).GetAll()
	return decodeDocuments(snapshots), err
}

// Allowances returns the holds and exemptions, the soonest to end first. If some are invalid, it returns the valid rows with an error.
func (s *Store) Allowances(ctx context.Context, now time.Time, endedToo bool) (rows []state.Allowance, err error) {
	documents, err := s.OfKinds(ctx, resource.KindHold, resource.KindExemption)
	tx := s.Begin(ctx)
	for _, doc := range documents {
		row := state.Allowance{Kind: doc.Kind, StoredAt: doc.StoredAt.UTC(), By: []string{}}
		switch h, e := doc.Hold, doc.Exemption; {
		case h != nil:
			row.Resource, row.Until, row.Reason, row.Deletion, row.By = h.Resource.String(), h.Until, h.Reason, h.Deletion, append(row.By, h.By...)
		case e != nil:
			row.Resource, row.Until, row.Reason, row.Policy, row.Rules = e.Resource, e.Until, e.Reason, e.Policy, e.Rules
		default:
			err = errors.Join(err, fmt.Errorf("desired/%s is an invalid %s: %w", doc.ID, doc.Kind, doc.Err))
			continue
		}
		row.Ended = !row.Until.After(now)
		if row.Deletion && !row.Ended && doc.Target.Kind.HasStatus() {
			family, failure := state.FamilyWith(tx, doc.Target.Root(), doc.Target)
			if failure != nil {
				return nil, failure
			}
			row.Used, row.Ended = declared.Used(doc, family.Status(doc.Target))
		}
		if row.Ended && !endedToo {
			continue
		}
		if edit, err := tx.Edit(doc.ID); err == nil {
			row.StoredBy = edit.By
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b state.Allowance) int { return a.Until.Compare(b.Until) })
	return rows, err
}

// Document returns the desired document with this id, or nil.
func (s *Store) Document(ctx context.Context, id string) (*resource.Document, error) {
	found, err := s.client.GetAll(ctx, []*firestore.DocumentRef{s.desired().Doc(id)})
	if err != nil || !found[0].Exists() {
		return nil, err
	}
	return &decodeDocuments(found)[0], nil
}

// documentQueries find the documents that affect a family by their content, since people may store them under any id.
// The documents that pass one of the further filters come with them.
func (s *Store) documentQueries(root resource.Ref, further ...firestore.EntityFilter) []*query {
	if root == (resource.Ref{}) {
		return []*query{s.desiredWhere(isConfig)}
	}
	return []*query{s.desiredWhere(anyOf(declaring(root, further)...)), s.desiredWhere(beneath("resource", root.String()))}
}

// lockDocuments reads a family's documents in a locking transaction.
func (s *Store) lockDocuments(transaction *firestore.Transaction, root resource.Ref, further ...firestore.EntityFilter) ([]resource.Document, error) {
	var found []*firestore.DocumentSnapshot
	for _, q := range s.documentQueries(root, further...) {
		more, err := transaction.Documents(q.Query).GetAll()
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return documentsOn(root, found), nil
}

// documentsOn picks a family's documents from what its queries found.
func documentsOn(root resource.Ref, found []*firestore.DocumentSnapshot) []resource.Document {
	seen := map[string]bool{}
	return slices.DeleteFunc(decodeDocuments(found), func(doc resource.Document) bool {
		repeated := seen[doc.ID]
		seen[doc.ID] = true
		appliesToAll := doc.Kind == resource.KindConfig || doc.IsFleetWide()
		onMember := root != resource.Ref{} && doc.Target.Root() == root
		return repeated || !appliesToAll && !onMember
	})
}

// These are the most values that Firestore takes in a filter of each sort.
const (
	maxIn    = 30
	maxNotIn = 10
)

// unknownKinds returns the documents whose kind is not among kinds. It reads every document only if counts show that its query missed some.
// No query can ask for a document with no kind, or leave out more than maxNotIn kinds.
func (s *Store) unknownKinds(ctx context.Context, kinds []string) ([]resource.Document, error) {
	var all int64
	var known atomic.Int64
	var found []*firestore.DocumentSnapshot
	calls := []func() error{func() (err error) { all, err = count(ctx, s.desired().Query); return err }}
	for some := range slices.Chunk(kinds, maxIn) {
		calls = append(calls, func() error {
			n, err := count(ctx, s.desired().Where("kind", "in", some))
			known.Add(n)
			return err
		})
	}
	if len(kinds) <= maxNotIn {
		calls = append(calls, func() (err error) {
			found, err = s.desired().Where("kind", "not-in", kinds).Documents(ctx).GetAll()
			return err
		})
	}
	err := concurrently(calls...)
	if err == nil && all != known.Load()+int64(len(found)) {
		found, err = s.desired().Documents(ctx).GetAll()
	}
	return decodeDocuments(slices.DeleteFunc(found, func(snapshot *firestore.DocumentSnapshot) bool {
		return slices.Contains(kinds, field[string](snapshot, "kind"))
	})), err
}

var isConfig = equals("kind", string(resource.KindConfig))

func declaring(root resource.Ref, further []firestore.EntityFilter) []firestore.EntityFilter {
	filters := append([]firestore.EntityFilter{isConfig, equals("resource", root.String())}, further...)
	for _, field := range []string{"name", root.Kind.Definition().Noun} {
		filters = append(filters, allOf(equals("project", root.Project), equals(field, root.Name)))
	}
	return filters
}

func (s *Store) desiredWhere(filter firestore.EntityFilter) *query {
	return &query{Query: s.desired().WhereEntity(filter)}
}

func decodeDocuments(snapshots []*firestore.DocumentSnapshot) []resource.Document {
	return state.Map(snapshots, func(s *firestore.DocumentSnapshot) resource.Document {
		return resource.Decode(s.Ref.ID, s.UpdateTime, s.Data())
	})
}
