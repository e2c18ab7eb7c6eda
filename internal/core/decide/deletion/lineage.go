package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Lineage is a generation of a database, with the earlier generations that it was brought back from.
// A backup has only names, so the lineage is what tells the database from others that have had its name.
type Lineage struct {
	// own is newest first. namesakes are the earlier generations that are not in it.
	own, namesakes []*state.Generation
}

// LineageOf returns the lineage of one of m's generations.
func LineageOf(d *draft.Draft, m *state.Status, generation *state.Generation) (l Lineage) {
	for i := range slices.Backward(m.Generations) {
		g := &m.Generations[i]
		switch {
		case g == generation, len(l.own) > 0 && cameBackAs(d, m, g, l.own[len(l.own)-1]):
			l.own = append(l.own, g)
		case len(l.own) > 0:
			l.namesakes = append(l.namesakes, g)
		}
	}
	return l
}

// cameBackAs reports whether holdfast recover, or a restore over the instance, put the earlier generation's data into the later one.
func cameBackAs(d *draft.Draft, m *state.Status, earlier, later *state.Generation) bool {
	if r := earlier.Deletion; r != nil && r.RecoveredAs == m.String() && mayExistAt(later, r.RecoveredAt) {
		return true
	}
	restore := d.Control().Restore
	wasRestored := restore != nil && restore.Overwritten && mayExistAt(later, restore.At)
	return wasRestored && !restore.DataAsOf.IsZero() && mayExistAt(earlier, restore.DataAsOf)
}

func mayExistAt(g *state.Generation, at time.Time) bool {
	if at.Before(g.NotBefore) || g.Deletion == nil || !g.Deletion.Gone() {
		return !at.Before(g.NotBefore)
	}
	if g.Deletion.WithParent {
		// The final backup is taken during the deletion.
		at = at.Add(-clocksDiffer)
	}
	return !at.After(g.Deletion.GoneBy)
}

func anyAt(generations []*state.Generation, at time.Time) bool {
	return slices.ContainsFunc(generations, func(g *state.Generation) bool { return mayExistAt(g, at) })
}

// AbsentAt reports whether the database is known not to have existed at that time. A zero time is unknown.
func (l Lineage) AbsentAt(at time.Time) bool {
	return len(l.own) > 0 && !at.IsZero() && !anyAt(l.own, at)
}

// NamesakeAt reports whether an earlier database had the name at that time.
func (l Lineage) NamesakeAt(at time.Time) bool { return anyAt(l.namesakes, at) }

// MayBeAnother reports whether a database of this name, in a copy as of that time, may not be this one.
// A zero time is unknown, and is taken to be before the loss, since that is the backup that a person is told to pick.
func (l Lineage) MayBeAnother(at time.Time) bool {
	return l.AbsentAt(at) || at.IsZero() && len(l.namesakes) > 0
}

// NotRecoveredWith returns the databases that were lost with the root that was last recovered under this name, and do not count as back.
func NotRecoveredWith(family *state.Family, as resource.Ref) (lost []resource.Ref) {
	var root *state.Generation
	for m, generation := range Deleted(family) {
		r := generation.Deletion
		switch {
		case m.IsRoot() && r.RecoveredAs == as.String():
			root = generation
		case m.IsRoot() || root == nil || m.Name == "":
		case cloud.HoldsData(m.Kind) && r.RecoveredAs == "" && WentWith(m, generation, root):
			lost = append(lost, m.Ref)
		}
	}
	return lost
}
