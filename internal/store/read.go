package store

import (
	"cmp"
	"slices"

	"cloud.google.com/go/firestore"
)

// get returns the document's snapshot, or none if it does not exist.
func (t *tx) get(doc *firestore.DocumentRef) (snapshots []*firestore.DocumentSnapshot, err error) {
	if i := slices.IndexFunc(t.prefetched, func(s *firestore.DocumentSnapshot) bool { return s.Ref.Path == doc.Path }); i >= 0 {
		snapshots = append(snapshots, t.prefetched[i])
	} else {
		snapshots, err = t.getAll(doc)
	}
	return slices.DeleteFunc(snapshots, func(s *firestore.DocumentSnapshot) bool { return !s.Exists() }), err
}

func (t *tx) getAll(docs ...*firestore.DocumentRef) ([]*firestore.DocumentSnapshot, error) {
	if t.transaction != nil {
		return t.transaction.GetAll(docs)
	}
	return t.store.client.GetAll(t.ctx, docs)
}

func (t *tx) query(query firestore.Query) ([]*firestore.DocumentSnapshot, error) {
	if t.transaction != nil {
		return t.transaction.Documents(query).GetAll()
	}
	return query.Documents(t.ctx).GetAll()
}

// together makes two reads at once. One stays on this goroutine, whose stack has already grown to fit a gRPC call.
func together(first, second func() error) error {
	done := make(chan error, 1)
	go func() { done <- first() }()
	err := second()
	return cmp.Or(<-done, err)
}
