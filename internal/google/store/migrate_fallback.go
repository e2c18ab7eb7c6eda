package store

import (
	"errors"
	"strings"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/state"
)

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
