package cloud

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// BackupReader is a Reader whose roots have backups that may outlive them.
type BackupReader interface {
	// Backups returns the recent backups of an existing root, newest first, in one call.
	Backups(ctx context.Context, root resource.Ref) ([]Backup, error)
	// Survivors returns the usable backups of every instance that has had root's name.
	Survivors(ctx context.Context, root resource.Ref) (Survivors, error)
	// Logs returns the times to which the instance can be cloned. deleted is a backup's Orphaned, or zero for the instance that exists.
	Logs(ctx context.Context, root resource.Ref, deleted time.Time) (Span, error)
}

// BackupFinder is a Reader whose backups can be restored by their names alone.
type BackupFinder interface {
	// InstanceOf returns the instance that a backup is of. It is zero if that has been deleted, or the backup is not found.
	InstanceOf(ctx context.Context, backup string) (resource.Ref, error)
}

// Backup is one backup, or one attempt at it.
type Backup struct {
	// Name is what a restore command takes, and ID what the backup's REF ends in.
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Type is the service's word: Automated, Final or another.
	Type string `json:"type"`
	// Outcome is Started while it is queued or running, and Failed if it failed or was skipped.
	Outcome audit.Outcome `json:"-"`
	// Began is the time up to which it has every write.
	Began time.Time `json:"-"`
	// Time is when it ended; else when it started or was queued.
	Time    time.Time `json:"time"`
	Expires time.Time `json:"expires,omitzero"`
	// Orphaned is when its instance was deleted, which tells apart the instances that have had one name.
	Orphaned time.Time `json:"-"`
}

// The types of backup.
const (
	Automated = "AUTOMATED"
	Final     = "FINAL"
	OnDemand  = "ON_DEMAND"
)

// Survivors are backups, newest first.
type Survivors struct {
	Backups []Backup
	// Partial says why there may be more.
	Partial string
}

// Span is a period, both ends included.
type Span struct{ Earliest, Latest time.Time }

// Retention is what a primary instance's settings say of its backups.
type Retention struct {
	// Daily is how many daily backups are kept, and LogDays how long transaction logs are. Each is 0 if that is off.
	Daily   int `json:"daily,omitempty"`
	LogDays int `json:"logDays,omitempty"`
	// Retained backups outlive the instance, and a Final one is taken as it is deleted.
	Retained bool `json:"retained,omitempty"`
	Final    bool `json:"final,omitempty"`
	// Vault is set if a Backup and DR plan keeps the backups, behind an API that Holdfast does not read.
	Vault bool `json:"vault,omitempty"`
}

// Route is a sort of way back.
type Route string

// The routes.
const (
	FinalBackup Route = "final-backup"
	PointInTime Route = "point-in-time"
	FromBackup  Route = "backup"
	Vault       Route = "vault"
	Rebuild     Route = "rebuild"
	NoRoute     Route = "none"
)

// Recovery is the way back from a deletion.
type Recovery struct {
	// Route is empty while it cannot be told, for the reason in Error.
	Route Route  `json:"route,omitempty"`
	Error string `json:"error,omitempty"`
	// RestoresTo is the moment whose data comes back, in the new instance Target.
	RestoresTo time.Time `json:"restoresTo,omitzero"`
	Target     string    `json:"target,omitempty"`
	// Backup is the name of the one to restore. SourceDeleted picks the deleted instance to clone.
	Backup        string    `json:"backup,omitempty"`
	SourceDeleted time.Time `json:"sourceDeleted,omitzero"`
	// Until is about when this route ends, and Ends when the last one does. Either is zero for never.
	Until time.Time `json:"until,omitzero"`
	Ends  time.Time `json:"ends,omitzero"`
	// FirstLoss is when a database was dropped ahead of its instance, or may have been. Lacking is the newest backup from after the loss.
	FirstLoss time.Time `json:"firstLoss,omitzero"`
	Lacking   string    `json:"lacking,omitempty"`
	// LackingUntil is about when that backup goes, or zero for never.
	LackingUntil time.Time `json:"lackingUntil,omitzero"`
	Caveats      []Caveat  `json:"caveats,omitempty"`
	// Backups are those that hold what was lost, newest first, ten at most.
	Backups []Backup `json:"backups,omitempty"`
	// Deadline is when Google stops taking requests for recovery. It is zero once that has passed.
	Deadline time.Time `json:"deadline,omitzero"`
	// Command and Note put the rest into words. Command is quoted for a POSIX shell.
	Command string `json:"command,omitempty"`
	Note    string `json:"note,omitempty"`
}

// Restores reports whether the route makes a new instance from what Holdfast has seen to exist.
func (r Recovery) Restores() bool {
	return r.Route == FinalBackup || r.Route == PointInTime || r.Route == FromBackup
}

// Has reports whether the caveat applies.
func (r Recovery) Has(caveat Caveat) bool { return slices.Contains(r.Caveats, caveat) }

// Caveat is something to know before relying on a Recovery.
type Caveat string

// The caveats.
const (
	// Ending means that the last route ends within a day.
	Ending Caveat = "ending"
	// TargetExists means that a restore would now overwrite Target.
	TargetExists Caveat = "target-exists"
	// OtherInstance means that another instance of the same name has left backups.
	OtherInstance Caveat = "other-instance"
	// MayPredate means that the database is not known to have existed at RestoresTo.
	MayPredate Caveat = "may-predate"
	// Untimed means that nothing tells exactly when the database was dropped.
	Untimed Caveat = "untimed"
	// UserFirst means that the point in time was moved back to before the drop of a user.
	UserFirst Caveat = "user-first"
	// NothingNewer means that the backup is the one that was restored over the instance.
	NothingNewer Caveat = "nothing-newer"
	// Replica means that the instance had no data of its own.
	Replica Caveat = "replica"
	// These name a read that failed, or fell short. A better route may exist, or for the last an earlier loss.
	BackupsUnread    Caveat = "backups-unread"
	LogsUnread       Caveat = "logs-unread"
	OperationsUnread Caveat = "operations-unread"
)
