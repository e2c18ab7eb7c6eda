package state

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Backups is what is remembered of a root's backups.
type Backups struct {
	// Restore is the latest reported restore from a backup.
	Restore *Restore `json:"restore,omitempty"`
	// BackupDeadline is when a backup that is late will count as missed.
	BackupDeadline time.Time `json:"backupDeadline,omitzero"`
	// OnDemand are the latest on-demand backups, oldest first. A deleted backup stays, since its audit entries may be redelivered.
	OnDemand []OnDemandBackup `json:"onDemand,omitempty"`
}

// Restore is a restore from a backup.
type Restore struct {
	OperationID string    `json:"operationId"`
	At          time.Time `json:"at"`
	// Backup names the backup that was restored, if that is known.
	Backup string `json:"backup,omitempty"`
	// SuspendedWrites is set if this restore suspended writes, which were not suspended already.
	SuspendedWrites bool        `json:"halts,omitempty"`
	By              audit.Actor `json:"by,omitzero"`
	// Overwritten is set if the restore replaced the instance's data. DataAsOf is the backup's time, if the backup is the instance's own.
	Overwritten bool      `json:"overwritten,omitempty"`
	DataAsOf    time.Time `json:"dataAsOf,omitzero"`
	// Recovery is how to recover the overwritten data, and Recheck is when to check that it is still possible.
	Recovery *cloud.Recovery `json:"recovery,omitempty"`
	Recheck  time.Time       `json:"recheck,omitzero"`
}

// UsedBackup reports whether b, one of root's own backups, is the backup that was restored.
func (r Restore) UsedBackup(root resource.Ref, b cloud.Backup) bool {
	return r.Backup == b.Name || b.ID != "" && strings.TrimPrefix(r.Backup, cloud.BackupRef(root, "").String()) == b.ID
}

// Operation returns the restore as an operation on its instance.
func (r Restore) Operation(root resource.Ref) audit.Operation {
	return audit.Operation{ID: r.OperationID, Time: r.At, Ref: root, Actor: r.By}
}

// OnDemandBackup is a backup that somebody requested, as opposed to a scheduled one.
type OnDemandBackup struct {
	ID string `json:"id"`
	Creation
	// Superseded is set while a newer backup is known to exist.
	Superseded bool `json:"superseded,omitempty"`
}

// maxOnDemand limits the on-demand backups that an instance remembers.
const maxOnDemand = 100

// FindOnDemand returns the remembered backup with this id, or the zero value.
func (b *Backups) FindOnDemand(id string) OnDemandBackup {
	return First(b.OnDemand, func(known OnDemandBackup) bool { return known.ID == id })
}

// AddOnDemand remembers a backup, unless it is known already.
func (b *Backups) AddOnDemand(id string, made Creation) {
	if id == "" || b.FindOnDemand(id).ID != "" {
		return
	}
	b.OnDemand = append(b.OnDemand, OnDemandBackup{ID: id, Creation: made})
	slices.SortStableFunc(b.OnDemand, func(x, y OnDemandBackup) int { return x.At.Compare(y.At) })
	b.OnDemand = Latest(b.OnDemand, maxOnDemand)
}

// Supersede marks the on-demand backups that are older than the backup with this id and time.
func (b *Backups) Supersede(id string, at time.Time) {
	for i, known := range b.OnDemand {
		b.OnDemand[i].Superseded = known.Superseded || known.ID != id && known.At.Before(at)
	}
}

// ClearSuperseded clears every Superseded flag, and reports whether any was set.
func (b *Backups) ClearSuperseded() (found bool) {
	for i, known := range b.OnDemand {
		found, b.OnDemand[i].Superseded = found || known.Superseded, false
	}
	return found
}

// Creation is who made something, and when.
type Creation struct {
	By string    `json:"by,omitempty"`
	At time.Time `json:"at"`
}

// Copy records that an instance was made by a clone, or from another instance's backup. Source is zero if it is not known.
type Copy struct {
	Creation
	Source resource.Ref `json:"source,omitzero"`
	// AsOf is the point in time that a clone asked for.
	AsOf time.Time `json:"asOf,omitzero"`
}

// RecentSource returns the instance that the root was copied from, if the copy is recent enough to affect a deletion's severity, or the zero Ref.
func (f *Family) RecentSource(now time.Time) resource.Ref {
	if root := f.Member(f.Root); root != nil && root.Copied != nil && now.Sub(root.Copied.At) < EvidenceKept {
		return root.Copied.Source
	}
	return resource.Ref{}
}
