package store

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/state"
)

// Format is the version of the records that this build writes.
const Format = 1

// ErrNewerFormat means that a later release wrote a record. It is neither read nor written over.
var ErrNewerFormat = errors.New("written by a newer Holdfast: upgrade this one")

// A record is stored as JSON text beside the few fields that queries need. API values hold nested lists and
// arbitrary keys, which Firestore's own types refuse, and would each cost an index entry.
const (
	formatField  = "format"
	bodyField    = "body"
	familyField  = "family"
	rootOfField  = "rootOf"
	stateField   = "state"
	dueField     = "due"
	failingField = "failing"
	timeField    = "time"
	expiresField = "expires"
)

// HistoryKept is how long a row of history lives before Firestore's TTL may remove it.
const HistoryKept = 90 * 24 * time.Hour

// Index names a field of a collection.
type Index struct{ Collection, Field string }

// ExpiryField is the field that the TTL policy must be set on.
var ExpiryField = Index{historyCollection, expiresField}

// UnindexedFields are never queried, and are worth exempting from indexing.
var UnindexedFields = []Index{{statusCollection, bodyField}, {historyCollection, bodyField}, {alertsCollection, bodyField}}

func encode(value any, body string) map[string]any {
	fields := map[string]any{formatField: Format, bodyField: body}
	switch record := value.(type) {
	case *state.Status:
		fields[familyField], fields[stateField] = record.Root().String(), string(record.State)
		if control := record.Control; control != nil {
			fields[rootOfField], fields[failingField] = record.Project, !control.FailingSince.IsZero()
			if !control.Due.IsZero() {
				fields[dueField] = control.Due
			}
		}
	case *state.Operation:
		fields[familyField], fields[timeField] = record.Root().String(), record.Time
		fields[expiresField] = record.Time.Add(HistoryKept)
	case *state.Alert:
		fields[familyField] = record.Root().String()
		if !record.Due.IsZero() {
			fields[dueField] = record.Due
		}
	}
	return fields
}

func decode(snapshot *firestore.DocumentSnapshot, into any) error {
	name := snapshot.Ref.Parent.ID + "/" + snapshot.Ref.ID
	fields := snapshot.Data()
	if format, _ := fields[formatField].(int64); format > Format {
		return fmt.Errorf("%s has format %d, %w", name, format, ErrNewerFormat)
	}
	body, _ := fields[bodyField].(string)
	if err := json.Unmarshal([]byte(body), into); err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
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
