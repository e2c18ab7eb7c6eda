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
	// ClockSkew is how far our clock and Google's may be taken to differ.
	ClockSkew = timeline.ClockSkew
	// maxReadsAMinute lets a burst of events on one family cost a bounded number of reads.
	maxReadsAMinute = 12
	// burstMarks is how many events since the last read make a burst.
	burstMarks = 40
)

// Admit reports whether the family may be read now, and counts the read if so. While a call of ours is being made,
// or the family has been read too often lately, that is left to a tick.
func (c *Control) Admit(now time.Time) bool {
	recent := slices.DeleteFunc(slices.Clone(c.Reads), func(at time.Time) bool { return now.Sub(at) >= time.Minute-ClockSkew })
	if c.Leased(now) || len(recent) >= maxReadsAMinute {
		return false
	}
	c.Reads, c.Lease = slices.Concat(recent, []time.Time{now}), nil
	return true
}

// ReconcileAt brings the next reconcile forward. Whole seconds keep it from just missing the tick that it aims for.
func (c *Control) ReconcileAt(at time.Time) {
	if at = at.Truncate(time.Second); c.Due.IsZero() || at.Before(c.Due) {
		c.Due = at
	}
}

// MarkDirty asks for a reconcile, which a tick will start if nothing does so sooner.
func (c *Control) MarkDirty(now time.Time) {
	c.Dirty = true
	c.Mark(now)
}

// Mark changes the record, so that a reconcile which began before this event cannot commit and forget it.
func (c *Control) Mark(reconcileAt time.Time) {
	if !c.InBurst() {
		c.Marks++
	}
	c.ReconcileAt(reconcileAt)
}

// InBurst reports whether events have stopped changing the record, so that they do not contend for it.
// The reconcile that ends a burst is followed by another, for what happened during it.
func (c *Control) InBurst() bool { return c.Marks >= burstMarks }

// StartBurst is for a family whose events keep getting in each other's way.
func (c *Control) StartBurst(now time.Time) {
	c.Marks = max(c.Marks, burstMarks)
	c.ReconcileAt(now)
}

// Backoff is how long to wait after so many failures in a row. The jitter comes from the seed and not from chance,
// so that decisions can be replayed, yet resources that failed together do not retry together.
func Backoff(failures int, longest time.Duration, seed string) time.Duration {
	wait := min(time.Minute<<min(max(failures-1, 0), 12), longest)
	hash := fnv.New32a()
	_, _ = hash.Write(append([]byte{byte(failures)}, seed...))
	return wait/2 + wait/2*time.Duration(hash.Sum32()%1000)/1000
}
