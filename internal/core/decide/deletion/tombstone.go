package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxIncarnations bounds the record of a name that is used over and over.
const maxIncarnations = 8

func deletedBy(m *state.Status, operationID string) *state.Incarnation {
	for i := range m.Incarnations {
		if tombstone := m.Incarnations[i].Tombstone; tombstone != nil && tombstone.Operation.ID == operationID {
			return &m.Incarnations[i]
		}
	}
	return nil
}

// incarnationAt returns the one that existed when op began. If none is known, or another operation deleted it,
// op is evidence of one more, placed so that it never hides a newer one.
func incarnationAt(m *state.Status, op audit.Operation) *state.Incarnation {
	next := len(m.Incarnations)
	for next > 0 && m.Incarnations[next-1].Created().After(op.Time) {
		next--
	}
	for i := next - 1; i >= 0; i-- {
		if m.Incarnations[i].Inferred {
			continue
		}
		if t := m.Incarnations[i].Tombstone; t == nil || t.WithParent || t.Operation.ID == "" && !t.Operation.Time.Before(op.Time) {
			return &m.Incarnations[i]
		}
		break
	}
	m.Incarnations = slices.Insert(m.Incarnations, next, state.Incarnation{ID: op.ID, FirstSeen: op.Time, Inferred: true})
	if len(m.Incarnations) > maxIncarnations && next > 0 {
		m.Incarnations, next = m.Incarnations[1:], next-1
	}
	return &m.Incarnations[next]
}

// setTombstone records that op deletes the incarnation, or has, and alerts unless that was expected.
func setTombstone(d *draft.Draft, m *state.Status, incarnation *state.Incarnation, op audit.Operation) {
	t := incarnation.Tombstone
	alerted := t != nil && t.Alerts()
	if t == nil || t.WithParent {
		t = newTombstone(d, m, incarnation, op)
		incarnation.Tombstone = t
	}
	if t.Operation.ID == "" || t.Hold != "" && d.Hold(t.Hold).StoredAt.After(op.Time) {
		// Knowing when and by whom overrules what was assumed without.
		m.UsedHolds = slices.DeleteFunc(m.UsedHolds, func(id string) bool { return id == t.Hold })
		t.Expected, t.Hold, t.Provisional = false, "", false
	}
	if t.Operation.ID == "" && op.ID != "" && !m.IsRoot() {
		t.Intact = time.Time{}
	}
	if known := t.Operation; t.Recovery != nil && !t.Recovery.IsEarlierRelease() && (known.ID == "" || op.Time.Before(known.Time)) {
		recheck(d, t)
	}
	if (!t.Gone || !t.Operation.Done()) && op.Done() && m.Kind.Definition().HoldsData {
		recheckAfter(d, m)
	}
	op = t.Operation.Merge(op)
	t.Operation, t.Gone = op, t.Gone || op.Done()
	if t.Alerts() {
		if t.Hold, t.Expected = Expected(d, m, op); t.Hold != "" {
			m.UsedHolds = state.Latest(append(m.UsedHolds, t.Hold), maxIncarnations)
			t.Provisional = !m.IsRoot() && d.Hold(t.Hold).Target == m.Root()
		}
	}
	if t.Alerts() {
		report(d, m, incarnation)
	} else if alerted || t.Expected && !m.IsRoot() {
		// A child's deletion may also have alerted before any entry named it.
		resolve(d, key(m, incarnation), op, "the deletion was expected")
	}
	if incarnation == m.Current() {
		markDeleted(d, m)
	}
}

func newTombstone(d *draft.Draft, m *state.Status, incarnation *state.Incarnation, op audit.Operation) *state.Tombstone {
	earlier := incarnation.Tombstone
	t := &state.Tombstone{Severity: Severity(d, m), Gone: earlier != nil && earlier.Gone}
	if incarnation != m.Current() {
		return t
	}
	if parent := d.Root().Tombstone(); parent != nil && (!m.IsRoot() && !parent.Gone || earlier != nil) {
		t.WithParent = !op.Time.Before(parent.Operation.Time)
		// Even in a burst: should the parent's deletion be failing just now, that commit must see this one.
		d.Control().Marks++
	}
	t.LeadUp = leadUp(d, m, op)
	if m.Live != nil {
		t.Config, t.Retention, t.Replica = m.Live.Config, m.Live.Retention, m.Live.Role != ""
	}
	for _, child := range d.Children() {
		if m.IsRoot() && child.Current() != nil && child.Tombstone() == nil {
			t.Children = append(t.Children, child.String())
		}
	}
	t.KeepChildren(state.MaxChildren)
	return t
}

