package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

type validation struct {
	Valid     bool          `json:"valid"`
	Documents []documentRow `json:"documents"`
	Errors    []string      `json:"errors"`
	Warnings  []string      `json:"warnings"`
}

func (a *app) validateCommand() *cobra.Command {
	return a.withOutput(&cobra.Command{
		Use:   "validate PATH...",
		Short: "Check documents, and store nothing",
		Long: `Check documents as apply would, and report every fault with its file, line and field.
A PATH is a YAML or JSON file, a folder of them, or - for standard input.`,
		Example: `  holdfast validate desired/
  holdfast validate orders.yaml -o json`,
		Args: takes(1, unlimited),
		RunE: func(_ *cobra.Command, paths []string) error { return a.validate(paths) },
	})
}

func (a *app) validate(paths []string) error {
	documents, faults := a.load(paths, resource.ReadOptions{})
	idle := policy.Among(documents).IdleExemptions(documents, false, time.Time{})
	a.warnEach(idle)
	result := validation{
		Valid: faults == nil, Documents: each(documents, newDocumentRow), Errors: orEmpty(errorLines(faults)), Warnings: orEmpty(idle),
	}
	for _, doc := range documents {
		result.Warnings = append(result.Warnings, doc.Warnings...)
	}
	return errors.Join(faults, a.emit(result, func() {
		if result.Valid {
			a.out.Styledf(terminal.Green, "%s valid.", terminal.Count(len(documents), "document is", "documents are"))
		}
	}))
}
