package deployed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/service/clients"
	"github.com/holdfast/holdfast/internal/tools/doctor"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) doctorCommand() *cobra.Command {
	var live bool
	var wait time.Duration
	cmd := &cobra.Command{
		Use:   "doctor [PROJECT...]",
		Short: "Check permissions, sinks, audit settings, subscriptions, heartbeat, receivers and who is paged",
		Long: `Check the deployment and every watched project, or those named, and print the command that fixes each failure.
It reads with your own credentials. It exits 1 if a check fails, and 2 if none fails but some could not be made.
With --live it also asks for a backup of an instance that does not exist, and follows the refusal's audit entry to the functions.`,
		Example: `  holdfast doctor --home-project acme-ops
  holdfast doctor --live acme-prod -o json`,
		Args: command.Takes(0, command.Unlimited),
		RunE: func(cmd *cobra.Command, projects []string) error {
			if cmd.Flags().Changed("wait") && !live || wait <= 0 {
				return errors.New("--wait goes with --live, and must be above zero, such as 2m")
			}
			return a.doctor(cmd.Context(), projects, live, wait)
		},
	}
	cmd.Flags().BoolVar(&live, "live", false, "cause a harmless audit entry in each project, and fail unless the functions report it")
	cmd.Flags().DurationVar(&wait, "wait", 2*time.Minute, "how long --live waits for each entry")
	return a.WithHome(cmd)
}

func (a *app) doctor(ctx context.Context, projects []string, live bool, wait time.Duration) error {
	if err := command.CheckProjects(projects); err != nil {
		return err
	}
	endpoint, err := a.ResourceManager()
	if err != nil {
		return err
	}
	var records doctor.Records
	var paths []doctor.Finding
	if err := a.Connect(ctx, func(reading context.Context, d connect.Deployment) (err error) {
		records, err = doctor.ReadRecords(reading, d.Store, a.HomeProject(), projects, d.Now)
		if err == nil && live {
			paths, err = a.followProbes(ctx, d, records.Projects, wait)
		}
		return err
	}); err != nil {
		return err
	}
	google, err := doctor.Connect(ctx, endpoint)
	if err != nil {
		return err
	}
	findings := doctor.Merge(doctor.Examine(ctx, google, records), paths)
	if err := a.Emit(findings, func() { a.printChecks(findings) }); err != nil {
		return err
	}
	counts := map[doctor.Status]int{}
	for _, finding := range findings {
		counts[finding.Status]++
	}
	if unknown := counts[doctor.Unknown]; unknown > 0 {
		a.Warnf("%s could not be made", humantext.Count(unknown, "check", "checks"))
		err = command.ErrFindings
	}
	if failed := counts[doctor.Failed]; failed > 0 {
		err = fmt.Errorf("%s failed", humantext.Count(failed, "check", "checks"))
	}
	return err
}

func (a *app) followProbes(ctx context.Context, d connect.Deployment, projects []string, wait time.Duration) ([]doctor.Finding, error) {
	if len(projects) == 0 {
		return nil, errors.New("--live has no project to probe, since none is watched yet: name one")
	}
	endpoints, err := a.Endpoints()
	if err != nil {
		return nil, err
	}
	probe, err := clients.NewProbe(ctx, endpoints)
	if err != nil {
		return nil, err
	}
	a.Notes.Linef("Waiting up to %s for an audit entry from %s.", wait, humantext.Count(len(projects), "project", "projects"))
	return doctor.Path{Probe: probe, Store: d.Store, Wait: wait, Timeout: a.Timeout}.Follow(ctx, projects), nil
}

var findingLabels = map[doctor.Status]terminal.Cell{
	doctor.OK:      {Text: "ok"},
	doctor.Warning: {Text: "warning", Style: terminal.Yellow},
	doctor.Unknown: {Text: "could not check", Style: terminal.Yellow},
	doctor.Failed:  {Text: "FAILED", Style: terminal.Red},
}

func (a *app) printChecks(findings []doctor.Finding) {
	for i, finding := range findings {
		if i == 0 || finding.Scope != findings[i-1].Scope {
			a.Out.Heading(finding.Scope)
		}
		label := findingLabels[finding.Status]
		a.Out.Styledf(label.Style, "  %-12s %s: %s", finding.Check, label.Text, finding.Detail)
		if finding.Fix != "" {
			a.Out.Linef("  %-12s %s", "", finding.Fix)
		}
	}
}