// markDeleted sets m's state and, once it is really gone, takes its children and its other alerts with it.
func markDeleted(d *draft.Draft, m *state.Status) {
	t := m.Tombstone()
	m.State, m.Reason = state.Deleted, t.Reason()
	if !t.Gone {
		return
	}
	m.Differences, m.Attempts, m.ArmedHolds, m.Policies, m.Violations, m.Risks = nil, nil, nil, nil, nil, nil
	d.Close(m, "the resource was deleted")
	if m.IsRoot() {
		takeChildren(d, t.Operation)
	}
}

func takeChildren(d *draft.Draft, parent audit.Operation) {
	for _, child := range d.Children() {
		for _, incarnation := range child.Incarnations {
			if incarnation.Tombstone != nil {
				incarnation.Tombstone.Provisional = false
			}
		}
		if current := child.Current(); current != nil && current.Tombstone == nil {
			current.Tombstone = &state.Tombstone{Operation: parent, WithParent: true, Gone: true}
			markDeleted(d, child)
		}
	}
}

// removeTombstone undoes a deletion whose operation failed.
func removeTombstone(d *draft.Draft, m *state.Status, incarnation *state.Incarnation) {
	t := incarnation.Tombstone
	resolve(d, key(m, incarnation), t.Operation, "the deletion failed")
	m.UsedHolds = slices.DeleteFunc(m.UsedHolds, func(id string) bool { return id == t.Hold })
	if incarnation.Tombstone = takenWithParent(d, m, incarnation); incarnation.Tombstone != nil && incarnation == m.Current() {
		markDeleted(d, m)
	}
	m.Incarnations = slices.DeleteFunc(m.Incarnations, func(other state.Incarnation) bool { return other.Inferred && other.Tombstone == nil })
	if m.Tombstone() == nil {
		m.State, m.Reason = state.Unknown, "a deletion failed, and it has not been read since"
	}
	for _, child := range d.Children() {
		// One that was deleted meanwhile did not go with its parent after all.
		if gone := child.Tombstone(); m.IsRoot() && m.Tombstone() == nil && gone != nil && gone.WithParent && !gone.Operation.IsRoot() {
			d.Record(gone.Operation, Judge(d, gone.Operation))
		}
	}
}

// takenWithParent returns the tombstone of a child whose parent is gone, or nil. No later read would set it once the parent's name is in use again.
func takenWithParent(d *draft.Draft, m *state.Status, incarnation *state.Incarnation) *state.Tombstone {
	if m.IsRoot() || incarnation.Inferred {
		return nil
	}
	parent := parentAt(d.Root(), incarnation.FirstSeen)
	if parent == nil || parent.Tombstone == nil || !parent.Tombstone.Gone {
		return nil
	}
	if next := createdSince(d.Root(), parent.Created()); !next.IsZero() && !next.After(incarnation.FirstSeen) {
		return nil
	}
	return &state.Tombstone{Operation: parent.Tombstone.Operation, WithParent: true, Gone: true}
}

const (
	// leadUpPeriod is how far back a deletion's alert goes.
	leadUpPeriod = 30 * state.Day
	// ProtectionOff is the event that most often leads up to one.
	ProtectionOff = "deletion protection was switched off"
)

func leadUp(d *draft.Draft, m *state.Status, deletion audit.Operation) []state.Event {
	events := slices.DeleteFunc(slices.Clone(m.Events), func(event state.Event) bool { return deletion.Time.Sub(event.At) > leadUpPeriod })
	if m.IsRoot() {
		events = append(events, childrenGoneBefore(d, deletion)...)
		slices.SortStableFunc(events, func(a, b state.Event) int { return a.At.Compare(b.At) })
	}
	if m.Live == nil || !m.Live.Protected {
		return events
	}
	// No read came between the two steps, but the deletion could not have been accepted otherwise.
	event := state.Event{At: deletion.Time, What: "deletion protection, on at the last read, had been switched off"}
	for _, op := range d.Control().Unjudged {
		if op.Hint == audit.HintProtectionOff {
			event = state.Event{At: op.Time, What: ProtectionOff, By: op.Principal}
		}
	}
	return append(events, event)
}

// childrenGoneBefore finds the first steps of a teardown: Terraform deletes the children, and then their parent.
func childrenGoneBefore(d *draft.Draft, deletion audit.Operation) (events []state.Event) {
	for _, child := range childDeletions(d) {
		if deletion.Time.Sub(child.At).Abs() < incidentPeriod {
			events = append(events, state.Event{At: child.At, What: child.Ref.String() + " was deleted", By: child.By})
		}
	}
	return state.Latest(events, 10)
}
