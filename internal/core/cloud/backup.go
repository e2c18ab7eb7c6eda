package cloud

import (
	"cmp"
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
	// RetainedBackups returns the retained backups that can be restored, of every instance that has had root's name.
	RetainedBackups(ctx context.Context, root resource.Ref) (RetainedBackups, error)
	// Logs returns the period within which the instance can be cloned. deleted is a backup's Orphaned time, or zero for the live instance.
	Logs(ctx context.Context, root resource.Ref, deleted time.Time) (Span, error)
}

// BackupLister is a BackupReader that can list the backups of a whole project at once.
type BackupLister interface {
	ProjectBackups(ctx context.Context, project string) (ProjectBackups, error)
}

// ProjectBackups are the retained backups in a project.
type ProjectBackups struct {
	ByRoot map[resource.Ref]RetainedBackups
	// Partial is set if the list may be incomplete, and says why.
	Partial string
}

// Of returns what BackupReader.RetainedBackups would for this root.
func (p ProjectBackups) Of(root resource.Ref) RetainedBackups {
	found := p.ByRoot[root]
	found.Partial = cmp.Or(found.Partial, p.Partial)
	return found
}

// BackupFinder is a Reader whose backups can be restored by their names alone.
type BackupFinder interface {
	// SourceOf returns the instance that a backup was taken from. It is zero if the instance has been deleted, or the backup is not found.
	SourceOf(ctx context.Context, backup string) (resource.Ref, error)
}

// VaultReader is a Reader whose roots may keep their backups in a vault.
type VaultReader interface {
	// VaultBackup returns a vault's backup, and the Ref and CreateTime of the instance that it was taken from.
	VaultBackup(ctx context.Context, name string) (Resource, Backup, error)
}

// Backup is one backup, or one attempt at it.
type Backup struct {
	// Name is what a restore command takes, and ID what the backup's REF ends in.
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Type is the service's word: Automated, Final or another.
	Type string `json:"type"`
	// Outcome is Started while the backup is queued or running, and Failed if it failed or was skipped.
	Outcome audit.Outcome `json:"-"`
	// Began is the time up to which the backup has every write.
	Began time.Time `json:"-"`
	// Time is when the backup ended or, until then, when it started or was queued.
	Time    time.Time `json:"time"`
	Expires time.Time `json:"expires,omitzero"`
	// Orphaned is when the backup's instance was deleted. It distinguishes the instances that have had the same name.
	Orphaned time.Time `json:"-"`
	// Key is what encrypts the backup, if its owner manages that. Blocker is set if a read showed that the key cannot be used.
	Key     Need       `json:"-"`
	Blocker *Condition `json:"-"`
	// KeyError is set if the key could not be read.
	KeyError error `json:"-"`
}

// Destroyed reports whether the backup can never be restored, because its key is gone.
func (b Backup) Destroyed() bool { return b.Blocker != nil && b.Blocker.Final }

// The types of backup.
const (
	Automated = "AUTOMATED"
	Final     = "FINAL"
	OnDemand  = "ON_DEMAND"
)

// RetainedBackups are the retained backups under one instance name, newest first.
type RetainedBackups struct {
	Backups []Backup
	// Partial is set if the list may be incomplete, and says why.
	Partial string
	// FinalPending is set, with Partial, while a final backup is being taken.
	FinalPending bool
}

// Span is a period, both ends included.
type Span struct{ Earliest, Latest time.Time }

// Retention is what a primary instance's settings say of its backups.
type Retention struct {
	// Daily is how many daily backups are kept, and LogDays for how many days transaction logs are kept. Each is 0 if switched off.
	Daily   int `json:"daily,omitempty"`
	LogDays int `json:"logDays,omitempty"`
	// Retained is set if backups outlive the instance, and Final if a backup is taken when the instance is deleted.
	Retained bool `json:"retained,omitempty"`
	Final    bool `json:"final,omitempty"`
	// Vault is set if a Backup and DR plan keeps the backups, behind an API that the functions do not read.
	Vault bool `json:"vault,omitempty"`
}

// Route is a method of recovery.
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

