package deletion

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// evidenceWait is the longest that an alert waits for an audit entry or a read to identify the child or the caller.
const evidenceWait = 10 * time.Minute

// Report brings the alerts and the history into line with the timeline. final means that no read will follow, so no alert waits for one.
func Report(d *draft.Draft, final bool) {
	if !d.Known() {
		return
	}
	// This read may have shown a restore since the timeline was derived.
	dateLosses(d)
	open := map[string]deletedGeneration{}
	for m, generation := range Deleted(d.Before) {
		if r := generation.Deletion; r.AlertOpen {
			open[r.Alert] = deletedGeneration{m, *generation}
		}
	}
	for m, generation := range Deleted(d.Family) {
		r := generation.Deletion
		scheduleReads(d, m, r)
		if r.OwesAlert() {
			regrade(d, m, generation)
		}
		recoveredBeforeAlert := r.RecoveredAs != "" && r.Alert == "" && !r.Closed
		if m.Name != "" && recoveredBeforeAlert && !r.Expected() && !r.WithParent {
			// The receivers still hear of it, as resolved.
			raiseOrUpdate(d, m, generation, deletedGeneration{})
		}
		switch {
		case !r.OwesAlert():
			resolve(d, r, resolution(r))
		case r.AlertOpen || final || !alertWaits(d, m, r):
			if d.Facts != nil && r.Gone() {
				refreshRecovery(d, m, generation)
			}
			raiseOrUpdate(d, m, generation, open[r.Alert])
		}
	}
	scheduleRechecks(d)
	recordHistory(d)
}

// recordHistory writes the rows that this decision has changed.
func recordHistory(d *draft.Draft) {
	before, after, changed := historyOf(d.Before), historyOf(d.Family), map[string]bool{}
	for _, id := range slices.Sorted(maps.Keys(after)) {
		if row := after[id]; state.Canonical(row) != state.Canonical(before[id]) {
			d.Record(row.Operation, row.Verdict)
			changed[id] = true
		}
	}
	for m, generation := range Deleted(d.Family) {
		// A child's deletion is summarised in the root at once, so that less is lost if the child's status becomes unreadable.
		op := generation.Deletion.Operation
		summary := summaryFor(d, op.ID)
		namesChild := !op.IsRoot() && op.Name != "" && !op.NameInferred
		undecided := summary != nil && summary.Undecided
		if namesChild && (changed[op.ID] || undecided) {
			storeSummary(d, m, generation.Deletion)
		}
		if m.Newer && op.NameInferred && op.Done() {
			// The child's status cannot be stored, so the match would be forgotten and the call taken for another deletion.
			storeSummary(d, m, generation.Deletion)
			d.Root().Evidence.Take(op.ID)
		}
	}
}

// scheduleReads arranges for the reads that a deletion still needs.
func scheduleReads(d *draft.Draft, m *state.Status, r *state.DeletionRecord) {
	if r.AwaitsParent.After(d.Now) {
		d.Deadline(r.AwaitsParent.Add(time.Second - time.Nanosecond))
	}
	if d.Facts == nil || r.Closed {
		return
	}
	unlisted := awaitsOperations(d, m, r)
	if unlisted {
		d.WantOperations()
	}
	call := callOf(d, r.Operation.ID)
	unfinished := !r.Gone() && m.Name != "" || call.ID != "" && call.Running()
	if unfinished || unlisted && d.Now.Sub(r.Latest) < state.Day {
		d.Follow(r.Latest)
	}
}

// awaitsOperations reports whether the list of operations may add to what is known of a deletion, and has not been read since.
// Unless Data Access logs are on, only that list shows when a database was dropped, by itself or ahead of its instance.
func awaitsOperations(d *draft.Draft, m *state.Status, r *state.DeletionRecord) bool {
	since := r.GoneBy
	if m.Name == "" && !r.AlertOpen && r.OwesAlert() {
		// The operations may include the creation of a child that the last list of children lacked, which would identify the child.
		since = timeline.Later(since, d.Control().ListedAt)
	}
	if !r.Gone() || d.Facts.Operations.OK() || !d.Control().OperationsListedAt.Before(since) {
		return false
	}
	fullyKnown := r.Operation.ID != "" && r.Earliest.Equal(r.Latest) && r.Candidates == nil && m.Name != ""
	return !r.WithParent && (!fullyKnown || m.IsRoot() && cloud.HoldsData(m.Kind))
}

