// Package deletion follows each name through its incarnations. It judges a delete operation or an absence, sets the tombstone,
// tells whether the deletion was expected, and raises its alert under a key that is the same however it was found.
// It also adds the way back, archives children that need nothing more, and counts mass deletions.
package deletion

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Judge gives a delete operation its verdict. Judging the same one again, with more known, only refines the result.
// The draft's documents must be bound to its members first.
func Judge(d *draft.Draft, op audit.Operation) state.Verdict {
	if op.Name == "" || !op.Kind.HasStatus() {
		return judgeUntracked(d, op)
	}
	m := d.Member(op.Ref)
	incarnation := deletedBy(m, op.ID)
	// A caller who was denied proves nothing about whether the name exists.
	m.Seen = m.Seen || op.Outcome != audit.Denied
	if op.Refused() {
		_, expected := Expected(d, m, op)
		if incarnation != nil {
			expected = incarnation.Tombstone.Expected
			removeTombstone(d, m, incarnation)
		} else {
			// It may have alerted while the status was unreadable.
			resolve(d, operationKey(op), op, "the deletion failed")
		}
		return attempted(d, op, expected)
	}
	if incarnation == nil {
		incarnation = incarnationAt(m, op)
	}
	setTombstone(d, m, incarnation, op)
	return verdict(d, incarnation.Tombstone)
}

func verdict(d *draft.Draft, tombstone *state.Tombstone) state.Verdict {
	if parent := d.Root().Tombstone(); tombstone.Expected || tombstone.WithParent && parent != nil && parent.Expected {
		return state.VerdictExpectedDeletion
	}
	return state.VerdictUnexpectedDeletion
}

func attempted(d *draft.Draft, op audit.Operation, expected bool) state.Verdict {
	if expected {
		return state.VerdictExpectedDeletion
	}
	a := alert.On(op.Ref, state.AttemptedDeletion, alert.DeletionAttempted{Op: op})
	a.Key, a.Actor = a.Key+"/"+op.Principal, op.Actor
	d.Raise(a)
	return state.VerdictAttemptedDeletion
}

// judgeUntracked covers what has no status: a project, a backup, or a child that the entry does not name.
func judgeUntracked(d *draft.Draft, op audit.Operation) state.Verdict {
	_, expected := Expected(d, untracked(d, op), op)
	if op.Kind.Definition().Backup && op.Outcome == audit.Succeeded {
		Recheck(d)
	}
	switch {
	case op.Refused():
		resolve(d, operationKey(op), op, "the deletion failed")
		return attempted(d, op, expected)
	case expected:
		resolve(d, operationKey(op), op, "the deletion was expected")
		return state.VerdictExpectedDeletion
	case op.Kind == resource.Project:
		a := alert.OnOperation(op, state.MassDeletion, state.Critical, alert.ProjectDeleted(op))
		a.Key = operationKey(op)
		d.Raise(a)
	case !op.Kind.HasStatus():
		ReportUntracked(d, op)
	}
	// An unnamed child is left to the list of children that follows, which tells which one it was.
	return state.VerdictUnexpectedDeletion
}

// untracked stands for the status that op's resource lacks.
func untracked(d *draft.Draft, op audit.Operation) *state.Status {
	return &state.Status{Ref: op.Ref, WasDeclared: d.Family.Root != resource.Ref{} && d.Root().WasDeclared}
}

// ReportUntracked alerts on a deletion from its operation alone.
func ReportUntracked(d *draft.Draft, op audit.Operation) {
	reportInferred(d, untracked(d, op), op, op.Done())
}

func reportInferred(d *draft.Draft, m *state.Status, op audit.Operation, gone bool) {
	report(d, m, &state.Incarnation{Inferred: true, Tombstone: &state.Tombstone{Operation: op, Gone: gone, Severity: Severity(d, m)}})
}

// Unnamed reports whether op deletes a child without saying which.
func Unnamed(op audit.Operation) bool {
	return op.Verb == audit.Delete && op.Name == "" && !op.Refused()
}

// ReportUnnamed alerts on the deletion of a child that no entry named, unless a list of children has explained it.
func ReportUnnamed(d *draft.Draft, op audit.Operation) {
	parent := d.Root().Tombstone()
	explained := accountedFor(d, op) || parent != nil && !parent.Operation.Time.Before(op.Time) ||
		slices.ContainsFunc(childDeletions(d), func(child state.ChildDeletion) bool {
			return child.Ref.Kind == op.Kind && child.OperationID == "" && !child.At.Before(op.Time)
		})
	m := &state.Status{Ref: op.Ref}
	if _, expected := Expected(d, m, op); !explained && !expected {
		reportInferred(d, m, op, true)
	}
}

// key is the same whether an audit entry or a sweep finds the deletion first.
func key(m *state.Status, incarnation *state.Incarnation) string {
	if incarnation.Inferred {
		return operationKey(incarnation.Tombstone.Operation)
	}
	return alert.Key(state.UnexpectedDeletion, m.String()+"@"+incarnation.ID)
}

func operationKey(op audit.Operation) string { return alert.Key(state.UnexpectedDeletion, op.Key()) }

func report(d *draft.Draft, m *state.Status, incarnation *state.Incarnation) {
	tombstone := incarnation.Tombstone
	op := tombstone.Operation
	// The outcome waits for the way back, so that one follow-up carries both.
	complete := tombstone.Recovery != nil || tombstone.Gone && (op.ID == "" || !m.IsRoot() || incarnation.Inferred)
	finding := alert.Deleted{Tombstone: *tombstone, Complete: complete}
	change := alert.Raise(alert.Alert{
		Key: key(m, incarnation), Type: state.UnexpectedDeletion, Severity: tombstone.Severity, Ref: m.Ref, Actor: op.Actor, Finding: finding,
	})
	change.Alert.Incident = teardown(d, change.Key, op)
	if op.ID != "" {
		change.Operation = audit.Operation{Ref: m.Ref, ID: op.ID}.Key()
	}
	d.Alerts = append(d.Alerts, change)
}

// resolve also resolves the alert that op's row of history names, which has another key if the status was unreadable then.
func resolve(d *draft.Draft, key string, op audit.Operation, why string) {
	if d.Alerts = append(d.Alerts, alert.Resolve(key, why)); op.ID != "" {
		d.Alerts = append(d.Alerts, alert.Change{Key: key, Resolution: why, Operation: op.Key()})
	}
}

// Severity is that of m's deletion.
func Severity(d *draft.Draft, m *state.Status) state.Severity {
	if m.WasDeclared || m.Matches(d.Config.Critical) || m.IsRoot() && hasDeclaredChild(d) {
		return state.Critical
	}
	return state.Warning
}

func hasDeclaredChild(d *draft.Draft) bool {
	return d.Control().HadDeclaredChild || slices.ContainsFunc(d.Children(), func(m *state.Status) bool { return m.WasDeclared })
}
