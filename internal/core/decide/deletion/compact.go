package deletion

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// These constants limit a name's generations and evidence, and a family's unnamed deletions.
const (
	maxGenerations = 8
	maxOtherCalls  = 16
	maxSightings   = 64
	maxUnnamed     = 100
	// maxUnlisted is the higher limit on unnamed deletions that a list of the children may still identify.
	maxUnlisted = 400
)

// sweptWithin is how long the sweep may take to pass on an operation that it lists.
const sweptWithin = 90 * time.Minute

// Compact closes the deletions that can get no more evidence, or that exceed the limits, and drops their evidence.
// It must run before any evidence is added, while the stored generations still agree with the stored evidence.
func Compact(d *draft.Draft) {
	root, control := d.Root(), d.Control()
	// The evidence for a child's deletion may have been lost with the root's record.
	forgotten := root.ForgottenUntil
	if control.OperationsSince.IsZero() {
		control.OperationsSince, forgotten = watchedSince(d), d.Now
		root.Seen = root.Seen || slices.ContainsFunc(d.Children(), func(child *state.Status) bool { return child.Seen })
	}
	forget(d)
	restoreFromSummaries(d)
	disputed := disputedCalls(d)
	for closing := true; closing; {
		closing = false
		for _, m := range d.Family.Members {
			for i, generation := range slices.Backward(m.Generations) {
				r := generation.Deletion
				if r == nil || r.Closed || !r.Gone() {
					continue
				}
				matched := len(r.Candidates) > 0 && !sharesCall(r, disputed)
				overLimit := i <= len(m.Generations)-maxGenerations
				evidenceLost := !m.IsRoot() && !r.GoneBy.After(forgotten)
				if matched || overLimit || evidenceLost || isExpired(d, r) {
					closeUpTo(d, m, i)
					closing = true
					break
				}
			}
		}
		for i, r := range control.Unnamed {
			// Until the children have been listed, this deletion may still turn out to be of one of them.
			listed := control.ListedAt.After(r.Latest) || !root.Alive()
			dropped := root.Evidence.Call(r.Operation.ID).ID == ""
			following := len(control.Unnamed) - i
			overLimit := following >= maxUnlisted || listed && following >= maxUnnamed
			expired := dropped || listed && isExpired(d, r)
			if !r.Closed && (overLimit || expired) {
				closeRecord(d, r)
				closing = true
			}
		}
	}
	for _, m := range d.Family.Members {
		trim(m)
	}
}

// disputedCalls returns the unnamed calls that are still worth matching. Every other unnamed call matches only excused deletions that
// the sweep has had time to list. Closing those deletions early keeps the cost of a busy instance from growing for days.
func disputedCalls(d *draft.Draft) map[string]bool {
	disputed := map[string]bool{}
	for before := -1; before < len(disputed); {
		before = len(disputed)
		for m, generation := range Deleted(d.Family) {
			r := generation.Deletion
			done := m.Name != "" && r.Gone() && d.Now.Sub(r.GoneBy) > sweptWithin && d.Control().OperationsListedAt.After(r.GoneBy.Add(-time.Minute))
			// Closing a generation also closes the generations before it.
			earlierOpen := slices.ContainsFunc(m.Generations, func(g state.Generation) bool {
				return g.Deletion != nil && !g.Deletion.Closed && g.Deletion.OwesAlert()
			})
			final := done && !earlierOpen && r.Expected() && r.AwaitsParent.IsZero()
			if !r.Closed && (!final || sharesCall(r, disputed)) {
				for _, id := range r.Candidates {
					disputed[id] = true
				}
			}
		}
	}
	return disputed
}

func sharesCall(r *state.DeletionRecord, calls map[string]bool) bool {
	return slices.ContainsFunc(r.Candidates, func(id string) bool { return calls[id] })
}

// watchedSince is the time from which listed operations count, for a family of which nothing is stored.
func watchedSince(d *draft.Draft) time.Time {
	since := d.Now
	for _, doc := range d.Declarations {
		// If the status was removed from the store, a document shows since when the family was watched.
		if !doc.StoredAt.IsZero() && doc.StoredAt.Before(since) && d.Facts != nil && !d.Facts.Root.OK() {
			since = doc.StoredAt
		}
	}
	return since
}

