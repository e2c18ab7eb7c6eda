package store

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// A copy in quarantine nests the record's own fields under fieldsField, so that they cannot clash with the copy's other fields.
const (
	originField  = "origin"
	writtenField = "written"
	fieldsField  = "fields"
)

// open decodes a fetched record, and substitutes a fresh value if the record cannot be read. ref is a status's resource, if that is known.
func (t *tx) open(id state.RecordID, ref resource.Ref, blank func() any) (*record, error) {
	r, problem := t.read(id, blank)
	snapshot := t.fetched[id]
	report := state.UnreadableRecord{Record: id, Newer: errors.Is(problem, ErrNewerFormat), Err: problem}
	if problem != nil {
		r.newer, r.value = report.Newer, fresh(snapshot, cmp.Or(ref, refOf(id.ID)), r.value, report.Newer)
		report.Undelivered = isUndelivered(snapshot)
	}
	if problem != nil && !report.Newer {
		r.corrupt, report.Copy = snapshot, quarantineCollection+"/"+copyID(snapshot)
	}
	adopted, err := t.retireFallback(id, r, blank)
	if err != nil {
		return nil, err
	}
	if adopted {
		report.Reported, report.Err = true, cmp.Or(problem, errors.New("it was removed after it was found corrupt"))
	}
	if report.Err != nil {
		if status, isStatus := r.value.(*state.Status); isStatus {
			report.Ref = status.Ref
		}
		t.unreadable = append(t.unreadable, report)
	}
	t.records[id], r.replaced = r, report.Err != nil && !report.Newer
	return r, nil
}

// fresh returns the value to continue with, in place of a record that cannot be read.
func fresh(snapshot *firestore.DocumentSnapshot, ref resource.Ref, blank any, newer bool) any {
	switch blank.(type) {
	case *state.Status:
		if ref != (resource.Ref{}) {
			return freshStatus(snapshot, ref, newer)
		}
	case *state.Fleet:
		if idOf(snapshot.Ref) == state.FleetRecord {
			fleet := state.FreshFleet(snapshot.ReadTime)
			fleet.Newer = newer
			return fleet
		}
	case *state.PolicyIndex:
		return &state.PolicyIndex{Newer: newer}
	case *state.Alert:
		return &state.Alert{Newer: newer}
	}
	return blank
}

func freshStatus(snapshot *firestore.DocumentSnapshot, ref resource.Ref, newer bool) *state.Status {
	existed, known := snapshot.Data()[existedField].(time.Time)
	if last := state.State(field[string](snapshot, stateField)); !known && last != state.Deleted && last != state.Missing {
		existed = snapshot.UpdateTime
	}
	status := state.FreshStatus(ref, existed, snapshot.UpdateTime)
	status.Newer, status.WasDeclared = newer, field[bool](snapshot, wasDeclaredField)
	if ref.IsRoot() {
		status.Control.HadDeclaredChild = field[bool](snapshot, hadDeclaredChildField)
	}
	return status
}

func isUndelivered(snapshot *firestore.DocumentSnapshot) bool {
	_, due := snapshot.Data()[dueField]
	return due && snapshot.Ref.Parent.ID == alertsCollection
}

// copyID differs for each version of each record.
func copyID(snapshot *firestore.DocumentSnapshot) string {
	return snapshot.UpdateTime.UTC().Format("20060102T150405.000000000Z") + "-" + state.DigestOf(originOf(snapshot))
}

func originOf(snapshot *firestore.DocumentSnapshot) string {
	return snapshot.Ref.Parent.ID + "/" + snapshot.Ref.ID
}

// quarantineCopy returns where to keep a copy of a corrupt record, and the copy's fields.
func (s *Store) quarantineCopy(corrupt *firestore.DocumentSnapshot) (*firestore.DocumentRef, map[string]any) {
	return s.client.Collection(quarantineCollection).Doc(copyID(corrupt)), map[string]any{
		originField: originOf(corrupt), timeField: corrupt.ReadTime, writtenField: corrupt.UpdateTime, fieldsField: corrupt.Data(),
	}
}

// Quarantined returns how many copies are in quarantine, and where the latest came from.
func (s *Store) Quarantined(ctx context.Context) (copies int64, latest string, err error) {
	all := s.client.Collection(quarantineCollection)
	found, err := all.OrderBy(timeField, firestore.Desc).Limit(1).Documents(ctx).GetAll()
	if err != nil || len(found) == 0 {
		return 0, "", err
	}
	copies, err = count(ctx, all.Query)
	return copies, field[string](found[0], originField), err
}

func (t *tx) Examine(named state.RecordID) error {
	id := idOf(t.store.doc(named))
	if err := t.fetch([]state.RecordID{named, id}); err != nil || t.records[id] != nil {
		return err
	}
	if ref := refOf(id.ID); id.Collection == statusCollection && ref != (resource.Ref{}) {
		family, err := t.Head(ref.Root())
		if err == nil {
			_, err = t.Recall(family, []resource.Ref{ref})
		}
		return err
	}
	r, err := t.open(id, resource.Ref{}, blankOf(id))
	if err == nil {
		t.order = append(t.order, r)
	}
	return err
}

// blankOf returns a function that makes a blank value for the type of record that has this id.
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
		case id == criticalPatternsRecord:
			return new(state.ConfigHistory)
		case id == policyIndexRecord:
			return new(state.PolicyIndex)
		case kind == "project":
			return new(state.Project)
		case kind == "spree":
			return new(state.Tally)
		}
		return new(state.Fleet)
	}
}
