package deletion

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// incidentPeriod is how long before its parent a child's deletion counts as the same incident.
	incidentPeriod = time.Hour
	// listedEvery is the longest that a database's deletion goes unnoticed while the sweep runs.
	listedEvery = 25 * time.Hour
	// clocksDiffer allows for Google's own records of one deletion giving different times.
	clocksDiffer = time.Minute
)

// WayBack chooses how to get back a deleted incarnation of m. While the draft has a Need, its answer does not count.
func WayBack(d *draft.Draft, m *state.Status, deleted *state.Incarnation) cloud.Recovery {
	t := deleted.Tombstone
	switch kind := m.Kind.Definition(); {
	case !kind.HoldsData && (kind.Account || m.LastConfig(deleted) != nil):
		return cloud.Recovery{Route: cloud.Rebuild}
	case !kind.HoldsData:
		return cloud.Recovery{Route: cloud.NoRoute}
	case t.Replica:
		return cloud.Recovery{Route: cloud.NoRoute, Caveats: []cloud.Caveat{cloud.Replica}}
	}
	var caveats []cloud.Caveat
	if m.IsRoot() && (t.Recovery == nil || t.Recovery.Route == "" || t.Recovery.Has(cloud.OperationsUnread)) {
		// Unless Data Access logs are on, only this list tells of a dropped database.
		if d.WantOperations(); !d.Facts.Operations.OK() {
			caveats = append(caveats, cloud.OperationsUnread)
		}
	}
	if !m.IsRoot() && t.Operation.ID == "" {
		caveats = append(caveats, cloud.Untimed)
	}
	way := choose(d, lossOf(d, m, deleted))
	if way.Restores() && targetExists(d, recovery.Target(m.Ref, t.Operation.Time)) {
		caveats = append(caveats, cloud.TargetExists)
	}
	way.Caveats = append(way.Caveats, caveats...)
	return way
}

// Foreseen says what would be left of m, which exists, if it were deleted now.
func Foreseen(d *draft.Draft, m *state.Status) cloud.Recovery {
	root := d.Facts.Root.Value
	switch {
	case !m.Kind.Definition().HoldsData:
		return cloud.Recovery{Route: cloud.Rebuild}
	case root.Role != "":
		return cloud.Recovery{Route: cloud.NoRoute, Caveats: []cloud.Caveat{cloud.Replica}}
	case !m.IsRoot():
		instance := recovery.Instance{Created: root.CreateTime, Retention: root.Retention}
		return choose(d, recovery.Loss{Ref: m.Ref, At: d.Now, Intact: d.Now, NotBefore: m.Current().NotBefore, SeenAt: m.Current().FirstSeen, Instance: instance})
	case !recovery.NeedsBackups(root.Retention):
		return recovery.Foresee(root, nil, d.Now)
	}
	found := Survivors(d)
	if left := recovery.Foresee(root, found.Backups, d.Now); left.Route != cloud.NoRoute || found.Partial == "" {
		return left
	}
	return cloud.Recovery{Error: found.Partial}
}

// Survivors returns the backups under the root's name. A list that failed is a partial one.
func Survivors(d *draft.Draft) cloud.Survivors {
	found := d.Facts.Survivors
	if !found.Tried {
		d.Need |= facts.NeedSurvivors
	} else if found.Err != nil {
		return cloud.Survivors{Partial: found.Err.Error()}
	}
	return found.Value
}

func choose(d *draft.Draft, loss recovery.Loss) cloud.Recovery {
	remains := recovery.Remains{Survivors: Survivors(d)}
	if deleted, may := loss.Instance.MayHaveLogs(remains.Backups); may && d.Need == 0 {
		logs := d.Facts.Logs[deleted]
		switch fault := cloud.FaultOf(logs.Err); {
		case !logs.Tried:
			d.Need, d.WantedLogs = facts.NeedLogs, deleted
		case fault == "":
			remains.Logs = logs.Value
		case fault != cloud.NotFound && fault != cloud.Refused:
			remains.LogsError = logs.Err.Error()
		}
	}
	return recovery.Choose(loss, remains, d.Now)
}

// targetExists takes a name that cannot be read to be free: it was made up for this deletion.
func targetExists(d *draft.Draft, target resource.Ref) bool {
	found := d.Facts.Targets[target]
	if !found.Tried && d.Need == 0 {
		d.Need, d.WantedTarget = facts.NeedTarget, target
	}
	return found.OK()
}

