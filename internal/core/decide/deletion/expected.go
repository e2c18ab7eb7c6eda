package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// placeholderPeriod is how long after a parent's creation the child it came with may go unremarked.
const placeholderPeriod = time.Hour

// Expected reports whether the deletion of m by op needs no alert, and returns the hold that announced it, if one did.
func Expected(d *draft.Draft, m *state.Status, op audit.Operation) (hold string, expected bool) {
	if op.Kind == resource.Project {
		return "", false
	}
	if comesAndGoes(d, m, op) || isRoutine(d, m, op) {
		return "", true
	}
	at := op.Time
	if op.ID == "" {
		// A family is read as a hold runs out, and what that finds gone went before then.
		at = at.Add(-2 * time.Minute)
	}
	for _, doc := range d.HoldsOn(m, at) {
		id := declared.HoldID(doc)
		// Without the time at which the deletion began, the hold must predate a read of the resource alive.
		// One from a file has no time of its own, and is taken to have come first.
		announced := doc.StoredAt.IsZero() || !doc.StoredAt.After(op.Time) && (startKnown(op) || slices.Contains(m.ArmedHolds, id))
		used := slices.Contains(m.UsedHolds, id) || !m.IsRoot() && spentByParent(d, id, op)
		byAnyone := len(doc.Hold.By) == 0
		// Announcing an instance's deletion does not announce the loss of its backups.
		covers := !op.Kind.Definition().Backup || doc.Target == op.Ref
		if doc.Hold.Deletion && announced && !used && covers && (byAnyone || declared.Lists(doc.Hold.By, op.Principal)) {
			return id, true
		}
	}
	return "", false
}

// Arm notes the announcements that were in place while m was still whole.
func Arm(d *draft.Draft, m *state.Status) {
	m.ArmedHolds = nil
	for _, doc := range d.HoldsOn(m, d.Now) {
		if doc.Hold.Deletion && doc.StoredAt.Before(d.Facts.ReadAt) {
			m.ArmedHolds = append(m.ArmedHolds, declared.HoldID(doc))
		}
	}
}

// startKnown reports whether op.Time is when op began. A last entry with no caller tells only when it ended.
func startKnown(op audit.Operation) bool {
	return op.ID != "" && (!op.Done() || op.Principal != "" || op.Time.Before(op.End))
}

// spentByParent reports whether the hold had already been spent on the parent's deletion when op began.
func spentByParent(d *draft.Draft, hold string, op audit.Operation) bool {
	return slices.ContainsFunc(d.Root().Incarnations, func(parent state.Incarnation) bool {
		return parent.Tombstone != nil && parent.Tombstone.Hold == hold && parent.Tombstone.Operation.Time.Before(op.Time)
	})
}

func comesAndGoes(d *draft.Draft, m *state.Status, op audit.Operation) bool {
	if m.WasDeclared || m.IsRoot() && hasDeclaredChild(d) {
		return false
	}
	hasRoot := d.Family.Root != resource.Ref{}
	transient := op.Hint == audit.HintManagedPool || m.Live != nil && m.Live.Transient
	if hasRoot && !m.IsRoot() && m.Kind.HasStatus() {
		// A replica's children follow its primary's, whose deletions are judged there.
		transient = transient || d.Root().Live != nil && d.Root().Live.Role != ""
	}
	// A pattern that fits a declared parent does not reach its children.
	overruled := hasRoot && d.Root().WasDeclared && m.Root().Matches(d.Config.Ephemeral)
	return transient || d.Ephemeral(m) && !overruled || m.IsPlaceholder() && parentIsNew(d, op.Time)
}

func parentIsNew(d *draft.Draft, at time.Time) bool {
	recent := func(created time.Time) bool { return !created.After(at) && at.Sub(created) < placeholderPeriod }
	return slices.ContainsFunc(d.Root().Incarnations, func(parent state.Incarnation) bool { return !parent.Inferred && recent(parent.Created()) }) ||
		slices.ContainsFunc(d.Control().Unjudged, func(op audit.Operation) bool {
			return op.Verb == audit.Create && op.IsRoot() && recent(op.Time)
		})
}

// isRoutine never holds for a primary instance or a cluster. Only a pattern that names backups covers them.
func isRoutine(d *draft.Draft, m *state.Status, op audit.Operation) bool {
	if m.IsRoot() && (m.Live == nil || m.Live.Role == "") {
		return false
	}
	return slices.ContainsFunc(d.Config.Routine, func(routine resource.Routine) bool {
		onlyByParent := op.Kind.Definition().Backup && m.Root().Matches(routine.Resources)
		return m.Matches(routine.Resources) && !onlyByParent && declared.Lists(routine.By, op.Principal)
	})
}
