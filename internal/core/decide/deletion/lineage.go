package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Lineage is a generation of a database, with the earlier generations that it was brought back from.
// A backup has only names, so the lineage is what tells the database from others that have had its name.
type Lineage struct {
	// own is newest first. others are the deleted generations that are not in it.
	own, others []*state.Generation
}

// LineageOf returns the lineage of one of m's generations.
func LineageOf(d *draft.Draft, m *state.Status, generation *state.Generation) (l Lineage) {
	for i := range slices.Backward(m.Generations) {
		g := &m.Generations[i]
		switch {
		case g == generation, len(l.own) > 0 && cameBackAs(d, m, g, l.own[len(l.own)-1]):
			l.own = append(l.own, g)
		case g.Deletion != nil:
			l.others = append(l.others, g)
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
	appearedThen := restore != nil && restore.Overwritten && !restore.At.Before(later.NotBefore) && restore.At.Before(later.ExistedBy)
	return appearedThen && !restore.DataAsOf.IsZero() && mayExistAt(earlier, restore.DataAsOf)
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

// AbsentAt reports whether the database is known not to have existed at that time. A zero time is unknown.
func (l Lineage) AbsentAt(at time.Time) bool {
	return len(l.own) > 0 && !at.IsZero() && !slices.ContainsFunc(l.own, func(g *state.Generation) bool { return mayExistAt(g, at) })
}

// MayBeAnother reports whether a database of this name, in a copy as of that time, may not be this one. A zero time is unknown.
func (l Lineage) MayBeAnother(at time.Time) bool {
	return l.AbsentAt(at) || at.IsZero() && len(l.others) > 0
}
