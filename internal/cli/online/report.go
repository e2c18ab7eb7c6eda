package online

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/report"
	"github.com/holdfast/holdfast/internal/tools/scan"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

const formatHTML = "html"

func (a *app) reportCommand() *cobra.Command {
	var projects []string
	cmd := &cobra.Command{
		Use:   "report [--project PROJECT...]",
		Short: "Give an auditor the evidence: protection, recovery, drills, violations and exemptions",
		Long: `List every primary and cluster in the deployment's projects, with its importance, protection and exposure, what a deletion now would
leave, its last drill, and its violations and exemptions. Resources and backups are read afresh, with your own credentials.
Exits 0 whatever it finds, and 1 if something could not be read; the rest is still reported.`,
		Example: `  holdfast report
  holdfast report -o html > report.html
  holdfast report --project acme-prod -o csv > report.csv`,
		Args: command.Takes(0, command.Unlimited),
		RunE: func(cmd *cobra.Command, more []string) error {
			if len(more) > 0 && len(projects) == 0 {
				return command.Takes(0, 0)(cmd, more)
			}
			if cmd.Flags().Changed("project") && len(projects) == 0 {
				return errors.New("--project is empty")
			}
			return a.report(cmd.Context(), append(projects, more...))
		},
	}
	command.WithProjects(cmd, &projects)
	a.WithExtraFormat(a.WithHome(cmd), command.FormatCSV+"|"+formatHTML, "csv for a spreadsheet, or html to print")
	return cmd
}

func (a *app) report(ctx context.Context, projects []string) error {
	if err := command.CheckProjects(projects); err != nil {
		return err
	}
	var records *report.Records
	err := a.Connect(ctx, func(ctx context.Context, d connect.Deployment) (err error) {
		records, err = report.Load(ctx, d.Store, d.Now)
		return err
	})
	if err != nil {
		return err
	}
	if len(projects) == 0 {
		projects = records.Watched
	}
	projects, err = command.ProjectIDs(projects)
	if err != nil {
		return fmt.Errorf("the deployment has recorded no project, and %w", err)
	}
	live, err := a.Google(ctx)
	if err != nil {
		return err
	}
	now, err := a.Clock(ctx)
	if err != nil {
		return err
	}
	made := report.Build(ctx, live.Services, live.Dependencies, records, projects, now)
	switch a.Format {
	case command.FormatCSV:
		err = made.WriteCSV(a.Stdout)
	case formatHTML:
		err = made.WriteHTML(a.Stdout)
	default:
		err = a.Emit(made.Flat(), func() { printReport(a.Out, made) })
	}
	if a.Format != command.FormatText {
		a.Notes.Linef("%s", made.Scope())
	}
	a.warnOfDisabled(made.Disabled)
	return errors.Join(append(command.Each(made.Unread, func(gap scan.Gap) error {
		return errors.New(strings.TrimPrefix(fmt.Sprintf("%s: cannot read %s: %s", gap.Project, gap.What, gap.Error), ": "))
	}), err)...)
}

var toneStyles = map[report.Tone]terminal.Style{report.Bad: terminal.Red, report.Unchecked: terminal.Yellow}

func printReport(p *terminal.Printer, made report.Report) {
	p.Linef("%s", made.Scope())
	if len(made.Unread) > 0 {
		p.Styledf(terminal.Red, "This report is incomplete: %s failed.", humantext.Count(len(made.Unread), "read", "reads"))
	}
	if len(made.Rows) == 0 {
		return
	}
	var rows [][]terminal.Cell
	for _, row := range made.Rows {
		cells := terminal.Row(row.Resource, string(row.Importance))
		drill := row.Drill()
		if row.LastDrill != nil {
			drill.Text += fmt.Sprintf(" in %s", time.Duration(row.LastDrill.Seconds)*time.Second)
			if row.LastDrill.Outcome == state.DrillOutcomePassed && !row.LastDrill.Checked {
				drill.Text += ", no row read"
			}
		}
		for _, answer := range []report.Answer{row.Protection(), row.Exposure(), row.Recovery(), drill, row.Compliance()} {
			cells = append(cells, terminal.Cell{Text: answer.Text, Style: toneStyles[answer.Tone]})
		}
		rows = append(rows, cells)
	}
	p.Gap()
	p.Table([]string{"RESOURCE", "IMPORTANCE", "PROTECTION", "EXPOSED", "A DELETION WOULD LEAVE", "LAST DRILL", "VIOLATIONS"}, rows)
	terminal.Section(p, "Violations", made.Violations(), func(v report.Violation) { p.Linef("  - %s", v.Sentence()) })
	terminal.Section(p, "Exemptions", made.Exemptions(), func(e state.Allowance) { p.Linef("  - %s", report.ExemptionSentence(e)) })
}
