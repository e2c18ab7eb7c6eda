package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

// staleReadsFor is how long after a deletion a read of the same resource is put down to lag.
const staleReadsFor = 20 * time.Minute

// Present settles which incarnation a live resource is, and reports false if it is one that has already been deleted.
func Present(d *draft.Draft, m *state.Status, live cloud.Resource) bool {
	current, t := m.Current(), m.Tombstone()
	switch {
	case current == nil && m.Seen && live.Phase == cloud.Deleting && (m.Newer || len(d.Control().Quarantined) > 0):
		// The status that cannot be read knew of this deletion, and has alerted on it.
		return false
	case current == nil:
	case t == nil && (current.CreateTime.IsZero() && !current.AssumedBefore(live.CreateTime) || current.CreateTime.Equal(live.CreateTime)):
		current.CreateTime = live.CreateTime
		if current.FirstSeen.IsZero() && live.Phase != cloud.Deleting {
			current.FirstSeen = d.Facts.ReadAt
		}
		return true
	case t == nil && live.CreateTime.Before(current.CreateTime):
		return false
	case t == nil:
		vanished(d, m, live.CreateTime)
	case !live.CreateTime.After(t.Operation.Time) && !t.Gone:
		if !d.EndedBeforeRead(t.Operation) || d.Facts.Polled[t.Operation.ID].OK() {
			return true
		}
		// The operation cannot be found, and the resource is still here.
		removeTombstone(d, m, current)
		return Present(d, m, live)
	case lagging(d, current, live):
		return false
	default:
		complete(d, m, current)
	}
	addIncarnation(d, m, live)
	return true
}

func lagging(d *draft.Draft, deleted *state.Incarnation, live cloud.Resource) bool {
	op := deleted.Tombstone.Operation
	same := live.CreateTime.Equal(deleted.CreateTime) || op.ID != "" && !live.CreateTime.After(op.Time)
	return (live.Phase == cloud.Deleting || !live.CreateTime.IsZero() && same) && d.Now.Sub(op.Time) < staleReadsFor
}

func addIncarnation(d *draft.Draft, m *state.Status, live cloud.Resource) {
	added := state.Incarnation{CreateTime: live.CreateTime, FirstSeen: d.Facts.ReadAt}
	added.ID = added.Created().UTC().Format(time.RFC3339Nano)
	if slices.ContainsFunc(m.Incarnations, func(other state.Incarnation) bool { return other.ID == added.ID }) {
		added.ID = d.Now.UTC().Format(time.RFC3339Nano)
	}
	if live.Phase == cloud.Deleting && live.CreateTime.IsZero() {
		// Its delete operation began earlier, and must still find it.
		added.FirstSeen = time.Time{}
	}
	if !m.IsRoot() {
		added.NotBefore = slices.MaxFunc([]time.Time{d.Control().ListedAt, d.Creator(m).Time}, time.Time.Compare)
	}
	again := len(m.Incarnations) > 0 && !rebuilt(m) && !replaced(m, added)
	if m.IsRoot() {
		d.Control().Teardown = state.Teardown{}
	}
	m.Incarnations = state.Latest(append(m.Incarnations, added), maxIncarnations)
	m.Live, m.Events, m.Differences, m.Attempts, m.Password, m.DocumentsDigest, m.Halted = nil, nil, nil, nil, nil, "", ""
	if again && m.IsRoot() && !d.Ephemeral(m) {
		d.Halt(m, d.Creator(m).Actor, added.Created(), "was created anew under the name of a deleted one")
	}
}

// replaced reports whether the new incarnation follows an expected deletion closely enough to be its other half.
func replaced(m *state.Status, added state.Incarnation) bool {
	t := m.Tombstone()
	return t != nil && t.Expected && added.Created().Sub(t.Operation.Time) < state.Day
}

// rebuilt reports whether what now has m's name is the work of holdfast recover.
func rebuilt(m *state.Status) bool {
	return m.Recovering != nil && m.Recovering.Target == m.Ref || m.Tombstone() != nil && m.Tombstone().RecoveredAs == m.String()
}

