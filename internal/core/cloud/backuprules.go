package cloud

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// BackupRules is what a service knows about its backups without making a call. Each command is quoted for a POSIX shell.
type BackupRules interface {
	// Kind is the kind of the backups themselves. Covers reports whether the backups hold the data of the given kind.
	Kind() resource.Kind
	Covers(kind resource.Kind) bool
	// IsExternal reports whether a root with this configuration only stands for a server that the service does not run.
	IsExternal(config map[string]any) bool
	// SupportPeriod is how long after a root's deletion Google takes a request to recover it.
	SupportPeriod() time.Duration
	// LongestName is the limit on the name of a new root in this project.
	LongestName(project string) int
	// RestoreCommand returns the command that carries out the recovery, or "" if there is none.
	RestoreCommand(lost resource.Ref, recovery Recovery) string
	// Remedy says how to make a root recoverable, in words and as a command.
	Remedy(root resource.Ref, retention *Retention) (words, command string)
	// BackUpCommand returns the command that takes a backup now.
	BackUpCommand(root resource.Ref) string
}

var backupRules = map[resource.Kind]BackupRules{}

// RegisterBackups must be called at the start of the program, since no lock protects the registry.
func RegisterBackups(rules BackupRules) { backupRules[rules.Kind().Root()] = rules }

// BackupsOf returns the backup rules of a kind's service, or nil if the service has no backups.
func BackupsOf(kind resource.Kind) BackupRules { return backupRules[kind.Root()] }

// HoldsData reports whether only a backup can bring back a resource of this kind. Any other is rebuilt from its configuration.
func HoldsData(kind resource.Kind) bool {
	rules := BackupsOf(kind)
	return rules != nil && rules.Covers(kind)
}

// IsExternal reports whether a root's data is on a server elsewhere, so that deleting the root loses none.
func IsExternal(kind resource.Kind, config map[string]any) bool {
	return IsBackedUp(kind) && BackupsOf(kind).IsExternal(config)
}

// IsBackedUp reports whether this is a kind of root that has backups.
func IsBackedUp(kind resource.Kind) bool { return backupRules[kind] != nil }

// BackedUpNouns returns the nouns of the roots that have backups.
func BackedUpNouns() []string {
	return resource.Nouns(func(d *resource.Definition) bool { return IsBackedUp(d.Kind) })
}

// IsBackup reports whether this is the kind of a service's backups.
func IsBackup(kind resource.Kind) bool {
	rules := BackupsOf(kind)
	return rules != nil && rules.Kind() == kind
}

// BackupRef returns root's backup with this id.
func BackupRef(root resource.Ref, id string) resource.Ref {
	return root.Child(BackupsOf(root.Kind).Kind(), id)
}
