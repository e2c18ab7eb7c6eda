// Package command has what every command shares: the process, output, flags and files. It imports no client.
package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	_ "github.com/holdfast/holdfast/internal/service" // Every command reads REFs or documents, and so needs the kinds.
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// Process is all that a command knows of the process it runs in.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// ErrFindings ends a command that has printed a difference, with exit code 2.
var ErrFindings = errors.New("there are differences")

// App is one run of one command.
type App struct {
	Process
	// Out takes results. Notes takes progress, warnings and errors.
	Out, Notes *terminal.Printer
	Format     format
}

// New starts a run that prints text.
func New(process Process) *App {
	return &App{
		Process: process, Format: FormatText,
		Out: terminal.NewPrinter(process.Stdout, process.Getenv), Notes: terminal.NewPrinter(process.Stderr, process.Getenv),
	}
}

// UntilInterrupted returns a context that Ctrl-C or SIGTERM ends. After stop, they end the process again.
func UntilInterrupted(ctx context.Context) (_ context.Context, stop func()) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// Unlimited is the maximum to give Takes for a command that accepts any number of arguments.
const Unlimited = -1

// Takes checks the number of arguments. Its error shows the command's usage.
func Takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("too few arguments; usage: %s", cmd.UseLine())
		case most != Unlimited && len(args) > most:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// PrintError gives each of several joined errors its own line. Any other line break comes from a user's text, and is shown escaped.
func (a *App) PrintError(err error) {
	for _, line := range ErrorLines(err) {
		a.Notes.Styledf(terminal.Red, "error: %s", line)
	}
}

// ErrorLines returns one line for each of the errors that are joined in err.
func ErrorLines(err error) []string {
	if err == nil {
		return nil
	}
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) || errors.Join(joined.Unwrap()...).Error() != err.Error() {
		return []string{err.Error()}
	}
	var lines []string
	for _, part := range joined.Unwrap() {
		lines = slices.Concat(lines, ErrorLines(part))
	}
	return lines
}

// Confirm asks whether to continue, unless --yes was given. otherwise completes the error for a refusal, as in "nothing was sent".
func (a *App) Confirm(yes bool, otherwise string) error {
	if yes {
		return nil
	}
	if file, ok := a.Stdin.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return fmt.Errorf("there is no terminal to ask on, so %s: pass --yes to go on", otherwise)
	}
	a.Notes.Styledf(terminal.Bold, "Type yes to go on.")
	return readYes(a.Stdin, otherwise)
}

func readYes(answers io.Reader, otherwise string) error {
	answer, _ := bufio.NewReader(answers).ReadString('\n') // No answer is no.
	answer = strings.TrimSpace(answer)
	if !strings.EqualFold(answer, "yes") {
		return fmt.Errorf("the answer was %q, so %s", answer, otherwise)
	}
	return nil
}
