package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Excuse is a reason not to alert on a deletion, such as an announcement or a rule in the Config. The deletion is still recorded.
type Excuse struct {
	Basis Basis `json:"basis"`
	// ID identifies one stored version of an announcement. For a rule, ID is the pattern.
	ID string `json:"id,omitempty"`
	// By lists the callers that the excuse covers. An empty list covers anyone.
	By []string `json:"by,omitempty"`
	// The excuse covers a deletion that began between From and Until. A zero Until means no end.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Basis is where an excuse comes from.
type Basis string

// The bases.
const (
	// Managed covers a child that the service creates and deletes by itself. Placeholder covers a default child of a new parent.
	Managed     Basis = "managed"
	Placeholder Basis = "placeholder"
	// Ephemeral and Routine are the Config's rules. A routine never covers a primary instance or a cluster.
	Ephemeral Basis = "ephemeral"
	Routine   Basis = "routine"
	// Announced covers one deletion of the resource that it names.
	Announced Basis = "announced"
	// ParentAnnounced is a parent's announcement applied to its children. It covers a child only if the parent is then deleted too.
	ParentAnnounced Basis = "parent-announced"
)

// preference orders the bases: first those that can be used repeatedly, and then the narrowest.
var preference = []Basis{Managed, Placeholder, Ephemeral, Routine, Announced, ParentAnnounced}

const (
	// ParentWait is how long before its parent a child's deletion counts as part of the same teardown.
	ParentWait = time.Hour
	// placeholderPeriod is how long after a parent's creation its default child may be deleted without an alert.
	placeholderPeriod = time.Hour
)

// Covers reports whether the deletion provably began while the excuse was active, and was made by one of the excuse's callers.
func (e Excuse) Covers(d Deletion) bool {
	latest := d.Latest
	if d.Earliest.Before(latest) && len(d.Candidates) == 0 && d.Operation.ID == "" {
		// A family is read when an announcement expires, so whatever that read finds missing was deleted before the expiry.
		latest = Later(d.Earliest, latest.Add(-longestRead))
	}
	byCaller := len(e.By) == 0 || slices.ContainsFunc(e.By, func(p string) bool { return strings.EqualFold(p, d.Operation.Principal) })
	byKind := e.Basis != Routine || d.Replica || !d.Operation.IsRoot()
	whileActive := !d.Earliest.Before(e.From) && (e.Until.IsZero() || latest.Before(e.Until))
	return byCaller && byKind && whileActive
}

// MayCover reports whether the excuse would cover the deletion, if its caller and its start turned out to be the right ones.
func (e Excuse) MayCover(d Deletion) bool {
	start := Later(d.Earliest, Earlier(e.From, d.Latest))
	e.By, d.Earliest, d.Latest = nil, start, start
	return e.Covers(d)
}

// assignExcuses gives each deletion of a name, in order of time, the first excuse that covers it and has not been used up.
func assignExcuses(name Name, spans []Span, parents []Deletion, now time.Time) {
	excuses := slices.Clone(name.Excuses)
	slices.SortStableFunc(excuses, func(a, b Excuse) int {
		return cmp.Or(slices.Index(preference, a.Basis)-slices.Index(preference, b.Basis), a.From.Compare(b.From), strings.Compare(a.ID, b.ID))
	})
	used := map[string]bool{}
	for _, closed := range name.Closed {
		closed.useUp(excuses, used)
	}
	for _, span := range spans {
		d := span.Deletion
		if d == nil || d.WithParent {
			continue
		}
		// The hint is guessed from the pool's name, so it counts only for a child that was never read.
		if span.seen.Managed || span.FirstSeen.IsZero() && d.Operation.Hint == audit.HintManagedChild {
			d.Excuse = &Excuse{Basis: Managed}
			continue
		}
		d.Excuse, d.AwaitsParent = d.firstExcuse(excuses, used, parents, now)
		d.useUp(excuses, used)
	}
}

// useUp marks the announcement that a deletion has used, or those that it may have used, so that they do not silence the next deletion.
func (d *Deletion) useUp(excuses []Excuse, used map[string]bool) {
	if d.Expected() && d.Excuse.Basis == Announced {
		used[d.Excuse.ID] = true
	}
	for _, e := range excuses {
		used[e.ID] = used[e.ID] || e.Basis == Announced && !d.Expected() && d.MayHaveUsed(e)
	}
}

// MayHaveUsed reports whether the excuse would cover the deletion if its call, or its caller, turned out to be the right one.
func (d *Deletion) MayHaveUsed(e Excuse) bool {
	if d.oneOf == nil && d.Attributed().Principal == "" && !d.WithParent {
		e.By = nil
		return e.Covers(*d)
	}
	return slices.ContainsFunc(d.oneOf, func(call *Call) bool { return e.Covers(*deletionBy(*call, d.Earliest)) })
}

// firstExcuse returns the deletion's excuse and, if that depends on the parent's deletion, when the wait ends. If any of several calls
// may have made the deletion, each of them must be excused, and the least preferred of their excuses is returned.
func (d *Deletion) firstExcuse(excuses []Excuse, used map[string]bool, parents []Deletion, now time.Time) (*Excuse, time.Time) {
	possible := []*Deletion{new(*d)}
	if d.oneOf != nil {
		possible = nil
	}
	for _, call := range d.oneOf {
		possible = append(possible, deletionBy(*call, d.Earliest))
	}
	chosen, awaits := 0, time.Time{}
	for _, p := range possible {
		i := slices.IndexFunc(excuses, func(e Excuse) bool {
			usable := e.Covers(*p) && (e.Basis != Announced || !used[e.ID])
			return usable && (e.Basis != ParentAnnounced || p.followedByParent(e, parents, now))
		})
		if i < 0 {
			return nil, time.Time{}
		}
		chosen, awaits = max(chosen, i), cmp.Or(awaits, p.AwaitsParent)
	}
	return &excuses[chosen], awaits
}

// followedByParent reports whether the parent's announced deletion came soon enough after the child's deletion, or still may.
func (d *Deletion) followedByParent(e Excuse, parents []Deletion, now time.Time) bool {
	deadline := d.Earliest.Add(ParentWait)
	for _, parent := range parents {
		announced := parent.Expected() && parent.Excuse.ID == e.ID
		switch {
		case parent.Latest.Before(d.Earliest) && !announced:
		case parent.Latest.Before(d.Earliest) || parent.Latest.After(deadline) || !announced:
			return false
		case parent.Gone():
			return true
		default:
			// The parent's deletion may yet fail.
			d.AwaitsParent = parent.Latest
			return true
		}
	}
	deadline = Earlier(deadline, e.Until)
	if now.Before(deadline) {
		d.AwaitsParent = deadline
	}
	return now.Before(deadline)
}

// excusesLeftAfter returns a child's excuses, with each announcement cut off at the first unnamed call that may have used it.
func excusesLeftAfter(leftOver []Call, child Name, spans []Span) []Excuse {
	excuses := slices.Clone(child.Excuses)
	for i, e := range excuses {
		for _, call := range slices.Backward(leftOver) {
			applies := e.Basis == Announced && call.Kind == child.Ref.Kind && e.Covers(*deletionBy(call, time.Time{}))
			if applies && mayHaveGoneUnseen(call, spans) {
				excuses[i].Until = call.Time
			}
		}
	}
	return excuses
}

// mayHaveGoneUnseen reports whether an unnamed call may have dropped a child that no read showed to be absent. A user may have been
// recreated between two reads. The creation of any other child would be known, but its parent may have been deleted before the next list.
func mayHaveGoneUnseen(call Call, spans []Span) bool {
	return call.Kind.Definition().Account || slices.ContainsFunc(spans, func(span Span) bool {
		return span.Deletion != nil && span.Deletion.WithParent && !span.Deletion.Latest.Before(call.Time) && !span.lastGoodAt.After(call.Time.Add(longestRead))
	})
}

// implicitExcuses returns the excuses that a child has because its parent manages its children, or was only just created.
func implicitExcuses(root Name, generations []Span, child resource.Ref) (excuses []Excuse) {
	for i, s := range root.Sightings {
		if !s.ManagesChildren {
			continue
		}
		granted := Excuse{Basis: Managed, From: s.First}
		if !slices.ContainsFunc(root.Sightings[:i], func(before Sighting) bool { return before.Created.Equal(s.Created) }) {
			granted.From = s.Created
		}
		if slices.ContainsFunc(root.Sightings[i:], func(next Sighting) bool { return !next.Absent && !next.ManagesChildren }) {
			granted.Until = s.Last.Add(ClockSkew)
		}
		excuses = append(excuses, granted)
	}
	if !child.IsPlaceholder() {
		return excuses
	}
	newAt := func(at time.Time) Excuse {
		return Excuse{Basis: Placeholder, From: at, Until: at.Add(placeholderPeriod)}
	}
	for _, call := range root.Calls {
		if call.Verb == audit.Create && !call.Refused() {
			excuses = append(excuses, newAt(call.Time))
		}
	}
	for _, span := range generations {
		if !span.Created.IsZero() {
			excuses = append(excuses, newAt(span.Created))
		}
	}
	return excuses
}
