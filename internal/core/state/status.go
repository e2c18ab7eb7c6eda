// Package state defines the records that the functions store.
package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// State sums up a resource in one word.
type State string

// The states. A resource has the first that fits.
const (
	Deleted   State = "deleted"
	Missing   State = "missing"
	Unknown   State = "unknown"
	Invalid   State = "invalid"
	Unmanaged State = "unmanaged"
	Held      State = "held"
	Unhealthy State = "unhealthy"
	Updating  State = "updating"
	Parked    State = "parked"
	Blocked   State = "blocked"
	Waiting   State = "waiting"
	Drifted   State = "drifted"
	InSync    State = "in-sync"
)

// States lists them in that order.
var States = []State{Deleted, Missing, Unknown, Invalid, Unmanaged, Held, Unhealthy, Updating, Parked, Blocked, Waiting, Drifted, InSync}

// Status is all that is remembered of one resource. It holds no time of the last read,
// so that a reconcile which finds nothing new writes nothing.
type Status struct {
	resource.Ref
	cloud.Naming
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty"`

	// Importance is the resource's importance as of the last decision.
	Importance importance.Importance `json:"importance,omitzero"`
	// Relabelled is the latest change of labels that would have lowered the importance.
	Relabelled *Relabelling `json:"relabelled,omitempty"`
	// Replaces is the REF of the critical resource that this one was recovered to replace.
	Replaces string `json:"replaces,omitempty"`
	Copied   *Copy  `json:"copied,omitempty"`

	Declared    bool  `json:"declared,omitempty"`
	WasDeclared bool  `json:"wasDeclared,omitempty"`
	Edit        *Edit `json:"edit,omitempty"`
	// DocumentsDigest changes whenever the documents that declare the resource do.
	DocumentsDigest string `json:"documentsDigest,omitempty"`

	// Policies names the policies that select the resource. PoliciesDigest changes whenever what they enforce on it does.
	Policies       []string    `json:"policies,omitempty"`
	PoliciesDigest string      `json:"policiesDigest,omitempty"`
	Violations     []Violation `json:"violations,omitempty"`
	// RolledOut has the edits of the policies whose rollouts have counted this resource.
	RolledOut []string `json:"rolledOut,omitempty"`
	Risks     []Risk   `json:"risks,omitempty"`

	// Seen is set for good once the resource is known to have existed; from then on it is never created.
	Seen bool `json:"seen,omitempty"`
	// Generations are derived from Evidence, except the closed ones. Deletions up to ForgottenUntil may have been dropped from this record.
	Evidence       timeline.Evidence `json:"evidence,omitzero"`
	Generations    []Generation      `json:"generations,omitempty"`
	ForgottenUntil time.Time         `json:"forgotten,omitzero"`
	Live           *Observed         `json:"live,omitempty"`

	Differences []Difference `json:"differences,omitempty"`
	Attempts    []Attempt    `json:"attempts,omitempty"`
	// Suspended says why writes are suspended until someone releases the resource.
	Suspended string    `json:"halted,omitempty"`
	Password  *Password `json:"password,omitempty"`

	Recovering *Recovering `json:"recovering,omitempty"`
	// LastDrill is the latest drill of this instance's backups. Drill is set if a drill made, or was about to make, a copy under this name.
	LastDrill *DrillResult `json:"lastDrill,omitempty"`
	Drill     *DrillCopy   `json:"drill,omitempty"`

	// LostLabels has the labels that an instance or cluster lost lately.
	LostLabels []FormerLabel `json:"lostLabels,omitempty"`

	Events []Event `json:"events,omitempty"`
	// Open has a digest of each alert on a condition that still holds, by key.
	Open map[string]OpenAlert `json:"open,omitempty"`

	// Archived marks a child that is gone and needs nothing more. It is read only when something names it.
	Archived bool `json:"archived,omitempty"`
	// Newer is set if the stored record is of a newer format. This value is then a fresh one, and is never stored.
	Newer bool `json:"-"`

	// Control is set on an instance or cluster, and covers its children too.
	Control *Control `json:"control,omitempty"`
}

// Relabelling keeps the labels from Before a change. They go on deciding the importance Until the change takes effect.
type Relabelling struct {
	Before map[string]string `json:"before,omitempty"`
	Until  time.Time         `json:"until"`
}

// OpenAlert is enough of an open alert to tell whether it needs rewriting.
type OpenAlert struct {
	Type   AlertType `json:"type"`
	Digest string    `json:"digest"`
	// Detail is a digest of the details that are kept up to date in the stored alert, but are not worth sending again.
	Detail string `json:"detail,omitempty"`
}

