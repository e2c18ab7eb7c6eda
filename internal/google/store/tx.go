package store

import (
	"cmp"
	"context"
	"time"

	"cloud.google.com/go/firestore"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// callTimeout bounds each call, which the client would otherwise go on retrying for as long as the function runs.
const callTimeout = 20 * time.Second

// tx remembers each record as it was read, so that only real changes are written, and only over what was read.
type tx struct {
	ctx   context.Context
	store *Store

	fetched snapshots
	records map[state.RecordID]*record
	// order has the records other than statuses, as they were first asked for.
	order    []*record
	families []*loadedFamily
	// retired are the fallback records that the next commit removes.
	retired    []*record
	unreadable []state.UnreadableRecord
	// unknownKinds has the documents of no known kind. It is nil until they have been read.
	unknownKinds *[]resource.Document
	// index is nil until a family has read it. queried has, by kind of root, the policies and exemptions that were read in its place.
	index   *indexCopy
	queried map[resource.Kind][]resource.Document
}

// snapshots are what has been fetched. An entry that is nil, or does not exist, marks a record that is known to be absent.
type snapshots map[state.RecordID]*firestore.DocumentSnapshot

func (s snapshots) has(id state.RecordID) bool { return s[id] != nil && s[id].Exists() }

// record is one document as this transaction knows it.
type record struct {
	doc   *firestore.DocumentRef
	value any
	// body and version are what is stored; version is zero if nothing is.
	body    string
	version time.Time
	format  int64
	// newer is set if the stored record has a newer format, and must be left as it is. replaced is set if value did not come from the stored record.
	newer, replaced bool
	// corrupt is the corrupt version, which the record's next write must copy to quarantine.
	corrupt *firestore.DocumentSnapshot
}

// read decodes a document that has been fetched. If it is absent or unreadable, the value is blank.
func (t *tx) read(id state.RecordID, blank func() any) (r *record, err error) {
	r = &record{doc: t.store.doc(id), value: blank()}
	if t.fetched.has(id) {
		snapshot := t.fetched[id]
		r.version, r.format = snapshot.UpdateTime, field[int64](snapshot, formatField)
		r.body, err = decode(snapshot, r.value)
		if err == nil {
			return r, nil
		}
		r.value = blank()
	}
	r.body = state.Canonical(r.value)
	return r, err
}

func (t *tx) Operation(key string) (*state.Operation, error) {
	return load[state.Operation](t, operationID(key))
}

func (t *tx) Alert(key string) (*state.Alert, error) {
	return load[state.Alert](t, alertID(key))
}

func (t *tx) Fleet() (*state.Fleet, error) {
	return load[state.Fleet](t, state.FleetRecord)
}

var criticalPatternsRecord = recordID(fleetCollection, "guard")

func (t *tx) ConfigHistory() (*state.ConfigHistory, error) {
	return load[state.ConfigHistory](t, criticalPatternsRecord)
}

// fetchedConfigHistory reads a corrupt record as blank. That record is reported when the Config is next edited.
func (t *tx) fetchedConfigHistory() state.ConfigHistory {
	r, _ := t.read(criticalPatternsRecord, blankOf(criticalPatternsRecord))
	return *r.value.(*state.ConfigHistory)
}

func (t *tx) Project(id string) (*state.Project, error) {
	return load[state.Project](t, projectID(id))
}

func operationID(key string) state.RecordID { return recordID(historyCollection, key) }
func alertID(key string) state.RecordID     { return recordID(alertsCollection, key) }
func projectID(id string) state.RecordID    { return recordID(fleetCollection, "project/"+id) }

func (t *tx) ProjectRecords(ids []string) ([]*state.Project, error) {
	projects, err := make([]*state.Project, len(ids)), t.fetch(state.Map(ids, projectID))
	for i := 0; err == nil && i < len(ids); i++ {
		projects[i], err = t.Project(ids[i])
	}
	if err != nil {
		return nil, err
	}
	return projects, nil
}

func (t *tx) Tally(principal string) (*state.Tally, error) {
	return load[state.Tally](t, recordID(fleetCollection, "spree/"+principal))
}

func (t *tx) Edit(id string) (*state.Edit, error) {
	return load[state.Edit](t, recordID(editsCollection, id))
}

func (t *tx) Prefetch(operationKeys, alertKeys []string) error {
	return t.fetch(append(state.Map(operationKeys, operationID), state.Map(alertKeys, alertID)...))
}

func (t *tx) AssumeNew(alertKey string) {
	id := alertID(alertKey)
	if _, read := t.fetched[id]; !read {
		t.fetched[id] = nil
	}
}

func (t *tx) UnknownKinds() ([]resource.Document, error) {
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	documents, err := t.store.unknownKinds(ctx, resource.DocumentKinds())
	t.unknownKinds = &documents
	return documents, err
}

func (t *tx) TakeUnreadable() (unreadable []state.UnreadableRecord) {
	unreadable, t.unreadable = t.unreadable, nil
	return unreadable
}

func load[T any](t *tx, id state.RecordID) (*T, error) {
	if t.records[id] == nil {
		if err := t.fetch([]state.RecordID{id}); err != nil {
			return nil, err
		}
		r, err := t.open(id, resource.Ref{}, func() any { return new(T) })
		if err != nil {
			return nil, err
		}
		t.order = append(t.order, r)
	}
	return t.records[id].value.(*T), nil
}

// fetch gets the records that have not been read yet, and runs the queries, all at once.
func (t *tx) fetch(ids []state.RecordID, queries ...*query) error {
	var missing []*firestore.DocumentRef
	listed := map[state.RecordID]bool{}
	for _, id := range ids {
		if _, read := t.fetched[id]; !read && !listed[id] {
			missing, listed[id] = append(missing, t.store.doc(id)), true
		}
	}
	if len(missing)+len(queries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(t.ctx, callTimeout)
	defer cancel()
	var got []*firestore.DocumentSnapshot
	var reads []func() error
	if len(missing) > 0 {
		reads = append(reads, func() (err error) { got, err = t.store.client.GetAll(ctx, missing); return err })
	}
	for _, q := range queries {
		reads = append(reads, func() (err error) { q.found, err = q.Documents(ctx).GetAll(); return err })
	}
	err := concurrently(reads...)
	t.remember(got)
	return err
}

// query is a query and, once fetched, its result.
type query struct {
	firestore.Query
	found []*firestore.DocumentSnapshot
}

func results(queries []*query) (found []*firestore.DocumentSnapshot) {
	for _, q := range queries {
		found = append(found, q.found...)
	}
	return found
}

func (t *tx) remember(found []*firestore.DocumentSnapshot) {
	for _, snapshot := range found {
		t.fetched[state.RecordID{Collection: snapshot.Ref.Parent.ID, ID: snapshot.Ref.ID}] = snapshot
	}
}

// concurrently makes the reads concurrently. The last stays on this goroutine, whose stack has already grown to fit a gRPC call.
func concurrently(reads ...func() error) error {
	var others errgroup.Group
	last := len(reads) - 1
	for _, read := range reads[:last] {
		others.Go(read)
	}
	return cmp.Or(reads[last](), others.Wait())
}
