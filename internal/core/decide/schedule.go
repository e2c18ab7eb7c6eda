package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

// schedule sets the next reconcile, for whatever reasons the members have not already given.
func schedule(d *draft.Draft) {
	control, members, unreadable := d.Control(), d.Family.Members, d.Reading(d.Root()).Unknown != ""
	control.Declared = slices.ContainsFunc(members, func(m *state.Status) bool { return m.Declared })
	if !control.Declared && !slices.ContainsFunc(members, (*state.Status).Alive) && !cloud.FaultOf(d.Failure).Retryable() {
		// There is nothing here to miss, as after a mistyped document is removed.
		d.Failure = nil
		if unreadable {
			control.Unjudged = nil
		}
	}
	if d.Failure == nil {
		control.ReadFailures, control.FailingSince = 0, time.Time{}
	} else if retry := countFailure(d); unreadable {
		// Whatever else is awaited must not hammer a service that is failing.
		control.Due = retry
		if !d.NextDeadline.IsZero() {
			d.ReconcileAt(d.NextDeadline)
		}
		return
	} else {
		d.ReconcileAt(retry)
	}
	for _, op := range control.Unjudged {
		d.Follow(op.Time)
	}
	if intent := control.Pending(); intent != nil {
		d.Follow(intent.At)
	}
	if d.Reconcile = d.Reconcile || control.Dirty; d.Reconcile {
		d.ReconcileAt(d.Now)
	}
	control.Intents = slices.DeleteFunc(control.Intents, func(intent state.Intent) bool {
		// An echo can be redelivered for a day.
		return intent.Settled && d.Now.Sub(intent.At) > 25*time.Hour
	})
}

// countFailure returns when to try the read again.
func countFailure(d *draft.Draft) time.Time {
	control := d.Control()
	if control.ReadFailures++; control.FailingSince.IsZero() {
		control.FailingSince = d.Now
	}
	// This is long, since the hourly sweep notices when a resource can be read again.
	longest := 6 * time.Hour
	if cloud.FaultOf(d.Failure).Retryable() {
		longest = 15 * time.Minute
	}
	return d.Now.Add(state.Backoff(control.ReadFailures, longest, d.Family.Root.String())).Truncate(time.Second)
}
