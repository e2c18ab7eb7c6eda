package offline

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

type validation struct {
	Valid     bool                  `json:"valid"`
	Documents []command.DocumentRow `json:"documents"`
	Errors    []string              `json:"errors"`
	Warnings  []string              `json:"warnings"`
}

func (a *app) validateCommand() *cobra.Command {
	return a.WithOutput(&cobra.Command{
		Use:   "validate PATH...",
		Short: "Check documents, and store nothing",
		Long: `Check documents as apply would, and report every fault with its file, line and field.
A PATH is a YAML or JSON file, a folder of them, or - for standard input.`,
		Example: `  holdfast validate desired/
  holdfast validate orders.yaml -o json`,
		Args: command.Takes(1, command.Unlimited),
		RunE: func(_ *cobra.Command, paths []string) error { return a.validate(paths) },
	})
}

func (a *app) validate(paths []string) error {
	documents, problems := a.Load(paths, resource.ReadOptions{})
	idle := policy.Among(documents).IdleExemptions(documents, false, time.Time{})
	a.WarnEach(idle)
	result := validation{
		Valid: problems == nil, Documents: command.Each(documents, command.NewDocumentRow), Errors: command.OrEmpty(command.ErrorLines(problems)), Warnings: command.OrEmpty(idle),
	}
	for _, doc := range documents {
		result.Warnings = append(result.Warnings, doc.Warnings...)
	}
	return errors.Join(problems, a.Emit(result, func() {
		if result.Valid {
			a.Out.Styledf(terminal.Green, "%s valid.", humantext.Count(len(documents), "document is", "documents are"))
		}
	}))
}
