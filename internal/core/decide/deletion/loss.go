package deletion

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// clocksDiffer allows for Google's own records giving different times for the same deletion.
const clocksDiffer = time.Minute

// isLostData reports whether a child's deletion lost data unintentionally. Only an announcement that names the child shows intent.
func isLostData(child state.ChildDeletion) bool {
	return cloud.HoldsData(child.Ref.Kind) && !child.Announced
}

// dateLosses notes the restore that accounts for each missing child, since the root remembers only its latest, and then each instance's first loss.
func dateLosses(d *draft.Draft) {
	restore := cmp.Or(d.Control().Restore, &state.Restore{})
	for m, generation := range Deleted(d.Family) {
		switch r := generation.Deletion; {
		case m.IsRoot() || r.WithParent || r.Operation.ID != "" || r.Candidates != nil:
			r.RestoredAt = time.Time{}
		case r.RestoredAt.IsZero() && restore.Overwritten && restore.At.After(r.Earliest) && restore.At.Before(r.Latest):
			r.RestoredAt = restore.At
		}
	}
	for _, generation := range d.Root().Generations {
		if generation.Deletion != nil {
			generation.Deletion.FirstLoss = firstLoss(d, generation)
		}
	}
}

// firstLoss returns when the first database was dropped, among those dropped shortly before this instance was deleted, or zero.
func firstLoss(d *draft.Draft, root state.Generation) (first time.Time) {
	r := root.Deletion
	if r.Closed {
		first = r.FirstLoss
	}
	for _, child := range slices.Concat(d.Control().EarlierDrops, childDeletions(d)) {
		inRoot := child.At.After(cmp.Or(root.Created, root.NotBefore)) && !child.LastGoodAt.After(r.Latest)
		// A drop that no list has shown may be of a database that the alert counts among those deleted with the instance.
		unlisted := child.Ref.Name == "" && lastListed(d, root).Before(child.At) && r.Latest.Sub(child.At) < listedEvery
		ahead := lastGoodAt(r).Sub(child.At) < timeline.ParentWait || unlisted
		isEarliest := first.IsZero() || child.LastGoodAt.Before(first)
		if isLostData(child) && inRoot && ahead && isEarliest {
			first = child.LastGoodAt
		}
	}
	return first
}

// lastListed is when a deleted instance's children were last listed, as far as is known.
func lastListed(d *draft.Draft, root state.Generation) time.Time {
	return timeline.Earlier(root.Deletion.Latest, d.Control().ListedAt)
}

// WentWith reports whether a child's deletion is part of what was lost with one generation of its parent.
func WentWith(child *state.Status, deleted, parent *state.Generation) bool {
	r, whole := deleted.Deletion, parent.Deletion
	transient := child.Live != nil && child.Live.Transient
	if r == nil || transient || r.Latest.Before(cmp.Or(parent.Created, parent.NotBefore)) {
		return false
	}
	if r.WithParent {
		return whole.Overlaps(r.Deletion)
	}
	meant := r.Expected() && !slices.Contains([]timeline.Basis{timeline.Ephemeral, timeline.Routine, timeline.ParentAnnounced}, r.Excuse.Basis)
	return !meant && !r.Earliest.After(whole.Latest) && lastGoodAt(whole).Sub(r.Latest) < timeline.ParentWait
}

// lossOf describes a deletion for the choice of its recovery.
func lossOf(d *draft.Draft, m *state.Status, deleted *state.Generation) recovery.Loss {
	loss, restore := datedLoss(d, m, deleted), d.Control().Restore
	restoredSince := restore != nil && restore.Overwritten && !loss.LastGoodAt.IsZero() && !restore.At.Before(loss.LastGoodAt)
	if restoredSince && (loss.Source.Gone.IsZero() || restore.At.Before(loss.Source.Gone)) {
		loss.Source = withoutLogs(loss.Source)
	}
	return loss
}

