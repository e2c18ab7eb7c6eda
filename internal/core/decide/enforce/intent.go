package enforce

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/drift"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// unansweredFor is how long a call that got no reply may take to appear in the list of operations.
	unansweredFor = 2 * time.Minute
	// overdueAfter is how long one of Holdfast's operations may run before it is reported.
	overdueAfter = 6 * time.Hour
	// lagsFor is how long a read that shows no trace of Holdfast's write may be treated as stale.
	lagsFor    = 10 * time.Minute
	maxIntents = 200
)

// Answered records the answer to the call whose intent was stored at the given time, and ends its lease.
func Answered(d *draft.Draft, intended time.Time, op audit.Operation, err error) {
	intent := d.Control().Pending()
	if intent == nil || !intent.At.Equal(intended) {
		return
	}
	d.Control().Lease = nil
	switch fault := cloud.FaultOf(err); fault {
	case "":
		accepted(d, intent, op)
		d.Reconcile = op.Done()
	case cloud.Uncertain:
		// The list of operations will show whether the call was made.
	case cloud.Later, cloud.NotFound:
		intent.Rejected = true
		uncount(d.Member(intent.Ref), intent)
		abandon(d, intent)
	default:
		intent.Rejected = true
		uncount(d.Member(intent.Ref), intent)
		refused(d.Member(intent.Ref), intent, err.Error(), fault == cloud.Refused)
		d.Reconcile = true
	}
	if d.Reconcile {
		d.ReconcileAt(d.Now)
	}
	d.ReconcileAt(d.Now.Add(draft.NextTick))
}

func accepted(d *draft.Draft, intent *state.Intent, op audit.Operation) {
	intent.OperationID = op.ID
	d.Control().WriteFailures = 0
	if intent.Verb == audit.Create {
		d.Member(intent.Ref).Seen = true
	}
	op.Ref = intent.Ref
	row := state.Operation{Operation: op, Verdict: state.VerdictSelf, Echo: true, Paths: slices.Sorted(maps.Keys(intent.Values))}
	if op.Refused() {
		row.Verdict = state.VerdictFailed
	}
	d.History = append(d.History, row)
}

// abandon gives up a write that is not known to have been made, and backs off before the next write.
func abandon(d *draft.Draft, intent *state.Intent) {
	control := d.Control()
	intent.Settled = true
	control.WriteFailures++
	control.NoWriteBefore = d.Now.Add(state.Backoff(control.WriteFailures, time.Hour, intent.Ref.String()))
}

func uncount(m *state.Status, intent *state.Intent) {
	for i := range m.Attempts {
		m.Attempts[i].Writes = slices.DeleteFunc(m.Attempts[i].Writes, intent.At.Equal)
	}
}

// refused parks the field at fault. If the call carried several fields, each is first tried alone to find that field.
func refused(m *state.Status, intent *state.Intent, words string, split bool) {
	intent.Settled = true
	paths := slices.Sorted(maps.Keys(intent.Values))
	split = split && slices.ContainsFunc(paths, func(path string) bool { return !m.DiffTarget().Together(path, paths[0]) })
	for _, path := range paths {
		attempt := ensureAttempt(m, path, intent.Values[path])
		if split && !attempt.Alone {
			attempt.Alone = true
		} else {
			attempt.Parked, attempt.Detail = state.NotConverging, "Google refused it: "+words
		}
	}
}

// TracePending finds out what became of Holdfast's pending write. It runs before the members are compared.
func TracePending(d *draft.Draft) {
	intent := d.Control().Pending()
	if intent == nil {
		return
	}
	m := d.Member(intent.Ref)
	gone := func(r *state.DeletionRecord) bool { return r != nil && r.Gone() }
	switch {
	case gone(d.Root().Deletion()) || gone(m.Deletion()):
		intent.Settled = true
		return
	case intent.OperationID == "":
		findOperation(d, intent)
		return
	}
	m.Seen = m.Seen || intent.Verb == audit.Create
	polled := d.Facts.Polled[intent.OperationID]
	if polled.Retryable() {
		d.Fail(polled.Err)
	}
	if !ended(d, intent) {
		return
	}
	if polled.OK() {
		accepted(d, intent, polled.Value)
	}
	if polled.Value.Refused() {
		refused(m, intent, cmp.Or(polled.Value.Error, "the operation failed"), true)
		return
	}
	if intent.Secret != "" && !m.IsRoot() {
		m.Password = &state.Password{Version: intent.Secret, WrittenAt: intent.At}
	}
	if d.Comparable(m) {
		findReverts(d, m, intent)
	}
}

