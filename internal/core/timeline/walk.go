package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
)

const (
	// staleReadsFor is how long after a deletion a read that still shows the resource is treated as stale.
	staleReadsFor = 20 * time.Minute
	// longestRead is the longest that a read may take.
	longestRead = 2 * time.Minute
	// longestDeletion is how long before its last audit entry a deletion may have begun.
	longestDeletion = time.Hour
)

// walker goes through one name's evidence in order of time, and divides it into generations.
type walker struct {
	Name
	// parents are the deletions of a child's instance or cluster. unnamedCalls may have deleted any child.
	parents      []Deletion
	unnamedCalls []Call
	spans        []Span
	// parentGone is the latest deletion of the parent that the walk has passed.
	parentGone *Deletion
}

// step is one piece of evidence at its place in time.
type step struct {
	at   time.Time
	take func()
}

func walk(name Name, parents []Deletion, unnamedCalls []Call) []Span {
	w := &walker{Name: name, parents: parents, unnamedCalls: unnamedCalls}
	steps := w.steps()
	slices.SortStableFunc(steps, func(a, b step) int { return a.at.Compare(b.at) })
	for _, step := range steps {
		step.take()
	}
	for _, span := range w.spans {
		if span.Deletion != nil {
			span.Deletion.Replica = span.seen.Replica && !w.promoted(span)
		}
	}
	return w.spans
}

// promoted reports whether a replica may have become a primary after its last read.
func (w *walker) promoted(span Span) bool {
	return slices.ContainsFunc(w.Calls, func(c Call) bool {
		promotes := c.Hint == audit.HintPromote && !c.Refused()
		sinceRead := !c.Done() || !c.End.Add(longestRead).Before(span.presentAt)
		return promotes && sinceRead && c.Time.After(span.Created) && c.Time.Before(span.Deletion.Latest)
	})
}

// steps places each read at the latest time that it can have been made, so a call that sorts after the read certainly came after it.
// Whether a read certainly came after an earlier call is decided by when the read began.
func (w *walker) steps() (steps []step) {
	var closedAt time.Time
	for _, closed := range w.Closed {
		closedAt = Later(closedAt, closed.GoneBy)
	}
	for _, call := range w.Calls {
		switch {
		case call.Name == "" || call.Refused():
		case call.Verb == audit.Delete:
			steps = append(steps, step{call.Time, func() { w.onDelete(call) }})
		case call.Verb == audit.Create && call.Done() && !call.Time.Before(closedAt):
			steps = append(steps, step{call.Time, func() { w.onCreate(call) }})
		}
	}
	for _, s := range w.Sightings {
		if !s.Created.IsZero() && !s.Created.Before(closedAt) {
			steps = append(steps, step{s.Created, func() { w.onCreateTime(s.Created) }})
		}
		lastEnded := Later(Later(s.Last, s.LastEnded), s.FirstEnded)
		steps = append(steps,
			step{s.FirstEnded.Add(ClockSkew), func() { w.onRead(s, s.First, s.FirstEnded) }},
			step{lastEnded.Add(ClockSkew), func() { w.onRead(s, s.Last, lastEnded) }})
	}
	for i, parent := range w.parents {
		if parent.Gone() {
			steps = append(steps, step{parent.Latest, func() { w.parentGone = &w.parents[i]; w.endWithParent() }})
		}
	}
	return steps
}

// last returns the latest generation. If there is none yet, it returns a deleted placeholder, so that the next evidence begins one.
func (w *walker) last() *Span {
	if len(w.spans) > 0 {
		return &w.spans[len(w.spans)-1]
	}
	if len(w.Closed) > 0 {
		return &Span{Deletion: new(w.Closed[len(w.Closed)-1])}
	}
	return &Span{Deletion: &Deletion{}}
}

// begin starts a generation, which proves that the previous generation is gone.
func (w *walker) begin(notBefore, existedBy time.Time) *Span {
	before := w.last().Deletion
	before.GoneBy = cmp.Or(before.GoneBy, existedBy)
	if before.Earliest.Before(existedBy) {
		notBefore = Later(notBefore, before.Earliest)
	}
	w.spans = append(w.spans, Span{Generation: Generation{NotBefore: notBefore, ExistedBy: existedBy}})
	return w.last()
}

// markGone ends the latest generation by the given time, although no call explains the deletion.
func (w *walker) markGone(goneBy time.Time) {
	last := w.last()
	found := audit.Operation{Time: goneBy, Ref: w.Ref, Verb: audit.Delete, Outcome: audit.Succeeded}
	last.Deletion = &Deletion{Operation: found, Earliest: Earlier(last.lastGoodAt, goneBy), Latest: goneBy, GoneBy: goneBy}
}

func (w *walker) endWithParent() {
	parent, last := w.parentGone, w.last()
	if last.Deletion == nil {
		last.Deletion = deletedWith(parent)
	}
	last.Deletion.GoneBy = cmp.Or(last.Deletion.GoneBy, parent.GoneBy)
}

func deletedWith(parent *Deletion) *Deletion {
	return &Deletion{Operation: parent.Operation, Earliest: parent.Earliest, Latest: parent.Latest, WithParent: true}
}

// endIfOrphaned ends a child whose first evidence sorts after its parent's deletion began, but dates from before that deletion ended.
func (w *walker) endIfOrphaned(dating time.Time) {
	if w.parentGone != nil && !dating.After(w.parentGone.GoneBy) {
		w.endWithParent()
	}
}

