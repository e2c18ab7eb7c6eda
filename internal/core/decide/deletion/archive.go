package deletion

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// archivedAtOnce keeps a commit small. If more children are ready, another reconcile follows.
	archivedAtOnce    = 200
	maxChildDeletions = 50
	// listedEvery is the longest that a database's deletion goes unnoticed while the sweep runs.
	listedEvery = 25 * time.Hour
)

// Archive marks the deleted children that need nothing more, so that later events do not have to read them.
func Archive(d *draft.Draft) {
	control, count := d.Control(), 0
	for _, m := range d.Children() {
		if done := canArchive(d, m); !done || m.Archived {
			m.Archived = done
			continue
		}
		count++
		if count > archivedAtOnce {
			d.ReconcileAt(d.Now.Add(draft.NextTick))
			continue
		}
		m.Archived, control.HasArchive = true, true
		control.HadDeclaredChild = control.HadDeclaredChild || m.WasDeclared
		for _, generation := range m.Generations {
			storeSummary(d, m, generation.Deletion)
		}
	}
}

func canArchive(d *draft.Draft, m *state.Status) bool {
	parent, intent := d.Root().Deletion(), d.Control().Pending()
	unnamed := slices.ContainsFunc(d.Root().Evidence.Calls, func(call timeline.Call) bool { return call.Name == "" && call.Kind == m.Kind })
	parentInDoubt := unnamed || parent != nil && (!parent.Gone() || awaitsOperations(d, d.Root(), parent))
	awaited := slices.ContainsFunc(m.Generations, func(generation state.Generation) bool {
		r := generation.Deletion
		recoveryPending := r != nil && r.OwesAlert() && (r.Recovery == nil || !r.Recheck.IsZero())
		if r == nil || !r.Gone() || recoveryPending {
			return true
		}
		// Unnamed calls are matched afresh each time, so every deletion that they may match must stay in the family.
		mayBeMatched := r.Candidates != nil || awaitsOperations(d, m, r) || r.WithParent && parentInDoubt
		// If the root's status was lost, a call from before the loss arrives only with the sweep.
		mayBeMatched = mayBeMatched || r.Operation.ID == "" && r.Earliest.Before(d.Root().ForgottenUntil)
		mayBeExcused := !r.AwaitsParent.IsZero() || r.OwesAlert() && slices.ContainsFunc(excusesFor(d, m), func(e timeline.Excuse) bool {
			return e.Basis == timeline.ParentAnnounced && e.Covers(r.Deletion)
		})
		return !r.Closed && (mayBeMatched || mayBeExcused)
	})
	gone := len(m.Generations) > 0 || d.Reading(m).Absent
	polled := slices.ContainsFunc(m.Evidence.Calls, func(call timeline.Call) bool { return call.Verb == audit.Delete && call.Running() })
	inUse := m.Recovering != nil || m.Declared || len(m.Open) > 0 || intent != nil && intent.Ref == m.Ref
	return gone && !awaited && !polled && !inUse && !gradesAnother(d, m)
}

// summarize returns what the rest of the family needs to know of a child's deletion.
func summarize(m *state.Status, r *state.DeletionRecord) state.ChildDeletion {
	var operations []string
	if id := cmp.Or(r.Operation.ID, r.CountedAs); id != "" {
		operations = []string{id}
	}
	// The child may be gone, for example with its parent, while its own delete call may still turn out to have failed.
	running := !r.Gone() || !r.Operation.Done() && !r.Operation.NameInferred
	waiting := !r.AwaitsParent.IsZero() || r.OwesAlert() && r.Alert == ""
	return state.ChildDeletion{
		Ref: m.Ref, Operations: operations, At: r.Latest, LastGoodAt: lastGoodAt(r), By: r.Attributed().Principal,
		Expected: r.Expected(), Announced: r.Expected() && r.Excuse.Basis == timeline.Announced,
		Undecided: !m.Newer && (running || waiting),
	}
}

// lastGoodAt is the latest time at which the resource is known or likely to have existed. A daily list that finds no change is not stored.
func lastGoodAt(r *state.DeletionRecord) time.Time {
	switch {
	case !r.RestoredAt.IsZero():
		return r.RestoredAt
	case r.Latest.Before(r.GoneBy):
		return r.Earliest
	}
	return timeline.Later(r.Earliest, r.Latest.Add(-listedEvery))
}

