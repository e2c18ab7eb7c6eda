// Package cli is the holdfast command line: one file per command, around a small core for output,
// the connection and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// Process is all that a command knows of the process it runs in.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// errDiffers ends a command that has printed a difference, with exit code 2.
var errDiffers = errors.New("there are differences")

// app is one run of one command.
type app struct {
	Process
	// out takes results; notes takes progress, warnings and errors.
	out, notes *terminal.Printer
	format     format
	home       home
}

// Run carries out a command line and returns its exit code.
func Run(ctx context.Context, args []string, process Process) int {
	a := &app{
		Process: process, format: formatText,
		out: terminal.NewPrinter(process.Stdout, process.Getenv), notes: terminal.NewPrinter(process.Stderr, process.Getenv),
	}
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDiffers):
		return 2
	}
	a.printError(err)
	return 1
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "holdfast",
		Short: "Keep Cloud SQL and GKE as declared, and hear at once of a deletion",
		Example: `  holdfast demo
  holdfast replay audit.json
  holdfast apply desired/ --home-project acme-ops`,
		SilenceErrors: true, SilenceUsage: true,
		Args: knownCommand, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	addGroup(root, "Offline, with no credentials:",
		a.validateCommand(), a.diffCommand(), a.importCommand(), a.reviewCommand(), a.replayCommand(), a.policyCommand(), a.schemaCommand())
	addGroup(root, "On live resources, with your own credentials:",
		a.scanCommand(), a.adoptCommand(), a.planCommand(), a.recoverCommand())
	addGroup(root, "Against a deployment or the sandbox:",
		a.applyCommand(), a.removeCommand(), a.exportCommand(), a.statusCommand(), a.alertsCommand(), a.historyCommand(), a.explainCommand(),
		a.holdCommand(), a.holdsCommand(), a.expectDeletionCommand(), a.releaseCommand(), a.doctorCommand(), a.uiCommand())
	addGroup(root, "The sandbox:",
		a.demoCommand(), a.devCommand())
	root.AddCommand(a.versionCommand())
	a.complete(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func knownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return fmt.Errorf("unknown command %q; see holdfast --help", args[0])
}

// unlimited is the most arguments of a command that takes any number.
const unlimited = -1

// takes checks the number of arguments, and answers a wrong one with the command's usage.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("too few arguments; usage: %s", cmd.UseLine())
		case most != unlimited && len(args) > most:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// printError gives each of several joined errors its own line. Any other line break is someone's text, and is shown as such.
func (a *app) printError(err error) {
	for _, line := range errorLines(err) {
		a.notes.Styledf(terminal.Red, "error: %s", line)
	}
}

func errorLines(err error) []string {
	if err == nil {
		return nil
	}
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []string{err.Error()}
	}
	var lines []string
	for _, part := range joined.Unwrap() {
		lines = slices.Concat(lines, errorLines(part))
	}
	return lines
}
