package incident

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// expiryAllowance is how long before a deadline the loss of a recovery counts as its expiry, and not as news.
const expiryAllowance = time.Hour

// Recount brings an open mass deletion up to date with its members' alerts, and reports whether that made a revision.
// Once the caller has stopped, only news is sent, and the rest is stored quietly. chats are the chat receivers' names.
func Recount(mass *state.Alert, members []*state.Alert, chats []string, describe alert.Describe, now time.Time) (revised bool) {
	if mass.Mass == nil || mass.Resolved {
		return false
	}
	was, wasStopped := *cmp.Or(mass.Losses, &state.Losses{Unknown: mass.Mass.Count}), mass.Mass.Stopped
	losses, roots := countLosses(members, now)
	mass.Mass.Stopped, mass.Mass.Recount = mass.Mass.HasStopped(now), losses.SupportDeadline
	if !mass.Mass.Stopped {
		// A member may have been counted that has yet to move into the incident.
		losses.Unknown += max(mass.Mass.Count-roots, 0)
		mass.Mass.Recount = mass.Mass.Last.Add(window + time.Second).Truncate(time.Second)
	}
	content := alert.DescribeMass(*mass, &losses, describe)
	// An alert that has only expired was never dealt with.
	isOutstanding := func(member *state.Alert) bool { return member.Key != mass.Key && !member.DealtWith() }
	switch {
	case mass.Mass.Stopped && losses.Closed > 0 && !slices.ContainsFunc(members, isOutstanding):
		mass.Amend(content, now)
		return mass.Resolve("every alert in it has been resolved", now)
	case !wasStopped || isNews(was, losses, now):
		revised = mass.Raise(content, now)
	case was.Expiring == 0 && losses.Expiring > 0:
		// Other receivers have each member's own reminder.
		mass.Amend(content, now)
		mass.Resend(chats, now)
		mass.Hurry()
	default:
		mass.Amend(content, now)
	}
	if revised && mass.Mass.Stopped && !wasStopped {
		mass.Hurry()
	}
	if state.Canonical(was) != state.Canonical(losses) {
		// A member that changed while these were being read may not have asked for a count of its own.
		mass.RecountSoon(now)
	}
	return revised
}

// isNews reports whether the last unknown recovery has become known, or one has been lost ahead of its deadline.
func isNews(was, is state.Losses, now time.Time) bool {
	expired := !was.Deadline.IsZero() && now.After(was.Deadline.Add(-expiryAllowance))
	return was.Unknown > 0 && is.Unknown == 0 || is.Lost > was.Lost+was.Unknown && !expired
}

// countLosses counts the deletions as holdfast recover --incident plans them. It also counts the instances and clusters that they were in.
func countLosses(members []*state.Alert, now time.Time) (losses state.Losses, roots int) {
	deletions := slices.DeleteFunc(slices.Clone(members), func(a *state.Alert) bool { return a.Deletion == nil || a.Superseded })
	slices.SortFunc(deletions, func(a, b *state.Alert) int {
		return cmp.Or(a.Deletion.Time.Compare(b.Deletion.Time), cmp.Compare(a.Key, b.Key))
	})
	parents := map[resource.Ref][]*state.Alert{}
	for _, a := range deletions {
		if a.IsRoot() && !a.Deletion.TidyingUp {
			parents[a.Ref] = append(parents[a.Ref], a)
		}
	}
	seen := map[resource.Ref]bool{}
	for _, a := range deletions {
		seen[a.Root()] = true
		withParent := slices.ContainsFunc(parents[a.Root()], func(parent *state.Alert) bool { return IsRecoveredWith(a, parent) })
		// A deleted backup shows in its instance's recovery.
		if !a.Deletion.TidyingUp && !withParent && a.Kind.HasStatus() {
			addLoss(&losses, a, now)
		}
	}
	return losses, len(seen)
}

// IsRecoveredWith reports whether the recovery of a deleted instance or cluster also brings back what the child's alert reports.
func IsRecoveredWith(child, parent *state.Alert) bool {
	switch {
	case child.IsRoot(), child.Deletion == nil, !child.Kind.HasStatus(), parent.DealtWith() && !child.DealtWith():
		return false
	case child.Name == "":
		return true
	case child.Deletion.Time.After(parent.Deletion.Time):
		return false // It belonged to a later instance of that name.
	}
	// A database that was dropped long before, and before the point that the recovery goes back to, has a recovery of its own.
	firstLoss := cmp.Or(parent.Deletion.Recovery, &cloud.Recovery{}).FirstLoss
	isRestored := !firstLoss.IsZero() && !child.Deletion.Time.Before(firstLoss)
	return !cloud.HoldsData(child.Kind) || isRestored || parent.Deletion.Time.Sub(child.Deletion.Time) < timeline.ParentWait
}

func addLoss(losses *state.Losses, a *state.Alert, now time.Time) {
	chosen := *cmp.Or(a.Deletion.Recovery, &cloud.Recovery{})
	switch {
	case a.DealtWith():
		losses.Closed++
	case chosen.Has(cloud.Replica):
		losses.Replicas++
	case chosen.Route == cloud.NoRoute:
		losses.Lost++
		if chosen.Deadline.After(now) {
			losses.SupportDeadline = state.Sooner(losses.SupportDeadline, chosen.Deadline)
		}
		if len(losses.LostNames) < maxNamed {
			losses.LostNames = append(losses.LostNames, a.String())
		}
	case a.Kind.IsWatchOnly():
		losses.WatchOnly++
	case chosen.Route == "" || a.Name == "":
		losses.Unknown++
	case chosen.Route == cloud.Vault:
		losses.InVault++
	default:
		losses.Restorable++
		if chosen.Has(cloud.ExpiresSoon) {
			losses.Expiring++
		}
		if nearest := state.Sooner(losses.Deadline, alert.Deadline(chosen)); !nearest.Equal(losses.Deadline) {
			losses.Deadline, losses.Nearest = nearest, a.String()
		}
	}
}