// Edit is the last change to a document.
type Edit struct {
	By      string    `json:"by"`
	At      time.Time `json:"at"`
	Removed bool      `json:"removed,omitempty"`
}

// Event is something that a person looking into a deletion would want to know had happened.
type Event struct {
	At   time.Time `json:"at"`
	What string    `json:"what"`
	By   string    `json:"by,omitempty"`
}

// Observed is a resource as last read.
type Observed struct {
	Config map[string]any `json:"config"`
	// Digest lets a sweep tell from a list that nothing has changed.
	Digest string `json:"digest"`
	// ChangedAt is when a read first showed the current Config, ignoring lease labels.
	ChangedAt time.Time `json:"changedAt"`
	Moves     *Moves    `json:"moves,omitempty"`
	// LeaseMovedAt is when another tool's lease labels were last seen to change.
	LeaseMovedAt time.Time         `json:"leaseMovedAt,omitzero"`
	Phase        cloud.Phase       `json:"phase,omitempty"`
	PhaseSince   time.Time         `json:"phaseSince,omitzero"`
	Protected    bool              `json:"protected,omitempty"`
	Role         string            `json:"role,omitempty"`
	Transient    bool              `json:"transient,omitempty"`
	BackupStart  string            `json:"backupStart,omitempty"`
	Needs        []cloud.Need      `json:"needs,omitempty"`
	Suspension   *cloud.Suspension `json:"suspension,omitempty"`
	// BackupsSince is when daily backups were seen to be switched on. It is zero if they were on at the first read.
	BackupsSince time.Time `json:"backupsSince,omitzero"`
	// Route is the recovery route that the Retention settings would provide after a deletion.
	Retention *cloud.Retention `json:"retention,omitempty"`
	Route     cloud.Route      `json:"route,omitempty"`
	// PreviousRetentions are the values that retention settings had before they were recently cut or switched off, oldest first.
	PreviousRetentions []PreviousRetention `json:"peaks,omitempty"`
	// Unprotected is set while deletion protection is off for an announced deletion, which may never come.
	Unprotected *Unprotected `json:"unprotected,omitempty"`
}

// PreviousRetention is a value that a retention setting had until it was cut.
type PreviousRetention struct {
	Safeguard string    `json:"safeguard"`
	Level     float64   `json:"level"`
	Until     time.Time `json:"until"`
}

// Unprotected says who switched deletion protection off, and when.
type Unprotected struct {
	audit.Actor
	At time.Time `json:"at"`
}

// Cause is what kind of party made a field differ.
type Cause string

// The causes.
const (
	ByDocument Cause = "document"
	ByProgram  Cause = "program"
	ByPerson   Cause = "person"
	ByUnknown  Cause = "unknown"
)

// Difference is a managed field that does not match.
type Difference struct {
	diff.Change
	Since time.Time `json:"since"`
	Cause Cause     `json:"cause"`
	// By lists everyone who may have made the change, the latest first.
	By []string `json:"by,omitempty"`
	// Suspects maps the id of each operation that may have made the change to its principal, which is empty while it is unknown.
	Suspects map[string]string `json:"suspects,omitempty"`
	// After is the time of the last read that did not show the difference, so the change was made between After and Since.
	After time.Time `json:"after,omitzero"`
	// Assumed is set while Effect is the worst case, because the service could not be asked.
	Assumed bool `json:"assumed,omitempty"`
	// PutsBack is set if the field matched until someone changed it, so that the repair cuts off nobody who could connect before.
	PutsBack bool `json:"putsBack,omitempty"`
	// Wait says why the field is not being written now.
	Wait string `json:"wait,omitempty"`
	// Policies names the policies that ask for the value, if no document does. RetryKey identifies their repair for the write limit.
	Policies []string `json:"policies,omitempty"`
	RetryKey string   `json:"-"`
}

// DesiredKey identifies the desired value wherever its writes are counted or checked.
func (d Difference) DesiredKey() string { return cmp.Or(d.RetryKey, Canonical(d.Desired)) }

// Violation is a rule that a resource breaks.
type Violation struct {
	policy.Violation
	Since time.Time `json:"since"`
	// Reported is set if a change caused the violation, or its exemption ended. Any other violation existed before its rule did.
	Reported bool `json:"reported,omitempty"`
	// Caused is set only if a change caused the violation.
	Caused bool   `json:"caused,omitempty"`
	By     string `json:"by,omitempty"`
}

