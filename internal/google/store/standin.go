package store

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// An unreadable record is never written over: it may be a later release's, or all that is left to mend it from.
// Work goes on in a stand-in beside it, until it is mended or removed.
const (
	// standInSuffix cannot end any other id, since documentID escapes it.
	standInSuffix = "#stand-in"
	// standsForField holds one of the two causes below.
	standsForField = "standsFor"
	causeNewer     = "newer"
	causeDamaged   = "damaged"
)

func isStandIn(doc *firestore.DocumentRef) bool { return strings.HasSuffix(doc.ID, standInSuffix) }

// idOf returns the id of the record that doc is, or stands in for.
func idOf(doc *firestore.DocumentRef) state.RecordID {
	return state.RecordID{Collection: doc.Parent.ID, ID: strings.TrimSuffix(doc.ID, standInSuffix)}
}

func (s *Store) standInFor(id state.RecordID) *firestore.DocumentRef {
	return s.client.Collection(id.Collection).Doc(id.ID + standInSuffix)
}

// read decodes a document that has been fetched. If it is absent or unreadable, the value is blank.
func (t *tx) read(doc *firestore.DocumentRef, blank func() any) (r *record, err error) {
	r = &record{doc: doc, value: blank()}
	if snapshot := t.fetched[doc.Path]; t.fetched.has(doc) {
		r.version = snapshot.UpdateTime
		if r.body, err = decode(snapshot, r.value); err == nil {
			return r, nil
		}
		r.value = blank()
	}
	r.body = state.Canonical(r.value)
	return r, err
}

// open picks between a fetched record and its stand-in. ref is the resource, if it is a status and that is known.
func (t *tx) open(id state.RecordID, ref resource.Ref, blank func() any) (*record, error) {
	r, problem := t.read(t.store.doc(id), blank)
	standInDoc := t.store.standInFor(id)
	if problem != nil {
		if err := t.fetch([]*firestore.DocumentRef{standInDoc}); err != nil {
			return nil, err
		}
		r = t.standIn(id, ref, blank, problem)
	} else if t.fetched.has(standInDoc) {
		t.retire(id, r, blank)
	}
	t.records[id] = r
	return r, nil
}

func (t *tx) standIn(id state.RecordID, ref resource.Ref, blank func() any, problem error) *record {
	original := t.fetched[t.store.doc(id).Path]
	r, unreadable := t.read(t.store.standInFor(id), blank)
	news := state.Damage{Record: id, Newer: errors.Is(problem, ErrNewerFormat), Err: problem}
	if r.standsFor = causeDamaged; news.Newer {
		r.standsFor = causeNewer
	}
	if id.Collection == statusCollection && (r.version.IsZero() || unreadable != nil) {
		if news.Ref = cmp.Or(ref, refOf(id.ID)); news.Ref != (resource.Ref{}) {
			r.value = state.StandIn(news.Ref, state.State(field[string](original, stateField)), original.UpdateTime)
		}
	}
	if r.version.IsZero() {
		// Storing it, even blank, is what keeps the damage from being reported again.
		r.body = ""
		_, news.Undelivered = original.Data()[dueField]
		news.Undelivered = news.Undelivered && id.Collection == alertsCollection
		t.damage = append(t.damage, news)
	}
	return r
}

// retire removes the stand-in of a record that has been mended, or moves it into the place of one that has been removed.
func (t *tx) retire(id state.RecordID, original *record, blank func() any) {
	standIn, unreadable := t.read(t.store.standInFor(id), blank)
	status, isStatus := original.value.(*state.Status)
	alert, isAlert := original.value.(*state.Alert)
	switch {
	case unreadable != nil:
	case original.version.IsZero():
		original.value = standIn.value
	case isStatus:
		status.Resume(standIn.value.(*state.Status))
	case isAlert:
		alert.Resume(standIn.value.(*state.Alert))
	}
	news := state.Damage{Record: id, Newer: field[string](t.fetched[standIn.doc.Path], standsForField) == causeNewer}
	if status, isStatus := original.value.(*state.Status); isStatus {
		news.Ref = status.Ref
	}
	t.retired, t.damage = append(t.retired, standIn), append(t.damage, news)
}

func (t *tx) Examine(id state.RecordID) error {
	standIn := t.store.standInFor(id)
	if err := t.fetch([]*firestore.DocumentRef{t.store.doc(id), standIn}); err != nil || t.records[id] != nil {
		return err
	}
	if id.Collection == statusCollection {
		known, _ := t.read(standIn, blankOf(id))
		if ref := cmp.Or(refOf(id.ID), known.value.(*state.Status).Ref); ref != (resource.Ref{}) {
			family, err := t.Head(ref.Root())
			if err == nil {
				_, err = t.Recall(family, []resource.Ref{ref})
			}
			return err
		}
	}
	r, err := t.open(id, resource.Ref{}, blankOf(id))
	if err == nil {
		t.order = append(t.order, r)
	}
	return err
}

// blankOf makes the type of record that has this id.
func blankOf(id state.RecordID) func() any {
	return func() any {
		switch kind, _, _ := strings.Cut(id.ID, "|"); {
		case id.Collection == statusCollection:
			return new(state.Status)
		case id.Collection == historyCollection:
			return new(state.Operation)
		case id.Collection == alertsCollection:
			return new(state.Alert)
		case id.Collection == editsCollection:
			return new(state.Edit)
		case id == guardRecord:
			return new(state.Guard)
		case kind == "project":
			return new(state.Project)
		case kind == "spree":
			return new(state.Tally)
		}
		return new(state.Fleet)
	}
}

// Mended returns the records that have a stand-in, and have since been mended or removed.
func (s *Store) Mended(ctx context.Context) (mended []state.RecordID, err error) {
	var originals []*firestore.DocumentRef
	for _, collection := range []string{statusCollection, historyCollection, alertsCollection, fleetCollection, editsCollection} {
		found, err := s.client.Collection(collection).Where(standsForField, "in", []string{causeNewer, causeDamaged}).Select().Documents(ctx).GetAll()
		if err != nil {
			return nil, err
		}
		for _, snapshot := range found {
			originals = append(originals, s.doc(idOf(snapshot.Ref)))
		}
	}
	if len(originals) == 0 {
		return nil, nil
	}
	found, err := s.client.GetAll(ctx, originals)
	for _, snapshot := range found {
		id := idOf(snapshot.Ref)
		if !snapshot.Exists() {
			mended = append(mended, id)
		} else if _, problem := decode(snapshot, blankOf(id)()); problem == nil {
			mended = append(mended, id)
		}
	}
	return mended, err
}
