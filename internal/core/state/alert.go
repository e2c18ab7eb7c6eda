package state

import (
	"cmp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// AlertType says what an alert is about.
type AlertType string

// The alert types.
const (
	UnexpectedDeletion AlertType = "unexpected-deletion"
	MassDeletion       AlertType = "mass-deletion"
	DependencyLost     AlertType = "dependency-lost"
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
	DrillFailed        AlertType = "drill-failed"
	DrillLeftover      AlertType = "drill-leftover"
	ChurnFound         AlertType = "churn"
	Drift              AlertType = "drift"
	RiskyChange        AlertType = "risky-change"
	PolicyViolation    AlertType = "violation"
	GuardChanged       AlertType = "guard-changed"
	FirstSweep         AlertType = "digest"
	Test               AlertType = "test"
)

// AlertTypes lists every alert type.
var AlertTypes = []AlertType{
	UnexpectedDeletion, MassDeletion, DependencyLost, IdentityMisuse, Pipeline, AttemptedDeletion, ProtectionRemoved, RiskyChange, PolicyViolation, GuardChanged, Restored,
	DesiredRemoved, InvalidDesired, MissingResource, BlockedField, UnhealthyResource, NotConverging, Fight, WriteCap,
	BackupMissed, DrillFailed, DrillLeftover, ChurnFound, Drift, FirstSweep, Test,
}

// Severity says how urgent an alert is.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Content is what an alert says. The alert is sent again whenever its content changes.
type Content struct {
	Key      string    `json:"key"`
	Type     AlertType `json:"type"`
	Severity Severity  `json:"severity"`
	// NotPaged says in one line why the alert is not critical.
	NotPaged string `json:"notPaged,omitempty"`
	// Importance is the resource's importance, if the alert is about a resource.
	Importance importance.Level `json:"importance,omitempty"`
	// Incident is the key of the alert that leads this alert's incident. It is empty in the leading alert.
	Incident string `json:"incident,omitempty"`
	// Scopes are the scopes of a mass deletion's members, or of what a lost dependency affects. The alert goes to each receiver that selects any of them.
	Scopes []Scope `json:"scopes,omitempty"`
	resource.Ref
	// Labels are the instance's or cluster's labels. The map is empty if there are none, and nil if they are not known.
	Labels map[string]string `json:"labels,omitzero"`
	// FormerLabels has, by key, the label values that the resource lost in the previous day.
	FormerLabels map[string][]string `json:"formerLabels,omitempty"`
	audit.Actor
	// Summary says what happened, and who did it.
	Summary string `json:"summary"`
	// Impact says what has been lost, or is at risk.
	Impact string `json:"impact,omitempty"`
	// RecoveryNote says what can be restored or undone, and until when.
	RecoveryNote string `json:"recoveryNote,omitempty"`
	// Deadline is when that recovery stops being possible, if that is known.
	Deadline time.Time `json:"deadline,omitzero"`
	// Next says what to do. Command follows it, if there is one.
	Next    string   `json:"next,omitempty"`
	Details []string `json:"details,omitempty"`
	// Command is what a person is most likely to want to run next, quoted for a POSIX shell.
	Command string `json:"command,omitempty"`
	// Mentioned are the commands that the sentences above quote, so that a page can offer them without parsing what others wrote.
	Mentioned  []string    `json:"mentioned,omitempty"`
	Deletion   *Deletion   `json:"deletion,omitempty"`
	Dependency *Dependency `json:"dependency,omitempty"`
	Losses     *Losses     `json:"losses,omitempty"`
	// Recovery is how to recover the data that a restore overwrote.
	Recovery *cloud.Recovery `json:"recovery,omitempty"`
	Attempts *Attempts       `json:"attempts,omitempty"`
	// Changes are the changes that removed a safeguard.
	Changes []diff.Move `json:"changes,omitempty"`
	// PublicExposure is set if one of the changes exposed the resource to the internet.
	PublicExposure bool `json:"opening,omitempty"`
	// InForceUntil is when the hold or exemption in a guard-changed alert ends.
	InForceUntil time.Time `json:"inForceUntil,omitzero"`
	Resolved     bool      `json:"resolved"`
	// Notice marks an alert that needs no action. A notice is resolved from the start.
	Notice bool `json:"notice,omitempty"`
}

// IncidentKey returns the key of the alert's incident, which is its own key if it leads the incident.
func (c Content) IncidentKey() string { return cmp.Or(c.Incident, c.Key) }

// IsMass reports whether an incident is a mass deletion.
func IsMass(incident string) bool { return strings.HasPrefix(incident, string(MassDeletion)+"/") }

// Scope is what a receiver selects a resource by.
type Scope struct {
	Project      string              `json:"project"`
	Labels       map[string]string   `json:"labels,omitzero"`
	FormerLabels map[string][]string `json:"formerLabels,omitempty"`
}

// Attempts counts one caller's failed deletions of one resource.
type Attempts struct {
	Count int       `json:"count"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Operation is the id of the last attempt.
	Operation string `json:"operation,omitempty"`
}

// Deletion describes a deletion in an alert, for programs to read.
type Deletion struct {
	Operation string `json:"operation,omitempty"`
	// Time is when the deletion began or, if Operation is empty, when it was noticed.
	Time    time.Time     `json:"time"`
	Outcome audit.Outcome `json:"outcome"`
	// TidyingUp is set if the caller deleted something that it had created shortly before.
	TidyingUp bool     `json:"tidyingUp,omitempty"`
	Children  []string `json:"children,omitempty"`
	// MoreChildren counts the children beyond the first MaxChildren.
	MoreChildren    int             `json:"moreChildren,omitempty"`
	PrecedingEvents []Event         `json:"leadUp,omitempty"`
	Recovery        *cloud.Recovery `json:"recovery,omitempty"`
}
