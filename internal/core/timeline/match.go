package timeline

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// fits reports whether a call that names no child may be the one that made this deletion.
func (d *Deletion) fits(call Call) bool {
	return call.Kind == d.Operation.Kind && !call.Time.After(d.Latest.Add(ClockSkew)) && (!call.Done() || !call.End.Add(ClockSkew).Before(d.Earliest))
}

// match explains deletions by the calls that name no child, and returns the calls that are left over.
// So n such calls and m deletions that they fit come to max(n, m) deletions.
func match(unexplained []*Deletion, calls []Call) []Call {
	calls, unexplained = slices.Clone(calls), slices.Clone(unexplained)
	candidates := func(d *Deletion) []Call {
		return slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return !d.fits(c) })
	}
	slices.SortStableFunc(unexplained, func(a, b *Deletion) int { return a.Latest.Compare(b.Latest) })

	// Where a call is all that fits one deletion, and no other's only hope, it is known to be the one. That may settle others.
	for progress := len(calls) > 0; progress; {
		claims := map[string][]*Deletion{}
		for _, d := range unexplained {
			if found := candidates(d); len(found) == 1 {
				claims[found[0].ID] = append(claims[found[0].ID], d)
			}
		}
		before := len(calls)
		calls = slices.DeleteFunc(calls, func(call Call) bool {
			claimants := claims[call.ID]
			if len(claimants) == 1 {
				claimants[0].explain(call)
			}
			return len(claimants) == 1
		})
		unexplained = slices.DeleteFunc(unexplained, func(d *Deletion) bool { return d.Operation.ID != "" })
		progress = len(calls) < before
	}

	// The rest can only be counted off, the deletion with the earliest end first.
	taken, contested := map[string]bool{}, map[string]bool{}
	for _, d := range unexplained {
		for _, call := range candidates(d) {
			d.Candidates = append(d.Candidates, call.ID)
		}
		if i := slices.IndexFunc(d.Candidates, func(id string) bool { return !taken[id] }); i >= 0 {
			taken[d.Candidates[i]] = true
			continue
		}
		for _, id := range d.Candidates {
			contested[id] = true
		}
	}
	for _, d := range unexplained {
		// With too few calls to go round, this may be the deletion that none made, such as a DROP DATABASE.
		if len(d.Candidates) > 0 && !slices.ContainsFunc(d.Candidates, func(id string) bool { return contested[id] }) {
			d.narrow(candidates(d))
		}
	}
	return slices.DeleteFunc(calls, func(c Call) bool { return taken[c.ID] })
}

func (d *Deletion) explain(call Call) {
	call.Ref, call.NameInferred = d.Operation.Ref, true
	told := deletionBy(call, d.Earliest)
	d.Operation, d.Earliest, d.Latest, d.Candidates = told.Operation, told.Earliest, told.Latest, []string{call.ID}
}

// narrow keeps what is true whichever of the calls, oldest first, made the deletion.
func (d *Deletion) narrow(calls []Call) {
	first := calls[0]
	d.oneOf = calls
	d.Earliest, d.Latest = deletionBy(first, d.Earliest).Earliest, calls[len(calls)-1].Time
	if oneCaller(calls) {
		d.Operation.Principal = first.Principal
	}
}

func oneCaller(calls []Call) bool {
	return !slices.ContainsFunc(calls, func(c Call) bool { return c.Principal != calls[0].Principal })
}

// interchangeable returns the calls that could have been left over in place of this one, by deletions that raise no alert.
func interchangeable(call Call, matched []*Deletion, leftOver []Call) (others []Call) {
	for _, d := range matched {
		if d.Expected() && d.MayBe(call.ID) {
			others = append(others, d.oneOf...)
		}
	}
	return slices.DeleteFunc(others, func(other Call) bool {
		return slices.ContainsFunc(leftOver, func(c Call) bool { return c.ID == other.ID })
	})
}

// droppedFirst finds the children that seemed to go with their parent, where enough calls are left over to have dropped every one
// of their kind before it, as Terraform does. It makes their deletions their own, and returns them to be matched.
func droppedFirst(names []Name, generations [][]Span, calls []Call) (dropped []*Deletion) {
	type group struct {
		kind   resource.Kind
		parent int64
	}
	var order []group
	spans, windows := map[group][]Span{}, map[group][]*Deletion{}
	for i, name := range names {
		for _, span := range generations[i] {
			d := span.Deletion
			// An operation does not say which user it created either, so there may have been users that nobody saw.
			if d == nil || !d.WithParent || !d.Operation.IsRoot() || name.BuiltIn || name.Ref.Kind.Definition().Account {
				continue
			}
			key := group{name.Ref.Kind, d.Latest.UnixNano()}
			if spans[key] == nil {
				order = append(order, key)
			}
			spans[key], windows[key] = append(spans[key], span), append(windows[key], foundGone(name.Ref, span.intactAt, d.Latest))
		}
	}
	for _, key := range order {
		trial := make([]*Deletion, len(windows[key]))
		for i, window := range windows[key] {
			trial[i] = new(*window)
		}
		// With several callers, the calls say more each by itself.
		if len(calls)-len(match(trial, calls)) < len(trial) || slices.ContainsFunc(trial, func(d *Deletion) bool { return !oneCaller(d.oneOf) }) {
			continue
		}
		for i, span := range spans[key] {
			*span.Deletion = *windows[key][i]
			dropped = append(dropped, span.Deletion)
		}
	}
	return dropped
}
