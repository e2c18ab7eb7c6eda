// Package deployed has the commands that work on a deployment's records.
package deployed

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/connect"
)

type app struct{ *connect.Session }

// Commands returns the group in the order of the help.
func Commands(run *connect.Session) []*cobra.Command {
	a := &app{run}
	return []*cobra.Command{
		a.applyCommand(), a.removeCommand(), a.exportCommand(), a.statusCommand(), a.alertsCommand(),
		a.historyCommand(), a.explainCommand(), a.holdCommand(), a.holdsCommand(), a.expectDeletionCommand(), a.releaseCommand(), a.doctorCommand(), a.uiCommand(),
	}
}
