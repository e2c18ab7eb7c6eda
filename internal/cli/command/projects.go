package command

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// WithProjects gives a command the --project flag.
func WithProjects(cmd *cobra.Command, projects *[]string) {
	cmd.Flags().StringSliceVar(projects, "project", nil, "a `PROJECT` to read; repeat the flag, or separate several with commas")
}

// ProjectIDs checks and sorts the projects that were named.
func ProjectIDs(projects []string) ([]string, error) {
	if len(projects) == 0 {
		return nil, errors.New("no project is named: pass --project, as in --project acme-prod")
	}
	return slices.Compact(slices.Sorted(slices.Values(projects))), CheckProjects(projects)
}

// CheckProjects refuses whatever is not a project's id.
func CheckProjects(projects []string) error {
	for _, project := range projects {
		if !resource.IsProjectID(project) {
			return fmt.Errorf("%q is not a project's id, such as acme-prod", project)
		}
	}
	return nil
}