func (w *walker) onDelete(call Call) {
	last := w.last()
	previous := last.Deletion
	unexplained := previous != nil && previous.Operation.ID == "" && !previous.WithParent
	switch {
	case previous == nil:
	case len(w.spans) == 0:
		last = w.begin(time.Time{}, call.Time)
	case previous.WithParent && !call.Time.After(previous.GoneBy):
		// While deleting a parent, the service deletes some children by separate calls.
	case unexplained && !call.startKnown() && call.Time.Sub(previous.Latest) < longestDeletion:
		// A read found the resource gone shortly before the call ended, so this is the same deletion.
	default:
		last = w.begin(time.Time{}, call.Time)
	}
	last.Deletion, last.untraceable = deletionBy(call, last.lastGoodAt), call.Untraceable && !call.Done()
	if parent := parentDeletionDuring(w.parents, call); parent != nil {
		last.Deletion.WithParent, last.Deletion.GoneBy = true, cmp.Or(last.Deletion.GoneBy, parent.GoneBy)
	}
}

func (w *walker) onCreate(call Call) {
	if last, parent := w.last(), parentDeletionDuring(w.parents, call); last.Deletion == nil && parent != nil && !parent.Gone() {
		// The parent's deletion must have ended by now. Unless it turns out to have failed, it explains why the name was free.
		last.Deletion = deletedWith(parent)
	} else if last.Deletion == nil {
		if !w.provesDeletion(call, last.lastGoodAt) {
			return
		}
		w.markGone(call.Time)
	}
	span := w.begin(call.Time, Later(call.End, call.Time))
	span.lastGoodAt, span.presentAt = call.Time, span.ExistedBy.Add(ClockSkew)
	w.endIfOrphaned(call.Time)
}

// provesDeletion reports whether creating a name that was in use proves that the resource was deleted in between.
func (w *walker) provesDeletion(create Call, lastGoodAt time.Time) bool {
	if w.Ref.Kind.Definition().Account {
		// Creating a user that exists may succeed, and only set its password.
		window := &Deletion{Operation: create.Operation, Earliest: lastGoodAt, Latest: create.Time}
		return slices.ContainsFunc(w.unnamedCalls, window.fits)
	}
	// An instance or cluster has a creation time, so its next read is better evidence.
	return create.startKnown() && !w.Ref.IsRoot()
}

// onCreateTime handles Google's creation time, which differs for each generation.
func (w *walker) onCreateTime(at time.Time) {
	last := w.last()
	if last.Created.Equal(at) {
		return
	}
	if last.Deletion == nil && (!last.Created.IsZero() || at.After(last.presentAt)) {
		w.markGone(at)
	}
	if last.Deletion != nil {
		last = w.begin(time.Time{}, at)
	}
	last.Created, last.ExistedBy, last.lastGoodAt, last.presentAt = at, at, at, at.Add(ClockSkew)
}

// onRead handles one read of a sighting. The read was made between the two times.
func (w *walker) onRead(s Sighting, began, ended time.Time) {
	last := w.last()
	if s.Absent {
		w.onAbsent(began, ended)
		return
	}
	if s.Created.Before(last.Created) && !s.Created.IsZero() {
		// A stale read showed the previous generation.
		return
	}
	if last.Deletion != nil && last.outlivedDeletion(s, began) {
		last.Deletion = nil
	}
	if last.Deletion != nil && (len(w.spans)+len(w.Closed) == 0 || !last.mayStillShow(s, began)) {
		last = w.begin(s.NotBefore, began)
		w.endIfOrphaned(began.Add(-ClockSkew))
	}
	last.Created, last.FirstSeen, last.seen = cmp.Or(last.Created, s.Created), cmp.Or(last.FirstSeen, began), s.Seen
	last.presentAt = began
	if !s.Deleting {
		last.lastGoodAt = Later(last.lastGoodAt, began)
	}
}

// outlivedDeletion reports whether the same resource is still there long after a delete call whose outcome cannot be looked up.
func (s *Span) outlivedDeletion(seen Sighting, at time.Time) bool {
	return s.untraceable && !s.Deletion.Gone() && !seen.Created.IsZero() && !seen.Deleting && at.Sub(s.Deletion.Latest) > staleReadsFor
}

// mayStillShow reports whether a read that began at the given time may show this deleted generation, rather than a new one.
func (s *Span) mayStillShow(seen Sighting, at time.Time) bool {
	if !s.Deletion.Gone() {
		return !s.untraceable || seen.Deleting || at.Sub(s.Deletion.Latest) <= staleReadsFor
	}
	if seen.Deleting || !seen.Created.IsZero() {
		return at.Sub(s.Deletion.GoneBy) < staleReadsFor
	}
	return !at.After(s.Deletion.GoneBy.Add(ClockSkew))
}

func (w *walker) onAbsent(began, ended time.Time) {
	last := w.last()
	wentWithParent := last.Deletion != nil && last.Deletion.WithParent && last.Deletion.Operation.IsRoot()
	switch {
	case wentWithParent && began.Before(last.Deletion.Earliest) && began.After(last.presentAt):
		// The child was already missing from a list that was read just before its parent's deletion.
		w.markGone(Earlier(ended, last.Deletion.Earliest))
	case last.Deletion != nil:
		last.Deletion.GoneBy = cmp.Or(last.Deletion.GoneBy, ended)
	case began.Before(last.presentAt):
		// The read may have been made before the resource was created.
	case last.seen.Creating && w.failedToCreate(last):
		w.spans = w.spans[:len(w.spans)-1]
	default:
		w.markGone(ended)
	}
}

func (w *walker) failedToCreate(span *Span) bool {
	return slices.ContainsFunc(w.Calls, func(c Call) bool {
		return c.Verb == audit.Create && c.Outcome == audit.Failed && !c.End.Add(ClockSkew).Before(span.presentAt)
	})
}
