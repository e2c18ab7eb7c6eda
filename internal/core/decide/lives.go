package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxLives bounds the record of a name that is used over and over.
const maxLives = 8

func born(life state.Incarnation) time.Time {
	if life.CreateTime.IsZero() {
		return life.FirstSeen
	}
	return life.CreateTime
}

// deletionKey is the same whether an audit entry or a sweep finds the deletion first.
func deletionKey(m *state.Status, life *state.Incarnation) string {
	if life.Inferred {
		return fmt.Sprintf("%s/%s", state.UnexpectedDeletion, life.Tombstone.Operation.Key())
	}
	return fmt.Sprintf("%s/%s@%s", state.UnexpectedDeletion, m.Ref, life.ID)
}

func endedBy(m *state.Status, operationID string) *state.Incarnation {
	for i := range m.Incarnations {
		if ending := m.Incarnations[i].Tombstone; ending != nil && ending.Operation.ID == operationID {
			return &m.Incarnations[i]
		}
	}
	return nil
}

// lifeAt returns the life that was going on when op began. If none is known, or another operation ended it,
// op is evidence of one more, placed so that it never hides a newer one.
func (j *judge) lifeAt(m *state.Status, op audit.Operation) *state.Incarnation {
	next := len(m.Incarnations)
	for next > 0 && born(m.Incarnations[next-1]).After(op.Time) {
		next--
	}
	for i := next - 1; i >= 0; i-- {
		life := &m.Incarnations[i]
		if life.Inferred {
			continue
		}
		ending := life.Tombstone
		if ending == nil || ending.WithParent || ending.Operation.ID == "" && !ending.Operation.Time.Before(op.Time) {
			return life
		}
		break
	}
	m.Incarnations = slices.Insert(m.Incarnations, next, state.Incarnation{ID: op.ID, FirstSeen: op.Time, Inferred: true})
	if len(m.Incarnations) > maxLives && next > 0 {
		m.Incarnations, next = m.Incarnations[1:], next-1
	}
	return &m.Incarnations[next]
}

// end records that op deletes life, or has, and alerts unless that was expected.
func (j *judge) end(m *state.Status, life *state.Incarnation, op audit.Operation) {
	ending := life.Tombstone
	alerted := ending != nil && !ending.Expected && !ending.WithParent
	if ending == nil || ending.WithParent {
		ending = j.newEnding(m, life, op)
		life.Tombstone = ending
	}
	if ending.Operation.ID == "" || ending.Hold != "" && j.storedAfter(ending.Hold, op.Time) {
		// Knowing when and by whom overrules what was assumed without.
		m.UsedHolds = slices.DeleteFunc(m.UsedHolds, func(id string) bool { return id == ending.Hold })
		ending.Expected, ending.Hold, ending.Provisional = false, "", false
	}
	op = ending.Operation.Merge(op)
	ending.Operation, ending.Gone = op, ending.Gone || op.Done()
	if !ending.Expected && !ending.WithParent {
		if ending.Hold, ending.Expected = j.excuse(m, op); ending.Hold != "" {
			m.UsedHolds = latest(append(m.UsedHolds, ending.Hold), maxLives)
			ending.Provisional = !m.IsRoot() && j.isHoldOn(ending.Hold, m.Root())
		}
	}
	switch {
	case !ending.Expected && !ending.WithParent:
		j.raise(deletionAlert(m, life))
	case alerted:
		j.resolveDeletion(deletionKey(m, life), op, "the deletion was expected")
	}
	if life == m.Current() {
		j.bury(m)
	}
}

func (j *judge) newEnding(m *state.Status, life *state.Incarnation, op audit.Operation) *state.Tombstone {
	ending := &state.Tombstone{Severity: j.severity(m), Gone: life.Tombstone != nil && life.Tombstone.Gone}
	if life != m.Current() {
		return ending
	}
	if parent := j.root().Tombstone(); !m.IsRoot() && parent != nil && !parent.Gone || life.Tombstone != nil && parent != nil {
		ending.WithParent = !op.Time.Before(parent.Operation.Time)
		// Even in a burst: should the parent's deletion be failing just now, that commit must see this one.
		j.control().Marks++
	}
	ending.LeadUp = j.leadUp(m, op)
	if m.Live != nil {
		ending.Config = m.Live.Config
	}
	for _, child := range j.family.Members[1:] {
		if m.IsRoot() && child.Current() != nil && child.Tombstone() == nil {
			ending.Children = append(ending.Children, child.String())
		}
	}
	ending.KeepChildren(state.MaxChildren)
	return ending
}