// ended reports whether the intent's operation was done before this read. Only such a read can verify the write.
func ended(d *draft.Draft, intent *state.Intent) bool {
	return d.EndedBeforeRead(audit.Operation{ID: intent.OperationID, Time: intent.At})
}

// findOperation searches the list of operations for a call whose answer was never stored.
func findOperation(d *draft.Draft, intent *state.Intent) {
	// A resource that does not exist may have no list of operations.
	noList := d.Reading(d.Root()).Absent && d.Facts.Operations.Tried && !d.Facts.Operations.Retryable()
	if !noList && !draft.Require(d, facts.NeedOperations, d.Facts.Operations) {
		return
	}
	perhapsMade := false
	for _, op := range slices.Backward(d.Operations()) {
		// The list may name no caller. An operation that an audit entry attributes to someone else has a principal, or is in Others.
		unclaimed := op.Principal == "" && !op.System && !slices.Contains(intent.Others, op.ID)
		if (unclaimed || d.Env.IsSelf(op.Principal)) && explains(*intent, op) {
			accepted(d, intent, op)
			d.Reconcile = true
			return
		}
		perhapsMade = perhapsMade || unclaimed && explainsWithin(*intent, op, callWindow)
	}
	if !d.Reached(intent.At.Add(unansweredFor)) {
		return
	}
	// A call that was slow to arrive cannot be told from someone else's, so it still counts against the daily limit.
	if !perhapsMade {
		uncount(d.Member(intent.Ref), intent)
	}
	abandon(d, intent)
}

// findReverts distinguishes a value that a competing controller changed back from a value that never took effect.
func findReverts(d *draft.Draft, m *state.Status, intent *state.Intent) {
	desired := d.Wanted(m)
	if desired == nil || intent.Verb == audit.Create {
		return
	}
	for _, change := range diff.Compare(drift.Input(d, m, desired)).Changes {
		if intent.Values[change.Path] != drift.Unattributed(d, m, change).DesiredKey() || !draft.Require(d, facts.NeedOperations, d.Facts.Operations) {
			continue
		}
		if slices.ContainsFunc(d.Suspects(m, intent.At, d.Now), func(op audit.Operation) bool { return op.Time.After(intent.At) }) {
			d.Readings[m].Reverted = append(d.Readings[m].Reverted, change.Path)
		}
	}
}

// Verify settles Holdfast's finished write, after the members are compared. A value that did not take effect is parked once a second read agrees.
func Verify(d *draft.Draft) {
	intent := d.Control().Pending()
	if intent == nil || intent.OperationID == "" {
		return
	}
	m := d.Member(intent.Ref)
	found := d.Reading(m)
	unread := found.Live == nil && !found.Absent && !d.ChildrenUnlistable()
	if !ended(d, intent) || unread || d.Facts.Operations.Err != nil {
		return
	}
	if found.Live != nil && (m.Deletion() != nil || found.Live.Phase == cloud.Deleting) {
		// If the deletion fails, the write must still be verified.
		return
	}
	var unapplied []string
	for _, f := range m.Differences {
		written := intent.Values[f.Path] == f.DesiredKey() && !slices.Contains(found.Reverted, f.Path)
		if d.Comparable(m) && written && !prepared(d, m, intent, f) {
			unapplied = append(unapplied, f.Path)
		}
	}
	if len(unapplied) > 0 && !confirmed(d, intent, found.Live) {
		return
	}
	for _, path := range unapplied {
		attempt := ensureAttempt(m, path, intent.Values[path])
		attempt.Parked, attempt.Detail = state.NotConverging, "Google accepted the write, and the value did not stick."
	}
	intent.Settled = true
}

// prepared reports whether an interim write has done its part, so that the next call can close the difference.
func prepared(d *draft.Draft, m *state.Status, intent *state.Intent, f state.Difference) bool {
	desired := d.Wanted(m)
	return intent.Interim && desired != nil &&
		!slices.ContainsFunc(diff.Calls(drift.Input(d, m, desired), []diff.Change{f.Change}), func(call diff.Call) bool { return call.Interim })
}

// confirmed reports whether reads have shown the write to have had no effect for long enough to believe them.
func confirmed(d *draft.Draft, intent *state.Intent, live *cloud.Resource) bool {
	intent.MismatchSeenAt = cmp.Or(intent.MismatchSeenAt, d.Now)
	// If someone else wrote between Holdfast's read and its write, a read that differs from that one may still be older than the write.
	overtaken := len(d.Suspects(d.Member(intent.Ref), intent.ReadAt, intent.At)) > 0
	if overtaken || state.DigestOf(live.Raw) == intent.Before {
		return d.Reached(intent.MismatchSeenAt.Add(lagsFor))
	}
	return d.Reached(intent.MismatchSeenAt.Add(draft.NextTick))
}
