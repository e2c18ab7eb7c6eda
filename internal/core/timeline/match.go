package timeline

import (
	"maps"
	"slices"
	"time"
)

// fits reports whether an unnamed call may have made this deletion, going by kind and time.
func (d *Deletion) fits(call Call) bool {
	return call.Kind == d.Operation.Kind && !call.Time.After(d.Latest.Add(ClockSkew)) && (!call.Done() || !call.End.Add(ClockSkew).Before(d.Earliest))
}

// match pairs the deletions that have no call with the unnamed calls, and returns the calls that are left over.
// So n unnamed calls and m deletions that they fit count as max(n, m) deletions.
func match(unexplained []*Deletion, calls []Call) (leftOver []Call) {
	unexplained = slices.Clone(unexplained)
	slices.SortStableFunc(unexplained, func(a, b *Deletion) int { return a.Latest.Compare(b.Latest) })
	fitting := make(map[*Deletion][]*Call, len(unexplained))
	for _, d := range unexplained {
		for i := range calls {
			if d.fits(calls[i]) {
				fitting[d] = append(fitting[d], &calls[i])
			}
		}
	}

	// A call is certain if it is the only fit for exactly one deletion. Removing that call may make other matches certain, so this repeats.
	taken := map[*Call]bool{}
	for before := -1; before < len(taken); {
		before = len(taken)
		claims := map[*Call][]*Deletion{}
		for _, d := range unexplained {
			fitting[d] = slices.DeleteFunc(fitting[d], func(c *Call) bool { return taken[c] })
			if len(fitting[d]) == 1 {
				claims[fitting[d][0]] = append(claims[fitting[d][0]], d)
			}
		}
		for call, claimants := range claims {
			if len(claimants) == 1 {
				claimants[0].explain(*call)
				taken[call] = true
			}
		}
		unexplained = slices.DeleteFunc(unexplained, func(d *Deletion) bool { return d.Operation.ID != "" })
	}

	// The remaining matches are ambiguous. Each deletion, earliest first, is counted as one of the calls that fit it.
	contested := map[string]bool{}
	for _, d := range unexplained {
		for _, call := range fitting[d] {
			d.Candidates = append(d.Candidates, call.ID)
		}
		if i := slices.IndexFunc(fitting[d], func(c *Call) bool { return !taken[c] }); i >= 0 {
			taken[fitting[d][i]], d.CountedAs = true, d.Candidates[i]
			continue
		}
		for _, id := range d.Candidates {
			contested[id] = true
		}
	}
	for _, d := range unexplained {
		// If there are fewer calls than deletions, this deletion may have had no call at all, as with DROP DATABASE.
		if len(d.Candidates) > 0 && !slices.ContainsFunc(d.Candidates, func(id string) bool { return contested[id] }) {
			d.narrow(fitting[d])
			d.Operation.Time = d.Latest
		}
	}
	for i := range calls {
		if !taken[&calls[i]] {
			leftOver = append(leftOver, calls[i])
		}
	}
	return leftOver
}

func (d *Deletion) explain(call Call) {
	call.Ref, call.NameInferred = d.Operation.Ref, true
	implied := deletionBy(call, d.Earliest)
	d.Operation, d.Earliest, d.Latest, d.Candidates = implied.Operation, implied.Earliest, implied.Latest, []string{call.ID}
}

// narrow keeps only the times and caller that hold whichever of the calls made the deletion. The calls are oldest first.
func (d *Deletion) narrow(calls []*Call) {
	first := *calls[0]
	d.oneOf = calls
	d.Earliest, d.Latest = deletionBy(first, d.Earliest).Earliest, calls[len(calls)-1].Time
	if !slices.ContainsFunc(calls, func(c *Call) bool { return c.Principal != first.Principal }) {
		d.Caller = first.Principal
	}
}

// preferExcusedCall handles a named deletion that either an excused or an unexcused call may have made, where one of the two is left over.
// The excused call gets the name, so that the alert reports the other call and does not give a name that may be wrong.
func preferExcusedCall(matched []*Deletion, leftOver []Call, withExcuse func(Call) *Deletion) {
	for _, d := range matched {
		counted := slices.IndexFunc(d.oneOf, func(c *Call) bool { return c.ID == d.CountedAs })
		if d.Expected() || counted < 0 {
			continue
		}
		own := *d.oneOf[counted]
		other := slices.IndexFunc(leftOver, func(c Call) bool { return d.MayBe(c.ID) && withExcuse(c).Expected() != withExcuse(own).Expected() })
		if other < 0 {
			continue
		}
		if !withExcuse(own).Expected() {
			own, leftOver[other] = leftOver[other], own
		}
		excused := withExcuse(own)
		d.CountedAs, d.Candidates, d.oneOf, d.Excuse, d.AwaitsParent = own.ID, []string{own.ID}, nil, excused.Excuse, excused.AwaitsParent
	}
}

// unnamedDeletion returns the deletion for a left-over call. If another call could equally be the left-over one, it keeps only what holds for both.
func unnamedDeletion(call Call, matched []*Deletion, leftOver []Call) *Deletion {
	deletion, possible, alerted := deletionBy(call, time.Time{}), map[string]*Call{}, map[string]bool{}
	for _, d := range matched {
		if !d.MayBe(call.ID) {
			continue
		}
		alerted[d.CountedAs] = !d.Expected()
		for _, other := range d.oneOf {
			possible[other.ID] = other
		}
	}
	for _, other := range leftOver {
		delete(possible, other.ID)
	}
	possible[call.ID] = &call
	if len(possible) > 1 {
		deletion.narrow(slices.SortedFunc(maps.Values(possible), func(a, b *Call) int { return compareCalls(*a, *b) }))
		for _, other := range deletion.oneOf {
			deletion.Candidates = append(deletion.Candidates, other.ID)
		}
		// A call that another deletion's alert accounts for needs no excuse here.
		deletion.oneOf = slices.DeleteFunc(deletion.oneOf, func(c *Call) bool { return alerted[c.ID] })
	}
	return deletion
}
