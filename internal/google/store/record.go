package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Format is the version of the records that this build writes.
const Format = 2

// ErrNewerFormat means that a later release wrote a record. It is neither read nor written over.
var ErrNewerFormat = errors.New("written by a newer Holdfast: upgrade this one")

// A record is stored as JSON text beside the few fields that queries need. API values hold nested lists and
// arbitrary keys, which Firestore's own types refuse, and would each cost an index entry.
const (
	formatField   = "format"
	bodyField     = "body"
	familyField   = "family"
	rootOfField   = "rootOf"
	stateField    = "state"
	dueField      = "due"
	failingField  = "failing"
	timeField     = "time"
	expiresField  = "expires"
	openField     = "open"
	incidentField = "incident"
	// autoResolveField is when an open warning may first resolve itself. It is not expiresField, which makes Firestore delete a record.
	autoResolveField = "lapses"
	// These fields of a row of history each join a search key to the row's time, so that a range over one field filters by both.
	byFamilyField    = "byFamily"
	byProjectField   = "byProject"
	byPrincipalField = "byPrincipal"
	// existedField is a time at which the resource's current generation existed, or zero if the resource is gone. It survives a corrupt body.
	existedField = "existed"
	// These two survive a corrupt body too, since no ephemeral pattern may cover what was ever declared. They are left out until they are true.
	wasDeclaredField      = "wasDeclared"
	hadDeclaredChildField = "hadDeclaredChild"
	// editedField is the time of a document's edit. An edit has no other time field, so no query for operations finds it.
	editedField = "edited"
	// An archived status has these two in place of its family.
	archiveField = "archive"
	namesField   = "names"
)

// Index names a field of a collection.
type Index struct{ Collection, Field string }

// ExpiryField is the field that the TTL policy must be set on.
var ExpiryField = Index{historyCollection, expiresField}

// UnindexedFields are never queried, and are worth exempting from indexing.
var UnindexedFields = []Index{{statusCollection, bodyField}, {historyCollection, bodyField}, {alertsCollection, bodyField}}

// optionalFields are taken out of a record that no longer has them.
var optionalFields = []string{familyField, rootOfField, archiveField, namesField, dueField, autoResolveField}

// encode returns a record's fields. historyKept is how long a row of history lives before Firestore's TTL may remove it.
func encode(value any, body string, historyKept time.Duration) map[string]any {
	fields := map[string]any{formatField: Format, bodyField: body}
	switch record := value.(type) {
	case *state.Status:
		fields[stateField], fields[existedField] = string(record.State), time.Time{}
		if record.Alive() {
			fields[existedField] = record.Current().ExistedBy
		}
		if record.WasDeclared {
			fields[wasDeclaredField] = true
		}
		if record.Archived {
			fields[archiveField] = record.Root().String()
			fields[namesField] = state.Map(append([]string{record.Name}, record.Aliases...), func(name string) string { return nameKey(record.Ref, name) })
		} else {
			fields[familyField] = record.Root().String()
		}
		if control := record.Control; control != nil {
			fields[failingField] = !control.FailingSince.IsZero()
			// A drill's copy leaves its project's query once it is gone, so that no sweep reads every copy that was ever made.
			if record.Drill == nil || record.Drill.Open() || record.Alive() {
				fields[rootOfField] = record.Project
			}
			if control.HadDeclaredChild {
				fields[hadDeclaredChildField] = true
			}
			if !control.Due.IsZero() {
				fields[dueField] = control.Due
			}
		}
	case *state.Operation:
		if record.Document != "" {
			fields[editedField] = record.Time
		} else {
			fields[familyField], fields[timeField] = record.Root().String(), record.Time
			fields[byFamilyField], fields[byProjectField] = timedKey(record.Root().String(), record.Time), timedKey(record.Project, record.Time)
			fields[byPrincipalField] = timedKey(strings.ToLower(record.Principal), record.Time)
		}
		if record.ID != "" {
			fields[expiresField] = record.Time.Add(historyKept)
		}
	case *state.Alert:
		fields[familyField], fields[openField], fields[timeField] = record.Root().String(), !record.Resolved, record.Time
		fields[incidentField] = documentID(record.IncidentKey())
		if at := record.ExpiresAt(); !at.IsZero() {
			fields[autoResolveField] = timeline.Later(at, record.InForceUntil)
		}
		if !record.Due.IsZero() {
			fields[dueField] = record.Due
		}
	}
	return fields
}

// nameKey is what an archived child is found by, whichever of its names is known.
func nameKey(ref resource.Ref, name string) string {
	return ref.Root().String() + "/" + strings.ToLower(name)
}

// decode fills in the record, and returns its text as this release would write it, so that a record that is only read counts as unchanged.
func decode(snapshot *firestore.DocumentSnapshot, into any) (string, error) {
	id, format, body := idOf(snapshot.Ref), field[int64](snapshot, formatField), field[string](snapshot, bodyField)
	if format > Format {
		return "", fmt.Errorf("%s has format %d, %w", id, format, ErrNewerFormat)
	}
	err := unmarshal(format, []byte(body), snapshot.UpdateTime.UTC(), into)
	unversionedOrNull := format < 1 || body == "null"
	if err == nil && (unversionedOrNull || !complete(into, id.ID)) {
		err = errors.New("it lacks fields that every such record has")
	}
	if err != nil {
		return "", fmt.Errorf("%s is corrupt: %w", id, err)
	}
	if format < Format {
		return state.Canonical(into), nil
	}
	return body, nil
}

// unmarshal reads a body of any format up to this release's. Only a status differs between them.
func unmarshal(format int64, body []byte, written time.Time, into any) error {
	if status, isStatus := into.(*state.Status); isStatus && format == 1 {
		return statusFromFormat1(body, written, status)
	}
	return json.Unmarshal(body, into)
}

// complete checks the invariants that the decisions rely on.
func complete(value any, id string) bool {
	switch record := value.(type) {
	case *state.Status:
		if control := record.Control; control != nil && slices.ContainsFunc(control.Churn, func(c state.Churn) bool { return len(c.Recent) == 0 }) {
			return false
		}
		earlier := record.Generations[:max(len(record.Generations)-1, 0)]
		unended := slices.ContainsFunc(earlier, func(g state.Generation) bool { return g.Deletion == nil })
		if unended || record.Control != nil && slices.Contains(record.Control.Unnamed, nil) {
			return false
		}
		return documentID(record.String()) == id && record.IsRoot() == (record.Control != nil)
	case *state.Operation:
		return record.ID != ""
	case *state.Alert:
		return documentID(record.Key) == id
	}
	return true
}

// field returns the zero value for a field that is missing, or of another type.
func field[T any](snapshot *firestore.DocumentSnapshot, name string) T {
	value, _ := snapshot.DataAtPath(firestore.FieldPath{name})
	typed, _ := value.(T)
	return typed
}

// documentID turns any key into a legal id that still reads like the key.
func documentID(key string) string {
	const longest = 1000
	id := strings.ReplaceAll(url.PathEscape(key), "%2F", "|")
	if len(id) > longest || strings.HasPrefix(id, "__") || strings.Trim(id, ".") == "" {
		return fmt.Sprintf("#%x", sha256.Sum256([]byte(key)))
	}
	return id
}

// refOf undoes documentID for a status. It returns the zero Ref for an id that is a hash, or that Holdfast did not make.
func refOf(id string) resource.Ref {
	key, _ := url.PathUnescape(strings.ReplaceAll(id, "|", "%2F"))
	if ref, err := resource.ParseRef(key); err == nil && documentID(ref.String()) == id {
		return ref
	}
	return resource.Ref{}
}
