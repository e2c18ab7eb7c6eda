package deletion

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// archivedAtOnce keeps a commit small. A reconcile that leaves some over is followed by another.
	archivedAtOnce    = 200
	maxChildDeletions = 50
)

// Archive puts away the children that are gone and need nothing more, so that no event pays for the past.
func Archive(d *draft.Draft) {
	control, count := d.Control(), 0
	for _, m := range d.Children() {
		if done := finished(d, m); !done || m.Archived {
			m.Archived = done
			continue
		}
		if count++; count > archivedAtOnce {
			d.ReconcileAt(d.Now.Add(draft.Soon))
			continue
		}
		m.Archived, control.HasArchive = true, true
		control.HadDeclaredChild = control.HadDeclaredChild || m.WasDeclared
		control.ChildDeletions = addDeletions(control.ChildDeletions, m)
	}
}

func finished(d *draft.Draft, m *state.Status) bool {
	parent, intent := d.Root().Tombstone(), d.Control().Pending()
	awaited := slices.ContainsFunc(m.Incarnations, func(incarnation state.Incarnation) bool {
		t := incarnation.Tombstone
		return t == nil || !t.Gone || t.Provisional || t.Alerts() && (t.Recovery == nil || !t.Recheck.IsZero()) || t.WithParent && parent != nil && !parent.Gone
	})
	gone := len(m.Incarnations) > 0 || d.Reading(m).Absent
	return gone && !awaited && m.Recovering == nil && !m.Declared && len(m.Open) == 0 && (intent == nil || intent.Ref != m.Ref)
}

// addDeletions adds the deletions of m that were its own, and keeps the latest.
func addDeletions(deletions []state.ChildDeletion, m *state.Status) []state.ChildDeletion {
	for _, incarnation := range m.Incarnations {
		if incarnation.Tombstone == nil || incarnation.Tombstone.WithParent {
			continue
		}
		t, op := incarnation.Tombstone, incarnation.Tombstone.Operation
		deletions = slices.DeleteFunc(deletions, func(known state.ChildDeletion) bool {
			return known.Ref == m.Ref && (known.OperationID == op.ID || known.OperationID == "")
		})
		deletions = append(deletions, state.ChildDeletion{Ref: m.Ref, OperationID: op.ID, At: op.Time, By: op.Principal, Intact: t.Intact, Expected: t.Expected, Hold: t.Hold})
	}
	slices.SortStableFunc(deletions, func(a, b state.ChildDeletion) int { return a.At.Compare(b.At) })
	return state.Latest(deletions, maxChildDeletions)
}

// childDeletions returns the latest deletions of children, archived or not, oldest first.
func childDeletions(d *draft.Draft) []state.ChildDeletion {
	deletions := slices.Clone(d.Control().ChildDeletions)
	for _, child := range d.Children() {
		if child.Tombstone() != nil {
			deletions = addDeletions(deletions, child)
		}
	}
	return deletions
}

// beforeArchive reports whether op is too old to tell that it did not delete a child which has been archived.
func beforeArchive(d *draft.Draft, op audit.Operation) bool {
	known := d.Control().ChildDeletions
	return len(known) >= maxChildDeletions && op.Time.Before(known[0].At)
}
