package state

import (
	"hash/fnv"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// LeaseLength covers fetching a password and making one call.
	LeaseLength = time.Minute
	// ClockSkew is the largest difference that is assumed between Holdfast's clock and Google's.
	ClockSkew = timeline.ClockSkew
	// maxReadsAMinute lets a burst of events on one family cost a bounded number of reads.
	maxReadsAMinute = 12
	// maxLists limits Schedule.Lists.
	maxLists = 30
	// burstMarks is how many events since the last read make a burst.
	burstMarks = 40
)

// Schedule says when a family is read, and what the next read must include.
type Schedule struct {
	Lease *Lease `json:"lease,omitempty"`
	// Dirty means that something has happened since the last read began.
	Dirty bool `json:"dirty,omitempty"`
	// Marks counts the events since the last read. Each event changes this record, so that a read which began before it cannot commit.
	Marks int `json:"marks,omitempty"`
	// IsNew is set from the first sign of the root's creation until a read has shown the creation to be complete.
	IsNew bool `json:"isNew,omitempty"`
	// These flags request lists that a read would otherwise leave out. Each stays set until its list succeeds.
	ListChildren   bool `json:"listChildren,omitempty"`
	ListBackups    bool `json:"listBackups,omitempty"`
	ListOperations bool `json:"listOperations,omitempty"`
	// Due is when to reconcile again. It is zero if nothing is awaited.
	Due time.Time `json:"due,omitzero"`
	// ReadAt is when the last read began, and ListedAt when the last stored read that listed the children began.
	ReadAt   time.Time `json:"readAt,omitzero"`
	ListedAt time.Time `json:"listedAt,omitzero"`
	// PoliciesCheckedAt is when the stored configurations were last checked against an edit of a policy or an exemption.
	PoliciesCheckedAt time.Time `json:"judgedAt,omitzero"`
	// Lists are the latest stored lists of the children, oldest first. They show when a child that no list had must have gone.
	Lists []timeline.Read `json:"lists,omitempty"`
	// Reads has the times of the latest reads, so that a burst of events cannot become a burst of reads.
	Reads        []time.Time `json:"looks,omitempty"`
	ReadFailures int         `json:"readFailures,omitempty"`
	FailingSince time.Time   `json:"failingSince,omitzero"`
}

// Admit reports whether the family may be read now, and counts the read if so. During one of Holdfast's own calls,
// or if the family has been read too often lately, the read is left to a tick.
func (s *Schedule) Admit(now time.Time) bool {
	recent := slices.DeleteFunc(slices.Clone(s.Reads), func(at time.Time) bool { return now.Sub(at) >= time.Minute-ClockSkew })
	if s.Leased(now) || len(recent) >= maxReadsAMinute {
		return false
	}
	s.Reads, s.Lease = slices.Concat(recent, []time.Time{now}), nil
	return true
}

// Listed records a list of the children. Lists from over a day before are dropped, since every operation has been listed by then.
func (s *Schedule) Listed(list timeline.Read) {
	recent := slices.DeleteFunc(slices.Clone(s.Lists), func(earlier timeline.Read) bool { return list.Began.Sub(earlier.Began) > Day })
	s.ListChildren, s.ListedAt, s.Lists = false, list.Began, append(Latest(recent, maxLists-1), list)
}

// LastList returns the latest stored list of the children.
func (s *Schedule) LastList() timeline.Read {
	if len(s.Lists) == 0 {
		return timeline.Read{Began: s.ListedAt}
	}
	return s.Lists[len(s.Lists)-1]
}

// ReconcileAt brings the next reconcile forward. The time is truncated to a second, so that it does not just miss the intended tick.
func (s *Schedule) ReconcileAt(at time.Time) { s.Due = Sooner(s.Due, at.Truncate(time.Second)) }

// MarkDirty asks for a reconcile, which a tick will start if nothing does so sooner.
func (s *Schedule) MarkDirty(now time.Time) {
	s.Dirty = true
	s.Mark(now)
}

// Mark changes the record, so that a reconcile which began before this event cannot commit and forget it.
func (s *Schedule) Mark(reconcileAt time.Time) {
	if !s.InBurst() {
		s.Marks++
	}
	s.ReconcileAt(reconcileAt)
}

// InBurst reports whether events have stopped changing the record, so that they do not contend for it.
// The reconcile that ends a burst is followed by another, for what happened during it.
func (s *Schedule) InBurst() bool { return s.Marks >= burstMarks }

// StartBurst starts a burst early, for a family whose events keep conflicting with each other.
func (s *Schedule) StartBurst(now time.Time) {
	s.Marks = max(s.Marks, burstMarks)
	s.ReconcileAt(now)
}

// Backoff is how long to wait after so many failures in a row. The jitter is a hash of the seed and not random,
// so that decisions can be replayed, yet resources that failed together do not retry together.
func Backoff(failures int, longest time.Duration, seed string) time.Duration {
	wait := min(time.Minute<<min(max(failures-1, 0), 12), longest)
	hash := fnv.New32a()
	_, _ = hash.Write(append([]byte{byte(failures)}, seed...))
	return wait/2 + wait/2*time.Duration(hash.Sum32()%1000)/1000
}

// Lease covers one call to Google, from its intent until its answer is stored. Nobody else reads the family meanwhile.
type Lease struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// Leased reports whether a worker holds the lease.
func (s *Schedule) Leased(now time.Time) bool { return s.Lease != nil && now.Before(s.Lease.Expires) }
