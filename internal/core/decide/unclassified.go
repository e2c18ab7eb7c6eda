package decide

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/drift"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxUnclassified limits the operations that wait in the root's record. Older operations keep the verdict "change".
const maxUnclassified = 20

// await arranges for a read to follow the operation: at once if the operation has ended, or else later in case its last audit entry is lost.
func await(d *draft.Draft, row state.Operation, classified bool) {
	if !d.Known() && row.Refused() {
		return
	}
	control, op := d.Control(), row.Operation
	before := len(control.Unclassified)
	control.Unclassified = slices.DeleteFunc(control.Unclassified, func(other audit.Operation) bool { return other.ID == op.ID })
	followed := len(control.Unclassified) < before
	newInBurst := !followed && control.InBurst()
	switch {
	case row.Echo && control.Pending() == nil, classified:
		return
	case row.Verdict == state.VerdictChange && (!newInBurst || mattersToDeletion(d.Root(), op)):
		control.Unclassified = append(control.Unclassified, op)
		evict(d.Root())
	case row.Verdict == state.VerdictFailed && !row.Echo && op.Verb != audit.Create:
		return
	}
	control.ListChildren = control.ListChildren || !op.IsRoot()
	if !op.Done() {
		control.Mark(d.Now.Add(facts.PollAfter))
		return
	}
	control.MarkDirty(d.Now)
	d.Reconcile = !control.InBurst() || op.Verb == audit.Delete && op.IsRoot()
}

// mattersToDeletion reports whether a deletion's alert may depend on op, and no other stored operation would serve instead.
func mattersToDeletion(root *state.Status, op audit.Operation) bool {
	unprotects := op.Hint == audit.HintProtectionOff && root.Live != nil && root.Live.Protected
	return op.IsRoot() && (op.Verb == audit.Create || unprotects) && !slices.ContainsFunc(root.Control.Unclassified, func(other audit.Operation) bool {
		return other.ID != op.ID && other.IsRoot() && other.Verb == op.Verb && other.Hint == op.Hint
	})
}

// evict drops the oldest operation that no deletion depends on, if there are too many.
func evict(root *state.Status) {
	control := root.Control
	matters := func(op audit.Operation) bool { return mattersToDeletion(root, op) }
	if spare := slices.DeleteFunc(slices.Clone(control.Unclassified), matters); len(spare) > maxUnclassified {
		control.Unclassified = slices.DeleteFunc(control.Unclassified, func(op audit.Operation) bool { return op.ID == spare[0].ID })
	}
}

// updateUnclassified merges in the polls of operations whose last audit entry is missing, and drops those that turned out to be Holdfast's.
func updateUnclassified(d *draft.Draft) {
	control := d.Control()
	control.Unclassified = slices.DeleteFunc(control.Unclassified, func(op audit.Operation) bool { return d.IsOurs(op.ID) })
	for i, op := range control.Unclassified {
		if polled := d.Facts.Polled[op.ID]; polled.OK() && polled.Value.Done() {
			control.Unclassified[i] = op.Merge(polled.Value)
		}
	}
}

// classifyEnded gives a verdict to each of other people's operations that ended before this read.
func classifyEnded(d *draft.Draft) {
	var waiting []audit.Operation
	for _, op := range d.Control().Unclassified {
		switch {
		case !readCovers(d, op) || !d.EndedBeforeRead(op):
			waiting = append(waiting, op)
		case op.Refused():
			d.Record(op, verdict(d, op, false))
		default:
			row := drift.Classify(d, op)
			if i := slices.IndexFunc(d.History, func(other state.Operation) bool { return other.ID == op.ID }); i >= 0 {
				row.Changes = d.History[i].Changes
				if d.History[i].Verdict == state.VerdictRisky {
					row.Verdict = row.Verdict.Risky()
				}
				d.History = slices.Delete(d.History, i, i+1)
			}
			d.History = append(d.History, row)
		}
	}
	d.Control().Unclassified = waiting
}

// readCovers reports whether the read says as much about op's target as any read will.
func readCovers(d *draft.Draft, op audit.Operation) bool {
	root := d.Reading(d.Root())
	targetRead := root.Live != nil && (op.IsRoot() || d.Facts.Children.OK())
	return root.Absent || d.ChildrenUnlistable() || targetRead
}
