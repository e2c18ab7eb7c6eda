package deletion

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Derive replaces every member's generations with those that the evidence now implies. Each deletion keeps what was issued for it.
func Derive(d *draft.Draft) {
	members, control := d.Family.Members, d.Control()
	names := state.Map(members, func(m *state.Status) timeline.Name { return nameOf(d, m) })
	anyChild := map[resource.Kind][]timeline.Excuse{}
	for _, call := range d.Root().Evidence.Calls {
		if _, listed := anyChild[call.Kind]; call.Name == "" && !listed {
			used := slices.DeleteFunc(slices.Clone(control.Unnamed), func(r *state.DeletionRecord) bool { return r.Operation.Kind != call.Kind })
			anyChild[call.Kind] = append(excusesFor(d, statusOf(d, call.Ref)), usedExcuses(d, used)...)
		}
	}
	resolved := timeline.Resolve(names, anyChild, d.Now)

	var before, after []deletedGeneration
	for m, generation := range Deleted(d.Family) {
		if !generation.Deletion.Closed {
			before = append(before, deletedGeneration{m, *generation})
		}
	}
	derived := make([][]state.Generation, len(members))
	for i, m := range members {
		derived[i] = slices.DeleteFunc(slices.Clone(m.Generations), func(g state.Generation) bool { return g.Deletion == nil || !g.Deletion.Closed })
		for _, span := range resolved.Names[i] {
			generation := state.Generation{Generation: span.Generation}
			if span.Deletion != nil {
				generation.Deletion = &state.DeletionRecord{Deletion: *span.Deletion}
				after = append(after, deletedGeneration{m, generation})
			}
			derived[i] = append(derived[i], generation)
		}
	}
	unnamed := slices.DeleteFunc(slices.Clone(control.Unnamed), func(r *state.DeletionRecord) bool { return !r.Closed })
	for _, deletion := range resolved.Unnamed {
		record := &state.DeletionRecord{Deletion: deletion}
		unnamed, after = append(unnamed, record), append(after, deletedGeneration{statusOf(d, deletion.Operation.Ref), state.Generation{Deletion: record}})
	}
	carryOver(d, before, after)

	control.Unnamed = unnamed
	for i, m := range members {
		replace(d, m, derived[i])
	}
	dateLosses(d)
}

func nameOf(d *draft.Draft, m *state.Status) timeline.Name {
	name := timeline.Name{Ref: m.Ref, Evidence: m.Evidence}
	if ongoing(m) != nil {
		name.Sightings = slices.Clone(name.Sightings)
		name.Sightings[len(name.Sightings)-1].Extend(lastRead(d, m))
	}
	var records []*state.DeletionRecord
	for _, generation := range m.Generations {
		if r := generation.Deletion; r != nil && r.Closed {
			name.Closed = append(name.Closed, r.Deletion)
		} else if r != nil {
			records = append(records, r)
		}
	}
	name.Excuses = append(excusesFor(d, m), usedExcuses(d, records)...)
	return name
}

// deletedGeneration pairs a deleted generation with its resource's status.
type deletedGeneration struct {
	status *state.Status
	state.Generation
}

// identityTests are the ways to recognise a newly derived deletion as a stored one, the most reliable first.
// An alert that a row of history names stays with that operation, whichever resource the evidence now assigns the operation to.
var identityTests = []func(before, after deletedGeneration) bool{
	func(before, after deletedGeneration) bool {
		id := before.Deletion.AlertOperation
		return id != "" && after.Deletion.Operation.ID == id && after.Deletion.Operation.Kind == after.status.Kind
	},
	func(before, after deletedGeneration) bool {
		return before.status.Ref == after.status.Ref && slices.Contains(after.Deletion.Candidates, before.Deletion.AlertOperation)
	},
	func(before, after deletedGeneration) bool {
		id := before.Deletion.Operation.ID
		return id != "" && before.status.Ref == after.status.Ref && after.Deletion.Operation.ID == id
	},
	func(before, after deletedGeneration) bool {
		b, a := before.Deletion, after.Deletion
		bothKnown := b.Operation.ID != "" && !b.Operation.NameInferred && !b.WithParent && a.Operation.ID != ""
		return b.AlertOperation == "" && before.status == after.status && !bothKnown && b.Overlaps(a.Deletion)
	},
	func(before, after deletedGeneration) bool {
		return slices.Equal(after.Deletion.Candidates, []string{before.Deletion.AlertOperation})
	},
}

