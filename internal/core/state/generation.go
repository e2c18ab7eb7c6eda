package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Generation is one lifetime of a name, as last derived. It is stored so that a status can be read without its family.
type Generation struct {
	timeline.Generation
	Deletion *DeletionRecord `json:"deletion,omitempty"`
}

// Began is when the resource was created or, if that is not known, the earliest time at which it is known to have existed.
func (g Generation) Began() time.Time { return cmp.Or(g.Created, g.ExistedBy) }

// EvidenceKept is how long a deletion's evidence is kept. It is longer than an audit entry's retries, and than the wait for a daily check.
const EvidenceKept = 2 * Day

// DeletionRecord is a deletion in the timeline, with what has been reported about it.
type DeletionRecord struct {
	timeline.Deletion
	// Closed is set once the deletion's evidence has been dropped. A closed deletion is not derived again.
	Closed bool `json:"closed,omitempty"`
	Issued
}

// Issued is the part of a deletion's record that depends on the order of events, since a page cannot be unsent.
type Issued struct {
	// Alert is the key of the deletion's alert. AlertOperation is the id of the operation whose row of history names that alert.
	Alert          string `json:"alert,omitempty"`
	AlertOperation string `json:"alertOperation,omitempty"`
	AlertOpen      bool   `json:"alertOpen,omitempty"`

	// The next fields are fixed when the deletion is first known, since the status goes on changing. Only Grade may still rise.
	Grade
	// Children are the children that were deleted with the resource. For an unnamed deletion, they are the children that it may have been.
	Children        []string         `json:"children,omitempty"`
	MoreChildren    int              `json:"moreChildren,omitempty"`
	PrecedingEvents []Event          `json:"leadUp,omitempty"`
	Config          map[string]any   `json:"config,omitempty"`
	Retention       *cloud.Retention `json:"retention,omitempty"`
	// Risks are the safeguards that had been removed from Config, and whose removal nobody had accepted with a release.
	Risks []Risk `json:"risks,omitempty"`
	// Opened is set if the instance had been opened to the internet, so that a plain copy may be open too.
	Opened bool `json:"opened,omitempty"`

	// RestoredAt is when a backup was restored over the instance, if a child went missing then with no call of its own.
	RestoredAt time.Time `json:"restoredAt,omitzero"`
	// FirstLoss is when the first database was dropped, among those that were dropped shortly before this instance was deleted.
	FirstLoss time.Time       `json:"firstLoss,omitzero"`
	Recovery  *cloud.Recovery `json:"recovery,omitempty"`
	// RecoveryBasis is a digest of the loss that Recovery was chosen for.
	RecoveryBasis string `json:"recoveryBasis,omitempty"`
	// Recheck is when to check that Recovery is still possible. It is zero if time alone cannot change the recovery.
	Recheck time.Time `json:"recheck,omitzero"`
	// RecoveredAs is the REF of the resource that replaced the deleted one.
	RecoveredAs string `json:"recoveredAs,omitempty"`
	// ByHand is what the recovery left to a person at RecoveredAt. The run may have ended before it could print that.
	RecoveredAt time.Time    `json:"recoveredAt,omitzero"`
	ByHand      []ManualStep `json:"byHand,omitempty"`
}

// ManualStep is something that a person must do. Command may be empty.
type ManualStep struct {
	What    string `json:"what"`
	Command string `json:"command,omitempty"`
}

// Grade is whether a deletion pages, and why not.
type Grade struct {
	Severity  Severity `json:"severity,omitempty"`
	NotPaged  string   `json:"notPaged,omitempty"`
	TidyingUp bool     `json:"tidyingUp,omitempty"`
}

// OwesAlert reports whether the deletion should have an open alert of its own.
func (r *DeletionRecord) OwesAlert() bool {
	return !r.Expected() && !r.WithParent && r.RecoveredAs == ""
}

// Reason returns the text for the Reason field of a deleted resource's status.
func (r *DeletionRecord) Reason() string {
	switch op := r.Operation; {
	case r.RecoveredAs != "":
		return "recovered as " + r.RecoveredAs
	case r.WithParent:
		return "deleted with its parent"
	case op.ID == "":
		return "found gone at " + When(op.Time)
	default:
		return "deleted by " + cmp.Or(op.Principal, "someone unknown") + " at " + When(op.Time)
	}
}

// Current returns the latest generation, or nil.
func (s *Status) Current() *Generation {
	if len(s.Generations) == 0 {
		return nil
	}
	return &s.Generations[len(s.Generations)-1]
}

// Deletion returns the deletion of the latest generation, or nil.
func (s *Status) Deletion() *DeletionRecord {
	if current := s.Current(); current != nil {
		return current.Deletion
	}
	return nil
}