// Risk is a safeguard that a change removed or weakened, and that has not been put back.
type Risk struct {
	// Or lists the other callers who may have made the change, between the same two reads.
	Or []string `json:"or,omitempty"`
	diff.Weakening
	audit.Actor
	At         time.Time `json:"at"`
	AtCreation bool      `json:"atCreation,omitempty"`
	// Highest is a retention's highest value in the 30 days before it was cut. Slight is set if at least half of that is left.
	Highest float64 `json:"highest,omitempty"`
	Slight  bool    `json:"slight,omitempty"`
	// Earlier has the changes that had weakened the same safeguard before this one, oldest first.
	Earlier []RiskStep `json:"earlier,omitempty"`
	// Allowed is set if Holdfast made the change, as a document or policy allows.
	Allowed bool `json:"allowed,omitempty"`
	// Held is set if a hold named the caller.
	Held bool `json:"held,omitempty"`
	// Alert is the key of the alert that reports the risk. If Held is set, Alert is empty until the hold has ended.
	Alert string `json:"alert"`
}

// Attempt counts the writes of one desired value to one path.
type Attempt struct {
	Path    string      `json:"path"`
	Desired string      `json:"desired"`
	Writes  []time.Time `json:"writes,omitempty"`
	// Alone is set after a call with several fields was refused. The field is then written by itself, to find the field at fault.
	Alone       bool      `json:"alone,omitempty"`
	Parked      AlertType `json:"parked,omitempty"`
	Detail      string    `json:"detail,omitempty"`
	Competitors []string  `json:"rivals,omitempty"`
}

// Password is what is known of a user's password: only ever the name of a secret version.
type Password struct {
	// Version was written, or was current when Holdfast first saw the user.
	Version string `json:"version"`
	// WrittenAt is when Holdfast wrote Version. It is zero if the version is only assumed, or someone else has set the password since.
	WrittenAt time.Time `json:"writtenAt,omitzero"`
	// ChangedBy is whoever else has set the password since.
	ChangedBy string `json:"changedBy,omitempty"`
}

// Tracked reports whether the resource ever existed or was declared, rather than merely being mentioned.
func (s *Status) Tracked() bool { return s.Seen || s.WasDeclared || s.State == Invalid }

// Governed reports whether a document declares the resource, or a policy selects it.
func (s *Status) Governed() bool { return s.Declared || len(s.Policies) > 0 }

// KeepRecentWrites clears the attempts except for the last day's writes. Those count against the name, so that neither
// replacing a resource nor taking it out of a policy's scope resets its write limit.
func (s *Status) KeepRecentWrites(now time.Time) {
	var kept []Attempt
	for _, a := range s.Attempts {
		if slices.ContainsFunc(a.Writes, func(at time.Time) bool { return now.Sub(at) < Day }) {
			kept = append(kept, Attempt{Path: a.Path, Desired: a.Desired, Writes: a.Writes})
		}
	}
	s.Attempts = kept
}

// AddEvent adds to the preceding events that a deletion's alert would list.
func (s *Status) AddEvent(event Event) { s.Events = Latest(append(s.Events, event), 10) }

// IsOpen reports whether an alert of this type is open.
func (s *Status) IsOpen(kind AlertType) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Open)), func(alert OpenAlert) bool { return alert.Type == kind })
}

// Difference returns the difference at this path, or nil.
func (s *Status) Difference(path string) *Difference {
	return Find(s.Differences, func(d Difference) bool { return d.Path == path })
}

// RiskStep is as much of one change to a safeguard as a recovery needs to leave it out.
type RiskStep struct {
	diff.Weakening
	At         time.Time `json:"at"`
	Principal  string    `json:"principal,omitempty"`
	AtCreation bool      `json:"atCreation,omitempty"`
	Held       bool      `json:"held,omitempty"`
}

// Steps lists the changes that led to the risk, oldest first.
func (r Risk) Steps() []RiskStep {
	return append(slices.Clone(r.Earlier), RiskStep{r.Weakening, r.At, r.Principal, r.AtCreation, r.Held})
}

// PutBack returns the value that is waiting to be put back at path, or nil.
func (s *Status) PutBack(path string) any {
	if known := s.Difference(path); known != nil && known.PutsBack {
		return known.Desired
	}
	return nil
}

// Why explains the state. A suspension is always mentioned, since the state of an undeclared or held resource does not show it.
func (s *Status) Why() string {
	if s.Live == nil || s.Live.Suspension == nil || s.State == Deleted || s.State == Unhealthy {
		return s.Reason
	}
	return strings.TrimSuffix("Google has suspended it ("+s.Live.Suspension.Reason+"); "+s.Reason, "; ")
}
