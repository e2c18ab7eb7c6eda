package depend

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// soon is the shortest wait for another check.
	soon = 2 * time.Minute
	// maxWatches keeps a project's record within Firestore's limit.
	maxWatches = 1000
	// readsCatchUp outlasts the longest wait between two reads of a failing resource, and the sweep that follows.
	readsCatchUp = 2 * time.Hour
	// undatedBackupsLast is how long backups with no expiry are taken to need their key before they are listed again.
	undatedBackupsLast = 30 * state.Day
)

// Troubled reports whether a dependency is lost, or an entry has lately been about it.
func Troubled(w state.Watch) bool { return len(w.Losses)+len(w.Calls) > 0 }

// Suspect reports whether a read calls for an inventory of the dependency's users.
func Suspect(w state.Watch, read Reading) bool {
	return Troubled(w) || read.OK() && digest(w, read) != w.EvaluatedDigest
}

func digest(w state.Watch, read Reading) string {
	if lost := lostParts(read); len(lost) > 0 {
		return state.DigestOf([]any{lost, w.Projects})
	}
	return ""
}

// NeedsFullCheck reports whether a read of one dependency is a reason to read its project's others.
func NeedsFullCheck(w state.Watch, read Reading) bool {
	newlyRefused := read.Err != nil && !read.Retryable() && w.Unread == ""
	return newlyRefused || w.Rules().Follows != "" && (len(lostParts(read)) > 0 || Troubled(w))
}

// Ensure returns the watch on the whole of a dependency, adding it if need be. It returns nil if the record is full.
func Ensure(watches *[]state.Watch, need cloud.Need) *state.Watch {
	if w := Find(*watches, need); w != nil || len(*watches) >= maxWatches && need.Rules().Whole != nil {
		return w
	}
	*watches = append(*watches, state.Watch{Need: need.Whole()})
	return &(*watches)[len(*watches)-1]
}

// Find returns the watch on the whole of a dependency, or nil.
func Find(watches []state.Watch, need cloud.Need) *state.Watch {
	whole := need.Whole()
	return state.Find(watches, func(w state.Watch) bool { return w.Need == whole })
}

// Use records that a project needs a dependency, and reports whether that is new.
func Use(watches *[]state.Watch, need cloud.Need, project string) bool {
	w := Ensure(watches, need)
	if w == nil || slices.Contains(w.Projects, project) {
		return false
	}
	w.Projects = slices.Sorted(slices.Values(append(slices.Clone(w.Projects), project)))
	return true
}

// Forget records that a project no longer needs a dependency, if a complete inventory shows that.
func Forget(w *state.Watch, project string, inventory Inventory) {
	needed := slices.ContainsFunc(inventory.Users, func(u User) bool { return u.Uses(w.Need) })
	if !needed && !inventory.Partial && !Troubled(*w) {
		w.Projects = slices.DeleteFunc(slices.Clone(w.Projects), func(id string) bool { return id == project })
	}
}

// KeepForBackups records how long the backups in an inventory need a key, so that they need not be listed again until then.
func KeepForBackups(w *state.Watch, inventory Inventory, now time.Time) {
	if expires, needed := inventory.Expiries[w.Need]; needed {
		w.NeededUntil = timeline.Later(w.NeededUntil, cmp.Or(expires, now.Add(undatedBackupsLast)))
	}
}

// reminders returns the middle of a loss's window and the start of its last day, in order.
func reminders(loss state.Loss) []time.Time {
	if loss.Deadline.IsZero() {
		return nil
	}
	moments := []time.Time{loss.Since.Add(loss.Deadline.Sub(loss.Since) / 2).Truncate(time.Second), loss.Deadline.Add(-state.Day)}
	slices.SortFunc(moments, time.Time.Compare)
	return slices.DeleteFunc(moments, func(at time.Time) bool { return at.Sub(loss.Since) < soon })
}

// Next returns when a project's dependencies need a check before the hourly one, or zero. tracked is set if the project must be
// checked even if no sweep covers it.
func Next(holder string, watches []state.Watch, now time.Time) (due time.Time, tracked bool) {
	at := func(moment time.Time) {
		if moment.After(now) {
			due = state.Sooner(due, moment)
		}
	}
	// No audit entry reports a suspension or its end, so checks follow at growing intervals until the hourly one is as good.
	after := func(since time.Time) {
		if wait := max(now.Sub(since)/4, soon); wait < time.Hour {
			at(now.Add(wait).Truncate(time.Minute))
		}
	}
	for _, w := range watches {
		tracked = tracked || Troubled(w) || slices.ContainsFunc(w.Projects, func(id string) bool { return id != holder })
		for _, call := range w.Calls {
			if now.Sub(call.At) < readsLag {
				after(call.At)
			}
		}
		for _, loss := range w.Losses {
			if !loss.RestoredAt.IsZero() {
				after(loss.RestoredAt)
				continue
			}
			if !loss.Confirmed {
				after(loss.Since)
			}
			for _, moment := range append(reminders(loss), loss.Deadline) {
				at(moment)
			}
		}
	}
	return due, tracked
}

// Hides reports whether a loss, which has its own alert, explains why a project's resources of this kind cannot be read.
func Hides(watches []state.Watch, root resource.Ref, now time.Time) bool {
	needs := cloud.ImpliedNeeds(root)
	return slices.ContainsFunc(watches, func(w state.Watch) bool {
		return slices.Contains(needs, w.Need) && (len(w.Losses) > 0 || now.Sub(w.EndedAt) < readsCatchUp)
	})
}

func isWorse(was, is state.Urgency) bool {
	escalated := is.Critical && !was.Critical
	countdownStarted := is.Counting && !was.Counting
	return escalated || countdownStarted || was.Restored && !is.Restored
}