// Absent records that a true not-found, or a complete list, shows m to be gone.
func Absent(d *draft.Draft, m *state.Status) {
	d.Readings[m] = &draft.Reading{Absent: true}
	if m.Current() != nil && m.Tombstone() == nil {
		vanished(d, m, d.Now)
	}
	for i := range m.Incarnations {
		if t := m.Incarnations[i].Tombstone; t != nil && !t.Gone {
			complete(d, m, &m.Incarnations[i])
		}
	}
	if m.IsRoot() && m.Tombstone() != nil {
		// A child may have been left out of the commit that marked its parent deleted.
		markDeleted(d, m)
	} else if m.IsRoot() && m.Seen && m.Current() == nil {
		// A stand-in knows only that the parent was being deleted. Its children must not be missed later, each by itself.
		takeChildren(d, foundGone(d, m))
	}
}

// foundGone stands for the operation of a deletion that only a read has shown.
func foundGone(d *draft.Draft, m *state.Status) audit.Operation {
	return audit.Operation{Time: d.Now, Ref: m.Ref, Verb: audit.Delete, Outcome: audit.Succeeded}
}

func complete(d *draft.Draft, m *state.Status, incarnation *state.Incarnation) {
	if !incarnation.Tombstone.Gone {
		recheckAfter(d, m)
	}
	if incarnation.Tombstone.Gone = true; incarnation == m.Current() {
		markDeleted(d, m)
	}
}

// vanished sets the tombstone of an incarnation that was gone by the given time, although no audit entry has told of that.
// The alert goes out whether or not the operations can be listed.
func vanished(d *draft.Draft, m *state.Status, by time.Time) {
	current := m.Current()
	d.WantOperations()
	op, found := deleter(d, m, by)
	if !found && m.Live != nil && m.Live.Phase == cloud.Creating && failedToCreate(d, m) {
		m.Incarnations, m.Live = m.Incarnations[:len(m.Incarnations)-1], nil
		return
	}
	if !found {
		op = foundGone(d, m)
	}
	setTombstone(d, m, current, op)
	complete(d, m, current)
	if found {
		d.Record(op, verdict(d, current.Tombstone))
	} else if !m.IsRoot() && m.Kind.Definition().HoldsData {
		current.Tombstone.Intact = intactAt(d, m, by)
	}
}

// deleter finds the operation that deleted m's current incarnation: the first after its creation that names it or,
// where operations name no child, the only one that could have.
func deleter(d *draft.Draft, m *state.Status, by time.Time) (audit.Operation, bool) {
	var named, unnamed []audit.Operation
	for _, op := range candidates(d, m, by) {
		if op.Name != "" {
			named = append(named, op)
		} else if !beforeArchive(d, op) {
			unnamed = append(unnamed, op)
		}
	}
	switch {
	case len(named) > 0:
		return named[len(named)-1], true
	case len(unnamed) == 1 && onlyAbsentee(d, m):
		unnamed[0].Ref = m.Ref
		return unnamed[0], true
	}
	return audit.Operation{}, false
}

// candidates returns the operations that may have deleted m's current incarnation by the given time, newest first.
func candidates(d *draft.Draft, m *state.Status, by time.Time) []audit.Operation {
	return slices.DeleteFunc(d.Operations(), func(op audit.Operation) bool {
		inTime := op.Time.After(m.Current().Created()) && !op.Time.After(by.Add(state.ClockSkew))
		return op.Verb != audit.Delete || op.Refused() || !inTime || !draft.Touches(op, m) || accountedFor(d, op)
	})
}

func accountedFor(d *draft.Draft, op audit.Operation) bool {
	return slices.ContainsFunc(d.Family.Members, func(m *state.Status) bool { return deletedBy(m, op.ID) != nil }) ||
		slices.ContainsFunc(d.Control().ChildDeletions, func(child state.ChildDeletion) bool { return child.OperationID == op.ID })
}

// onlyAbsentee reports whether m is the one child of its kind that this read found gone.
func onlyAbsentee(d *draft.Draft, m *state.Status) bool {
	return !slices.ContainsFunc(d.Family.Members, func(other *state.Status) bool {
		if other == m || other.Kind != m.Kind || other.Current() == nil || d.Reading(other).Live != nil {
			return false
		}
		t := other.Tombstone()
		return t == nil || t.Operation.ID == "" && t.Operation.Time.Equal(d.Now)
	})
}

func failedToCreate(d *draft.Draft, m *state.Status) bool {
	return slices.ContainsFunc(d.Facts.Operations.Value, func(op audit.Operation) bool {
		return op.Verb == audit.Create && op.Refused() && m.Names(m.Ref, op.Ref)
	})
}
