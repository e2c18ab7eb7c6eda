package store

import (
	"errors"
	"strings"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/state"
)

// standInSuffix ends the id of a record that a release of format 1 kept beside one that it could not read.
// It cannot end any other id, since documentID escapes it.
const standInSuffix = "#stand-in"

func isStandIn(doc *firestore.DocumentRef) bool { return strings.HasSuffix(doc.ID, standInSuffix) }

// idOf returns the id of the record that doc is, or stands in for.
func idOf(doc *firestore.DocumentRef) state.RecordID {
	return state.RecordID{Collection: doc.Parent.ID, ID: strings.TrimSuffix(doc.ID, standInSuffix)}
}

// settleStandIn has the next commit remove r's stand-in, if one has been met. It takes the place of an original that is damaged or gone,
// and otherwise goes to quarantine. Damage can be found before the migration gets there, so it has the stand-in looked for.
func (t *tx) settleStandIn(r *record, blank func() any) (adopted bool, _ error) {
	doc := r.doc.Parent.Doc(r.doc.ID + standInSuffix)
	if r.damaged != nil {
		if err := t.fetch([]*firestore.DocumentRef{doc}); err != nil {
			return false, err
		}
	}
	if !t.fetched.has(doc) {
		return false, nil
	}
	standIn, problem := t.read(doc, blank)
	if errors.Is(problem, ErrNewerFormat) {
		return false, nil
	}
	t.retired = append(t.retired, standIn)
	lost := r.damaged != nil || r.version.IsZero()
	usable := problem == nil
	if !usable || !lost {
		standIn.damaged = t.fetched[doc.Path]
		return false, nil
	}
	r.value = standIn.value
	if status, isStatus := r.value.(*state.Status); isStatus && status.DocumentsDigest == "" {
		status.DocumentsDigest = state.LostDigest
	}
	return true, nil
}