// carryOver gives each derived deletion what was issued for it, and resolves the alerts on deletions that are no longer derived.
func carryOver(d *draft.Draft, before, after []deletedGeneration) {
	for _, same := range identityTests {
		before = slices.DeleteFunc(before, func(old deletedGeneration) bool {
			i := slices.IndexFunc(after, func(e deletedGeneration) bool { return same(old, e) })
			if i >= 0 {
				inherit(d, after[i], old)
				after = slices.Delete(after, i, i+1)
			}
			return i >= 0
		})
	}
	for _, e := range after {
		e.Deletion.Issued = snapshot(d, e)
	}
	for _, old := range before {
		ending := alert.Resolve(old.Deletion.Alert, "the deletion failed")
		if r := old.Deletion; r.Operation.ID == "" || callOf(d, r.Operation.ID).ID != "" {
			ending = alert.Supersede(r.Alert, "later evidence shows that it was no separate deletion")
		}
		resolve(d, old.Deletion, ending)
	}
}

func inherit(d *draft.Draft, e, old deletedGeneration) {
	r, was := e.Deletion, old.Deletion
	r.Issued = was.Issued
	if e.status.Ref != old.status.Ref {
		r.Issued = snapshot(d, e)
		r.Alert, r.AlertOperation, r.AlertOpen, r.RecoveredAs = was.Alert, was.AlertOperation, was.AlertOpen, was.RecoveredAs
		if e.status.Newer {
			// No read will find this deletion again, so no other recovery would be chosen.
			r.Recovery = was.Recovery
		}
		if was.Alert != "" && was.Grade == pages {
			r.Grade = pages
		}
	}
	if !was.AwaitsParent.IsZero() && !r.Expected() {
		r.PrecedingEvents = append(slices.Clip(r.PrecedingEvents), state.Event{At: r.Operation.Time, What: "its parent was scheduled for deletion, which delayed this alert"})
	}
}

// replace gives m its new generations, and the state that follows from them.
func replace(d *draft.Draft, m *state.Status, generations []state.Generation) {
	was, wasAlive := m.Current(), m.Alive()
	m.Generations = generations
	current, deletion := m.Current(), m.Deletion()
	seenAlive := m.Alive() && !current.FirstSeen.IsZero()
	if run := ongoing(m); run != nil && (!seenAlive || current.FirstSeen.After(run.First)) {
		endRun(d, m)
	}
	switch {
	case deletion != nil:
		m.State, m.Reason = state.Deleted, deletion.Reason()
	case m.State == state.Deleted:
		m.State, m.Reason = state.Unknown, "it has not been read since its deletion failed or its name was used again"
	}
	replaced := deletion == nil && was != nil && isNew(d, m, was)
	justDeleted := wasAlive && !m.Alive() || was == nil && deletion != nil
	if replaced || justDeleted {
		m.Differences, m.Policies, m.Violations, m.Risks = nil, nil, nil, nil
		m.KeepRecentWrites(d.Now)
		if deletion != nil && deletion.Expected() {
			d.Close(m, "the resource was deleted, as expected")
		} else {
			d.Supersede(m, "the resource was deleted")
		}
	}
	if replaced {
		m.Live, m.Events, m.DocumentsDigest, m.Suspended, m.Relabelled = nil, nil, "", "", nil
		if m.Password != nil {
			// Version is kept: the secret may get a new version before the new user is first read, and that version must still be written.
			m.Password.ChangedBy = ""
		}
		if m.IsRoot() {
			d.Control().Teardown, d.Control().ListChildren = state.Teardown{}, true
		}
	}
}

// isNew reports whether m's latest generation is newer than the generation that its status describes.
func isNew(d *draft.Draft, m *state.Status, was *state.Generation) bool {
	if len(m.Generations) < 2 {
		return false
	}
	seen := m.Current().FirstSeen
	unread := seen.IsZero() || d.Facts != nil && !seen.Before(d.Facts.ReadAt)
	return unread && (was.Deletion != nil || !was.FirstSeen.Equal(seen))
}
