// Package online has the commands that read or recover live resources, with the user's own credentials.
package online

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/connect"
)

type app struct{ *connect.Session }

// Commands returns the group in the order of the help.
func Commands(run *connect.Session) []*cobra.Command {
	a := &app{run}
	return []*cobra.Command{a.scanCommand(), a.adoptCommand(), a.planCommand(), a.recoverCommand(), a.drillCommand(), a.reportCommand()}
}
