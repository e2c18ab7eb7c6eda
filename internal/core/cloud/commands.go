package cloud

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// BackupCommands words what a person runs on a service's backups. Each command is quoted for a POSIX shell.
type BackupCommands interface {
	// RestoreCommand takes the route, and is empty if no command does.
	RestoreCommand(lost resource.Ref, way Recovery) string
	// Cure says how to make a root recoverable, in words and as a command.
	Cure(root resource.Ref, kept *Retention) (words, command string)
	// BackUpCommand takes a backup now.
	BackUpCommand(root resource.Ref) string
}

var backupCommands = map[resource.Kind]BackupCommands{}

// RegisterBackupCommands is for the start of a program, since nothing guards the list.
func RegisterBackupCommands(root resource.Kind, commands BackupCommands) {
	backupCommands[root] = commands
}

// CommandsFor is nil for a resource whose service has no backups.
func CommandsFor(ref resource.Ref) BackupCommands {
	return backupCommands[cmp.Or(ref.Kind.Definition().Parent, ref.Kind)]
}
