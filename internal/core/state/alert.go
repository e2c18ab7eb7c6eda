package state

import (
	"cmp"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// AlertType says what an alert is about.
type AlertType string

// The alert types.
const (
	UnexpectedDeletion AlertType = "unexpected-deletion"
	MassDeletion       AlertType = "mass-deletion"
	IdentityMisuse     AlertType = "identity-misuse"
	Pipeline           AlertType = "pipeline"
	AttemptedDeletion  AlertType = "attempted-deletion"
	ProtectionRemoved  AlertType = "protection-removed"
	Restored           AlertType = "restored"
	DesiredRemoved     AlertType = "desired-removed"
	InvalidDesired     AlertType = "invalid-desired"
	MissingResource    AlertType = "missing"
	BlockedField       AlertType = "blocked"
	UnhealthyResource  AlertType = "unhealthy"
	NotConverging      AlertType = "not-converging"
	Fight              AlertType = "fight"
	WriteCap           AlertType = "write-cap"
	BackupMissed       AlertType = "backup-missed"
	ChurnFound         AlertType = "churn"
	Drift              AlertType = "drift"
	RiskyChange        AlertType = "risky-change"
	PolicyViolation    AlertType = "violation"
	GuardChanged       AlertType = "guard-changed"
	Digest             AlertType = "digest"
	Test               AlertType = "test"
)

// AlertTypes lists every alert type.
var AlertTypes = []AlertType{
	UnexpectedDeletion, MassDeletion, IdentityMisuse, Pipeline, AttemptedDeletion, ProtectionRemoved, RiskyChange, PolicyViolation, GuardChanged, Restored,
	DesiredRemoved, InvalidDesired, MissingResource, BlockedField, UnhealthyResource, NotConverging, Fight, WriteCap,
	BackupMissed, ChurnFound, Drift, Digest, Test,
}

// Severity says how urgent an alert is.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Content is what an alert says. Receivers are told again whenever it changes.
type Content struct {
	Key      string    `json:"key"`
	Type     AlertType `json:"type"`
	Severity Severity  `json:"severity"`
	// NotPaged says in one line why the alert is not critical.
	NotPaged string `json:"notPaged,omitempty"`
	// Incident is the key of the first alert of its incident. It is empty in that alert itself.
	Incident string `json:"incident,omitempty"`
	resource.Ref
	// Labels are those of the instance or cluster: empty if it has none, and nil if they are not known.
	Labels map[string]string `json:"labels,omitzero"`
	// FormerLabels has the values that it lost in the day before, by key.
	FormerLabels map[string][]string `json:"formerLabels,omitempty"`
	audit.Actor
	Summary string   `json:"summary"`
	Details []string `json:"details,omitempty"`
	// Command is what a person is most likely to want to run next, quoted for a POSIX shell.
	Command  string    `json:"command,omitempty"`
	Deletion *Deletion `json:"deletion,omitempty"`
	Attempts *Attempts `json:"attempts,omitempty"`
	// Changes are those that took a safeguard away.
	Changes  []diff.Move `json:"changes,omitempty"`
	Resolved bool        `json:"resolved"`
	// Notice marks news that needs no action. It is resolved from the start.
	Notice bool `json:"notice,omitempty"`
}

// IncidentKey is never empty.
func (c Content) IncidentKey() string { return cmp.Or(c.Incident, c.Key) }

// Attempts counts one caller's failed deletions of one resource.
type Attempts struct {
	Count int       `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Operation is the id of the last.
	Operation string `json:"operation,omitempty"`
}

// Deletion is the account of a deletion, for programs.
type Deletion struct {
	Operation string `json:"operation,omitempty"`
	// Time is when it began or, if Operation is empty, when it was noticed.
	Time    time.Time     `json:"time"`
	Outcome audit.Outcome `json:"outcome"`
	// TidyingUp marks a caller's deletion of what it made itself shortly before.
	TidyingUp bool     `json:"tidyingUp,omitempty"`
	Children  []string `json:"children,omitempty"`
	// MoreChildren counts those past the first MaxChildren.
	MoreChildren int             `json:"moreChildren,omitempty"`
	LeadUp       []Event         `json:"leadUp,omitempty"`
	Recovery     *cloud.Recovery `json:"recovery,omitempty"`
}

// Alert is an entry of the outbox.
type Alert struct {
	Content
	// Revision counts the changes of Content, from 1.
	Revision int `json:"revision"`
	// Renewed is the last revision that reopened it or made it critical, if any has.
	Renewed int `json:"renewed,omitempty"`
	// Time is when it was raised, or raised again after being resolved.
	Time       time.Time `json:"time"`
	Updated    time.Time `json:"updated"`
	Resolution string    `json:"resolution,omitempty"`
	// ResolvedBy is the person who closed it, if one did.
	ResolvedBy string `json:"resolvedBy,omitempty"`
	// IncidentGoesOn is set while it is being sent, if it is resolved and the receiver has another alert of its incident open.
	IncidentGoesOn bool `json:"-"`
	// Newer is set if the stored record is of a newer format. This value is then blank, and is never stored.
	Newer bool `json:"-"`
	// Received is the last revision that came back from the alerts topic.
	Received   int                 `json:"received,omitempty"`
	Deliveries map[string]Delivery `json:"deliveries,omitempty"`
	// Due is when to publish it again; zero once every receiver has it.
	Due time.Time `json:"due,omitzero"`
}

// Delivery is how far one receiver has got with an alert.
type Delivery struct {
	// Revision is the last one that it accepted, or refused for good.
	Revision int       `json:"revision,omitempty"`
	Failures int       `json:"failures,omitempty"`
	NextTry  time.Time `json:"nextTry,omitzero"`
	// SentAt is when it last accepted one.
	SentAt  time.Time `json:"sentAt,omitzero"`
	Error   string    `json:"error,omitempty"`
	Refused bool      `json:"refused,omitempty"`
}

// republishAfter is how long an alert may go unheard of before a tick publishes it again.
const republishAfter = time.Minute

// Raise opens the alert or updates what it says, and reports whether that changed anything.
func (a *Alert) Raise(content Content, now time.Time) bool {
	if a.Revision > 0 && !a.heardToEnd() {
		// Receivers know it by this.
		content.Incident = a.Incident
	}
	if a.ResolvedBy != "" && a.Type == UnexpectedDeletion {
		a.Amend(content, now)
		return false
	}
	content = a.labelled(content.bounded())
	a.noteRenewal(content)
	if Canonical(a.Content) == Canonical(content) {
		return false
	}
	if a.Revision == 0 || a.Resolved {
		a.Time = now
	}
	a.Content, a.Resolution, a.ResolvedBy = content, "", ""
	a.revise(now)
	return true
}

// noteRenewal marks the next revision if it must reach a person as a new alert would, and not as a follow-up.
func (a *Alert) noteRenewal(next Content) {
	escalates := next.Severity == Critical && a.Severity != Critical
	if a.Revision > 0 && !next.Resolved && (a.Resolved || escalates) {
		a.Renewed = a.Revision + 1
	}
}

// heardToEnd reports whether it is resolved, and no receiver still takes it to be open.
func (a *Alert) heardToEnd() bool {
	for _, delivery := range a.Deliveries {
		if delivery.Revision < a.Revision {
			return false
		}
	}
	return a.Resolved
}

// Amend changes what an alert says, open or resolved, and tells nobody.
func (a *Alert) Amend(content Content, now time.Time) {
	content.Incident, content.Resolved = a.Incident, a.Resolved
	content = a.labelled(content.bounded())
	a.noteRenewal(content)
	if Canonical(a.Content) != Canonical(content) {
		a.Content, a.Updated = content, now
	}
}

// Resend has these receivers sent it once more.
func (a *Alert) Resend(receivers []string, now time.Time) {
	for _, name := range receivers {
		if delivery, told := a.Deliveries[name]; told {
			delivery.Revision = min(delivery.Revision, a.Revision-1)
			a.Deliveries[name], a.Due = delivery, now.Truncate(time.Second)
		}
	}
}

// Resolve closes an open alert, and reports whether there was one.
func (a *Alert) Resolve(why string, now time.Time) bool {
	if a.Revision == 0 || a.Resolved {
		return false
	}
	a.Resolved, a.Resolution = true, why
	a.revise(now)
	return true
}

func (a *Alert) revise(now time.Time) {
	a.Revision++
	a.Updated, a.Due = now, now.Add(republishAfter).Truncate(time.Second)
}
