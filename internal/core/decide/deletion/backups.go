package deletion

import (
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

// RecordBackup handles the audit entry of a successful backup. The entry for a backup's deletion does not give the backup's type, and no
// read shows it any more, so on-demand backups are remembered beforehand. The deletion of any other backup then pages without waiting.
func RecordBackup(d *draft.Draft, op audit.Operation) {
	if !d.Known() || d.Root().Deletion() != nil {
		return
	}
	if !op.System {
		d.Control().AddOnDemand(op.Name, state.Creation{By: op.Principal, At: op.Time})
	}
	d.Control().Supersede(op.Name, op.Time)
}

// RecordBackups is RecordBackup for a list of backups, which is empty if the read made none.
func RecordBackups(known *state.Backups, listed []cloud.Backup) {
	var newest cloud.Backup
	for _, b := range listed {
		if b.Outcome != audit.Succeeded {
			continue
		}
		if b.Type == cloud.OnDemand {
			known.AddOnDemand(b.ID, state.Creation{At: b.Time})
		}
		if b.Time.After(newest.Time) {
			newest = b
		}
	}
	known.Supersede(newest.ID, newest.Time)
}

// recordBackupDeletion handles a deleted backup. If that may have been the newest, no backup counts as superseded until the next list.
func recordBackupDeletion(d *draft.Draft, id string) {
	if d.Known() && !isOldOnDemand(d, id) && d.Control().ClearSuperseded() {
		d.Control().ListBackups = true
		d.Control().MarkDirty(d.Now)
	}
}

// isOldOnDemand reports whether a newer backup exists. It is false once the instance is gone, since newer backups may have gone with it.
func isOldOnDemand(d *draft.Draft, id string) bool {
	return d.Known() && d.Control().FindOnDemand(id).Superseded && d.Root().Deletion() == nil
}