func datedLoss(d *draft.Draft, m *state.Status, deleted *state.Generation) recovery.Loss {
	r := deleted.Deletion
	loss := recovery.Loss{Ref: m.Ref, At: r.Operation.Time}
	if m.IsRoot() {
		loss.LastGoodAt, loss.Source = r.FirstLoss, sourceOf(m, deleted)
		loss.UserDropped = userDropped(d, r, cmp.Or(loss.LastGoodAt, r.Earliest))
		return loss
	}
	// The database certainly existed just before it was dropped.
	loss.NotBefore, loss.SeenAt = deleted.NotBefore, r.Latest.Add(-2*time.Second)
	if !deleted.ExistedBy.IsZero() && deleted.ExistedBy.Before(loss.SeenAt) {
		loss.SeenAt = deleted.ExistedBy
	}
	if m.Name == "" {
		// The drop may have been of any database, even one that had only just been created.
		for _, child := range possibleChildren(d, m.Ref) {
			for _, g := range child.Generations {
				if !g.NotBefore.After(r.Latest) {
					loss.SeenAt = timeline.Later(loss.SeenAt, g.NotBefore)
				}
			}
		}
	}
	loss.LastGoodAt = lastGoodAt(r)
	if r.WithParent {
		loss.LastGoodAt = firstUnnamedDrop(d, m, deleted)
	}
	loss.Source = sourceAt(d, r.Latest)
	if cloud.HoldsData(m.Kind) {
		loss.UserDropped = userDropped(d, r, cmp.Or(loss.LastGoodAt, r.Earliest))
	}
	return loss
}

// firstUnnamedDrop returns when a database that counts as deleted with its instance may have been dropped ahead of it, or zero.
func firstUnnamedDrop(d *draft.Draft, m *state.Status, deleted *state.Generation) time.Time {
	root := state.Find(d.Root().Generations, func(g state.Generation) bool { return g.Deletion != nil && WentWith(m, deleted, &g) })
	if root == nil || root.Deletion.FirstLoss.IsZero() {
		return time.Time{}
	}
	since := timeline.Later(root.Deletion.FirstLoss, deleted.NotBefore)
	return state.First(childDeletions(d), func(drop state.ChildDeletion) bool {
		return drop.Ref.Kind == m.Kind && drop.Ref.Name == "" && !drop.LastGoodAt.Before(since) && !drop.LastGoodAt.After(deleted.Deletion.Latest)
	}).LastGoodAt
}

// userDropWindow is how long before a loss the drop of a user counts as the start of that loss. A recovery gives up all the writes since.
const userDropWindow = 10 * time.Minute

// userDropped returns when the caller of a deletion first dropped a user shortly before the loss, or zero.
func userDropped(d *draft.Draft, r *state.DeletionRecord, loss time.Time) time.Time {
	caller := r.Attributed().Principal
	return state.First(childDeletions(d), func(child state.ChildDeletion) bool {
		ahead := child.LastGoodAt.Before(loss) && loss.Sub(child.LastGoodAt) <= userDropWindow
		sameCaller := caller != "" && child.By == caller
		return child.Ref.Kind.Definition().Account && sameCaller && !child.Announced && ahead
	}).LastGoodAt
}

// sourceAt describes the generation of the root that a child was in at the given time.
func sourceAt(d *draft.Draft, at time.Time) recovery.Source {
	root := d.Root()
	for i, parent := range root.Generations {
		switch created := cmp.Or(parent.Created, parent.NotBefore); {
		case parent.Deletion != nil && parent.Deletion.Latest.Before(at):
		case created.After(at):
			// The child's instance was never seen, and was deleted some time before this generation was created.
			return recovery.Source{Alive: at, Gone: created}
		default:
			return sourceOf(root, &root.Generations[i])
		}
	}
	if d.Reading(root).Absent {
		return recovery.Source{Alive: at, Gone: at.Add(watchedFor)}
	}
	return recovery.Source{}
}

func sourceOf(root *state.Status, generation *state.Generation) recovery.Source {
	in, r := recovery.Source{Created: cmp.Or(generation.Created, generation.NotBefore)}, generation.Deletion
	if r == nil || !r.Gone() {
		if root.Live != nil {
			in.Retention = root.Live.Retention
		}
		return in
	}
	in.Alive, in.Gone, in.Retention = cmp.Or(r.Earliest, r.Latest.Add(-time.Hour)).Add(-clocksDiffer), r.GoneBy.Add(clocksDiffer), r.Retention
	for _, next := range root.Generations {
		if next.Created.After(timeline.Later(in.Created, r.Earliest)) && next.Created.Before(in.Gone) {
			in.Gone = next.Created
		}
	}
	return in
}