// Alive reports whether the resource is believed to exist, which includes a resource that is still being deleted.
func (s *Status) Alive() bool {
	return s.Current() != nil && (s.Deletion() == nil || !s.Deletion().Gone())
}

// LastDeleted returns the latest generation that has a deletion, or nil.
func (s *Status) LastDeleted() *Generation {
	for i := len(s.Generations) - 1; i >= 0; i-- {
		if s.Generations[i].Deletion != nil {
			return &s.Generations[i]
		}
	}
	return nil
}

// LastConfig returns the configuration that one of the deleted generations had, or nil if it was never read.
func (s *Status) LastConfig(deleted *Generation) map[string]any {
	if config := deleted.Deletion.Config; config != nil || deleted != s.Current() || s.Live == nil {
		return config
	}
	return s.Live.Config
}

// LastKnownConfig returns the configuration as last read or, failing that, as kept with the latest deletion. It may be nil.
func (s *Status) LastKnownConfig() map[string]any {
	if deleted := s.LastDeleted(); s.Live == nil && deleted != nil {
		return deleted.Deletion.Config
	}
	return cmp.Or(s.Live, &Observed{}).Config
}

// Recovering is the progress of holdfast recover. It is stored before each call, so that a later run can tell what this run created.
type Recovering struct {
	Target resource.Ref `json:"target"`
	At     time.Time    `json:"at"`
	// Deleted is when the deletion that the run undoes began. To is set instead if the run copies a live instance as of that time.
	Deleted time.Time `json:"deleted,omitzero"`
	To      time.Time `json:"to,omitzero"`
	// Source is the backup or point in time that Target is restored from.
	Source *cloud.Recovery `json:"source,omitempty"`
	// Flags are those with which the run was made, so that the alert can give the command that finishes it.
	Flags []string `json:"flags,omitempty"`
	// Contested is set if a document or policy asks for a change that the recovery leaves out. Writes then wait for a release.
	Contested bool `json:"contested,omitempty"`
	// Operation is the id of the call that creates Target, once that call has returned.
	Operation string `json:"operation,omitempty"`
	// Users are the lost users that the copy lacked. Each is noted just before it is created.
	Users []resource.Ref `json:"users,omitempty"`
	// For a database, Exported is the dump file, and CreatedAt is the time just before the database was created again in its instance.
	Exported  string    `json:"exported,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
}

// CallWindow is how long after its progress was stored a call by holdfast recover may begin.
const CallWindow = 2 * time.Minute

// madeWithin is wider than CallWindow, since a quota may delay a call, and a false match here only fails to suspend writes.
const madeWithin = 10 * time.Minute

// RecoveryOvertaken reports whether another run has created something, or has finished, since this run read or wrote the progress known.
// next is what this run is about to store, and is never overtaken if it has a new operation of its own. Either may be nil.
func (s *Status) RecoveryOvertaken(known, next *Recovering) bool {
	known = cmp.Or(known, &Recovering{})
	switch stored := s.Recovering; {
	case next != nil && next.Operation != "" && next.Operation != known.Operation:
		return false
	case stored != nil:
		return !stored.At.Equal(known.At) || stored.Operation != known.Operation || !stored.CreatedAt.Equal(known.CreatedAt)
	}
	return known.Operation != "" && slices.ContainsFunc(s.Generations, func(g Generation) bool {
		return g.Deletion != nil && g.Deletion.RecoveredAs != "" && known.Undoes(g.Deletion)
	})
}

// Undoes reports whether the run recovers this deletion. A run that names no deletion counts if it began after the deletion.
func (r *Recovering) Undoes(deleted *DeletionRecord) bool {
	if r.Deleted.IsZero() {
		return r.To.IsZero() && r.At.After(deleted.Earliest)
	}
	return !r.Deleted.Before(deleted.Earliest) && !r.Deleted.After(deleted.Latest.Add(timeline.ClockSkew))
}

// MayHaveCreated reports whether the run, which may be nil, can have created a resource with the given creation time.
func (r *Recovering) MayHaveCreated(ref resource.Ref, created time.Time) bool {
	if r == nil {
		return false
	}
	mayHaveCalled := r.Operation != "" || created.Sub(r.At).Abs() <= madeWithin
	return !r.CreatedAt.IsZero() || r.Target == ref && mayHaveCalled
}

// UsedAnnouncement reports whether a deletion of the resource has used the announcement with this id.
func (s *Status) UsedAnnouncement(announcement string) bool {
	return slices.ContainsFunc(s.Generations, func(g Generation) bool {
		return g.Deletion != nil && g.Deletion.Expected() && g.Deletion.Excuse.Basis == timeline.Announced && g.Deletion.Excuse.ID == announcement
	})
}
