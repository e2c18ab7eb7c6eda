package deletion

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/state"
)

// clocksDiffer allows for Google's own records of one deletion giving different times.
const clocksDiffer = time.Minute

// instanceOf describes the incarnation of the root that the deleted one is, or was in at the given time.
// Entries come in any order, so it goes by the times of the deletions, and not by the incarnations that they were set on.
func instanceOf(d *draft.Draft, m *state.Status, deleted *state.Incarnation, at time.Time) recovery.Instance {
	root := d.Root()
	if m.IsRoot() {
		return describe(root, deleted)
	}
	if parent := parentAt(root, at); parent != nil {
		in := describe(root, parent)
		if in.Alive.After(at) {
			// An earlier deletion may not have been told yet.
			in.Alive = at
		}
		return in
	}
	// That instance was never seen. If it is not the one that exists, it went some time before that one came.
	if d.Reading(root).Absent {
		return recovery.Instance{Alive: at, Gone: d.Now}
	}
	if next := createdSince(root, at); !next.IsZero() {
		return recovery.Instance{Alive: at, Gone: next}
	}
	return recovery.Instance{}
}

// parentAt returns the incarnation that the first deletion since the given time took, or else the current one, if it is old enough.
func parentAt(root *state.Status, at time.Time) (found *state.Incarnation) {
	for i := range root.Incarnations {
		switch parent := &root.Incarnations[i]; {
		case parent.CreateTime.After(at):
		case parent.Tombstone == nil:
			if parent == root.Current() {
				found = cmp.Or(found, parent)
			}
		case parent.Tombstone.Operation.Time.Before(at):
		case found == nil || parent.Tombstone.Operation.Time.Before(found.Tombstone.Operation.Time):
			found = parent
		}
	}
	return found
}

func describe(root *state.Status, parent *state.Incarnation) (in recovery.Instance) {
	t := parent.Tombstone
	if in.Created = createdAfter(root, parent); t == nil || !t.Gone {
		if root.Live != nil {
			in.Retention = root.Live.Retention
		}
		return in
	}
	op := t.Operation
	if in.Alive, in.Gone = parent.Created(), op.Time; in.Created.Equal(parent.CreateTime) {
		in.Retention = t.Retention
	}
	if op.ID != "" {
		// A last entry alone does not tell when the deletion began, and a first one not when it ended.
		if in.Gone = cmp.Or(op.End, op.Time.Add(time.Hour)).Add(clocksDiffer); startKnown(op) {
			in.Alive = op.Time.Add(-clocksDiffer)
		} else if parent.Inferred {
			in.Alive = op.Time.Add(-time.Hour)
		}
	}
	if next := createdSince(root, cmp.Or(parent.CreateTime, op.Time)); !next.IsZero() && next.Before(in.Gone) {
		in.Gone = next
	}
	return in
}

// createdAfter is when an incarnation was created or, if another deletion lies between that and its own, when that one began.
func createdAfter(root *state.Status, incarnation *state.Incarnation) time.Time {
	at := incarnation.CreateTime
	for _, other := range root.Incarnations {
		if other.Tombstone == nil || incarnation.Tombstone == nil {
			continue
		}
		op := other.Tombstone.Operation
		if op.ID != "" && op.Outcome == audit.Succeeded && op.Time.After(at) && op.Time.Before(incarnation.Tombstone.Operation.Time) {
			at = op.Time
		}
	}
	return at
}

// createdSince is when the name was next given to an instance, or zero.
func createdSince(root *state.Status, at time.Time) time.Time {
	if i := slices.IndexFunc(root.Incarnations, func(next state.Incarnation) bool { return next.CreateTime.After(at) }); i >= 0 {
		return root.Incarnations[i].CreateTime
	}
	return time.Time{}
}
