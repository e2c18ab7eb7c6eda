package deletion

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// incidentPeriod is how long before its parent a child's deletion counts as the same incident.
	incidentPeriod = time.Hour
	// listedEvery is the longest that a database's deletion goes unnoticed while the sweep runs.
	listedEvery = 25 * time.Hour
)

// firstLoss returns when the first database went, of those that were dropped ahead of this instance without anyone meaning to.
func firstLoss(d *draft.Draft, deleted *state.Incarnation) time.Time {
	t := deleted.Tombstone
	var first time.Time
	created, known := createdAfter(d.Root(), deleted), childDeletions(d)
	if t.Intact.After(created) {
		first = t.Intact
	}
	consider := func(at time.Time, period time.Duration) {
		if at.After(created) && at.Before(t.Operation.Time) && t.Operation.Time.Sub(at) < period && (first.IsZero() || at.Before(first)) {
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

// timeDrop narrows when a database went that was found gone while the operations could not be listed.
func timeDrop(d *draft.Draft, m *state.Status) {
	t := m.Tombstone()
	if t == nil || t.Intact.IsZero() || !awaitsOperations(m, t) || !d.Facts.Operations.OK() {
		return
	}
	var first time.Time
	for _, op := range candidates(d, m, t.Operation.Time) {
		if !op.Done() || op.End.Add(clocksDiffer).After(t.Intact) {
			first = op.Time
		}
	}
	if !first.After(t.Intact) {
		return
	}
	for _, parent := range d.Root().Incarnations {
		if whole := parent.Tombstone; whole != nil && whole.Intact.Equal(t.Intact) {
			whole.Intact = time.Time{}
		}
	}
	t.Intact = first
	recheckAfter(d, m)
}

// WentWith reports whether an incarnation of a child was lost in the same incident as one of its parent.
func WentWith(d *draft.Draft, child *state.Status, deleted, parent *state.Incarnation) bool {
	t, whole := deleted.Tombstone, parent.Tombstone
	if t == nil || child.Live != nil && child.Live.Transient || t.Operation.Time.Before(createdAfter(d.Root(), parent)) {
		return false
	}
	return whole.Operation.Time.Sub(t.Operation.Time).Abs() < incidentPeriod && (t.WithParent || !t.Operation.Time.After(whole.Operation.Time)) &&
		state.ChildDeletion{Expected: t.Expected, Hold: t.Hold}.Lost(whole)
}