// storeSummary keeps a summary of a child's deletion in the root, unless the child merely went with its parent.
func storeSummary(d *draft.Draft, m *state.Status, r *state.DeletionRecord) {
	if !r.WithParent || r.Operation.Kind == m.Kind {
		addSummary(d, summarize(m, r))
	}
}

// restoreFromSummaries gives a child the deletions that its root has summarised, if the child's status is of a newer format and cannot be stored.
func restoreFromSummaries(d *draft.Draft) {
	for _, summary := range d.Control().ChildDeletions {
		m := d.Family.Member(summary.Ref)
		if m == nil || !m.Newer || !m.Alive() || summary.At.Before(m.Current().ExistedBy) {
			continue
		}
		for _, id := range summary.Operations {
			m.Evidence.Add(timeline.Call{Operation: audit.Operation{
				ID: id, Time: summary.At, End: summary.At, Ref: m.Ref, Verb: audit.Delete, Outcome: audit.Succeeded, Actor: audit.Actor{Principal: summary.By},
			}})
		}
	}
}

// noteEarlierDrop keeps a listed drop from before the family was watched, if it may be the instance's first loss. It raises no alert.
func noteEarlierDrop(d *draft.Draft, op audit.Operation) {
	ahead := slices.ContainsFunc(d.Root().Generations, func(parent state.Generation) bool {
		return parent.Deletion != nil && op.Time.Before(parent.Deletion.Latest) && parent.Deletion.Earliest.Sub(op.Time) < timeline.ParentWait
	})
	known := slices.ContainsFunc(childDeletions(d), func(child state.ChildDeletion) bool { return slices.Contains(child.Operations, op.ID) })
	if ahead && !known && !op.IsRoot() && cloud.HoldsData(op.Kind) {
		addSummary(d, state.ChildDeletion{Ref: op.Ref, At: op.Time, LastGoodAt: op.Time, By: op.Principal})
	}
}

func addSummary(d *draft.Draft, added state.ChildDeletion) {
	control := d.Control()
	summaries := append(slices.DeleteFunc(control.ChildDeletions, added.Replaces), added)
	slices.SortStableFunc(summaries, func(a, b state.ChildDeletion) int { return a.At.Compare(b.At) })
	if len(summaries) > maxChildDeletions {
		oldest := summaries[0]
		summaries, control.SummariesSince = summaries[1:], timeline.Later(control.SummariesSince, oldest.At.Add(time.Minute))
		if isLostData(oldest) {
			control.EarlierDrops = mergeDrop(control.EarlierDrops, oldest)
		}
	}
	control.ChildDeletions = summaries
}

// mergeDrop merges a drop with the others of the same five minutes, so that a teardown's first loss is remembered however many drops follow.
func mergeDrop(folded []state.ChildDeletion, drop state.ChildDeletion) []state.ChildDeletion {
	const period = 5 * time.Minute
	i, found := slices.BinarySearchFunc(folded, drop.At, func(c state.ChildDeletion, at time.Time) int {
		return c.At.Truncate(period).Compare(at.Truncate(period))
	})
	if !found {
		folded = slices.Insert(folded, i, state.ChildDeletion{Ref: drop.Ref, At: drop.At, LastGoodAt: drop.LastGoodAt})
	}
	folded[i].At, folded[i].LastGoodAt = timeline.Later(folded[i].At, drop.At), timeline.Earlier(folded[i].LastGoodAt, drop.LastGoodAt)
	return state.Latest(folded, int(timeline.ParentWait/period)+1)
}

// summaryFor returns the summary of the deletion that this operation made or may have made, or nil.
func summaryFor(d *draft.Draft, id string) *state.ChildDeletion {
	return state.Find(d.Control().ChildDeletions, func(child state.ChildDeletion) bool { return slices.Contains(child.Operations, id) })
}

// childDeletions returns the deletions of children, archived or not, that did not merely go with their parent. The oldest is first.
func childDeletions(d *draft.Draft) []state.ChildDeletion {
	deletions := slices.Clone(d.Control().ChildDeletions)
	for m, generation := range Deleted(d.Family) {
		if !m.IsRoot() && !generation.Deletion.WithParent {
			current := summarize(m, generation.Deletion)
			deletions = append(slices.DeleteFunc(deletions, current.Replaces), current)
		}
	}
	slices.SortStableFunc(deletions, func(a, b state.ChildDeletion) int { return a.At.Compare(b.At) })
	return deletions
}
