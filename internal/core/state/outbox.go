package state

import (
	"slices"
	"time"
)

// Alert is an entry of the outbox.
type Alert struct {
	Content
	// Revision counts the changes of Content, from 1.
	Revision int `json:"revision"`
	// Renewed is the last revision that reopened the alert or made it critical, if any did.
	Renewed int `json:"renewed,omitempty"`
	// Time is when the alert was raised, or raised again after being resolved.
	Time       time.Time `json:"time"`
	Updated    time.Time `json:"updated"`
	Resolution string    `json:"resolution,omitempty"`
	// ResolvedBy is the person who resolved the alert, if a person did.
	ResolvedBy string `json:"resolvedBy,omitempty"`
	// ExpiredAt is when the alert resolved itself because nobody had dealt with it.
	ExpiredAt time.Time `json:"expiredAt,omitzero"`
	// Superseded is set if the alert was resolved although nothing was put right, as when its resource was deleted.
	Superseded bool `json:"superseded,omitempty"`
	// Mass is set in a mass deletion, unless an earlier release stored it.
	Mass *Mass `json:"mass,omitempty"`
	// Replaced is set in a guard-changed alert. It is the Config or policy as it was before the edit, in JSON.
	Replaced string `json:"replaced,omitempty"`
	// Opened is the revision that raised or reopened the alert. It is zero if an earlier release stored the alert.
	Opened int `json:"opened,omitempty"`
	// Batched is set once the alert has been grouped with its caller's other warnings.
	Batched bool `json:"batched,omitempty"`
	// Silent counts the latest revisions that people need not see, such as a move to another incident.
	Silent int `json:"silent,omitempty"`
	// Merges are the incidents whose open alerts must still be moved into this alert's incident.
	Merges []string `json:"merges,omitempty"`
	// With is set during a send to chat. It has the other alerts that the same message reports.
	With []Alert `json:"-"`
	// Ended is set during a send. It has the incidents that the alert has left, and in which the receiver has nothing else open.
	Ended []string `json:"-"`
	// IncidentGoesOn is set during a send if the alert is resolved, but the receiver has another open alert in the same incident.
	IncidentGoesOn bool `json:"-"`
	// Newer is set if the stored record is of a newer format. This value is then blank, and is never stored.
	Newer bool `json:"-"`
	// Received is the last revision that came back from the alerts topic.
	Received   int                 `json:"received,omitempty"`
	Deliveries map[string]Delivery `json:"deliveries,omitempty"`
	// Due is when to publish the alert again. It is zero once every receiver has the alert.
	Due time.Time `json:"due,omitzero"`
}

// KeysOf returns the key of each alert.
func KeysOf(alerts []*Alert) []string { return Map(alerts, func(a *Alert) string { return a.Key }) }

// Delivery is the progress of sending an alert to one receiver.
type Delivery struct {
	// Revision is the last revision that the receiver accepted, or refused permanently.
	Revision int       `json:"revision,omitempty"`
	Failures int       `json:"failures,omitempty"`
	NextTry  time.Time `json:"nextTry,omitzero"`
	// SentAt is when the receiver last accepted a summary, of a mass deletion or of a teardown.
	SentAt  time.Time `json:"sentAt,omitzero"`
	Error   string    `json:"error,omitempty"`
	Refused bool      `json:"refused,omitempty"`
	// Left are the alert's earlier incidents, which the receiver may still have open.
	Left []string `json:"left,omitempty"`
	// Summed is set once a chat message about a batch of warnings covers this alert. It is sent to chat again only if it turns critical.
	Summed bool `json:"summed,omitempty"`
	// Covered is set if chat has heard of the alert only through the message on another, which reported the same events.
	Covered bool `json:"covered,omitempty"`
	// With has the keys of the first few other warnings that this alert's chat message will report. More counts the rest.
	With []string `json:"with,omitempty"`
	More int      `json:"more,omitempty"`
}

// republishAfter is how long a tick waits for an alert's delivery before it publishes the alert again.
const republishAfter = time.Minute

// IsOpen reports whether the alert has been raised, and is not resolved.
func (a *Alert) IsOpen() bool { return a.Revision > 0 && !a.Resolved }

// Raise opens the alert or updates what it says, and reports whether that changed anything.
func (a *Alert) Raise(content Content, now time.Time) bool {
	if a.Revision > 0 && !a.resolutionDelivered() {
		// Receivers have the alert filed under its current incident.
		content.Incident = a.Incident
	}
	if a.ResolvedBy != "" && a.Type == UnexpectedDeletion {
		a.Amend(content, now)
		return false
	}
	content = a.labelled(content.bounded())
	// A change in NotPaged alone is no reason to send the alert again.
	a.NotPaged = content.NotPaged
	a.noteRenewal(content)
	if Canonical(a.Content) == Canonical(content) {
		return false
	}
	if !a.IsOpen() {
		a.open(now)
	}
	a.Content, a.Resolution, a.ResolvedBy, a.Superseded = content, "", "", false
	a.revise(now)
	return true
}

func (a *Alert) open(now time.Time) {
	a.Time, a.Opened, a.Batched, a.ExpiredAt = now, a.Revision+1, false, time.Time{}
	a.uncover()
}

