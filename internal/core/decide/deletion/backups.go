package deletion

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxOnDemand bounds the on-demand backups that an instance remembers.
const maxOnDemand = 100

// TakeBackup takes in the entry of a backup that has succeeded. A deleted backup's entry does not say what sort it was, and no read
// shows it any more, so the on-demand ones are remembered beforehand. The deletion of any other then pages without waiting.
func TakeBackup(d *draft.Draft, op audit.Operation) {
	if !d.Known() || d.Root().Deletion() != nil {
		return
	}
	if !op.System {
		remember(d, op.Name, state.Creation{By: op.Principal, At: op.Time})
	}
	supersede(d, op.Name, op.Time)
}

// TakeBackups does the same with a list of backups, if this read has one.
func TakeBackups(d *draft.Draft) {
	var newest cloud.Backup
	for _, b := range d.Facts.Backups.Value {
		if b.Outcome != audit.Succeeded {
			continue
		}
		if b.Type == cloud.OnDemand {
			remember(d, b.ID, state.Creation{At: b.Time})
		}
		if b.Time.After(newest.Time) {
			newest = b
		}
	}
	supersede(d, newest.ID, newest.Time)
}

func remember(d *draft.Draft, id string, made state.Creation) {
	if id == "" || onDemand(d, id).ID != "" {
		return
	}
	control := d.Control()
	control.OnDemand = append(control.OnDemand, state.OnDemandBackup{ID: id, Creation: made})
	slices.SortStableFunc(control.OnDemand, func(a, b state.OnDemandBackup) int { return a.At.Compare(b.At) })
	control.OnDemand = state.Latest(control.OnDemand, maxOnDemand)
}

// supersede notes that the backup with this id, of this time, exists.
func supersede(d *draft.Draft, id string, at time.Time) {
	for i, b := range d.Control().OnDemand {
		if b.ID != id && b.At.Before(at) {
			d.Control().OnDemand[i].Superseded = true
		}
	}
}

// loseBackup takes in a backup's deletion. If that may have been the newest, any other may be the newest now, until a list tells.
func loseBackup(d *draft.Draft, id string) {
	if !d.Known() || isOldOnDemand(d, id) {
		return
	}
	control := d.Control()
	for i, b := range control.OnDemand {
		if b.Superseded {
			control.OnDemand[i].Superseded, control.ListBackups = false, true
			control.MarkDirty(d.Now)
		}
	}
}

// onDemand returns the remembered backup with this id, or the zero one.
func onDemand(d *draft.Draft, id string) state.OnDemandBackup {
	if d.Known() {
		for _, b := range d.Control().OnDemand {
			if b.ID == id {
				return b
			}
		}
	}
	return state.OnDemandBackup{}
}

// isOldOnDemand is false once the instance is gone, since its newer backups may have gone with it.
func isOldOnDemand(d *draft.Draft, id string) bool {
	return onDemand(d, id).Superseded && d.Root().Deletion() == nil
}
