package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// format is the value of --output.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
	// These are for the commands that offer them.
	formatMarkdown format = "markdown"
	formatCSV      format = "csv"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "text|json" }

func (f *format) Set(value string) error {
	if *f = format(value); *f != formatText && *f != formatJSON {
		return errors.New("must be text or json")
	}
	return nil
}

// withOutput gives a command the --output flag that emit obeys.
func (a *app) withOutput(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().VarP(&a.format, "output", "o", "text for people, or json for programs")
	return cmd
}

// furtherFormat is --output with one more choice.
type furtherFormat struct {
	*format
	more format
}

func (f furtherFormat) Type() string { return f.format.Type() + "|" + string(f.more) }

func (f furtherFormat) Set(value string) error {
	if err := f.format.Set(value); err != nil && *f.format != f.more {
		return fmt.Errorf("must be text, json or %s", f.more)
	}
	return nil
}

func (a *app) alsoAs(cmd *cobra.Command, more format, usage string) {
	flag := cmd.Flag("output")
	flag.Value, flag.Usage = furtherFormat{&a.format, more}, "text for people, json for programs, or "+usage
}

// emit prints a command's result: value as JSON, or whatever text prints.
func (a *app) emit(value any, text func()) error {
	if a.format == formatJSON {
		return terminal.JSON(a.Stdout, value)
	}
	text()
	return a.out.Err()
}

// emitRows prints a list, or says that there is none. Rows that came with an error are printed before it is returned.
func emitRows[T any](a *app, rows []T, listErr error, none string, text func([]T)) error {
	if len(rows) == 0 && listErr != nil {
		return listErr
	}
	err := a.emit(orEmpty(rows), func() {
		if len(rows) == 0 {
			a.out.Linef("%s", none)
			return
		}
		text(rows)
	})
	return errors.Join(listErr, err)
}

func (a *app) warnf(format string, args ...any) {
	a.notes.Styledf(terminal.Yellow, "warning: "+format, args...)
}

func (a *app) warnEach(warnings []string) {
	for _, warning := range warnings {
		a.warnf("%s", warning)
	}
}

// orEmpty makes an empty list print as [], not null.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// each converts a list. The result is never nil.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
