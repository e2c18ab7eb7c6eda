package deletion

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// FollowOperations stands in for the last entries of deletions, where those have not come.
func FollowOperations(d *draft.Draft) {
	for _, m := range d.Family.Members {
		for _, incarnation := range slices.Clone(m.Incarnations) {
			t := incarnation.Tombstone
			// When a root's deletion ended tells its backups from the next one's, so that is wanted even once it is gone.
			if t == nil || t.Operation.Done() || t.Gone && !m.IsRoot() {
				continue
			}
			if end, ok := endOf(d, t.Operation.ID); ok {
				op := t.Operation.Merge(end)
				d.Record(op, Judge(d, op))
			}
		}
	}
}

// endOf returns an operation that its poll, or else the list of operations, shows to have ended.
func endOf(d *draft.Draft, id string) (audit.Operation, bool) {
	if polled := d.Facts.Polled[id]; polled.OK() && polled.Value.Done() {
		return polled.Value, true
	}
	listed := d.Facts.Operations.Value
	if i := slices.IndexFunc(listed, func(op audit.Operation) bool { return op.ID == id && op.Done() }); i >= 0 {
		return listed[i], true
	}
	return audit.Operation{}, false
}

// FollowUp adds the outcome and the way back to the alerts on deletions that are complete.
func FollowUp(d *draft.Draft) {
	for _, child := range d.Children() {
		timeDrop(d, child)
	}
	for _, m := range d.Family.Members {
		for i, incarnation := range m.Incarnations {
			t := incarnation.Tombstone
			if t == nil {
				continue
			}
			if t.Provisional && parentOutlivedHold(d) {
				reportAfterAll(d, m, &m.Incarnations[i])
			}
			if !t.Gone {
				d.Follow(t.Operation.Time)
			} else if t.Alerts() {
				keepUp(d, m, &m.Incarnations[i])
			}
		}
	}
	scheduleChecks(d)
}

func parentOutlivedHold(d *draft.Draft) bool {
	root := d.Root()
	announced := slices.ContainsFunc(d.HoldsOn(root, d.Now), func(doc resource.Document) bool { return doc.Hold.Deletion })
	live := d.Reading(root).Live
	return live != nil && root.Tombstone() == nil && !announced && live.Phase != cloud.Deleting
}

// reportAfterAll alerts on a child's deletion that was expected only because its parent was about to go.
func reportAfterAll(d *draft.Draft, m *state.Status, incarnation *state.Incarnation) {
	t := incarnation.Tombstone
	t.Expected, t.Provisional = false, false
	t.LeadUp = append(t.LeadUp, state.Event{At: t.Operation.Time, What: "its parent's deletion stood announced, but it has not followed"})
	if report(d, m, incarnation); t.Operation.ID != "" {
		d.Record(t.Operation, state.VerdictUnexpectedDeletion)
	}
}
