package decide

import (
	"hash/fnv"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// LeaseLength covers fetching a password and making one call.
	LeaseLength = time.Minute
	// maxLooksAMinute lets a burst of events on one family cost a bounded number of reads.
	maxLooksAMinute = 12
	// burstMarks is how many events since the last read make a burst.
	burstMarks = 40
)

// Admit reports whether the family may be read now, and counts the read if so. While a call of ours is being made,
// or the family has been read too often lately, that is left to a tick.
func Admit(control *state.Control, now time.Time) bool {
	recent := slices.DeleteFunc(slices.Clone(control.Reads), func(at time.Time) bool { return now.Sub(at) >= time.Minute-clockSkew })
	if control.Leased(now) || len(recent) >= maxLooksAMinute {
		return false
	}
	control.Reads, control.Lease = append(recent, now), nil
	return true
}

// MarkDirty asks for a look, which a tick will make if nothing does so sooner.
func MarkDirty(control *state.Control, at time.Time) {
	control.Dirty = true
	mark(control, at)
}

// mark changes the root, so that a look which began before this event cannot commit and forget it.
func mark(control *state.Control, lookAt time.Time) {
	if !InBurst(control) {
		control.Marks++
	}
	LookAt(control, lookAt)
}

// InBurst reports whether events have stopped changing the root, so that they do not contend for it.
// The look that ends a burst is followed by another, for what happened during it.
func InBurst(control *state.Control) bool { return control.Marks >= burstMarks }

// StartBurst is for a family whose events keep getting in each other's way.
func StartBurst(control *state.Control, now time.Time) {
	control.Marks = max(control.Marks, burstMarks)
	LookAt(control, now)
}

// Backoff is how long to wait after so many failures in a row. The jitter comes from the seed and not from chance,
// so that decisions can be replayed, yet resources that failed together do not retry together.
func Backoff(failures int, longest time.Duration, seed string) time.Duration {
	wait := min(time.Minute<<min(max(failures-1, 0), 12), longest)
	hash := fnv.New32a()
	_, _ = hash.Write(append([]byte{byte(failures)}, seed...))
	return wait/2 + wait/2*time.Duration(hash.Sum32()%1000)/1000
}
