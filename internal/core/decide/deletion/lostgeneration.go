package deletion

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// LastLoss returns m's last deleted generation. It passes over a replacement that went with its instance, once what it replaced is back.
func LastLoss(m *state.Status) *state.Generation {
	last := m.LastDeleted()
	if last == nil || !cloud.HoldsData(m.Kind) || !last.Deletion.WithParent || last.Deletion.RecoveredAs != "" {
		return last
	}
	isBackSince := func(g state.Generation) bool {
		return g.Deletion != nil && g.Deletion.RecoveredAt.After(last.Deletion.Latest)
	}
	return cmp.Or(state.Find(m.Generations, isBackSince), last)
}

// NotRecoveredWith returns the databases that were lost with the root that was last recovered under this name, and do not count as back.
func NotRecoveredWith(family *state.Family, as resource.Ref) (lost []resource.Ref) {
	var root *state.Generation
	for m, generation := range Deleted(family) {
		switch {
		case m.IsRoot() && generation.Deletion.RecoveredAs == as.String():
			root = generation
		case m.IsRoot() || root == nil || m.Name == "" || !cloud.HoldsData(m.Kind):
		case generation == LostWith(m, root) && generation.Deletion.RecoveredAs == "":
			lost = append(lost, m.Ref)
		}
	}
	return lost
}

// LostWith returns the generation of a child that a recovery of its parent brings back, or nil.
// That is the last one or, for a database, the first whose drop was unexpected, since the route is from before that drop.
func LostWith(child *state.Status, parent *state.Generation) (lost *state.Generation) {
	for i := range slices.Backward(child.Generations) {
		g := &child.Generations[i]
		if WentWith(child, g, parent) && (lost == nil || cloud.HoldsData(child.Kind) && wasLostFirst(g.Deletion, parent.Deletion)) {
			lost = g
		}
	}
	return lost
}

// RootLossOf returns the deletion of the root that a child's deleted generation belonged to. It is nil if that root still exists.
func RootLossOf(root *state.Status, child *state.Generation) *state.DeletionRecord {
	for _, g := range root.Generations {
		if g.Deletion != nil && !g.Deletion.Latest.Before(child.Deletion.Earliest) {
			return g.Deletion
		}
	}
	return nil
}

// wasLostFirst reports whether a database's unexpected drop was still to be undone when its instance was deleted.
func wasLostFirst(drop, parent *state.DeletionRecord) bool {
	return drop.OwesAlert() || !drop.Expected() && !drop.WithParent && drop.RecoveredAt.After(parent.Latest)
}