// alertWaits reports whether a deletion's alert waits for a read or an audit entry that will soon show what was deleted, or by whom.
func alertWaits(d *draft.Draft, m *state.Status, r *state.DeletionRecord) bool {
	root := d.Reading(d.Root()).Live
	// If the children have been listed since the call, another read would not list them again.
	listed := d.Facts != nil && d.Facts.Children.Tried || d.Control().ListedAt.After(r.Latest.Add(timeline.ClockSkew))
	switch {
	case r.Closed:
		return false
	case d.Facts == nil && (m.Name == "" || r.Operation.ID == ""):
		d.Control().MarkDirty(d.Now)
		return true
	case m.Name == "" && root != nil && root.Phase == cloud.Ready && !listed:
		d.Reconcile = true
		return true
	case m.Name != "" && !mayTurnOutExpected(d, m, r):
		return false
	}
	due := r.Latest.Add(evidenceWait)
	if !d.Reached(due) {
		d.Deadline(due)
	}
	return !d.Reached(due)
}

// mayTurnOutExpected reports whether a named deletion lacks evidence that is normally only moments behind, and that could make its alert false.
func mayTurnOutExpected(d *draft.Draft, m *state.Status, r *state.DeletionRecord) bool {
	if m.Newer || d.Root().Newer {
		// A status that cannot be stored could not wait.
		return false
	}
	if r.Operation.ID == "" {
		// A child that no call accounts for may have gone with its parent.
		return !m.IsRoot() && d.Reading(d.Root()).Unknown != ""
	}
	return lacksCaller(d, m, r)
}

// lacksCaller reports whether an excuse may cover a call whose caller is unknown.
// Of some calls, only the first audit entry names the caller, and a read or the last entry can overtake it.
func lacksCaller(d *draft.Draft, m *state.Status, r *state.DeletionRecord) bool {
	return r.Operation.ID != "" && r.Operation.Principal == "" &&
		slices.ContainsFunc(excusesFor(d, m), func(e timeline.Excuse) bool { return e.MayCover(r.Deletion) })
}

func findingOf(m *state.Status, generation *state.Generation) alert.Deleted {
	r := generation.Deletion
	op := r.Attributed()
	op.Ref = m.Ref
	// An instance's deletion is reported as complete only once its recovery is chosen, so that one follow-up carries both.
	complete := r.Recovery != nil || r.RecoveredAs != "" || r.Gone() && (op.ID == "" || !m.IsRoot() || generation.FirstSeen.IsZero())
	finding := alert.Deleted{
		Several: len(m.Generations) > 1, Operation: op, Complete: complete, OneOf: len(r.Candidates), ByRestore: !r.RestoredAt.IsZero(),
		Children: r.Children, MoreChildren: r.MoreChildren, PrecedingEvents: r.PrecedingEvents,
		HasConfig: r.Config != nil, Opened: r.Opened, Recovery: r.Recovery, RecoveredAs: r.RecoveredAs,
	}
	if run := m.Recovering; run != nil && run.Operation != "" && run.Undoes(r) {
		finding.Begun, finding.BegunWith = run.Target.String(), run.Flags
	}
	return finding
}

// raiseOrUpdate raises or updates a deletion's alert. If the alert was open, was is the deletion that it reported before this decision.
func raiseOrUpdate(d *draft.Draft, m *state.Status, generation *state.Generation, was deletedGeneration) {
	r := generation.Deletion
	if r.Alert == "" && lacksCaller(d, m, r) {
		r.PrecedingEvents = append(slices.Clip(r.PrecedingEvents), state.Event{At: r.Operation.Time, What: "it may have been expected, but no audit entry named its caller in time"})
	}
	finding, quiet := findingOf(m, generation), false
	if was.Deletion != nil && r.AlertOpen && was.Deletion.Severity == r.Severity {
		said := findingOf(was.status, &was.Generation)
		if state.Canonical(finding) == state.Canonical(said) {
			return
		}
		quiet = gist(d, m, generation, was.Deletion, finding) == gist(d, m, generation, was.Deletion, said)
	}
	r.AlertOperation = cmp.Or(r.AlertOperation, r.Operation.ID)
	if r.Alert == "" {
		r.Alert = newKey(d, m, generation)
	}
	change := raise(d, r.Alert, r.Grade, finding)
	change.Operation, change.FollowUp, change.News, change.Quiet = rowOf(r), r.AlertOpen, true, quiet
	r.AlertOpen, d.Alerts = true, append(d.Alerts, change)
}