func lossOf(d *draft.Draft, m *state.Status, deleted *state.Incarnation) recovery.Loss {
	t := deleted.Tombstone
	loss := recovery.Loss{Ref: m.Ref, At: t.Operation.Time}
	switch {
	case m.IsRoot():
		t.Intact = firstLoss(d, deleted)
	case !deleted.Inferred:
		loss.NotBefore, loss.SeenAt = deleted.NotBefore, deleted.FirstSeen
	default:
		loss.SeenAt = t.Operation.Time.Add(-2 * time.Second)
	}
	if loss.Intact = t.Intact; !m.IsRoot() && t.Operation.ID != "" && !t.WithParent {
		loss.Intact = t.Operation.Time
	}
	loss.Instance = instanceOf(d, m, deleted, cmp.Or(loss.Intact, loss.At))
	return loss
}

// instanceOf describes the incarnation of the root that the deleted one is, or was in at the given time.
func instanceOf(d *draft.Draft, m *state.Status, deleted *state.Incarnation, at time.Time) (in recovery.Instance) {
	root := d.Root()
	i := slices.IndexFunc(root.Incarnations, func(parent state.Incarnation) bool {
		if m.IsRoot() {
			return parent.Tombstone == deleted.Tombstone
		}
		return parent.Tombstone == nil || !parent.Tombstone.Operation.Time.Before(at)
	})
	if i < 0 || root.Incarnations[i].CreateTime.After(at) {
		// That instance was never seen. If it is not the one that exists, it went some time before that one came.
		if live := d.Reading(root); live.Absent {
			in.Alive, in.Gone = at, d.Now
		} else if i >= 0 {
			in.Alive, in.Gone = at, root.Incarnations[i].CreateTime
		}
		return in
	}
	parent := root.Incarnations[i]
	t := parent.Tombstone
	if in.Created = parent.CreateTime; t == nil || !t.Gone {
		if root.Live != nil {
			in.Retention = root.Live.Retention
		}
		return in
	}
	op := t.Operation
	in.Retention, in.Alive, in.Gone = t.Retention, parent.Created(), op.Time
	if op.ID != "" {
		// A last entry alone does not tell when the deletion began, and a first one not when it ended.
		if in.Gone = cmp.Or(op.End, op.Time.Add(time.Hour)).Add(clocksDiffer); startKnown(op) {
			in.Alive = op.Time.Add(-clocksDiffer)
		} else if parent.Inferred {
			in.Alive = op.Time.Add(-time.Hour)
		}
	}
	if later := root.Incarnations[i+1:]; len(later) > 0 && !later[0].CreateTime.IsZero() && later[0].CreateTime.Before(in.Gone) {
		in.Gone = later[0].CreateTime
	}
	return in
}

// firstLoss returns when the first database went, of those that were dropped ahead of this instance without anyone meaning to.
func firstLoss(d *draft.Draft, deleted *state.Incarnation) time.Time {
	t := deleted.Tombstone
	first, known := t.Intact, childDeletions(d)
	consider := func(at time.Time, period time.Duration) {
		if at.After(deleted.CreateTime) && at.Before(t.Operation.Time) && t.Operation.Time.Sub(at) < period && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	for _, child := range known {
		if child.Ref.Kind.Definition().HoldsData && child.Lost(t) && t.Operation.Time.Sub(child.At) < incidentPeriod {
			consider(cmp.Or(child.Intact, child.At), listedEvery+incidentPeriod)
		}
	}
	for _, op := range d.Operations() {
		dropped := op.Verb == audit.Delete && !op.Refused() && !op.IsRoot() && op.Kind.Definition().HoldsData
		switch {
		case !dropped || accountedFor(d, op):
		case op.End.After(d.Control().ListedAt) || !op.Done():
			// No list has shown which one it was, so the alert names it among those that went with the instance.
			consider(op.Time, listedEvery)
		default:
			consider(op.Time, incidentPeriod)
		}
	}
	return first
}

// intactAt is the latest time at which a database that was found gone is known, or else likely, to have been there.
func intactAt(d *draft.Draft, m *state.Status, by time.Time) time.Time {
	listed, recent := d.Control().ListedAt, d.Now.Add(-listedEvery)
	var first time.Time
	for _, op := range candidates(d, m, by) {
		if (!op.Done() || op.End.After(listed)) && (first.IsZero() || op.Time.After(recent)) {
			first = op.Time
		}
	}
	return cmp.Or(first, slices.MaxFunc([]time.Time{listed, recent, m.Current().FirstSeen}, time.Time.Compare))
}

// WentWith reports whether an incarnation of a child was lost in the same incident as one of its parent.
func WentWith(child *state.Status, deleted, parent *state.Incarnation) bool {
	t, whole := deleted.Tombstone, parent.Tombstone
	if t == nil || child.Live != nil && child.Live.Transient || t.Operation.Time.Before(parent.CreateTime) {
		return false
	}
	return whole.Operation.Time.Sub(t.Operation.Time).Abs() < incidentPeriod && (t.WithParent || !t.Operation.Time.After(whole.Operation.Time)) &&
		state.ChildDeletion{Expected: t.Expected, Hold: t.Hold}.Lost(whole)
}
