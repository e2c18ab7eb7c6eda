package local

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/tools/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Play the incidents that Holdfast was built for, in a sandbox",
		Long:    "Play the incidents that Holdfast was built for in a sandbox, tell what happened, and exit. It needs no credentials.",
		Example: "  holdfast demo",
		Args:    command.Takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return demo.Play(cmd.Context(), a.Stdout) },
	}
}
