package deletion

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// recoveryPatience is how long a follow-up waits for reads that may well succeed soon.
	recoveryPatience = 15 * time.Minute
	// watchedFor is how long an alert is kept up with its backups, and maxWatched for how many of an instance's databases.
	watchedFor = 366 * state.Day
	maxWatched = 20
)

// keepUp gives a deletion's alert its way back, and a new one whenever that stops being the best that is true.
func keepUp(d *draft.Draft, m *state.Status, deleted *state.Incarnation) {
	t := deleted.Tombstone
	if t.Recovery != nil && (t.Recheck.IsZero() || !d.Reached(t.Recheck)) {
		return
	}
	way := WayBack(d, m, deleted)
	if d.Need != 0 {
		return
	}
	unsure := way.Route == "" || way.Has(cloud.BackupsUnread) || way.Has(cloud.LogsUnread) || way.Has(cloud.OperationsUnread)
	if t.Recovery == nil && unsure && mayClearUp(d, way) && d.Now.Sub(t.Operation.Time) < recoveryPatience {
		d.ReconcileAt(d.Now.Add(time.Minute))
		return
	}
	if old := t.Recovery; old != nil && unsure && !t.Doubted && stillStands(d, *old, way) {
		way = *old
	}
	if t.Recovery == nil || gist(d, m, deleted, way) != gist(d, m, deleted, *t.Recovery) {
		t.Recovery = &way
		report(d, m, deleted)
	}
	t.Recheck, t.Doubted = nextCheck(d, t, way, unsure), false
}

// mayClearUp reports whether a little waiting is better than telling of a way back in doubt.
func mayClearUp(d *draft.Draft, way cloud.Recovery) bool {
	return d.Facts.Survivors.Retryable() || way.Has(cloud.OperationsUnread) && d.Facts.Operations.Retryable() ||
		way.Route == "" && (d.Facts.Survivors.Value.Partial != "" || slices.ContainsFunc(slices.Collect(maps.Values(d.Facts.Logs)), facts.Fetched[cloud.Span].Retryable))
}

// stillStands reports whether nothing that could be read speaks against the route on offer.
func stillStands(d *draft.Draft, old, way cloud.Recovery) bool {
	found := Survivors(d)
	unseen := found.Partial != "" || old.Route == cloud.PointInTime && (way.Route == "" || way.Has(cloud.LogsUnread))
	expired := !old.Until.IsZero() && d.Reached(old.Until.Add(-recovery.Margin))
	return old.Restores() && unseen && !expired && !way.RestoresTo.After(old.RestoresTo)
}

// gist leaves out what changes as days pass, so that receivers hear only of news.
func gist(d *draft.Draft, m *state.Status, deleted *state.Incarnation, way cloud.Recovery) string {
	instance := instanceOf(d, m, deleted, deleted.Tombstone.Operation.Time)
	way.Backups = slices.DeleteFunc(slices.Clone(way.Backups), func(b cloud.Backup) bool {
		end := instance.End(b)
		return !end.IsZero() && end.Before(d.Now.Add(6*time.Hour))
	})
	way.Error = ""
	return state.Canonical(way)
}

// nextCheck is zero once nothing more can change.
func nextCheck(d *draft.Draft, t *state.Tombstone, way cloud.Recovery, unsure bool) time.Time {
	age := d.Now.Sub(t.Operation.Time)
	// The logs of an instance that still runs are a few minutes behind.
	catchingUp := age < recoveryPatience && len(d.Facts.Logs) > 0 && d.Reading(d.Root()).Live != nil && t.Operation.Time.Sub(way.RestoresTo) > 2*time.Second
	if age > watchedFor || !way.Restores() && !unsure && !catchingUp {
		return time.Time{}
	}
	wait := state.Day
	if unsure || catchingUp {
		wait = min(wait, max(age/5, 5*time.Minute))
	}
	for _, moment := range []time.Time{way.Until.Add(-recovery.Margin), way.Ends.Add(-state.Day)} {
		if moment.After(d.Now) {
			wait = min(wait, moment.Sub(d.Now)+time.Second)
		}
	}
	if overdue := d.Now.Sub(way.Until.Add(-recovery.Margin)); !way.Until.IsZero() && overdue >= 0 {
		// Its end was only an estimate.
		wait = min(wait, max(overdue, recovery.Margin))
	}
	return d.Now.Add(wait).Truncate(time.Second)
}

// Recheck has the ways back that are on offer read again, since something has happened that may have changed them.
func Recheck(d *draft.Draft) {
	eachWatched(d, func(_ *state.Status, t *state.Tombstone) { recheck(d, t) })
}

// recheckAfter is for news of m's deletion. An instance takes with it what its databases would have come back from, and shows
// whose the backups under its name are. A database may turn out to have been its instance's first loss. Either can overturn a "none".
func recheckAfter(d *draft.Draft, m *state.Status) {
	for _, other := range d.Family.Members {
		for _, incarnation := range other.Incarnations {
			t := incarnation.Tombstone
			if t == nil || !m.IsRoot() && !other.IsRoot() {
				continue
			}
			if none := t.Recovery != nil && t.Recovery.Route == cloud.NoRoute; !t.Recheck.IsZero() || none && t.Alerts() && other.Kind.Definition().HoldsData {
				recheck(d, t)
			}
		}
	}
}

func recheck(d *draft.Draft, t *state.Tombstone) {
	if t.Recheck, t.Doubted = d.Now.Truncate(time.Second), true; d.Facts == nil {
		d.Control().MarkDirty(d.Now)
		d.Reconcile = true
	}
}

func eachWatched(d *draft.Draft, visit func(*state.Status, *state.Tombstone)) {
	for _, m := range d.Family.Members {
		for _, incarnation := range m.Incarnations {
			if t := incarnation.Tombstone; t != nil && !t.Recheck.IsZero() {
				visit(m, t)
			}
		}
	}
}

// scheduleChecks comes back for the ways back that are on offer. Of many databases, it keeps up with the latest.
func scheduleChecks(d *draft.Draft) {
	var databases []*state.Tombstone
	eachWatched(d, func(m *state.Status, t *state.Tombstone) {
		if !t.Alerts() {
			t.Recheck = time.Time{}
		} else if d.ReconcileAt(t.Recheck); !m.IsRoot() {
			databases = append(databases, t)
		}
	})
	slices.SortStableFunc(databases, func(a, b *state.Tombstone) int { return b.Operation.Time.Compare(a.Operation.Time) })
	for _, t := range databases[min(len(databases), maxWatched):] {
		t.Recheck = time.Time{}
	}
}

// Recovered closes the alert on a deletion that somebody has undone, for good.
func Recovered(d *draft.Draft, m *state.Status, deleted *state.Incarnation, as resource.Ref) {
	t := deleted.Tombstone
	if t.Alerts() {
		resolve(d, key(m, deleted), t.Operation, "it was recovered as "+as.String())
	}
	t.RecoveredAs, t.Recheck, t.Provisional = as.String(), time.Time{}, false
}
