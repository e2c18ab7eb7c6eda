package timeline

import "slices"

// fits reports whether a call that names no child may be the one that made this deletion.
func (d *Deletion) fits(call Call) bool {
	return call.Kind == d.Operation.Kind && !call.Time.After(d.Latest.Add(ClockSkew)) && (!call.Done() || !call.End.Add(ClockSkew).Before(d.Earliest))
}

// match explains deletions by the calls that name no child, and returns the calls that are left over.
// So n such calls and m deletions that they fit come to max(n, m) deletions.
func match(unexplained []*Deletion, calls []Call) []Call {
	calls = slices.Clone(calls)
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
	d.Earliest, d.Latest = deletionBy(first, d.Earliest).Earliest, calls[len(calls)-1].Time
	if !slices.ContainsFunc(calls, func(c Call) bool { return c.Principal != first.Principal }) {
		d.Operation.Principal = first.Principal
	}
}
