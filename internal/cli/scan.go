package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/cli/scan"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// progressEvery is how many resources pass between two lines of progress. A smaller fleet gets none.
const progressEvery = 50

func (a *app) scanCommand() *cobra.Command {
	var projects []string
	cmd := &cobra.Command{
		Use:   "scan --project PROJECT...",
		Short: "Find what is unprotected, not backed up, unrecoverable, unhealthy or being churned",
		Long: `Look over every instance and cluster in the projects. It only reads, with your own credentials, and needs no deployment.
Exits 0 whatever it finds, and 1 if something could not be read; the rest is still reported.`,
		Example: `  holdfast scan --project acme-prod acme-staging
  holdfast scan --project acme-prod -o json`,
		Args: takes(0, unlimited),
		RunE: func(cmd *cobra.Command, more []string) error {
			return a.scan(cmd.Context(), slices.Concat(projects, more))
		},
	}
	withProjects(cmd, &projects)
	return a.withOutput(cmd)
}

func withProjects(cmd *cobra.Command, projects *[]string) {
	cmd.Flags().StringSliceVar(projects, "project", nil, "a `PROJECT` to read; repeat the flag, or separate several with commas")
}

// projectIDs checks and sorts the projects that were named.
func projectIDs(projects []string) ([]string, error) {
	if len(projects) == 0 {
		return nil, errors.New("no project is named: pass --project, as in --project acme-prod")
	}
	return slices.Compact(slices.Sorted(slices.Values(projects))), checkProjects(projects)
}

func checkProjects(projects []string) error {
	for _, project := range projects {
		if !resource.IsProjectID(project) {
			return fmt.Errorf("%q is not a project's id, such as acme-prod", project)
		}
	}
	return nil
}

func (a *app) scan(ctx context.Context, named []string) error {
	projects, err := projectIDs(named)
	if err != nil {
		return err
	}
	now, err := a.clock(ctx)
	if err != nil {
		return err
	}
	live, err := a.google(ctx)
	if err != nil {
		return err
	}
	found := scan.Scanner{Services: live.services, Now: now, Progress: a.scanProgress}.Scan(ctx, projects)
	for _, gap := range found.Disabled {
		a.warnf("%s: %s is skipped, because its API is switched off", gap.Project, gap.What)
	}
	failures := each(found.Unread, func(gap scan.Gap) error {
		return fmt.Errorf("%s: cannot read %s: %s", gap.Project, gap.What, gap.Error)
	})
	return errors.Join(append(failures, a.emit(found, func() { a.printScan(found) }))...)
}

func (a *app) scanProgress(done, total int) {
	if done%progressEvery == 0 {
		a.notes.Linef("Examined %d of %d.", done, total)
	}
}

func (a *app) printScan(found scan.Report) {
	var advice []string
	if len(found.Findings) > 0 {
		a.out.Table([]string{"RESOURCE", "FINDING", "DETAIL"}, each(found.Findings, func(finding scan.Finding) []report.Cell {
			advice = append(advice, finding.Advice...)
			return report.Row(finding.Resource, string(finding.Type), finding.Summary)
		}))
	}
	slices.Sort(advice)
	for _, line := range slices.Compact(advice) {
		a.out.Gap()
		a.out.Linef("%s", line)
	}
	a.out.Gap()
	a.out.Linef("%s among %s in %s.", report.Count(len(found.Findings), "finding", "findings"),
		report.Count(found.Resources, "instance or cluster", "instances and clusters"), report.Count(found.Projects, "project", "projects"))
	if len(found.Unread) > 0 {
		a.out.Styledf(report.Red, "The scan is incomplete: %s failed.", report.Count(len(found.Unread), "read", "reads"))
	}
}
