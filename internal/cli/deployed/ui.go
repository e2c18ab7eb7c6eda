package deployed

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
)

func (a *app) uiCommand() *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve the fleet, its alerts and timelines to a browser",
		Long: `Serve read-only pages on 127.0.0.1 until interrupted: incidents and their recoveries, the fleet by state, who changed what,
and the report on safeguards. There is no sign-in, so anyone on this machine can read them meanwhile.`,
		Example: `  holdfast ui --home-project acme-ops
  holdfast ui --port 8080`,
		Args: command.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.ui(cmd.Context(), port) },
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `PORT` (default any free one)")
	return a.WithHome(cmd)
}

func (a *app) ui(ctx context.Context, port uint16) error {
	interrupted, stop := command.UntilInterrupted(ctx)
	defer stop()
	// A mistake in the flags or credentials belongs in the terminal.
	if err := a.Connect(interrupted, func(context.Context, connect.Deployment) error { return nil }); err != nil {
		return err
	}
	name := "Deployment in " + a.HomeProject()
	if a.Getenv("HOLDFAST_SANDBOX") != "" {
		name = "Sandbox"
	}
	pages, err := a.ServePages(name, port)
	if err != nil {
		return fmt.Errorf("%w; choose another --port", err)
	}
	defer pages.Close()
	a.Notes.Linef("Open this in a browser. It is served until Ctrl-C.")
	if err := a.Emit(map[string]string{"ui": pages.URL}, func() { a.Out.Linef("%s", pages.URL) }); err != nil {
		return err
	}
	select {
	case <-interrupted.Done():
		return nil
	case err := <-pages.Failed:
		return err
	}
}
