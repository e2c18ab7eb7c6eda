// Package state defines the records that the functions store.
package state

import (
	"cmp"
	"maps"
	"slices"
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

	// Importance is as of the last decision.
	Importance importance.Importance `json:"importance,omitzero"`
	// Relabelled is the latest change of labels that would have lowered it.
	Relabelled *Relabelling `json:"relabelled,omitempty"`
	// Replaces is the REF of the critical resource in whose place it was recovered.
	Replaces string `json:"replaces,omitempty"`
	Copied   *Copy  `json:"copied,omitempty"`

	Declared    bool  `json:"declared,omitempty"`
	WasDeclared bool  `json:"wasDeclared,omitempty"`
	Edit        *Edit `json:"edit,omitempty"`
	// DocumentsDigest changes whenever the documents that declare the resource do.
	DocumentsDigest string `json:"documentsDigest,omitempty"`

	// Policies are those that select it, and PoliciesDigest changes whenever what they enforce on it does.
	Policies       []string    `json:"policies,omitempty"`
	PoliciesDigest string      `json:"policiesDigest,omitempty"`
	Violations     []Violation `json:"violations,omitempty"`
	// RolledOut has the versions of those policies whose rollouts have counted it.
	RolledOut []string `json:"rolledOut,omitempty"`
	Risks     []Risk   `json:"risks,omitempty"`

	// Seen is set for good once the resource is known to have existed; from then on it is never created.
	Seen bool `json:"seen,omitempty"`
	// Generations are derived from Evidence, but for those that are closed. Forgotten is when the last one that was dropped ended.
	Evidence    timeline.Evidence `json:"evidence,omitzero"`
	Generations []Generation      `json:"generations,omitempty"`
	Forgotten   time.Time         `json:"forgotten,omitzero"`
	Live        *Observed         `json:"live,omitempty"`

	Differences []Difference `json:"differences,omitempty"`
	Attempts    []Attempt    `json:"attempts,omitempty"`
	// Halted says why nothing is written until someone releases the resource.
	Halted   string    `json:"halted,omitempty"`
	Password *Password `json:"password,omitempty"`

	Recovering *Recovering `json:"recovering,omitempty"`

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

// Relabelling keeps the labels from Before a change, which go on counting Until it takes effect.
type Relabelling struct {
	Before map[string]string `json:"before,omitempty"`
	Until  time.Time         `json:"until"`
}

// OpenAlert is enough of an open alert to tell whether it needs rewriting.
type OpenAlert struct {
	Type   AlertType `json:"type"`
	Digest string    `json:"digest"`
	// Detail is a digest of what it says that is kept current, but is no news to receivers.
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
	// Digest lets a sweep tell from a list that nothing has moved.
	Digest string `json:"digest"`
	// ChangedAt is when Config was first read as it is, lease labels aside.
	ChangedAt time.Time `json:"changedAt"`
	Moves     *Moves    `json:"moves,omitempty"`
	// LeaseMovedAt is when another tool's lease labels were last seen to change.
	LeaseMovedAt time.Time   `json:"leaseMovedAt,omitzero"`
	Phase        cloud.Phase `json:"phase,omitempty"`
	PhaseSince   time.Time   `json:"phaseSince,omitzero"`
	Protected    bool        `json:"protected,omitempty"`
	Role         string      `json:"role,omitempty"`
	Transient    bool        `json:"transient,omitempty"`
	BackupStart  string      `json:"backupStart,omitempty"`
	// BackupsSince is when the schedule was seen to change; zero if it was so at first sight.
	BackupsSince time.Time `json:"backupsSince,omitzero"`
	// Route is what its Retention provides for a deletion.
	Retention *cloud.Retention `json:"retention,omitempty"`
	Route     cloud.Route      `json:"route,omitempty"`
	// Peaks are the values from which retentions were lately cut, oldest first.
	Peaks []Peak `json:"peaks,omitempty"`
	// Unprotected is set while deletion protection is off for an announced deletion, which may never come.
	Unprotected *Unprotected `json:"unprotected,omitempty"`
}

// Peak is a value that a retention had until it was cut.
type Peak struct {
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
	// Suspects has the principal of each operation that may have made it, by id; empty while that is not known.
	Suspects map[string]string `json:"suspects,omitempty"`
	// After is the read before the one that found it, so the change was made between After and Since.
	After time.Time `json:"after,omitzero"`
	// Assumed is set while Effect is the worst case, because the service could not be asked.
	Assumed bool `json:"assumed,omitempty"`
	// PutsBack is set if the field matched until someone changed it, so that writing it cuts off nobody who could connect before.
	PutsBack bool `json:"putsBack,omitempty"`
	// Wait says why it is not being written now.
	Wait string `json:"wait,omitempty"`
	// Policies are those that ask for the value, if no document does, and Aim is their repair's.
	Policies []string `json:"policies,omitempty"`
	Aim      string   `json:"-"`
}

// Wanted stands for the desired value wherever its writes are counted or checked.
func (d Difference) Wanted() string { return cmp.Or(d.Aim, Canonical(d.Desired)) }

// Violation is a rule that a resource breaks.
type Violation struct {
	policy.Violation
	Since time.Time `json:"since"`
	// Reported is set if a change brought it about, or its exemption ended. Any other was there before its rule.
	Reported bool `json:"reported,omitempty"`
	// Caused is set only in the first case.
	Caused bool   `json:"caused,omitempty"`
	By     string `json:"by,omitempty"`
}

// Risk is a safeguard that a change took away, and that is not back.
type Risk struct {
	// Or lists the others who may have done it, between the same two reads.
	Or []string `json:"or,omitempty"`
	diff.Weakening
	audit.Actor
	At         time.Time `json:"at"`
	AtCreation bool      `json:"atCreation,omitempty"`
	// Highest is a retention's highest value in the 30 days before it was cut, and Slight is set if half of that or more is left.
	Highest float64 `json:"highest,omitempty"`
	Slight  bool    `json:"slight,omitempty"`
	// Earlier has the changes that had lessened the same safeguard before this one, oldest first.
	Earlier []RiskStep `json:"earlier,omitempty"`
	// Allowed is set if Holdfast did it, as a document or policy allows.
	Allowed bool `json:"allowed,omitempty"`
	// Held is set if a hold named the caller.
	Held bool `json:"held,omitempty"`
	// Alert is the key of the alert that tells of it. It is empty until such a hold has ended.
	Alert string `json:"alert"`
}

// Attempt counts the writes of one desired value to one path.
type Attempt struct {
	Path    string      `json:"path"`
	Desired string      `json:"desired"`
	Writes  []time.Time `json:"writes,omitempty"`
	// Alone is set after a call with several fields was refused, to find the one at fault.
	Alone  bool      `json:"alone,omitempty"`
	Parked AlertType `json:"parked,omitempty"`
	Detail string    `json:"detail,omitempty"`
	Rivals []string  `json:"rivals,omitempty"`
}

// Password is what is known of a user's password: only ever the name of a secret version.
type Password struct {
	// Version was written, or was current when Holdfast first saw the user.
	Version string `json:"version"`
	// ChangedBy is whoever else has set the password since.
	ChangedBy string `json:"changedBy,omitempty"`
}

// Tracked reports whether the resource ever existed or was declared, rather than merely being mentioned.
func (s *Status) Tracked() bool { return s.Seen || s.WasDeclared || s.State == Invalid }

// Governed reports whether a document declares the resource, or a policy selects it.
func (s *Status) Governed() bool { return s.Declared || len(s.Policies) > 0 }

// KeepRecentWrites forgets all of the attempts but the last day's writes. Those count against the name,
// so that neither replacing a resource nor taking it out of a policy's reach renews a fight over it.
func (s *Status) KeepRecentWrites(now time.Time) {
	var kept []Attempt
	for _, a := range s.Attempts {
		if slices.ContainsFunc(a.Writes, func(at time.Time) bool { return now.Sub(at) < Day }) {
			kept = append(kept, Attempt{Path: a.Path, Desired: a.Desired, Writes: a.Writes})
		}
	}
	s.Attempts = kept
}

// Note adds an event to those that a deletion's alert would list.
func (s *Status) Note(event Event) { s.Events = Latest(append(s.Events, event), 10) }

// IsOpen reports whether an alert of this type is open.
func (s *Status) IsOpen(kind AlertType) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Open)), func(alert OpenAlert) bool { return alert.Type == kind })
}

// Difference returns the one at this path, or nil.
func (s *Status) Difference(path string) *Difference {
	if i := slices.IndexFunc(s.Differences, func(d Difference) bool { return d.Path == path }); i >= 0 {
		return &s.Differences[i]
	}
	return nil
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
