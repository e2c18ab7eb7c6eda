package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// maxBody and maxCommit leave room under Firestore's 1 MiB a document and 10 MiB a request.
	maxBody   = 1_000_000
	maxCommit = 8_000_000
	// writeOverhead allows for a write's name and query fields.
	writeOverhead = 1000
)

// write is one part of a commit. It is made only if its record is still at the version that was read.
type write struct {
	*record
	// after is the new body, or empty to remove the record. If it is the old one, the write only checks the version.
	after string
}

// writes returns what has changed, children last: if a commit has to be split, the alerts are stored before their causes.
func (t *tx) writes() []write {
	var first, children []write
	for _, family := range t.families {
		if len(family.Members) == 0 {
			continue
		}
		members := t.memberWrites(family)
		root := members[0]
		changed := slices.DeleteFunc(members[1:], write.unchanged)
		// What is decided of a child rests on its root, so that is checked even if it was only read.
		if len(changed) > 0 || !root.unchanged() {
			first, children = append(first, root), append(children, changed...)
		}
	}
	for _, r := range t.order {
		if w := (write{r, state.Canonical(r.value)}); !w.unchanged() {
			first = append(first, w)
		}
	}
	for _, r := range t.retired {
		children = append(children, write{record: r})
	}
	return append(first, children...)
}

func (w write) unchanged() bool { return w.after == w.body }

// memberWrites has a write for every member, the root first, and removes those that have moved to another of their names.
func (t *tx) memberWrites(family *loadedFamily) (writes []write) {
	present := map[state.RecordID]bool{}
	for _, member := range family.Members {
		id := statusID(member.Ref)
		if t.records[id] == nil {
			t.records[id] = &record{doc: t.store.doc(id)}
		}
		w := write{t.records[id], state.Canonical(member)}
		if len(w.after) > maxBody {
			member.Shed(func() bool { w.after = state.Canonical(member); return len(w.after) <= maxBody })
		}
		w.value, present[id], writes = member, true, append(writes, w)
	}
	for _, id := range family.stored {
		if r := t.records[id]; !present[id] && !r.version.IsZero() {
			writes = append(writes, write{record: r})
		}
	}
	family.stored = slices.SortedFunc(maps.Keys(present), func(a, b state.RecordID) int { return strings.Compare(a.ID, b.ID) })
	return writes
}

// writer is a locking transaction, or a batch.
type writer interface {
	Create(*firestore.DocumentRef, any) error
	Update(*firestore.DocumentRef, []firestore.Update, ...firestore.Precondition) error
	Delete(*firestore.DocumentRef, ...firestore.Precondition) error
}

func (w write) addTo(to writer) error {
	asRead := firestore.LastUpdateTime(w.version)
	switch {
	case w.after == "":
		return to.Delete(w.doc, asRead)
	case w.unchanged():
		// Firestore has no write that only checks. One that changes nothing leaves the version as it is.
		return to.Update(w.doc, []firestore.Update{{Path: formatField, Value: Format}}, asRead)
	}
	fields := encode(w.value, w.after)
	if w.standsFor != "" {
		fields[standsForField] = w.standsFor
		if member, ok := w.value.(*state.Status); ok && member.Archived {
			// Once the original is mended, only the family's query can bring the two together.
			fields[familyField] = member.Root().String()
		}
	}
	if w.version.IsZero() {
		return to.Create(w.doc, fields)
	}
	var updates []firestore.Update
	for _, name := range optionalFields {
		if _, kept := fields[name]; !kept {
			updates = append(updates, firestore.Update{Path: name, Value: firestore.Delete})
		}
	}
	for name, value := range fields {
		updates = append(updates, firestore.Update{Path: name, Value: value})
	}
	return to.Update(w.doc, updates, asRead)
}

func (w write) done(at time.Time) {
	switch {
	case w.after == "":
		w.body, w.version = "", time.Time{}
	case !w.unchanged():
		w.body, w.version = w.after, at
	}
}

func (t *tx) Commit() error {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	for writes := t.writes(); len(writes) > 0; {
		// The batch is deprecated in favour of transactions, but it is the client's one atomic commit that takes no lock.
		part, size, n := batch{t.store.client.Batch()}, 0, 0 //nolint:staticcheck // See above.
		for ; n < len(writes) && size < maxCommit; n++ {
			size += len(writes[n].after) + writeOverhead
			_ = writes[n].addTo(part) // A batch keeps its errors for Commit.
		}
		results, err := part.Commit(ctx)
		if err != nil {
			return asConflict(err)
		}
		for i, w := range writes[:n] {
			w.done(results[i].UpdateTime)
		}
		writes = writes[n:]
	}
	t.retired = nil
	return nil
}

// CommitIntent locks only the documents. A worker that dies here therefore holds up no status, and no deletion.
func (t *tx) CommitIntent(family *state.Family) error {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	writes := t.writes()
	var response firestore.CommitResponse
	err := t.store.client.RunTransaction(ctx, func(ctx context.Context, transaction *firestore.Transaction) error {
		unknown, err := t.store.unknownKinds(ctx)
		if err != nil {
			return err
		}
		documents, err := t.store.lockDocuments(transaction, family.Root)
		if err != nil {
			return err
		}
		if !sameVersions(documents, family.Documents) || t.unknownKinds == nil || !sameVersions(unknown, *t.unknownKinds) {
			return state.ErrConflict
		}
		for _, w := range writes {
			if err := w.addTo(transaction); err != nil {
				return err
			}
		}
		return nil
	}, firestore.MaxAttempts(1), firestore.WithCommitResponseTo(&response))
	if err != nil {
		return asConflict(err)
	}
	for _, w := range writes {
		w.done(response.CommitTime())
	}
	t.retired = nil
	return nil
}

func sameVersions(a, b []resource.Document) bool {
	return slices.EqualFunc(a, b, func(a, b resource.Document) bool { return a.ID == b.ID && a.StoredAt.Equal(b.StoredAt) })
}

func asConflict(err error) error {
	switch status.Code(err) {
	case codes.FailedPrecondition, codes.AlreadyExists, codes.NotFound, codes.Aborted:
		return fmt.Errorf("%w: %w", state.ErrConflict, err)
	}
	return err
}

type batch struct {
	*firestore.WriteBatch
}

func (b batch) Create(doc *firestore.DocumentRef, data any) error {
	b.WriteBatch.Create(doc, data)
	return nil
}

func (b batch) Update(doc *firestore.DocumentRef, updates []firestore.Update, conditions ...firestore.Precondition) error {
	b.WriteBatch.Update(doc, updates, conditions...)
	return nil
}

func (b batch) Delete(doc *firestore.DocumentRef, conditions ...firestore.Precondition) error {
	b.WriteBatch.Delete(doc, conditions...)
	return nil
}
