package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Lineage is a generation of a database or instance, with the earlier generations that it was brought back from.
// A backup has only names, so the lineage is what tells the database from others that have had its name.
type Lineage struct {
	// own is newest first. namesakes are the deleted generations that are not in it.
	own, namesakes []lifetime
}

// lifetime is when a generation may have existed. A zero until means that it still may.
type lifetime struct {
	*state.Generation
	from, until time.Time
}

func (l lifetime) includes(at time.Time) bool {
	return !at.Before(l.from) && (l.until.IsZero() || !at.After(l.until))
}

// lifetimeOf counts an instance's deletion, during which its final backup is taken, towards the instance and what went with it.
func lifetimeOf(generations []state.Generation, i int) lifetime {
	// A recovery's time is cut to the second.
	l := lifetime{Generation: &generations[i], from: generations[i].NotBefore.Truncate(time.Second)}
	if i > 0 && generations[i-1].Deletion != nil && generations[i-1].Deletion.WithParent {
		l.from = timeline.Later(l.from, generations[i-1].Deletion.GoneBy.Add(clocksDiffer))
	}
	if r := l.Deletion; r != nil && r.Gone() {
		l.until = r.GoneBy
		if r.WithParent || r.Operation.IsRoot() {
			l.until = l.until.Add(clocksDiffer)
		}
	}
	return l
}

// LineageOf returns the lineage of one of m's generations.
func LineageOf(d *draft.Draft, m *state.Status, generation *state.Generation) (l Lineage) {
	for i := range slices.Backward(m.Generations) {
		switch g := lifetimeOf(m.Generations, i); {
		case g.Generation == generation, len(l.own) > 0 && cameBackAs(d, m, g, l.own[len(l.own)-1]):
			l.own = append(l.own, g)
		case g.Deletion != nil:
			l.namesakes = append(l.namesakes, g)
		}
	}
	return l
}

// cameBackAs reports whether holdfast recover, or a restore over the instance, put the earlier generation's data into the later one.
func cameBackAs(d *draft.Draft, m *state.Status, earlier, later lifetime) bool {
	r := earlier.Deletion
	keptItsName := r != nil && r.RecoveredAs == m.String()
	if keptItsName && later.includes(r.RecoveredAt) {
		return true
	}
	restore := d.Control().Restore
	wasRestored := restore != nil && restore.Overwritten && later.includes(restore.At)
	return wasRestored && !restore.DataAsOf.IsZero() && earlier.includes(restore.DataAsOf)
}

func anyIncludes(lifetimes []lifetime, at time.Time) bool {
	return slices.ContainsFunc(lifetimes, func(l lifetime) bool { return l.includes(at) })
}

// AbsentAt reports whether the database is known not to have existed at that time. A zero time is unknown.
func (l Lineage) AbsentAt(at time.Time) bool {
	return len(l.own) > 0 && !at.IsZero() && !anyIncludes(l.own, at)
}

// NamesakeAt reports whether another database may have had the name at that time.
func (l Lineage) NamesakeAt(at time.Time) bool { return anyIncludes(l.namesakes, at) }