// isExpired reports whether a deletion is too old for any audit entry to arrive, or shares a call with a closed deletion.
func isExpired(d *draft.Draft, r *state.DeletionRecord) bool {
	return d.Now.Sub(cmp.Or(r.GoneBy, r.Latest)) > state.EvidenceKept ||
		slices.ContainsFunc(r.Candidates, func(id string) bool { return d.Root().Evidence.Call(id).ID == "" })
}

func closeRecord(d *draft.Draft, r *state.DeletionRecord) {
	r.Closed = true
	if !r.AwaitsParent.IsZero() {
		r.Excuse, r.AwaitsParent = nil, time.Time{}
	}
	unnamed := &d.Root().Evidence
	unnamed.Calls = slices.DeleteFunc(unnamed.Calls, func(call timeline.Call) bool { return call.Name == "" && r.MayBe(call.ID) })
}

// closeUpTo closes m's generations up to and including the given index, and keeps only the evidence of later generations.
func closeUpTo(d *draft.Draft, m *state.Status, last int) {
	for _, generation := range m.Generations[:last+1] {
		closeRecord(d, generation.Deletion)
	}
	closed, nextSeen := m.Generations[last].Deletion, time.Time{}
	for _, later := range m.Generations[last+1:] {
		nextSeen = cmp.Or(nextSeen, later.FirstSeen)
	}
	m.Evidence.Calls = slices.DeleteFunc(m.Evidence.Calls, func(call timeline.Call) bool {
		return call.Name != "" && (call.ID == closed.Operation.ID || call.Time.Before(closed.Latest))
	})
	m.Evidence.Sightings = slices.DeleteFunc(m.Evidence.Sightings, func(s timeline.Sighting) bool {
		if s.Absent {
			return !s.FirstEnded.After(closed.GoneBy)
		}
		return nextSeen.IsZero() || !s.Ongoing && s.Last.Before(nextSeen)
	})
	for i, s := range m.Evidence.Sightings {
		if !s.Absent && s.First.Before(nextSeen) {
			m.Evidence.Sightings[i].First, m.Evidence.Sightings[i].FirstEnded = nextSeen, nextSeen
		}
	}
}

// forget drops the closed deletions that exceed the limits, and the closed unnamed deletions that need nothing more.
func forget(d *draft.Draft) {
	control := d.Control()
	for _, m := range d.Family.Members {
		for len(m.Generations) >= maxGenerations && m.Generations[0].Deletion.Closed {
			r := m.Generations[0].Deletion
			if m.IsRoot() {
				control.OperationsSince = timeline.Later(control.OperationsSince, r.GoneBy)
			} else {
				storeSummary(d, m, r)
			}
			m.Generations, m.ForgottenUntil = m.Generations[1:], timeline.Later(m.ForgottenUntil, r.GoneBy)
		}
	}
	excess := len(control.Unnamed) - maxUnnamed
	control.Unnamed = slices.DeleteFunc(control.Unnamed, func(r *state.DeletionRecord) bool {
		if !r.Closed || excess < 0 && !r.Recheck.IsZero() {
			return false
		}
		excess--
		storeSummary(d, &state.Status{Ref: r.Operation.Ref}, r)
		return true
	})
}

// trim limits the evidence that ends no generation, such as a controller's endless creates of one user.
func trim(m *state.Status) {
	isCreate := func(call timeline.Call) bool { return call.Verb != audit.Delete }
	creates := len(slices.DeleteFunc(slices.Clone(m.Evidence.Calls), func(call timeline.Call) bool { return !isCreate(call) }))
	for ; creates > maxOtherCalls; creates-- {
		m.Evidence.Take(m.Evidence.Calls[slices.IndexFunc(m.Evidence.Calls, isCreate)].ID)
	}
	if excess := len(m.Evidence.Sightings) - maxSightings; excess > 0 {
		m.Evidence.Sightings = slices.Delete(m.Evidence.Sightings, 1, 1+excess)
	}
}