// Recovery says how to undo a deletion.
type Recovery struct {
	// Route is empty while it cannot be determined, for the reason in Error.
	Route Route  `json:"route,omitempty"`
	Error string `json:"error,omitempty"`
	// Unread is the error of a read without which this route may lose hours of writes, or a database. Only its caveat is stored.
	Unread string `json:"-"`
	// RestoresTo is the moment whose data comes back, in the new instance Target.
	RestoresTo time.Time `json:"restoresTo,omitzero"`
	Target     string    `json:"target,omitempty"`
	// Backup is the name of the backup to restore. SourceDeleted identifies the deleted instance to clone.
	Backup        string    `json:"backup,omitempty"`
	SourceDeleted time.Time `json:"sourceDeleted,omitzero"`
	// RestoredAt is set if a person named the backup, and the lost instance itself was created from that backup at this time.
	RestoredAt time.Time `json:"restoredAt,omitzero"`
	// Until is about when this route expires, and Ends when the last route does. Zero means never.
	Until time.Time `json:"until,omitzero"`
	Ends  time.Time `json:"ends,omitzero"`
	// FirstLoss is when a database was, or may have been, dropped ahead of its instance. Lacking is the newest backup from after that drop.
	FirstLoss time.Time `json:"firstLoss,omitzero"`
	Lacking   string    `json:"lacking,omitempty"`
	// LackingUntil is about when the Lacking backup expires. Zero means never.
	LackingUntil time.Time `json:"lackingUntil,omitzero"`
	Caveats      []Caveat  `json:"caveats,omitempty"`
	// Backups are the backups that hold the lost data, newest first, ten at most.
	Backups []Backup `json:"backups,omitempty"`
	// Deadline is when Google stops taking requests for recovery. It is zero once that has passed.
	Deadline time.Time `json:"deadline,omitzero"`
	// Blocker is a key that must be made usable first or, if it is Final, that has ruled out a backup.
	Blocker *Condition `json:"blocker,omitempty"`
	// Command and Note put the rest into words. Command is quoted for a POSIX shell.
	Command string `json:"command,omitempty"`
	Note    string `json:"note,omitempty"`
}

// Restores reports whether the route creates a new instance from a backup or logs that Holdfast has seen to exist.
func (r Recovery) Restores() bool {
	return r.Route == FinalBackup || r.Route == PointInTime || r.Route == FromBackup
}

// ContentsAsOf returns the time at which the lost instance held what the route restores. It is zero if that is unknown.
func (r Recovery) ContentsAsOf() time.Time { return cmp.Or(r.RestoredAt, r.RestoresTo) }

// ChosenBackup returns the entry of Backups that the route restores. It is zero if there is none.
func (r Recovery) ChosenBackup() Backup {
	if i := slices.IndexFunc(r.Backups, func(b Backup) bool { return b.Name == r.Backup }); i >= 0 {
		return r.Backups[i]
	}
	return Backup{}
}

// Blocked reports whether the route works only once a person has made its key usable again.
func (r Recovery) Blocked() bool { return r.Restores() && r.Blocker != nil && !r.Blocker.Final }

// Has reports whether the caveat applies.
func (r Recovery) Has(caveat Caveat) bool { return slices.Contains(r.Caveats, caveat) }

// Caveat is something to know before relying on a Recovery.
type Caveat string

// The caveats.
const (
	// ExpiresSoon means that the last route expires within a day.
	ExpiresSoon Caveat = "ending"
	// TargetExists means that a restore would now overwrite Target.
	TargetExists Caveat = "target-exists"
	// OtherGeneration means that another instance of the same name has left backups.
	OtherGeneration Caveat = "other-instance"
	// Unverified means that the backup, which a person named, is not known to be one of the lost instance.
	Unverified Caveat = "unverified"
	// MayPredate means that the database is not known to have existed at RestoresTo.
	MayPredate Caveat = "may-predate"
	// Untimed means that the exact time of the database's drop is unknown.
	Untimed Caveat = "untimed"
	// PerhapsDropped means that a database was dropped ahead of its instance, and may have been this one.
	PerhapsDropped Caveat = "perhaps-dropped"
	// UserFirst means that the point in time was moved back to before the drop of a user.
	UserFirst Caveat = "user-first"
	// NothingNewer means that the best backup is the same one that was restored over the instance.
	NothingNewer Caveat = "nothing-newer"
	// Replica means that the instance had no data of its own.
	Replica Caveat = "replica"
	// External means that the instance only stood for a server elsewhere, which still has the data.
	External Caveat = "external"
	// These caveats name a read that failed or was incomplete. A better route may exist or, with OperationsUnread, an earlier loss.
	BackupsUnread    Caveat = "backups-unread"
	LogsUnread       Caveat = "logs-unread"
	OperationsUnread Caveat = "operations-unread"
)
