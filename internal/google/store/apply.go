package store

import (
	"context"
	"fmt"
	"slices"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Effect is what storing or removing a document did.
type Effect string

// The effects.
const (
	Created   Effect = "created"
	Updated   Effect = "updated"
	Unchanged Effect = "unchanged"
	Removed   Effect = "removed"
	Absent    Effect = "absent"
)

// Apply stores valid documents, all or none. Each replaces the stored documents with the same subject, whatever their ids.
// Only people's commands call it: the functions never write to desired/.
func (s *Store) Apply(ctx context.Context, documents []resource.Document) ([]Effect, error) {
	return s.Replace(ctx, documents, nil)
}

// Remove deletes the stored documents that have the same subject as these. No resource is touched.
func (s *Store) Remove(ctx context.Context, documents []resource.Document) ([]Effect, error) {
	return s.Replace(ctx, nil, documents)
}

// Replace is Apply and Remove in one commit, so that the functions never see half of it. It returns the effects of both lists, in order.
func (s *Store) Replace(ctx context.Context, documents, removed []resource.Document) ([]Effect, error) {
	input := newDocumentIndex(documents)
	for _, sameSubject := range input.bySubject {
		if len(sameSubject) > 1 {
			return nil, fmt.Errorf("%s and %s would replace each other: keep one", sameSubject[0].Source, sameSubject[1].Source)
		}
	}
	effects := make([]Effect, len(documents)+len(removed))
	err := s.client.RunTransaction(ctx, func(_ context.Context, transaction *firestore.Transaction) error {
		snapshots, err := transaction.Documents(s.desired()).GetAll()
		if err != nil {
			return err
		}
		stored := newDocumentIndex(decodeDocuments(snapshots))
		for i, doc := range documents {
			effects[i], err = s.put(transaction, doc, stored, input)
			if err != nil {
				return err
			}
		}
		for i, doc := range removed {
			sameSubject := stored.bySubject[doc.Subject()]
			effects[len(documents)+i] = Removed
			if len(sameSubject) == 0 {
				effects[len(documents)+i] = Absent
			}
			if err := s.deleteAll(transaction, sameSubject); err != nil {
				return err
			}
		}
		return nil
	})
	return effects, err
}

func (s *Store) put(transaction *firestore.Transaction, doc resource.Document, stored, input *documentIndex) (Effect, error) {
	sameSubject := slices.Concat(stored.bySubject[doc.Subject()], stored.takeOverlapping(doc, input))
	if len(sameSubject) == 0 {
		return Created, transaction.Create(s.desired().Doc(stored.freeID(doc)), doc.Fields)
	}
	if len(sameSubject) == 1 && sameSubject[0].Err == nil && state.Canonical(sameSubject[0].Fields) == state.Canonical(doc.Fields) {
		return Unchanged, nil
	}
	if err := s.deleteAll(transaction, sameSubject[1:]); err != nil {
		return "", err
	}
	return Updated, transaction.Set(s.desired().Doc(sameSubject[0].ID), doc.Fields)
}

// RemoveHolds deletes every hold on exactly this resource, valid or not, and returns how many there were.
func (s *Store) RemoveHolds(ctx context.Context, ref resource.Ref) (removed int, err error) {
	err = s.client.RunTransaction(ctx, func(_ context.Context, transaction *firestore.Transaction) error {
		documents, err := s.lockDocuments(transaction, ref.Root())
		if err != nil {
			return err
		}
		holds := slices.DeleteFunc(documents, func(doc resource.Document) bool {
			return doc.Kind != resource.KindHold || doc.Target != ref
		})
		removed = len(holds)
		return s.deleteAll(transaction, holds)
	})
	return removed, err
}

func (s *Store) deleteAll(transaction *firestore.Transaction, documents []resource.Document) error {
	for _, doc := range documents {
		if err := transaction.Delete(s.desired().Doc(doc.ID)); err != nil {
			return err
		}
	}
	return nil
}

// documentIndex indexes the stored documents by subject.
type documentIndex struct {
	bySubject map[string][]resource.Document
	ids       map[string]bool
	// exempting has the subjects of the exemptions, by policy and resource.
	exempting map[[2]string][]string
}

func newDocumentIndex(documents []resource.Document) *documentIndex {
	stored := &documentIndex{bySubject: map[string][]resource.Document{}, ids: map[string]bool{}, exempting: map[[2]string][]string{}}
	for _, doc := range documents {
		stored.bySubject[doc.Subject()] = append(stored.bySubject[doc.Subject()], doc)
		stored.ids[doc.ID] = true
		if e := doc.Exemption; e != nil {
			key := [2]string{e.Policy, e.Resource}
			stored.exempting[key] = append(stored.exempting[key], doc.Subject())
		}
	}
	return stored
}

// takeOverlapping returns the stored exemptions that doc restates with other rules, so that narrowing an exemption leaves no wider one behind.
func (s *documentIndex) takeOverlapping(doc resource.Document, input *documentIndex) (taken []resource.Document) {
	if doc.Exemption == nil {
		return nil
	}
	for _, subject := range slices.Sorted(slices.Values(s.exempting[[2]string{doc.Exemption.Policy, doc.Exemption.Resource}])) {
		sameSubject := s.bySubject[subject]
		if len(sameSubject) == 0 {
			continue
		}
		if other := sameSubject[0].Exemption; other != nil && other.Overlaps(doc.Exemption) && input.bySubject[subject] == nil {
			taken = append(taken, sameSubject...)
			delete(s.bySubject, subject)
		}
	}
	return taken
}

// freeID never takes an id that someone has given to a document about something else.
func (s *documentIndex) freeID(doc resource.Document) string {
	id := documentID(doc.Subject())
	for n := 2; s.ids[id]; n++ {
		id = documentID(fmt.Sprintf("%s~%d", doc.Subject(), n))
	}
	s.ids[id] = true
	return id
}
