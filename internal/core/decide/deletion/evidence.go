package deletion

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// untraceableAfter is how long an operation is still polled although Google answers that it is not found.
const untraceableAfter = 15 * time.Minute

// AddCall adds a call to the evidence, and derives the timeline again.
func AddCall(d *draft.Draft, op audit.Operation) {
	add(d, timeline.Call{Operation: op})
	Derive(d)
}

// add stores a call with the resource that it names. An unnamed call is stored with the root.
func add(d *draft.Draft, call timeline.Call) {
	if call.NameInferred {
		// The name was inferred, and came back through the history. It is not evidence, and may be inferred differently next time.
		call.Name, call.Host, call.NameInferred = "", "", false
	}
	if summary := summaryFor(d, call.ID); summary != nil && summary.Undecided && call.Name == "" {
		// The child's own status may have been lost since an audit entry named the child.
		call.Ref = summary.Ref
	}
	if call.Verb == audit.Delete && mergeIntoClosed(d, call.Operation) {
		return
	}
	var known timeline.Call
	for _, m := range d.Family.Members {
		if m.Evidence.Call(call.ID).ID != "" {
			known = m.Evidence.Take(call.ID)
		}
	}
	call = known.Merge(call)
	switch {
	case call.Verb == audit.Delete && call.Refused():
		// The history remembers the failure, so an audit entry that arrives later is merged with it.
		d.Control().ChildDeletions = slices.DeleteFunc(d.Control().ChildDeletions, func(child state.ChildDeletion) bool {
			return slices.Contains(child.Operations, call.ID)
		})
	case call.Name != "":
		m := d.Member(call.Ref)
		m.Seen = m.Seen || !call.Refused()
		m.Evidence.Add(call)
		noteUnlisted(d, m)
	case call.Verb == audit.Delete && (known.ID != "" || summaryFor(d, call.ID) == nil):
		d.Root().Evidence.Add(call)
	}
}

// noteUnlisted records a child as absent from the first list after each of its creations, where that list did not have it.
// No sighting was stored at the time, because the creation was not yet known.
func noteUnlisted(d *draft.Draft, m *state.Status) {
	if m.IsRoot() || m.Newer {
		return
	}
	createdAgain := d.Now
	for _, call := range slices.Backward(m.Evidence.Calls) {
		if call.Verb != audit.Create || call.Outcome != audit.Succeeded || !m.ForgottenUntil.Before(call.Time) {
			continue
		}
		list := state.Find(d.Control().Lists, func(list timeline.Read) bool { return call.End.Add(timeline.ClockSkew).Before(list.Began) })
		sighted := func(s timeline.Sighting) bool {
			return !s.First.After(createdAgain) && (s.Ongoing || !s.Last.Before(list.Began))
		}
		if list != nil && !list.Ended.After(createdAgain) && !slices.ContainsFunc(m.Evidence.Sightings, sighted) {
			absent := timeline.Sighting{Seen: timeline.Seen{Absent: true}, First: list.Began, FirstEnded: list.Ended, Last: list.Began}
			m.Evidence.Sightings = append(m.Evidence.Sightings, absent)
			slices.SortStableFunc(m.Evidence.Sightings, func(a, b timeline.Sighting) int { return a.First.Compare(b.First) })
		}
		createdAgain = call.Time
	}
}

// mergeIntoClosed reports whether op belongs to a closed deletion, and adds what it can to that deletion's record.
func mergeIntoClosed(d *draft.Draft, op audit.Operation) bool {
	for m, generation := range Deleted(d.Family) {
		r := generation.Deletion
		if !r.Closed || r.Operation.Kind != op.Kind {
			continue
		}
		unexplained := r.Operation.ID == "" && r.Candidates == nil && draft.Touches(op, m) && !op.Refused()
		switch {
		case r.Operation.ID == op.ID && !op.Refused():
			r.Operation = r.Operation.Merge(op)
		case unexplained && r.Overlaps(timeline.Deletion{Earliest: op.Time, Latest: op.Time, GoneBy: op.End}):
			op.Ref, op.NameInferred = m.Ref, op.Name == ""
			r.Operation = op
		case !r.MayBe(op.ID):
			continue
		case r.CountedAs != "" && r.CountedAs != op.ID && op.Name == "" && !r.GoneBy.After(d.Root().ForgottenUntil):
			// The deletion accounts for one call only, and the record of the others was lost with the root's status.
			continue
		}
		return true
	}
	return false
}