// bury marks m deleted and, once it is really gone, takes its children and its other alerts with it.
func (j *judge) bury(m *state.Status) {
	ending := m.Tombstone()
	m.State, m.Reason = state.Deleted, deletedReason(ending)
	if !ending.Gone {
		return
	}
	m.Differences, m.Attempts, m.ArmedHolds = nil, nil, nil
	j.closeAll(m, "the resource was deleted")
	if !m.IsRoot() {
		return
	}
	for _, child := range j.family.Members[1:] {
		for _, life := range child.Incarnations {
			if life.Tombstone != nil {
				life.Tombstone.Provisional = false
			}
		}
		if life := child.Current(); life != nil && life.Tombstone == nil {
			life.Tombstone = &state.Tombstone{Operation: ending.Operation, WithParent: true, Gone: true}
			j.bury(child)
		}
	}
}

func deletedReason(ending *state.Tombstone) string {
	op := ending.Operation
	switch {
	case ending.WithParent:
		return "deleted with its parent"
	case op.ID == "":
		return "found gone at " + when(op.Time)
	}
	return "deleted by " + cmp.Or(op.Principal, "someone unknown") + " at " + when(op.Time)
}

// reprieve undoes an ending whose operation failed.
func (j *judge) reprieve(m *state.Status, life *state.Incarnation) {
	ending := life.Tombstone
	j.resolveDeletion(deletionKey(m, life), ending.Operation, "the deletion failed")
	m.UsedHolds = slices.DeleteFunc(m.UsedHolds, func(id string) bool { return id == ending.Hold })
	life.Tombstone = nil
	m.Incarnations = slices.DeleteFunc(m.Incarnations, func(other state.Incarnation) bool { return other.Inferred && other.Tombstone == nil })
	if m.Tombstone() == nil {
		m.State, m.Reason = state.Unknown, "a deletion failed, and it has not been read since"
	}
	for _, child := range j.family.Members[1:] {
		// One that was deleted meanwhile did not go with its parent after all.
		if gone := child.Tombstone(); m.IsRoot() && m.Tombstone() == nil && gone != nil && gone.WithParent && !gone.Operation.IsRoot() {
			j.record(gone.Operation, j.deletion(gone.Operation))
		}
	}
}

// leadUpPeriod is how far back a deletion's story goes.
const leadUpPeriod = 30 * 24 * time.Hour

func (j *judge) leadUp(m *state.Status, deletion audit.Operation) []state.Event {
	events := slices.DeleteFunc(slices.Clone(m.Events), func(event state.Event) bool {
		return deletion.Time.Sub(event.At) > leadUpPeriod
	})
	if m.IsRoot() {
		events = append(events, j.childrenGoneBefore(deletion)...)
		slices.SortStableFunc(events, func(a, b state.Event) int { return a.At.Compare(b.At) })
	}
	if m.Live == nil || !m.Live.Protected {
		return events
	}
	// No read came between the two steps, but the deletion could not have been accepted otherwise.
	event := state.Event{At: deletion.Time, What: "deletion protection, on at the last read, had been switched off"}
	for _, op := range j.control().Unjudged {
		if op.Hint == audit.HintProtectionOff {
			event = state.Event{At: op.Time, What: protectionOff, By: op.Principal}
		}
	}
	return append(events, event)
}

// childrenGoneBefore finds the first steps of a teardown: Terraform deletes the children, and then their parent.
func (j *judge) childrenGoneBefore(deletion audit.Operation) (events []state.Event) {
	for _, child := range j.departures() {
		if deletion.Time.Sub(child.At).Abs() < time.Hour {
			events = append(events, state.Event{At: child.At, What: child.Ref.String() + " was deleted", By: child.By})
		}
	}
	return latest(events, 10)
}

const protectionOff = "deletion protection was switched off"
