// Package decide has the decisions on one family: an audit entry, a fresh read, the answer to a write, an edit and a release.
// Each decision takes records and facts, changes neither, and returns new records with history, alerts and at most one write.
// This package only orders the steps and sets each resource's state. The steps themselves are in the packages beneath it.
package decide

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/attribution"
	"github.com/holdfast/holdfast/internal/core/decide/backup"
	"github.com/holdfast/holdfast/internal/core/decide/comply"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/drift"
	"github.com/holdfast/holdfast/internal/core/decide/enforce"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/observe"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Result is the outcome of a decision.
type Result = draft.Result

// Reconcile decides what to store, report and write for a family, given a fresh read.
func Reconcile(family *state.Family, read *facts.Facts, env facts.Env, now time.Time) Result {
	d := draft.AfterRead(family, read, env, now)
	control := d.Control()
	endsBurst := control.InBurst()
	control.Due, control.Dirty, control.Marks = time.Time{}, false, 0

	// Record what exists.
	deletion.Compact(d)
	observe.Documents(d)
	deletion.AddOperations(d)
	updateUnclassified(d)
	observe.Read(d)
	observe.Documents(d) // The read may have shown that a document means a member by another of its names.
	observe.Labels(d)
	observe.Restores(d)

	// Find what differs, and who caused it.
	for _, m := range d.Family.Members {
		observe.Safeguards(d, m)
		comply.Evaluate(d, m)
	}
	enforce.TracePending(d)
	for _, m := range d.Family.Members {
		attribution.Record(d, m, endsBurst || len(control.Unclassified) >= maxUnclassified)
		isFirst := m.DocumentsDigest == ""
		if !drift.Compare(d, m) {
			continue
		}
		enforce.Unpark(m, now)
		if isFirst {
			observe.SuspendIfOutgrown(d, m)
		}
	}
	enforce.Verify(d)
	classifyEnded(d)

	// Raise alerts, and decide the write.
	backup.Watch(d)
	deletion.Report(d, false)
	deletion.RefreshRestoreRecovery(d)
	for _, m := range d.Family.Members {
		conclude(d, m)
		comply.Report(d, m)
	}
	drift.ReportChurn(d)
	watchDrillCopy(d)

	// Store what the next decision needs.
	control.IsNew = control.IsNew && !d.Comparable(d.Root()) && !d.Reading(d.Root()).Absent
	storeImportance(d)
	deletion.RecordBackups(&control.Backups, read.Backups.Value)
	control.Secrets = password.Watched(read.Secrets, control.Secrets)
	deletion.Archive(d)
	if endsBurst {
		// Events during a burst do not mark the record, so another reconcile must catch what happened during this read.
		control.ListChildren = true
		d.ReconcileAt(now.Add(draft.NextTick))
	}
	schedule(d)
	return d.Result
}

// Answered records the answer to the call whose intent was stored at the given time.
func Answered(family *state.Family, intended time.Time, op audit.Operation, err error, now time.Time) Result {
	d := draft.New(family, now)
	enforce.Answered(d, intended, op, err)
	return d.Result
}

// Unchanged reports whether a read that may be old, such as an item of the sweep's list, leaves nothing to store or do.
func Unchanged(family *state.Family, read *facts.Facts, env facts.Env, now time.Time) bool {
	family = family.Clone()
	result := Reconcile(family, read, env, now)
	before, after := family.Control(), result.Family.Control()
	after.Due, after.ReadAt, after.Intents, after.Dirty, after.Marks = before.Due, before.ReadAt, before.Intents, before.Dirty, before.Marks
	after.ListedAt, after.Lists, after.OperationsListedAt = before.ListedAt, before.Lists, before.OperationsListedAt
	if read.Children.OK() && deletion.HasNewExcuse(draft.New(family, now)) {
		return false
	}
	return result.Need == 0 && result.Write == nil && len(result.Alerts)+len(result.History) == 0 &&
		state.Canonical(result.Family.Members) == state.Canonical(family.Members)
}

// FirstSeen records an undeclared resource straight from a list, which is safe because nothing will be written to the resource.
// A family that is already known, or has documents, is only marked for a reconcile.
func FirstSeen(family *state.Family, listed *facts.Facts, env facts.Env, now time.Time) Result {
	d := draft.New(family, now)
	if !d.Known() && len(d.Declarations)+len(d.Holds)+len(d.Policies.Policies) == 0 {
		result := Reconcile(family, listed, env, now)
		result.Family.Control().ListChildren = !listed.Children.OK()
		return result
	}
	d.Control().MarkDirty(now)
	return d.Result
}
