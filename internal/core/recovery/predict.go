package recovery

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

// BySettings is the route that an instance's settings would provide after its deletion. It is empty for a resource with no data of its own.
func BySettings(kept *cloud.Retention) cloud.Route {
	switch {
	case kept == nil:
		return ""
	case kept.Vault:
		return cloud.Vault
	case kept.Final:
		return cloud.FinalBackup
	case !kept.Retained || kept.Daily == 0:
		return cloud.NoRoute
	case kept.LogDays > 0:
		return cloud.PointInTime
	}
	return cloud.FromBackup
}

// NeedsBackups reports whether Predict depends on the list of backups.
func NeedsBackups(kept *cloud.Retention) bool {
	return kept != nil && kept.Retained && !kept.Vault && !kept.Final
}

// Newest returns the newest successful backup of the instance that has the name now, or nil. The backups must be newest first.
func Newest(backups []cloud.Backup) *cloud.Backup {
	return state.Find(backups, func(b cloud.Backup) bool {
		return b.Outcome == audit.Succeeded && b.Orphaned.IsZero() && !b.Destroyed()
	})
}

// IfDeleted is Predict for any primary or cluster, given a list of backups that may be partial. It then never concludes that nothing is left.
// If one of the resource's lost dependencies is gone for good, such as a destroyed key, there is no route, and Blocker is that dependency.
func IfDeleted(live cloud.Resource, found cloud.RetainedBackups, now time.Time, lost ...cloud.Condition) cloud.Recovery {
	if !cloud.HoldsData(live.Ref.Kind) {
		return cloud.Recovery{Route: cloud.Rebuild}
	}
	if final := state.Find(lost, func(c cloud.Condition) bool { return c.Final }); final != nil {
		return cloud.Recovery{Route: cloud.NoRoute, Blocker: final}
	}
	left := Predict(live, found.Backups, now)
	if left.Route == cloud.NoRoute && NeedsBackups(live.Retention) && found.Partial != "" {
		return cloud.Recovery{Error: found.Partial}
	}
	return left
}

// Predict predicts the recovery of a primary instance, which has these backups, if it were deleted now.
func Predict(live cloud.Resource, backups []cloud.Backup, now time.Time) cloud.Recovery {
	left := cloud.Recovery{Route: BySettings(live.Retention)}
	if NeedsBackups(live.Retention) {
		newest := Newest(backups)
		if newest == nil {
			return cloud.Recovery{Route: cloud.NoRoute}
		}
		if left.Route != cloud.PointInTime {
			return cloud.Recovery{Route: cloud.FromBackup, RestoresTo: newest.Began.Truncate(time.Second)}
		}
	}
	if left.Restores() {
		left.RestoresTo = now.Truncate(time.Second)
	}
	return left
}

// ByPlan is BySettings for a plan that deletes the instance, drops databases from it, or does one and then the other.
func ByPlan(kept *cloud.Retention, deletesRoot, dropsData bool) cloud.Route {
	if kept == nil {
		return ""
	}
	left := *kept
	left.Final, left.Retained = left.Final && !dropsData, left.Retained || !deletesRoot
	return BySettings(&left)
}