// AddOperations adds what this read learned from polls and from the list of operations. Derive must follow.
func AddOperations(d *draft.Draft) {
	for _, id := range slices.Sorted(maps.Keys(d.Facts.Polled)) {
		call, polled := callOf(d, id), d.Facts.Polled[id]
		age := d.Now.Sub(call.Time)
		switch {
		case call.ID == "":
		case polled.OK():
			update(d, call, polled.Value)
		case cloud.FaultOf(polled.Err) == cloud.NotFound && age > untraceableAfter, age > state.Day:
			call.Untraceable = true
			add(d, call)
		}
	}
	control := d.Control()
	for _, child := range control.ChildDeletions {
		if child.Undecided && cmp.Or(d.Family.Member(child.Ref), &state.Status{}).Newer {
			// The call was in the child's own status, which can no longer be read.
			d.WantOperations()
		}
	}
	if !d.Facts.Operations.OK() {
		return
	}
	// The last list was read a little before it was stored.
	unlisted := control.OperationsListedAt.Add(-3 * time.Minute)
	control.OperationsListedAt, control.ListOperations = d.Now, false
	for _, op := range slices.Backward(d.Facts.Operations.Value) {
		call, recent := callOf(d, op.ID), !op.Done() || op.End.After(control.OperationsSince)
		newCreate := op.Verb == audit.Create && op.Done() && !op.End.Before(unlisted)
		unsummarized := op.IsRoot() || !op.Done() || op.End.After(control.SummariesSince)
		switch summary := summaryFor(d, op.ID); {
		case call.ID != "" || summary != nil && summary.Undecided:
			update(d, call, op)
		case !op.Kind.HasStatus() || summary != nil:
		case newCreate && recent && op.Name != "":
			// The operation names a child that may have been created and deleted between two lists.
			add(d, timeline.Call{Operation: op})
			d.Reconcile = d.Reconcile || !op.IsRoot() && !d.Facts.Children.Tried && !control.ListChildren
			control.ListChildren = control.ListChildren || !op.IsRoot()
		case op.Hint == audit.HintPromote && recent:
			add(d, timeline.Call{Operation: op})
		case op.Verb != audit.Delete || op.Refused() || cannotStore(d, op):
		case recent && unsummarized || endsCurrent(d.Family.Member(op.Ref), op):
			add(d, timeline.Call{Operation: op})
		default:
			noteEarlierDrop(d, op)
		}
	}
	addCreation(d)
}

// addCreation adds the listed creation of a root whose own time of creation was never read, or has been forgotten.
// Otherwise what was dropped from an earlier instance of that name would count as lost with this one.
func addCreation(d *draft.Draft) {
	generations := d.Root().Generations
	if len(generations) == 0 || !cmp.Or(generations[0].Created, generations[0].NotBefore).IsZero() {
		return
	}
	latest := state.Find(d.Facts.Operations.Value, func(op audit.Operation) bool {
		return op.IsRoot() && op.Verb == audit.Create && op.Outcome == audit.Succeeded && !op.Time.After(generations[0].ExistedBy)
	})
	if latest != nil {
		add(d, timeline.Call{Operation: *latest})
	}
}

// endsCurrent reports whether a delete call, however old, ended the latest generation of m. m may be nil.
func endsCurrent(m *state.Status, op audit.Operation) bool {
	existedBefore := m != nil && m.Current() != nil && op.Time.After(m.Current().ExistedBy)
	return existedBefore && (m.Deletion() == nil || m.Deletion().Operation.ID == "")
}

// update merges the operation as Google reports it now into the stored call. That makes up for a last audit entry that has not arrived.
func update(d *draft.Draft, call timeline.Call, op audit.Operation) {
	if merged := call.Operation.Merge(op); merged.Verb == audit.Delete && merged.Refused() {
		d.Record(merged, classifyFailed(d, merged))
		return
	}
	add(d, timeline.Call{Operation: op})
}

func callOf(d *draft.Draft, id string) timeline.Call {
	for _, m := range d.Family.Members {
		if call := m.Evidence.Call(id); call.ID != "" {
			return call
		}
	}
	return timeline.Call{}
}

// AddSighting adds what this read showed of m. live is nil if m is absent. The caller must then advance the family's ReadAt or ListedAt.
func AddSighting(d *draft.Draft, m *state.Status, live *cloud.Resource) {
	seen := timeline.Seen{Absent: true}
	if live != nil {
		seen = timeline.Seen{
			Created: live.CreateTime, Creating: live.Phase == cloud.Creating, Deleting: live.Phase == cloud.Deleting,
			Replica: live.Role != "", Managed: live.Transient, ManagesChildren: live.ManagesChildren,
		}
	}
	if run := ongoing(m); run != nil && run.Equal(seen) {
		return
	}
	endRun(d, m)
	r := m.Deletion()
	wentWithParentLater := r != nil && r.WithParent && d.Facts.ReadAt.Before(r.Earliest)
	if seen.Absent && !m.Alive() && !wentWithParentLater {
		return
	}
	run := timeline.Sighting{Seen: seen, First: d.Facts.ReadAt, FirstEnded: d.Now, Last: d.Facts.ReadAt, Ongoing: live != nil}
	if !m.IsRoot() {
		run.NotBefore = d.Control().ListedAt
	}
	m.Evidence.Sightings = append(m.Evidence.Sightings, run)
}

// ongoing returns the sighting that includes the family's latest read, or nil.
func ongoing(m *state.Status) *timeline.Sighting {
	if n := len(m.Evidence.Sightings); n > 0 && m.Evidence.Sightings[n-1].Ongoing {
		return &m.Evidence.Sightings[n-1]
	}
	return nil
}

// endRun ends m's ongoing sighting at the last read, so that later reads of the family do not extend it.
func endRun(d *draft.Draft, m *state.Status) {
	if run := ongoing(m); run != nil {
		run.Extend(lastRead(d, m))
		run.Ongoing = false
	}
}

// lastRead is the latest stored read that would have shown m.
func lastRead(d *draft.Draft, m *state.Status) timeline.Read {
	if m.IsRoot() {
		return timeline.Read{Began: d.Control().ReadAt}
	}
	return d.Control().LastList()
}