func raise(d *draft.Draft, key string, graded state.Grade, finding alert.Deleted) alert.Change {
	finding.TidyingUp = graded.TidyingUp
	op, incident := finding.Operation, ""
	if d.Family.Root != (resource.Ref{}) && d.Known() {
		incident = d.Control().Teardown.Join(key, op)
	}
	return alert.Raise(alert.Alert{
		Key: key, Type: state.UnexpectedDeletion, Severity: graded.Severity, NotPaged: graded.NotPaged,
		Importance: d.Importance(statusOf(d, op.Ref)).Level,
		Incident:   incident, Ref: op.Ref, Actor: op.Actor, Finding: finding,
	})
}

func resolve(d *draft.Draft, r *state.DeletionRecord, change alert.Change) {
	if r.AlertOpen {
		change.Operation = rowOf(r)
		r.AlertOpen, d.Alerts = false, append(d.Alerts, change)
	}
}

func resolution(r *state.DeletionRecord) alert.Change {
	switch {
	case r.RecoveredAs != "":
		return alert.Resolve(r.Alert, "it was recovered as "+r.RecoveredAs)
	case r.WithParent:
		return alert.Supersede(r.Alert, "it went with its parent")
	case len(r.Candidates) > 1:
		return alert.Supersede(r.Alert, "the names have been listed now, and each deletion that was not expected has an alert of its own")
	}
	return alert.Resolve(r.Alert, "the deletion was expected")
}

// newKey derives the alert's key from the operation, if that is known, so that a fresh status arrives at the same key.
func newKey(d *draft.Draft, m *state.Status, generation *state.Generation) string {
	r := generation.Deletion
	if r.Operation.ID != "" {
		return OperationKey(r.Operation)
	}
	at := d.Now
	if m.Newer {
		// The status cannot be stored, so each sweep must arrive at the same key by itself.
		at = generation.ExistedBy
	}
	key := alert.Key(state.UnexpectedDeletion, m.String()+"@"+at.UTC().Format(time.RFC3339Nano))
	for slices.ContainsFunc(m.Generations, func(g state.Generation) bool { return g.Deletion != nil && g.Deletion.Alert == key }) {
		key += "+"
	}
	return key
}

// OperationKey is the key of the alert on the deletion by this call.
func OperationKey(op audit.Operation) string { return alert.Key(state.UnexpectedDeletion, op.Key()) }

// rowOf is the key of the row of history that names the alert. That row survives the loss of a status.
func rowOf(r *state.DeletionRecord) string {
	if r.AlertOperation == "" {
		return ""
	}
	return audit.Operation{Ref: r.Operation.Ref, ID: r.AlertOperation}.Key()
}

// historyOf returns, by id, the row that each delete call in a family's timeline should have.
func historyOf(family *state.Family) map[string]state.Operation {
	rows := map[string]state.Operation{}
	for m, generation := range Deleted(family) {
		r, calls := generation.Deletion, []audit.Operation{generation.Deletion.Operation}
		root := family.Members[0]
		if r.Operation.ID == "" {
			for _, id := range r.Candidates {
				calls = append(calls, root.Evidence.Call(id).Operation)
			}
		}
		withExpectedParent := r.WithParent && root.Deletion() != nil && root.Deletion().Expected()
		verdict := state.VerdictUnexpectedDeletion
		if r.Expected() || withExpectedParent {
			verdict = state.VerdictExpectedDeletion
		}
		for _, op := range calls {
			if op.ID != "" && op.Kind == m.Kind && rows[op.ID].Verdict != state.VerdictUnexpectedDeletion {
				rows[op.ID] = state.Operation{Operation: op, Verdict: verdict}
			}
		}
	}
	return rows
}
