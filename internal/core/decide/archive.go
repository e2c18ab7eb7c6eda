package decide

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// archivedAtOnce keeps a commit small. A look that leaves some over is followed by another.
	archivedAtOnce = 200
	mostDepartures = 50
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
		control.Departed = addDepartures(control.Departed, m)
	}
}

func (p *pass) finished(m *state.Status) bool {
	parent, intent := p.root().Ending(), p.control().Pending()
	awaited := slices.ContainsFunc(m.Lives, func(life state.Life) bool {
		e := life.Ending
		return e == nil || !e.Gone || e.OnLoan || !e.Expected && !e.WithParent && e.Recovery == nil || e.WithParent && parent != nil && !parent.Gone
	})
	gone := len(m.Lives) > 0 || p.reading(m).absent
	return gone && !awaited && !m.Declared && len(m.Open) == 0 && (intent == nil || intent.Ref != m.Ref)
}

// addDepartures adds the deletions of m that were its own, and keeps the latest.
func addDepartures(departures []state.Departure, m *state.Status) []state.Departure {
	for _, life := range m.Lives {
		if life.Ending == nil || life.Ending.WithParent {
			continue
		}
		op := life.Ending.Operation
		departures = slices.DeleteFunc(departures, func(d state.Departure) bool {
			return d.Ref == m.Ref && (d.OperationID == op.ID || d.OperationID == "")
		})
		departures = append(departures, state.Departure{Ref: m.Ref, OperationID: op.ID, At: op.Time, By: op.Principal})
	}
	slices.SortStableFunc(departures, func(a, b state.Departure) int { return a.At.Compare(b.At) })
	return latest(departures, mostDepartures)
}

// departures returns the latest deletions of children, archived or not, oldest first.
func (j *judge) departures() []state.Departure {
	departures := slices.Clone(j.control().Departed)
	for _, child := range j.family.Members[1:] {
		if child.Ending() != nil {
			departures = addDepartures(departures, child)
		}
	}
	return departures
}

// beforeDepartures reports whether op is too old to tell that it did not delete a child which has been archived.
func (j *judge) beforeDepartures(op audit.Operation) bool {
	departed := j.control().Departed
	return len(departed) >= mostDepartures && op.Time.Before(departed[0].At)
}
