package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

// schedule sets the next reconcile for the family's own reasons: failed reads, unclassified operations and a pending write.
func schedule(d *draft.Draft) {
	control, members, unreadable := d.Control(), d.Family.Members, d.Reading(d.Root()).Unknown != ""
	control.Declared = slices.ContainsFunc(members, func(m *state.Status) bool { return m.Declared })
	if !control.Declared && !slices.ContainsFunc(members, (*state.Status).Alive) && !cloud.FaultOf(d.Failure).Retryable() {
		// No resource exists or is declared, as after a mistyped document is removed, so the failure does not matter.
		d.Failure = nil
		if unreadable {
			control.Unclassified = nil
		}
	}
	if d.Failure == nil {
		control.ReadFailures, control.FailingSince = 0, time.Time{}
	} else {
		retry := countFailure(d)
		if unreadable {
			// The retry replaces every other due time but an alert's deadline, so that a failing service is not hammered.
			control.Due = state.Sooner(retry, d.NextDeadline.Truncate(time.Second))
			return
		}
		d.ReconcileAt(retry)
	}
	for _, op := range control.Unclassified {
		d.Follow(op.Time)
	}
	if intent := control.Pending(); intent != nil {
		d.Follow(intent.At)
	}
	d.Reconcile = d.Reconcile || control.Dirty
	if d.Reconcile {
		d.ReconcileAt(d.Now)
	}
	control.Intents = slices.DeleteFunc(control.Intents, func(intent state.Intent) bool {
		// The audit entry of Holdfast's own write can be redelivered for a day.
		return intent.Settled && d.Now.Sub(intent.At) > 25*time.Hour
	})
}

// countFailure counts a failed read, and returns when to try again.
func countFailure(d *draft.Draft) time.Time {
	control := d.Control()
	control.ReadFailures++
	control.FailingSince = cmp.Or(control.FailingSince, d.Now)
	// The backoff can be long, since the hourly sweep notices when a resource can be read again.
	longest := 6 * time.Hour
	if cloud.FaultOf(d.Failure).Retryable() {
		longest = 15 * time.Minute
	}
	return d.Now.Add(state.Backoff(control.ReadFailures, longest, d.Family.Root.String())).Truncate(time.Second)
}
