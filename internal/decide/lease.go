package decide

import (
	"hash/fnv"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/state"
)

const (
	// LeaseLength must outlast the functions' timeout, so that no live worker ever loses its lease.
	LeaseLength = 3 * time.Minute
	// mostLooksAMinute lets a burst of events on one family cost a bounded number of reads.
	mostLooksAMinute = 12
)

// Acquire takes the family's lease for a look. If it is taken, or the family has been read too often lately,
// the look is left to the holder or to a tick.
func Acquire(control *state.Control, token string, now time.Time) bool {
	if control.Leased(now) {
		control.Dirty = true
		return false
	}
	control.Looks = slices.DeleteFunc(control.Looks, func(at time.Time) bool { return now.Sub(at) >= time.Minute-clockSkew })
	if len(control.Looks) >= mostLooksAMinute {
		MarkDirty(control, now)
		return false
	}
	control.Looks = append(control.Looks, now)
	control.Dirty = false
	control.Lease = &state.Lease{Token: token, Expires: now.Add(LeaseLength).Truncate(time.Second)}
	// Should this worker die, a tick takes over.
	control.Due = control.Lease.Expires
	return true
}

// Holds reports whether the lease is still this worker's.
func Holds(control *state.Control, token string, now time.Time) bool {
	return control.Leased(now) && control.Lease.Token == token
}

// Backoff is how long to wait after so many failures in a row. The jitter comes from the seed and not from chance,
// so that decisions can be replayed, yet resources that failed together do not retry together.
func Backoff(failures int, longest time.Duration, seed string) time.Duration {
	wait := min(time.Minute<<min(max(failures-1, 0), 12), longest)
	hash := fnv.New32a()
	_, _ = hash.Write(append([]byte{byte(failures)}, seed...))
	return wait/2 + wait/2*time.Duration(hash.Sum32()%1000)/1000
}
