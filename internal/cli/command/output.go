package command

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// format is the value of --output.
type format string

// The formats. Only some commands offer the last two.
const (
	FormatText     format = "text"
	FormatJSON     format = "json"
	FormatMarkdown format = "markdown"
	FormatCSV      format = "csv"
)

// formatFlag is --output. It takes text, json and the extra format, if there is one.
type formatFlag struct {
	chosen *format
	extra  format
}

func (f formatFlag) String() string { return string(*f.chosen) }
func (f formatFlag) Type() string   { return strings.TrimSuffix("text|json|"+string(f.extra), "|") }

func (f formatFlag) Set(value string) error {
	*f.chosen = format(value)
	switch {
	case slices.Contains(strings.Split(f.Type(), "|"), value):
		return nil
	case f.extra == "":
		return errors.New("must be text or json")
	}
	return fmt.Errorf("must be text, json or %s", strings.ReplaceAll(string(f.extra), "|", " or "))
}

// WithOutput gives a command the --output flag that Emit obeys.
func (a *App) WithOutput(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().VarP(formatFlag{chosen: &a.Format}, "output", "o", "text for people, or json for programs")
	return cmd
}

// WithExtraFormat lets a command's --output take one more format.
func (a *App) WithExtraFormat(cmd *cobra.Command, extra format, usage string) {
	flag := cmd.Flag("output")
	flag.Value, flag.Usage = formatFlag{&a.Format, extra}, "text for people, json for programs, or "+usage
}

// Emit prints a command's result: value as JSON, or whatever text prints.
func (a *App) Emit(value any, text func()) error {
	if a.Format == FormatJSON {
		return terminal.JSON(a.Stdout, value)
	}
	text()
	return a.Out.Err()
}

// EmitRows prints a list, or says that there is none. Rows that came with an error are printed before it is returned.
func EmitRows[T any](a *App, rows []T, listErr error, none string, text func([]T)) error {
	if len(rows) == 0 && listErr != nil {
		return listErr
	}
	err := a.Emit(OrEmpty(rows), func() {
		if len(rows) == 0 {
			a.Out.Linef("%s", none)
			return
		}
		text(rows)
	})
	return errors.Join(listErr, err)
}

// WriteAtomically makes the file appear complete or not at all, since scripts wait for it.
func WriteAtomically(path string, write func(io.Writer) error) error {
	if existing, err := os.Stat(path); err == nil && !existing.Mode().IsRegular() {
		return errors.New("it is not an ordinary file")
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".holdfast-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	if err := errors.Join(write(temporary), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}

// Warnf prints a warning on standard error.
func (a *App) Warnf(format string, args ...any) {
	a.Notes.Styledf(terminal.Yellow, "warning: "+format, args...)
}

// WarnEach prints each warning on standard error.
func (a *App) WarnEach(warnings []string) {
	for _, warning := range warnings {
		a.Warnf("%s", warning)
	}
}

// OrEmpty makes an empty list print as [], not null.
func OrEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// Each converts a list. The result is never nil.
func Each[From, To any](items []From, convert func(From) To) []To {
	return OrEmpty(state.Map(items, convert))
}
