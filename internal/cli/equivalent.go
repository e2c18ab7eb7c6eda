package cli

import (
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// explanation is what --explain adds to a result. Without the flag, Spellings is nil.
type explanation struct {
	Spellings []diff.Equivalence `json:"equivalent,omitzero"`
}

func withExplain(cmd *cobra.Command, explain *bool) {
	cmd.Flags().BoolVar(explain, "explain", false, "also show what differs only in spelling, and by which rule")
}

func explained(equivalent []diff.Equivalence, explain bool) explanation {
	if !explain {
		return explanation{}
	}
	return explanation{orEmpty(equivalent)}
}

func (a *app) printExplanation(e explanation) {
	if len(e.Spellings) == 0 {
		return
	}
	a.out.Gap()
	a.out.Linef("Spelled differently, and equal:")
	a.out.Table([]string{"FIELD", "LIVE", "DESIRED", "RULE"}, each(e.Spellings, func(same diff.Equivalence) []terminal.Cell {
		return terminal.Row(same.Path, terminal.Value(same.Live), terminal.Value(same.Desired), same.Rule)
	}))
}
