package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/state"
)

// tx remembers each record as it was read, so that only real changes are written.
type tx struct {
	ctx         context.Context
	store       *Store
	transaction *firestore.Transaction // nil in a View

	records    []*loaded
	families   []*loadedFamily
	prefetched []*firestore.DocumentSnapshot
}

type loaded struct {
	doc    *firestore.DocumentRef
	value  any
	before string
}

type loadedFamily struct {
	*state.Family
	whole  bool
	before map[resource.Ref]string
}

func (s *Store) newTx(ctx context.Context, transaction *firestore.Transaction) *tx {
	return &tx{ctx: ctx, store: s, transaction: transaction}
}

func (t *tx) Operation(key string) (*state.Operation, error) {
	return load[state.Operation](t, historyCollection, key)
}

func (t *tx) Alert(key string) (*state.Alert, error) {
	return load[state.Alert](t, alertsCollection, key)
}

func (t *tx) Fleet() (*state.Fleet, error) { return load[state.Fleet](t, fleetCollection, "fleet") }

func (t *tx) Project(id string) (*state.Project, error) {
	return load[state.Project](t, fleetCollection, "project/"+id)
}

func (t *tx) Spree(principal string) (*state.Spree, error) {
	return load[state.Spree](t, fleetCollection, "spree/"+principal)
}

func (t *tx) Edit(id string) (*state.Edit, error) { return load[state.Edit](t, editsCollection, id) }

func (t *tx) Family(root resource.Ref) (*state.Family, error) { return t.family(root, true) }

func (t *tx) Head(root resource.Ref) (*state.Family, error) { return t.family(root, false) }

func (t *tx) Entry(root resource.Ref, whole bool, operationKey string) (*state.Family, *state.Operation, error) {
	var family *state.Family
	var operation *state.Operation
	readFamily := func() (err error) { family, err = t.family(root, whole); return err }
	readOperation := func() (err error) { operation, err = t.Operation(operationKey); return err }
	if whole || root == (resource.Ref{}) {
		err := together(readOperation, readFamily)
		return family, operation, err
	}
	// A head is one document, so it can share a call with the operation.
	var err error
	if t.prefetched, err = t.getAll(t.store.doc(statusCollection, root.String()), t.store.doc(historyCollection, operationKey)); err == nil {
		err = cmp.Or(readOperation(), readFamily())
	}
	return family, operation, err
}

func load[T any](t *tx, collection, key string) (*T, error) {
	doc := t.store.doc(collection, key)
	if known := slices.IndexFunc(t.records, func(r *loaded) bool { return r.doc.Path == doc.Path }); known >= 0 {
		return t.records[known].value.(*T), nil
	}
	snapshots, err := t.get(doc)
	if err != nil {
		return nil, err
	}
	value := new(T)
	for _, snapshot := range snapshots {
		if err := decode(snapshot, value); err != nil {
			return nil, err
		}
	}
	t.records = append(t.records, &loaded{doc: doc, value: value, before: state.Canonical(value)})
	return value, nil
}

func (t *tx) family(root resource.Ref, whole bool) (*state.Family, error) {
	for _, family := range t.families {
		if family.Root != root {
			continue
		}
		if whole && !family.whole {
			return nil, fmt.Errorf("%s was already read without its children", root)
		}
		return family.Family, nil
	}
	family := &loadedFamily{Family: &state.Family{Root: root}, whole: whole, before: map[resource.Ref]string{}}
	var err error
	if whole {
		err = together(
			func() error { return t.readMembers(family) },
			func() (err error) { family.Documents, err = t.documents(root); return err },
		)
	} else {
		err = t.readMembers(family)
	}
	if err != nil {
		return nil, err
	}
	t.families = append(t.families, family)
	return family.Family, nil
}

func (t *tx) readMembers(family *loadedFamily) (err error) {
	if family.Root == (resource.Ref{}) {
		return nil
	}
	var snapshots []*firestore.DocumentSnapshot
	if family.whole {
		snapshots, err = t.query(t.store.inFamily(statusCollection, family.Root))
	} else {
		snapshots, err = t.get(t.store.doc(statusCollection, family.Root.String()))
	}
	if err != nil {
		return err
	}
	if family.Members, err = decodeAll[state.Status](snapshots); err != nil {
		return err
	}
	slices.SortFunc(family.Members, func(a, b *state.Status) int { return strings.Compare(a.String(), b.String()) })
	if len(family.Members) > 0 && family.Members[0].Ref != family.Root {
		// Someone removed the root's record by hand; its children's are still good.
		children := family.Members
		family.Members = nil
		family.Ensure(family.Root)
		family.Members = append(family.Members, children...)
	}
	for _, member := range family.Members {
		family.before[member.Ref] = state.Canonical(member)
	}
	return nil
}

func (t *tx) flush() error {
	for _, family := range t.families {
		for _, member := range family.Members {
			doc := t.store.doc(statusCollection, member.String())
			t.records = append(t.records, &loaded{doc: doc, value: member, before: family.before[member.Ref]})
			delete(family.before, member.Ref)
		}
		// What is left has moved to another of its names.
		for ref := range family.before {
			if err := t.transaction.Delete(t.store.doc(statusCollection, ref.String())); err != nil {
				return err
			}
		}
	}
	for _, record := range t.records {
		if body := state.Canonical(record.value); body != record.before {
			if err := t.transaction.Set(record.doc, encode(record.value, body)); err != nil {
				return err
			}
		}
	}
	return nil
}
