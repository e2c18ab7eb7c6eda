package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/state"
)

// RecoveryAsOf chooses how to copy the live instance as it was at the given time, or as shortly before as possible.
// The answer is not valid while the draft has a Need.
func RecoveryAsOf(d *draft.Draft, at time.Time) cloud.Recovery {
	root, restore := d.Facts.Root.Value, d.Control().Restore
	source := recovery.Source{Created: root.CreateTime, Retention: root.Retention}
	restoredSince := restore != nil && restore.At.After(at)
	if restoredSince {
		source = withoutLogs(source)
	}
	chosen := choose(d, recovery.Loss{Ref: root.Ref, At: at, LastGoodAt: at.Add(time.Second), Source: source})
	chosen.FirstLoss, chosen.Deadline, chosen.Lacking, chosen.LackingUntil = time.Time{}, time.Time{}, "", time.Time{}
	chosen.Caveats = slices.DeleteFunc(chosen.Caveats, func(c cloud.Caveat) bool { return c == cloud.OtherGeneration })
	if restoredSince && slices.ContainsFunc(chosen.Backups, func(b cloud.Backup) bool { return b.Name == chosen.Backup && restore.UsedBackup(root.Ref, b) }) {
		chosen.Caveats = append(chosen.Caveats, cloud.NothingNewer)
	}
	if chosen.Restores() && targetExists(d, recovery.Target(root.Ref, at)) {
		chosen.Caveats = append(chosen.Caveats, cloud.TargetExists)
	}
	return chosen
}

// withoutLogs is for a time before a restore, which discards the earlier logs, whatever range Google still reports for them.
func withoutLogs(source recovery.Source) recovery.Source {
	if source.Retention != nil {
		source.Retention = new(*source.Retention)
		source.Retention.LogDays = 0
	}
	return source
}

// RefreshRestoreRecovery keeps the recovery in the alert on an overwritten instance up to date, until the instance is released.
func RefreshRestoreRecovery(d *draft.Draft) {
	root, control := d.Root(), d.Control()
	if control.Restore == nil || !control.Restore.Overwritten || root.Suspended != "it "+draft.WasRestored || d.Reading(root).Live == nil {
		return
	}
	restore := *control.Restore
	if restore.Recovery == nil || !restore.Recheck.IsZero() && d.Reached(restore.Recheck) {
		chosen := RecoveryAsOf(d, state.JustBefore(restore.At))
		if d.Need != 0 {
			return
		}
		restore.Recovery, restore.Recheck = &chosen, time.Time{}
		if unsure := chosen.Route == "" || chosen.Has(cloud.BackupsUnread); unsure || chosen.Restores() {
			restore.Recheck = nextCheck(d, restore.Operation(root.Ref), chosen, unsure)
		}
	}
	if restore.DataAsOf.IsZero() && d.Facts.RetainedBackups.OK() {
		for _, b := range d.Facts.RetainedBackups.Value.Backups {
			if restore.UsedBackup(root.Ref, b) {
				restore.DataAsOf = b.Began
			}
		}
	}
	control.Restore = &restore
	if !restore.Recheck.IsZero() {
		d.ReconcileAt(restore.Recheck)
	}
	d.ReportRestore()
}
