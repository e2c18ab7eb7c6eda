package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

const (
	// staleReadsFor is how long after a deletion a read of the same resource is put down to lag.
	staleReadsFor = 20 * time.Minute
	// longestRead is how long after it began a read may have been answered.
	longestRead = 2 * time.Minute
	// longestDeletion is how long before its last entry a deletion may have begun.
	longestDeletion = time.Hour
)

// walker takes one name's evidence in order of time, and cuts it into generations.
type walker struct {
	Name
	// parents are the deletions of a child's instance or cluster, and nameless the calls that may have deleted any child.
	parents  []Deletion
	nameless []Call
	spans    []Span
	// parentGone is the latest of parents that the walk has passed.
	parentGone *Deletion
}

// step is one piece of evidence at its place in time.
type step struct {
	at   time.Time
	take func()
}

func walk(name Name, parents []Deletion, nameless []Call) []Span {
	w := &walker{Name: name, parents: parents, nameless: nameless}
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
		sinceRead := !c.Done() || !c.End.Add(longestRead).Before(span.presentAt)
		return c.Hint == audit.HintPromote && !c.Refused() && sinceRead && c.Time.After(span.Created) && c.Time.Before(span.Deletion.Latest)
	})
}

// steps places a read as late as it can have been made, so that a call which sorts after it certainly came after it.
// Whether it certainly came after an earlier call is judged by when it began.
func (w *walker) steps() (steps []step) {
	var closedAt time.Time
	for _, closed := range w.Closed {
		closedAt = later(closedAt, closed.GoneBy)
	}
	for _, call := range w.Calls {
		switch {
		case call.Name == "" || call.Refused():
		case call.Verb == audit.Delete:
			steps = append(steps, step{call.Time, func() { w.deleted(call) }})
		case call.Verb == audit.Create && call.Done() && !call.Time.Before(closedAt):
			steps = append(steps, step{call.Time, func() { w.created(call) }})
		}
	}
	for _, s := range w.Sightings {
		if !s.Created.IsZero() && !s.Created.Before(closedAt) {
			steps = append(steps, step{s.Created, func() { w.createdAt(s.Created) }})
		}
		steps = append(steps,
			step{s.FirstEnded.Add(ClockSkew), func() { w.read(s, s.First, s.FirstEnded) }},
			step{later(s.Last, s.FirstEnded).Add(ClockSkew), func() { w.read(s, s.Last, later(s.Last, s.FirstEnded)) }})
	}
	for i, parent := range w.parents {
		if parent.Gone() {
			steps = append(steps, step{parent.Latest, func() { w.parentGone = &w.parents[i]; w.endWithParent() }})
		}
	}
	return steps
}

// last returns the latest generation or, before the first, one that has ended.
func (w *walker) last() *Span {
	if len(w.spans) > 0 {
		return &w.spans[len(w.spans)-1]
	}
	if len(w.Closed) > 0 {
		return &Span{Deletion: new(w.Closed[len(w.Closed)-1])}
	}
	return &Span{Deletion: &Deletion{}}
}

// begin starts a generation, which shows that the one before has gone.
func (w *walker) begin(notBefore, existedBy time.Time) *Span {
	before := w.last().Deletion
	before.GoneBy = cmp.Or(before.GoneBy, existedBy)
	if before.Earliest.Before(existedBy) {
		notBefore = later(notBefore, before.Earliest)
	}
	w.spans = append(w.spans, Span{Generation: Generation{NotBefore: notBefore, ExistedBy: existedBy}})
	return w.last()
}

// cut ends the latest generation by the given time, although no call explains that.
func (w *walker) cut(goneBy time.Time) {
	last := w.last()
	last.Deletion = foundGone(w.Ref, last.intactAt, goneBy)
}

func foundGone(ref resource.Ref, intactAt, goneBy time.Time) *Deletion {
	found := audit.Operation{Time: goneBy, Ref: ref, Verb: audit.Delete, Outcome: audit.Succeeded}
	return &Deletion{Operation: found, Earliest: earlier(intactAt, goneBy), Latest: goneBy, GoneBy: goneBy}
}

func (w *walker) endWithParent() {
	parent, last := w.parentGone, w.last()
	if last.Deletion == nil {
		last.Deletion = takenBy(parent)
	}
	last.Deletion.GoneBy = cmp.Or(last.Deletion.GoneBy, parent.GoneBy)
}

func takenBy(parent *Deletion) *Deletion {
	return &Deletion{Operation: parent.Operation, Earliest: parent.Earliest, Latest: parent.Latest, WithParent: true}
}

// endIfOrphaned is for a child of which the first word comes after its parent's deletion, and dates from before that ended.
func (w *walker) endIfOrphaned(dating time.Time) {
	if w.parentGone != nil && !dating.After(w.parentGone.GoneBy) {
		w.endWithParent()
	}
}

