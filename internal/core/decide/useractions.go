package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/observe"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Edited notes a change to a document about ref, and requests a reconcile unless the last reconcile already saw the change.
func Edited(family *state.Family, ref resource.Ref, isHold bool, edit state.Edit, now time.Time) Result {
	d := draft.New(family, now)
	seen := false
	if !isHold {
		m := d.Member(ref)
		// The document may be gone again before any read finds it.
		m.WasDeclared = true
		if m.Edit == nil || edit.At.After(m.Edit.At) {
			m.Edit = &edit
		}
		_, problem := d.Desired(m)
		seen = m.Declared && problem == "" && m.State != state.Invalid && m.DocumentsDigest != "" && m.DocumentsDigest == d.DocumentsDigest(m)
	}
	if !seen {
		d.Control().MarkDirty(now)
	}
	d.Reconcile = d.Control().Dirty && !d.Control().InBurst()
	return d.Result
}

// Release lets ref and its children be written again, and closes the alerts that were waiting for a person.
func Release(family *state.Family, ref resource.Ref, now time.Time) Result {
	d := draft.New(family, now)
	if !d.Known() {
		return d.Result
	}
	heldAfter := func(at time.Time) bool {
		return slices.ContainsFunc(family.Documents, func(doc resource.Document) bool {
			return doc.Hold != nil && doc.Target == ref && doc.Hold.Until.After(at)
		})
	}
	// Someone who comes to end a hold may know nothing of other people's changes, nor that the hold has just run out.
	accepts := func(r state.Risk) bool {
		return r.Alert != "" && !heldAfter(now) && (r.Held || !heldAfter(now.Add(-state.Day)))
	}
	for _, m := range d.Family.Members {
		if m.Root() != ref && !m.Names(m.Ref, ref) {
			continue
		}
		m.Attempts, m.Suspended = nil, ""
		if m.Password != nil {
			m.Password.ChangedBy = ""
		}
		d.Close(m, "released", state.Restored, state.DesiredRemoved, state.ProtectionRemoved, state.Fight, state.NotConverging)
		m.Risks = slices.DeleteFunc(m.Risks, accepts)
		for _, key := range draft.OpenKeys(m, state.RiskyChange) {
			if !slices.ContainsFunc(m.Risks, func(r state.Risk) bool { return r.Alert == key }) {
				d.End(m, alert.Resolve(key, "released"))
			}
		}
	}
	control := d.Control()
	if ref.IsRoot() {
		for _, record := range control.Quarantined {
			d.Alerts = append(d.Alerts, alert.Resolve(alert.UnreadableKey(record), "released"))
		}
		control.Quarantined = nil
	}
	control.WriteFailures, control.NoWriteBefore = 0, time.Time{}
	control.MarkDirty(now)
	return d.Result
}

// Found stores the evidence of deletions that a person's command has found, and reports them.
func Found(family *state.Family, found deletion.Unstored, now time.Time) Result {
	d := draft.New(family, now)
	deletion.Compact(d)
	observe.Documents(d)
	deletion.AddUnstored(d, found)
	deletion.Report(d, false)
	d.Control().MarkDirty(now)
	return d.Result
}

// Recovering stores the progress of a person's recovery of ref. A nil run ends the recovery with nothing recovered.
func Recovering(family *state.Family, ref resource.Ref, run *state.Recovering, now time.Time) Result {
	d := draft.New(family, now)
	d.Member(ref).Recovering = run
	deletion.Report(d, false)
	return d.Result
}

// Contested suspends writes to a recovered copy whose documents or policies would undo the recovery.
func Contested(family *state.Family, now time.Time) Result {
	d := draft.New(family, now)
	if d.Root().Suspended == "" {
		d.Suspend(d.Root(), audit.Actor{}, alert.Suspended{What: draft.WasContested, At: now})
	}
	return d.Result
}

// Recovered ends a recovery, and resolves the alerts on what it brought back.
func Recovered(family *state.Family, replacements []deletion.Replacement, now time.Time) Result {
	d := draft.New(family, now)
	for _, r := range replacements {
		m := d.Member(r.Lost)
		m.Recovering = nil
		if !r.Extra {
			deletion.Recovered(d, m, r)
		}
	}
	deletion.Report(d, false)
	d.Control().ListChildren = true
	d.Control().MarkDirty(now)
	return d.Result
}

// RecheckRecoveries arranges for the recoveries that alerts offer to be chosen again.
func RecheckRecoveries(family *state.Family, now time.Time) Result {
	d := draft.New(family, now)
	deletion.Recheck(d)
	return d.Result
}

// Reclassified resolves a deletion's alert if the Config's earlier rules, which have now been recorded, excuse the deletion.
func Reclassified(family *state.Family, open state.Content, now time.Time) Result {
	d := draft.New(family, now)
	if d.Known() {
		deletion.Compact(d)
	}
	observe.Documents(d)
	deletion.Reclassify(d, open)
	return d.Result
}

// maxRevoked limits the released announcements that a family remembers.
const maxRevoked = 200

// Revoke remembers the announcements of ref's deletion that are about to be released.
func Revoke(family *state.Family, ref resource.Ref, now time.Time) Result {
	d := draft.New(family, now)
	for _, doc := range family.Documents {
		if doc.Target == ref {
			revoke(d, doc, now)
		}
	}
	return d.Result
}

// Replaced remembers a document that an edit has replaced or removed, if the document announced a deletion.
func Replaced(family *state.Family, doc resource.Document, at, now time.Time) Result {
	d := draft.New(family, now)
	revoke(d, doc, at)
	return d.Result
}

func revoke(d *draft.Draft, doc resource.Document, at time.Time) {
	hold := doc.Hold
	if hold == nil || !hold.Deletion || !d.Known() {
		return
	}
	control := d.Control()
	if slices.ContainsFunc(control.Revoked, func(w state.RevokedAnnouncement) bool { return w.ID == doc.ID && w.StoredAt.Equal(doc.StoredAt) }) {
		return
	}
	added := state.RevokedAnnouncement{ID: doc.ID, StoredAt: doc.StoredAt, Resource: doc.Target, Until: timeline.Earlier(at, hold.Until), By: hold.By}
	recent := slices.DeleteFunc(append(control.Revoked, added), func(w state.RevokedAnnouncement) bool { return d.Now.Sub(w.Until) > state.EvidenceKept })
	control.Revoked = state.Latest(recent, maxRevoked)
}
