package decide

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// archivedAtOnce keeps a commit small. A look that leaves some over is followed by another.
	archivedAtOnce = 200
	maxDepartures  = 50
)

// archive puts away the children that are gone and need nothing more, so that no event pays for the past.
func (p *pass) archive() {
	control, count := p.control(), 0
	for _, m := range p.family.Members[1:] {
		if finished := p.finished(m); !finished || m.Archived {
			m.Archived = finished
			continue
		}
		if count++; count > archivedAtOnce {
			p.lookAt(p.now.Add(soon))
			continue
		}
		m.Archived, control.HasArchive = true, true
		control.HadDeclaredChild = control.HadDeclaredChild || m.WasDeclared
		control.ChildDeletions = addDepartures(control.ChildDeletions, m)
	}
}

func (p *pass) finished(m *state.Status) bool {
	parent, intent := p.root().Tombstone(), p.control().Pending()
	awaited := slices.ContainsFunc(m.Incarnations, func(life state.Incarnation) bool {
		e := life.Tombstone
		return e == nil || !e.Gone || e.Provisional || !e.Expected && !e.WithParent && e.Recovery == nil || e.WithParent && parent != nil && !parent.Gone
	})
	gone := len(m.Incarnations) > 0 || p.reading(m).absent
	return gone && !awaited && !m.Declared && len(m.Open) == 0 && (intent == nil || intent.Ref != m.Ref)
}

// addDepartures adds the deletions of m that were its own, and keeps the latest.
func addDepartures(departures []state.ChildDeletion, m *state.Status) []state.ChildDeletion {
	for _, life := range m.Incarnations {
		if life.Tombstone == nil || life.Tombstone.WithParent {
			continue
		}
		op := life.Tombstone.Operation
		departures = slices.DeleteFunc(departures, func(d state.ChildDeletion) bool {
			return d.Ref == m.Ref && (d.OperationID == op.ID || d.OperationID == "")
		})
		departures = append(departures, state.ChildDeletion{Ref: m.Ref, OperationID: op.ID, At: op.Time, By: op.Principal})
	}
	slices.SortStableFunc(departures, func(a, b state.ChildDeletion) int { return a.At.Compare(b.At) })
	return latest(departures, maxDepartures)
}

// departures returns the latest deletions of children, archived or not, oldest first.
func (j *judge) departures() []state.ChildDeletion {
	departures := slices.Clone(j.control().ChildDeletions)
	for _, child := range j.family.Members[1:] {
		if child.Tombstone() != nil {
			departures = addDepartures(departures, child)
		}
	}
	return departures
}

// beforeDepartures reports whether op is too old to tell that it did not delete a child which has been archived.
func (j *judge) beforeDepartures(op audit.Operation) bool {
	departed := j.control().ChildDeletions
	return len(departed) >= maxDepartures && op.Time.Before(departed[0].At)
}
