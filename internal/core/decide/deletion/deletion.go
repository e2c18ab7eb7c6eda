// Package deletion stores the evidence of a family's deletions, derives the timeline from it, and brings the alerts into line with
// the timeline. It also chooses each alert's recovery, and archives children that need nothing more.
package deletion

import (
	"iter"
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Classify handles the audit entry of a deletion, and returns the operation's verdict. Report must follow.
// The draft's documents must be bound to its members first.
func Classify(d *draft.Draft, op audit.Operation) state.Verdict {
	if !op.Kind.HasStatus() || cannotStore(d, op) {
		return classifyUntracked(d, op)
	}
	if op.Refused() {
		return classifyFailed(d, op)
	}
	AddCall(d, op)
	if row, known := historyOf(d.Family)[op.ID]; known {
		return row.Verdict
	}
	if summary := summaryFor(d, op.ID); summary != nil && summary.Expected {
		return state.VerdictExpectedDeletion
	}
	return state.VerdictUnexpectedDeletion
}

// cannotStore reports whether op is an unnamed call and the root's status is of a newer format. It must then alert without waiting for a name.
func cannotStore(d *draft.Draft, op audit.Operation) bool { return op.Name == "" && d.Root().Newer }

// classifyFailed handles a deletion that failed or was denied. It is reported as an attempt unless it was excused.
func classifyFailed(d *draft.Draft, op audit.Operation) state.Verdict {
	m := statusOf(d, op.Ref)
	// A caller who was denied proves nothing about whether the name exists.
	m.Seen = m.Seen || op.Outcome != audit.Denied
	expected := historyOf(d.Family)[op.ID].Verdict == state.VerdictExpectedDeletion || Excused(d, m, op)
	if d.Known() && op.Kind.HasStatus() {
		AddCall(d, op)
	}
	if expected {
		return state.VerdictExpectedDeletion
	}
	a := alert.On(op.Ref, state.AttemptedDeletion, alert.DeletionAttempted{Op: op})
	a.Key, a.Actor = a.Key+"/"+op.Principal, op.Actor
	d.Raise(a)
	return state.VerdictAttemptedDeletion
}

// classifyUntracked handles the deletion of something that has no timeline, such as a project or a backup.
func classifyUntracked(d *draft.Draft, op audit.Operation) state.Verdict {
	m := statusOf(d, op.Ref)
	if cloud.IsBackup(op.Kind) && op.Outcome == audit.Succeeded {
		Recheck(d)
	}
	if cloud.IsBackup(op.Kind) && !op.Refused() {
		recordBackupDeletion(d, op.Name)
	}
	switch {
	case op.Refused():
		return classifyFailed(d, op)
	case Excused(d, m, op):
		return state.VerdictExpectedDeletion
	case op.Kind == resource.Project:
		a := alert.OnOperation(op, state.MassDeletion, state.Critical, alert.ProjectDeleted(op))
		a.Key = OperationKey(op)
		d.Alerts = append(d.Alerts, alert.Change{Key: a.Key, Alert: &a, Operation: op.Key()})
	default:
		change := raise(d, OperationKey(op), gradeUntracked(d, m, op), alert.Deleted{Operation: op, Complete: op.Done()})
		change.Operation = op.Key()
		d.Alerts = append(d.Alerts, change)
	}
	return state.VerdictUnexpectedDeletion
}

// Reclassify checks a deletion that has already alerted against the excuses again.
func Reclassify(d *draft.Draft, open state.Content) {
	m := statusOf(d, open.Ref)
	op := audit.Operation{ID: open.Deletion.Operation, Time: open.Deletion.Time, Ref: open.Ref, Verb: audit.Delete, Actor: open.Actor, Outcome: open.Deletion.Outcome}
	switch {
	case open.Kind.HasStatus() && d.Known():
		Derive(d)
		Report(d, false)
	case Excused(d, m, op):
		d.Record(op, state.VerdictExpectedDeletion)
		d.Alerts = append(d.Alerts, alert.Resolve(open.Key, "the deletion was expected"))
	}
}

// statusOf returns ref's status. For a backup, a project or an unnamed child, it returns a temporary status that is never stored.
func statusOf(d *draft.Draft, ref resource.Ref) *state.Status {
	if ref.Kind.HasStatus() && ref.Name != "" {
		return d.Member(ref)
	}
	m := &state.Status{Ref: ref}
	if ref.Kind.HasStatus() {
		m.WasDeclared = slices.ContainsFunc(possibleChildren(d, ref), func(child *state.Status) bool { return child.WasDeclared })
	} else if d.Family.Root != (resource.Ref{}) {
		m.WasDeclared = d.Root().WasDeclared
	}
	return m
}

// possibleChildren returns the children that an unnamed call may have deleted. That includes live ones, which may have been recreated unseen.
func possibleChildren(d *draft.Draft, unnamed resource.Ref) []*state.Status {
	isOther := func(child *state.Status) bool {
		return child.Kind != unnamed.Kind || child.IsBuiltIn(d.Root().LastKnownConfig())
	}
	return slices.DeleteFunc(slices.Clone(d.Children()), isOther)
}

// Deleted yields each deleted generation in a family, with its status. An unnamed deletion gets a status that has only a Ref.
func Deleted(family *state.Family) iter.Seq2[*state.Status, *state.Generation] {
	return func(yield func(*state.Status, *state.Generation) bool) {
		for _, m := range family.Members {
			for i := range m.Generations {
				if m.Generations[i].Deletion != nil && !yield(m, &m.Generations[i]) {
					return
				}
			}
		}
		if len(family.Members) == 0 {
			return
		}
		for _, record := range family.Control().Unnamed {
			if !yield(&state.Status{Ref: record.Operation.Ref}, &state.Generation{Deletion: record}) {
				return
			}
		}
	}
}
