package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/doctor"
	"github.com/holdfast/holdfast/internal/cli/report"
)

func (a *app) doctorCommand() *cobra.Command {
	return a.withHome(&cobra.Command{
		Use:   "doctor [PROJECT...]",
		Short: "Check permissions, sinks, audit settings, heartbeat and receivers",
		Long: `Check the deployment and every watched project, or those named, and print the command that mends each failure.
It only reads, with your own credentials. It exits 1 if a check fails, and 2 if none fails but some could not be made.`,
		Example: `  holdfast doctor --home-project acme-ops
  holdfast doctor acme-prod -o json`,
		Args: takes(0, unlimited),
		RunE: func(cmd *cobra.Command, projects []string) error { return a.doctor(cmd.Context(), projects) },
	})
}

func (a *app) doctor(ctx context.Context, projects []string) error {
	if err := checkProjects(projects); err != nil {
		return err
	}
	endpoint, err := a.resourceManager()
	if err != nil {
		return err
	}
	var records doctor.Records
	if err := a.connect(ctx, func(ctx context.Context, d deployment) (err error) {
		records, err = doctor.ReadRecords(ctx, d.Store, cmp.Or(a.home.project, a.Getenv("HOLDFAST_PROJECT")), projects, d.now)
		return err
	}); err != nil {
		return err
	}
	google, err := doctor.Connect(ctx, endpoint)
	if err != nil {
		return err
	}
	findings := doctor.Examine(ctx, google, records)
	if err := a.emit(findings, func() { a.printChecks(findings) }); err != nil {
		return err
	}
	counts := map[doctor.Status]int{}
	for _, finding := range findings {
		counts[finding.Status]++
	}
	if unknown := counts[doctor.Unknown]; unknown > 0 {
		a.warnf("%s could not be made", report.Count(unknown, "check", "checks"))
		err = errDiffers
	}
	if failed := counts[doctor.Failed]; failed > 0 {
		err = fmt.Errorf("%s failed", report.Count(failed, "check", "checks"))
	}
	return err
}

var findingLabels = map[doctor.Status]report.Cell{
	doctor.OK:      {Text: "ok"},
	doctor.Warning: {Text: "warning", Style: report.Yellow},
	doctor.Unknown: {Text: "could not check", Style: report.Yellow},
	doctor.Failed:  {Text: "FAILED", Style: report.Red},
}

func (a *app) printChecks(findings []doctor.Finding) {
	for i, finding := range findings {
		if i == 0 || finding.Scope != findings[i-1].Scope {
			a.out.Heading(finding.Scope)
		}
		label := findingLabels[finding.Status]
		a.out.Styledf(label.Style, "  %-12s %s: %s", finding.Check, label.Text, finding.Detail)
		if finding.Fix != "" {
			a.out.Linef("  %-12s %s", "", finding.Fix)
		}
	}
}