// Renew makes the latest revision reach people as a new alert would.
func (a *Alert) Renew() {
	a.Renewed = a.Revision
	a.uncover()
}

// uncover forgets that another alert's chat message covered this alert.
func (a *Alert) uncover() { a.eachDelivery(func(d *Delivery) { d.Summed, d.Covered = false, false }) }

func (a *Alert) eachDelivery(change func(*Delivery)) {
	for name, delivery := range a.Deliveries {
		change(&delivery)
		a.Deliveries[name] = delivery
	}
}

// Claimed reports whether the alert has been sent to any receiver, or may have been.
func (a *Alert) Claimed() bool { return len(a.Deliveries) > 0 }

// IsCallersWarning reports whether the alert belongs in a batch with its caller's other warnings.
func (a *Alert) IsCallersWarning() bool {
	return a.Opened > 0 && a.Severity == Warning && a.Principal != "" && !a.Notice
}

// Move puts the alert in another incident, and the rest of its old incident follows later. It reports whether the alert must be sent again.
func (a *Alert) Move(incident string, now time.Time) bool {
	left := a.IncidentKey()
	if incident == left {
		return false
	}
	a.Incident = incident
	if incident == a.Key {
		a.Incident = ""
	}
	if a.resolutionDelivered() {
		return false
	}
	a.Merge(left)
	a.eachDelivery(func(d *Delivery) { d.Left = withIncident(d.Left, left) })
	if !a.Claimed() {
		return false
	}
	a.reviseSilently(now)
	return true
}

// Merge notes that another incident's open alerts belong in this alert's incident.
func (a *Alert) Merge(incident string) {
	if incident != a.IncidentKey() {
		a.Merges = withIncident(a.Merges, incident)
	}
}

// maxIncidents limits the incidents that an alert has yet to merge or to close.
const maxIncidents = 100

func withIncident(incidents []string, incident string) []string {
	if len(incidents) >= maxIncidents || slices.Contains(incidents, incident) {
		return incidents
	}
	return append(slices.Clip(incidents), incident)
}

// Hurry lets a mass deletion's next summary go out without the usual pause.
func (a *Alert) Hurry() { a.eachDelivery(func(d *Delivery) { d.SentAt = time.Time{} }) }

// noteRenewal marks the next revision if it must reach a person as a new alert would, and not as a follow-up.
func (a *Alert) noteRenewal(next Content) {
	escalates := next.Severity == Critical && a.Severity != Critical
	worsens := !next.Resolved && (a.Resolved || escalates)
	if a.Revision > 0 && worsens {
		a.Renewed = a.Revision + 1
	}
}

// resolutionDelivered reports whether the alert is resolved, and every receiver has been sent that.
func (a *Alert) resolutionDelivered() bool {
	for _, delivery := range a.Deliveries {
		if delivery.Revision < a.Revision {
			return false
		}
	}
	return a.Resolved
}

// Amend changes what an open or resolved alert says, without sending it again.
func (a *Alert) Amend(content Content, now time.Time) {
	content.Incident, content.Resolved = a.Incident, a.Resolved
	content = a.labelled(content.bounded())
	a.noteRenewal(content)
	if Canonical(a.Content) != Canonical(content) {
		a.Content, a.Updated = content, now
	}
}

// Resend arranges for the alert to be sent to these receivers once more.
func (a *Alert) Resend(receivers []string, now time.Time) {
	for _, name := range receivers {
		if delivery, sent := a.Deliveries[name]; sent {
			delivery.Revision = min(delivery.Revision, a.Revision-1)
			a.Deliveries[name], a.Due = delivery, now.Truncate(time.Second)
		}
	}
}

// Repeat has an alert that may have been sent go to its pagers and webhooks once more. It takes a new revision, since a send that
// is still under way would otherwise be recorded as the repeat.
func (a *Alert) Repeat(now time.Time) {
	if a.Claimed() {
		a.reviseSilently(now)
		a.Due = now.Truncate(time.Second)
	}
}

// Resolve closes an alert that is open or has merely expired, and reports whether it did.
func (a *Alert) Resolve(why string, now time.Time) bool {
	if a.Expired() {
		a.Resolution, a.ExpiredAt = why, time.Time{}
		a.reviseSilently(now)
		return true
	}
	if !a.IsOpen() {
		return false
	}
	a.Resolved, a.Resolution = true, why
	a.revise(now)
	return true
}

// Supersede closes an alert whose cause has not been put right, and reports whether it did. Nothing is sent to chat, since that would read as good news.
func (a *Alert) Supersede(why string, now time.Time) bool {
	silent := a.Silent + 1
	if !a.Resolve(why, now) {
		return false
	}
	a.Superseded, a.Silent = true, silent
	return true
}

func (a *Alert) reviseSilently(now time.Time) {
	silent := a.Silent + 1
	a.revise(now)
	a.Silent = silent
}

func (a *Alert) revise(now time.Time) {
	a.Revision, a.Silent = a.Revision+1, 0
	a.Updated, a.Due = now, now.Add(republishAfter).Truncate(time.Second)
}
