package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/state"
)

const migrationPageSize = 200

// migratedCollections has history last, since it is the largest and no decision waits for it.
var migratedCollections = []string{fleetCollection, editsCollection, statusCollection, alertsCollection, historyCollection}

// Migrate brings one page of records up to date. It returns where to continue, and the records that must be passed to a Tx's Examine.
// It may be repeated, and may run beside anything else.
func (s *Store) Migrate(ctx context.Context, from state.Migration) (next state.Migration, examine []state.RecordID, err error) {
	room := migrationPageSize
	for _, collection := range migratedCollections[max(slices.Index(migratedCollections, from.Collection), 0):] {
		page := s.client.Collection(collection).OrderBy(firestore.DocumentID, firestore.Asc).Limit(room)
		if collection == from.Collection {
			page = page.StartAfter(from.After)
		}
		found, err := page.Documents(ctx).GetAll()
		if err != nil {
			return from, nil, err
		}
		for _, snapshot := range found {
			valid, err := s.migrate(ctx, snapshot)
			if err != nil {
				return from, nil, err
			}
			if !valid {
				examine = append(examine, state.RecordID{Collection: collection, ID: snapshot.Ref.ID})
			}
		}
		room -= len(found)
		if room == 0 {
			return state.Migration{Collection: collection, After: found[len(found)-1].Ref.ID}, examine, nil
		}
	}
	return state.Migration{Done: true}, examine, nil
}

// migrate brings one record up to date, unless it is corrupt or a fallback record. A record of a newer format counts as valid.
func (s *Store) migrate(ctx context.Context, snapshot *firestore.DocumentSnapshot) (valid bool, _ error) {
	for snapshot.Exists() {
		value := blankOf(idOf(snapshot.Ref))()
		body, problem := decode(snapshot, value)
		if problem != nil || isFallback(snapshot.Ref) {
			return errors.Is(problem, ErrNewerFormat), nil
		}
		updates := upgrades(snapshot, value, body, s.ownHistoryKept())
		if len(updates) == 0 {
			break
		}
		_, err := snapshot.Ref.Update(ctx, updates, firestore.LastUpdateTime(snapshot.UpdateTime))
		if !errors.Is(asConflict(err), state.ErrConflict) {
			return true, err
		}
		// The record changed since it was read, perhaps by a function that the deployment has not yet replaced.
		again, err := s.client.GetAll(ctx, []*firestore.DocumentRef{snapshot.Ref})
		if err != nil {
			return true, err
		}
		snapshot = again[0]
	}
	return true, nil
}

// upgrades rewrites a status of format 1. Any other record keeps its body and format, and gets the query fields that it lacks.
func upgrades(snapshot *firestore.DocumentSnapshot, value any, body string, historyKept time.Duration) (updates []firestore.Update) {
	if field[int64](snapshot, formatField) == Format {
		return nil
	}
	if status, isStatus := value.(*state.Status); isStatus {
		return replacing(encode(status, statusBody(status), historyKept), optionalFields)
	}
	stored := snapshot.Data()
	for name, wanted := range encode(value, body, historyKept) {
		if _, has := stored[name]; !has {
			updates = append(updates, firestore.Update{Path: name, Value: wanted})
		}
	}
	return updates
}

// migrated reports whether every alert and row of history has the query fields. Until then, slower queries are used that do not need them.
func (s *Store) migrated(ctx context.Context) (bool, error) {
	fleet, err := s.Begin(ctx).Fleet()
	if err != nil {
		return false, err
	}
	return fleet.Migration.Done, nil
}

// outsideFormat1Mass returns the deletions that a mass deletion of format 1 counted, but that kept incidents of their own, as the first two did.
// They are not moved, since receivers know them by those incidents.
func (s *Store) outsideFormat1Mass(ctx context.Context, mass *state.Alert) (outside []*state.Alert, _ error) {
	// The key ends in the time of the first deletion, to the second.
	last, err := time.Parse(time.RFC3339, mass.Key[strings.LastIndex(mass.Key, "@")+1:])
	if err != nil {
		return nil, fmt.Errorf("the key %s names no time: %w", mass.Key, err)
	}
	alerts, err := list[state.Alert](ctx, s.alerts().Where(timeField, ">=", last).Where(timeField, "<", last.Add(state.Day)))
	alerts = slices.DeleteFunc(alerts, func(a *state.Alert) bool {
		return a.Opened > 0 || a.Type != state.UnexpectedDeletion || a.Deletion == nil || a.Principal != mass.Principal || a.Deletion.Time.Before(last)
	})
	slices.SortStableFunc(alerts, func(a, b *state.Alert) int { return a.Deletion.Time.Compare(b.Deletion.Time) })
	for _, a := range alerts {
		if a.Deletion.Time.Sub(last) > state.IncidentWindow {
			break
		}
		if a.IsRoot() {
			last = a.Deletion.Time
		}
		if a.Incident != mass.Key {
			outside = append(outside, a)
		}
	}
	return outside, err
}

// fallbackSuffix ends the id of a fallback record, which a release of format 1 kept beside a record that it could not read.
// It cannot end any other id, since documentID escapes it.
const fallbackSuffix = "#stand-in"

func isFallback(doc *firestore.DocumentRef) bool { return strings.HasSuffix(doc.ID, fallbackSuffix) }

// idOf returns the id of the record in doc or, if doc is a fallback record, the id of its original.
func idOf(doc *firestore.DocumentRef) state.RecordID {
	return state.RecordID{Collection: doc.Parent.ID, ID: strings.TrimSuffix(doc.ID, fallbackSuffix)}
}

// retireFallback has the next commit remove r's fallback record, if that has been fetched. The fallback replaces an original that is corrupt or gone,
// and otherwise goes to quarantine. For a corrupt original it is fetched here, since the migration may not have reached it yet.
func (t *tx) retireFallback(id state.RecordID, r *record, blank func() any) (adopted bool, _ error) {
	fallbackID := state.RecordID{Collection: id.Collection, ID: id.ID + fallbackSuffix}
	if r.corrupt != nil {
		if err := t.fetch([]state.RecordID{fallbackID}); err != nil {
			return false, err
		}
	}
	if !t.fetched.has(fallbackID) {
		return false, nil
	}
	fallback, problem := t.read(fallbackID, blank)
	if errors.Is(problem, ErrNewerFormat) {
		return false, nil
	}
	t.retired = append(t.retired, fallback)
	lost := r.corrupt != nil || r.version.IsZero()
	usable := problem == nil
	if !usable || !lost {
		fallback.corrupt = t.fetched[fallbackID]
		return false, nil
	}
	r.value = fallback.value
	if status, isStatus := r.value.(*state.Status); isStatus && status.DocumentsDigest == "" {
		status.DocumentsDigest = state.LostDigest
	}
	return true, nil
}
