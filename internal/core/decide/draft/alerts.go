package draft

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Raise raises an alert, or brings it up to date.
func (d *Draft) Raise(a alert.Alert) {
	// A resource with no status, such as a backup, is as important as its parent.
	if m := cmp.Or(d.Family.Member(a.Ref), d.Family.Member(a.Root())); m != nil {
		a.Importance = d.Importance(m).Level
	}
	d.Alerts = append(d.Alerts, alert.Raise(a))
}

// Grade sets the severity of an alert on m. The alert pages if m is critical, unless neverPages gives a reason why such an event never does.
func (d *Draft) Grade(m *state.Status, a alert.Alert, neverPages string) alert.Alert {
	switch weight := d.Importance(m); {
	case neverPages != "":
		a.Severity, a.NotPaged = state.Warning, neverPages
	case weight.Level != importance.Critical:
		a.Severity, a.NotPaged = state.Warning, weight.Reason
	default:
		a.Severity = state.Critical
	}
	return a
}

// Open raises an alert on a condition of m, unless it is already open with the same finding.
func (d *Draft) Open(m *state.Status, a alert.Alert) {
	gist := a
	gist.NotPaged = ""
	d.OpenOn(m, a, gist)
}

// OpenOn is Open for an alert that is sent again only when its gist, the part that matters to people, changes.
func (d *Draft) OpenOn(m *state.Status, a alert.Alert, gist any) {
	stored := state.OpenAlert{Type: a.Type, Digest: state.DigestOf(gist)}
	if m.Open[a.Key] == stored {
		return
	}
	state.Put(&m.Open, a.Key, stored)
	// One change to one resource is one incident, however many things it breaks.
	leader := state.Find(d.Alerts, func(c alert.Change) bool {
		return c.Alert != nil && c.Alert.Ref == a.Ref && c.Alert.Type != state.UnexpectedDeletion && alert.MayJoin(c.Alert.Type)
	})
	if leader != nil && alert.MayJoin(a.Type) {
		a.Incident = leader.Key
	}
	d.Raise(a)
	d.Alerts[len(d.Alerts)-1].News = true
}

// OpenCurrent is OpenOn for an alert whose other details must stay up to date. A change in those details is stored, but not sent.
func (d *Draft) OpenCurrent(m *state.Status, a alert.Alert, gist any) {
	current := state.OpenAlert{Type: a.Type, Digest: state.DigestOf(gist), Detail: state.DigestOf(a.Finding)}
	switch stored := m.Open[a.Key]; {
	case stored.Digest != current.Digest:
		d.OpenOn(m, a, gist)
	case stored.Detail != current.Detail:
		d.Raise(a)
		d.Alerts[len(d.Alerts)-1].Quiet = true
	}
	m.Open[a.Key] = current
}

// OpenWhile opens the alert if its condition holds, and otherwise resolves m's alerts of that type.
func (d *Draft) OpenWhile(m *state.Status, holds bool, a alert.Alert, resolution string) {
	if holds {
		d.Open(m, a)
	} else {
		d.Close(m, resolution, a.Type)
	}
}

// OpenKeys returns, in order, the keys of m's open alerts of these types or, with none given, of all of them.
func OpenKeys(m *state.Status, kinds ...state.AlertType) (keys []string) {
	for key, open := range m.Open {
		if len(kinds) == 0 || slices.Contains(kinds, open.Type) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// End resolves or supersedes one of m's alerts, if it is open.
func (d *Draft) End(m *state.Status, ending alert.Change) {
	if _, open := m.Open[ending.Key]; open {
		delete(m.Open, ending.Key)
		d.Alerts = append(d.Alerts, ending)
	}
}

// Close resolves m's open alerts of these types or, with none given, all of them.
func (d *Draft) Close(m *state.Status, why string, kinds ...state.AlertType) {
	for _, key := range OpenKeys(m, kinds...) {
		d.End(m, alert.Resolve(key, why))
	}
}

// Supersede is Close for alerts whose cause has not been put right.
func (d *Draft) Supersede(m *state.Status, why string, kinds ...state.AlertType) {
	for _, key := range OpenKeys(m, kinds...) {
		d.End(m, alert.Supersede(key, why))
	}
}

// Suspend stops writes until a release, since the resource's data and settings may now serve another purpose.
func (d *Draft) Suspend(m *state.Status, actor audit.Actor, event alert.Suspended) {
	m.Suspended = "it " + event.What
	m.AddEvent(state.Event{At: event.At, What: m.Suspended, By: actor.Principal})
	d.Open(m, d.suspensionAlert(m, actor, event))
}

// Suspension says why writes to m are suspended, for its own sake or its root's. It is empty if they are not.
func (d *Draft) Suspension(m *state.Status) string { return cmp.Or(d.Root().Suspended, m.Suspended) }

// These events suspend writes until a release.
const (
	WasRestored  = "was restored from a backup"
	WasContested = "was recovered without changes that a document or policy asks for"
)

// ReportRestore opens or updates the alert on the latest restore. The alert is sent again only if its backup or route changes.
func (d *Draft) ReportRestore() {
	r := d.Control().Restore
	event := alert.Suspended{What: WasRestored, At: r.At, Overwritten: r.Overwritten, Backup: r.Backup, DataAsOf: r.DataAsOf, Recovery: r.Recovery}
	a, chosen := d.suspensionAlert(d.Root(), r.By, event), cmp.Or(r.Recovery, &cloud.Recovery{})
	d.OpenCurrent(d.Root(), a, []any{a.Severity, r.At, r.Backup, chosen.Route, chosen.Backup, chosen.Has(cloud.ExpiresSoon)})
}

func (d *Draft) suspensionAlert(m *state.Status, actor audit.Actor, event alert.Suspended) alert.Alert {
	a, neverPages := alert.On(m.Ref, state.Restored, event), ""
	if !event.Overwritten {
		neverPages = "no data is known to have been overwritten"
	}
	a.Actor = actor
	return d.Grade(m, a, neverPages)
}
