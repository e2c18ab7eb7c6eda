// Package local has the commands that run the sandbox.
package local

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
)

type app struct{ *command.App }

// Commands returns the group in the order of the help.
func Commands(run *command.App) []*cobra.Command {
	a := &app{run}
	return []*cobra.Command{a.demoCommand(), a.devCommand()}
}
