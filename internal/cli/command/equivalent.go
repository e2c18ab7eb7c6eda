package command

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// Explanation is what --explain adds to a result. Without the flag, Spellings is nil.
type Explanation struct {
	Spellings []diff.Equivalence `json:"equivalent,omitzero"`
}

// WithExplain gives a command the --explain flag.
func WithExplain(cmd *cobra.Command, explain *bool) {
	cmd.Flags().BoolVar(explain, "explain", false, "also show what differs only in spelling, and by which rule")
}

// Explained is empty unless explain is set.
func Explained(equivalent []diff.Equivalence, explain bool) Explanation {
	if !explain {
		return Explanation{}
	}
	return Explanation{OrEmpty(equivalent)}
}

// PrintExplanation lists the fields that are written differently and mean the same.
func (a *App) PrintExplanation(e Explanation) {
	if len(e.Spellings) == 0 {
		return
	}
	a.Out.Gap()
	a.Out.Linef("Spelled differently, and equal:")
	a.Out.Table([]string{"FIELD", "LIVE", "DESIRED", "RULE"}, Each(e.Spellings, func(same diff.Equivalence) []terminal.Cell {
		return terminal.Row(same.Path, terminal.Value(same.Live), terminal.Value(same.Desired), same.Rule)
	}))
}