func (w *walker) deleted(call Call) {
	last := w.last()
	switch earlier := last.Deletion; {
	case earlier == nil:
	case len(w.spans) == 0:
		last = w.begin(time.Time{}, call.Time)
	case earlier.WithParent && !call.Time.After(earlier.GoneBy):
		// The service deletes some children by calls of their own as their parent goes.
	case earlier.Operation.ID == "" && !earlier.WithParent && !call.startKnown() && call.Time.Sub(earlier.Latest) < longestDeletion:
		// A read found it gone a little before the call ended.
	default:
		last = w.begin(time.Time{}, call.Time)
	}
	last.Deletion, last.untraceable = deletionBy(call, last.intactAt), call.Untraceable && !call.Done()
	if parent := during(w.parents, call); parent != nil {
		last.Deletion.WithParent, last.Deletion.GoneBy = true, cmp.Or(last.Deletion.GoneBy, parent.GoneBy)
	}
}

func (w *walker) created(call Call) {
	if last, parent := w.last(), during(w.parents, call); last.Deletion == nil && parent != nil && !parent.Gone() {
		// The parent's deletion must have ended by now, and explains this unless it turns out to have failed.
		last.Deletion = takenBy(parent)
	} else if last.Deletion == nil {
		// The read that showed it last may have been answered only after this call.
		intactAt := later(last.intactAt.Add(-longestRead), earlier(last.intactAt, last.ExistedBy))
		if !w.provesDeletion(call, intactAt) {
			return
		}
		last.intactAt = intactAt
		w.cut(call.Time)
	}
	span := w.begin(call.Time, later(call.End, call.Time))
	span.intactAt, span.presentAt = call.Time, span.ExistedBy.Add(ClockSkew)
	w.endIfOrphaned(call.Time)
}

// provesDeletion reports whether a create of a name that was in use shows that it was deleted meanwhile.
func (w *walker) provesDeletion(create Call, intactAt time.Time) bool {
	if w.Ref.Kind.Definition().Account {
		// Creating a user that exists may succeed, and only set its password.
		window := &Deletion{Operation: create.Operation, Earliest: intactAt, Latest: create.Time}
		return slices.ContainsFunc(w.nameless, window.fits)
	}
	// An instance or cluster has a time of creation, so the next read is the better witness.
	return create.startKnown() && !w.Ref.IsRoot()
}

// createdAt takes in Google's own time of creation, which differs for each generation.
func (w *walker) createdAt(at time.Time) {
	last := w.last()
	if last.Created.Equal(at) {
		return
	}
	if last.Deletion == nil && (!last.Created.IsZero() || at.After(last.presentAt)) {
		w.cut(at)
	}
	if last.Deletion != nil {
		last = w.begin(time.Time{}, at)
	}
	last.Created, last.ExistedBy, last.intactAt, last.presentAt = at, at, at, at.Add(ClockSkew)
}

// read takes in one read of a run, which was made between the two times.
func (w *walker) read(s Sighting, began, ended time.Time) {
	last := w.last()
	if s.Absent {
		w.absent(began, ended)
		return
	}
	if s.Created.Before(last.Created) && !s.Created.IsZero() {
		// A lagging read showed the generation before.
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
		last.intactAt = later(last.intactAt, began)
	}
}

// outlivedDeletion reports whether the same resource is still whole long after a call whose outcome nobody can tell.
func (s *Span) outlivedDeletion(seen Sighting, at time.Time) bool {
	return s.untraceable && !s.Deletion.Gone() && !seen.Created.IsZero() && !seen.Deleting && at.Sub(s.Deletion.Latest) > staleReadsFor
}

// mayStillShow reports whether a read that began at the given time may be of this generation, although that was deleted.
func (s *Span) mayStillShow(seen Sighting, at time.Time) bool {
	if !s.Deletion.Gone() {
		return !s.untraceable || seen.Deleting || at.Sub(s.Deletion.Latest) <= staleReadsFor
	}
	if seen.Deleting || !seen.Created.IsZero() {
		return at.Sub(s.Deletion.GoneBy) < staleReadsFor
	}
	return !at.After(s.Deletion.GoneBy.Add(ClockSkew))
}

func (w *walker) absent(began, ended time.Time) {
	switch last := w.last(); {
	case last.Deletion != nil && last.Deletion.WithParent && last.Deletion.Operation.IsRoot() && began.Before(last.Deletion.Earliest) && began.After(last.presentAt):
		// A list that was read just before its parent's deletion lacked it already.
		w.cut(earlier(ended, last.Deletion.Earliest))
	case last.Deletion != nil:
		last.Deletion.GoneBy = cmp.Or(last.Deletion.GoneBy, ended)
	case began.Before(last.presentAt):
		// The read may have been made before it was created.
	case last.seen.Creating && w.failedToCreate(last):
		w.spans = w.spans[:len(w.spans)-1]
	default:
		w.cut(ended)
	}
}

func (w *walker) failedToCreate(span *Span) bool {
	return slices.ContainsFunc(w.Calls, func(c Call) bool {
		return c.Verb == audit.Create && c.Outcome == audit.Failed && !c.End.Add(ClockSkew).Before(span.presentAt)
	})
}
