package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/backup"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/enforce"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/observe"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Entry classifies an audit entry, given the stored row of history for its operation. It needs no live read.
func Entry(family *state.Family, stored state.Operation, entry audit.Operation, env facts.Env, now time.Time) Result {
	d := draft.New(family, now)
	op := stored.Merge(state.Operation{Operation: entry}).Operation
	// If a deletion was waiting for a name when its status was lost, it has no alert yet and must be handled again.
	lost := stored.Verdict == state.VerdictUnexpectedDeletion && stored.Alert == "" && d.Known() && op.Time.Before(d.Root().ForgottenUntil)
	known := stored.ID != "" && !stored.Found && !lost
	if known && state.Canonical(op) == state.Canonical(stored.Operation) {
		// This is a redelivery, perhaps because the worker died before the read that should have followed.
		d.Reconcile = inFamily(op) && d.Known() && entry.Done() && d.Control().Dirty && !d.Control().InBurst()
		return d.Result
	}
	echo := stored.Echo || d.IsOurs(op.ID)
	if env.IsSelf(op.Principal) {
		echo = echo || d.Known() && enforce.IsEcho(d.Control(), op)
		if !echo {
			d.Raise(alert.OnOperation(op, state.IdentityMisuse, state.Critical, alert.IdentityMisused(op)))
		}
	} else if op.Principal != "" && d.Known() {
		enforce.RuleOut(d.Control().Pending(), op)
	}
	row := classify(d, op, echo, false)
	if stored.Alert != "" && row.Verdict != state.VerdictUnexpectedDeletion {
		// The status that raised the alert may have been lost since, or the resource may have no status, so the alert is resolved here.
		why := "the deletion was expected"
		if op.Refused() {
			why = "the deletion failed"
		}
		d.Alerts = append(d.Alerts, alert.Resolve(stored.Alert, why))
	}
	if inFamily(op) {
		await(d, row, stored.Refined())
	}
	return d.Result
}

// Replay classifies a whole operation from an exported log, where there is no intent to match and no read will follow.
func Replay(family *state.Family, op audit.Operation, env facts.Env) Result {
	d := draft.New(family, op.Time)
	row := classify(d, op, env.IsSelf(op.Principal), true)
	switch {
	case op.Hint == audit.HintLoses && !op.Refused():
		d.History[len(d.History)-1].Verdict = row.Verdict.Risky()
	case op.Hint == audit.HintProtectionOff && !op.Refused():
		d.Member(op.Ref).AddEvent(state.Event{At: op.Time, What: deletion.ProtectionOff, By: op.Principal})
		d.History[len(d.History)-1].Verdict = row.Verdict.Risky()
	case op.Hint == audit.HintRestore:
		// No read will come to show whether the instance was new.
		observe.Restore(d, op)
	}
	return d.Result
}

// classify does what op calls for without a read, and adds op's row to the history. final means that no read will follow.
func classify(d *draft.Draft, op audit.Operation, echo, final bool) state.Operation {
	isEvidence := inFamily(op) && shapesTimeline(op) && (d.Known() || !op.Refused())
	if isEvidence {
		deletion.Compact(d)
	}
	if isEvidence || op.Verb == audit.Delete {
		observe.Documents(d)
	}
	row := state.Operation{Operation: op, Verdict: verdict(d, op, echo), Echo: echo}
	if isEvidence && op.Verb != audit.Delete {
		deletion.AddCall(d, op)
	}
	if isEvidence {
		deletion.Report(d, final)
		storeImportance(d)
	}
	if !slices.ContainsFunc(d.History, func(other state.Operation) bool { return other.ID == op.ID }) {
		d.History = append(d.History, row)
	}
	return row
}

func verdict(d *draft.Draft, op audit.Operation, echo bool) state.Verdict {
	switch {
	case op.Verb == audit.Delete && op.Kind != resource.LogSink:
		return deletion.Classify(d, op)
	case observe.RestoresOver(d, op):
		observe.Restore(d, op)
	case op.Refused():
	case op.Kind == resource.LogSink:
		d.Raise(alert.OnOperation(op, state.Pipeline, state.Critical, alert.SinkChanged(op)))
	case op.Verb == audit.Create && op.Kind.HasStatus() && op.Name != "":
		observe.Created(d, op)
	case op.Verb == audit.Create && cloud.IsBackup(op.Kind) && op.Done():
		deletion.RecordBackup(d, op)
		backup.Taken(d)
	}
	switch {
	case op.Refused():
		return state.VerdictFailed
	case echo:
		return state.VerdictSelf
	case op.System:
		return state.VerdictSystem
	}
	return state.VerdictChange
}

func inFamily(op audit.Operation) bool { return op.Root() != resource.Ref{} && op.Kind.HasStatus() }

// CanShareCommit reports whether an audit entry will probably lead to a reconcile, and has nothing that must be stored before that.
func CanShareCommit(entry audit.Operation) bool {
	return entry.Done() && entry.Verb != audit.Delete && inFamily(entry)
}

// NeedsWholeFamily reports whether classifying op needs the documents and children, and not only the root's status.
func NeedsWholeFamily(op audit.Operation) bool {
	return shapesTimeline(op) || op.Hint == audit.HintRestore
}

func shapesTimeline(op audit.Operation) bool {
	return op.Verb == audit.Delete || op.Verb == audit.Create && op.Kind.HasStatus() || op.Hint == audit.HintPromote
}
