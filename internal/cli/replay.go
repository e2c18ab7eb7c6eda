package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/replay"
	"github.com/holdfast/holdfast/internal/report"
	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/state"
)

type replayOptions struct {
	desired []string
	self    string
	summary bool
}

type replayResult struct {
	replay.Counts
	Damage     []replay.Damage  `json:"damage,omitempty"`
	Operations []operationRow   `json:"operations,omitzero"`
	Alerts     []notify.Payload `json:"alerts"`
}

func (a *app) replayCommand() *cobra.Command {
	var options replayOptions
	cmd := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Judge exported audit logs, and show the alerts they would have raised",
		Long: `Judge exported audit logs as a deployment would have. The files may overlap and be in any order;
- is standard input. A malformed entry is counted and located, and the rest are still judged.`,
		Example: `  gcloud logging read 'logName:"cloudaudit.googleapis.com"' --freshness=30d --format=json | holdfast replay -
  holdfast replay audit.jsonl --desired desired/ --summary`,
		Args: takes(1, unlimited),
		RunE: func(_ *cobra.Command, files []string) error {
			findings, err := a.replay(files, options)
			if err != nil {
				return err
			}
			return a.printReplay(findings, options.summary)
		},
	}
	cmd.Flags().StringArrayVar(&options.desired, "desired", nil, "judge by the documents at this `PATH` (repeatable)")
	cmd.Flags().StringVar(&options.self, "self", "", "take this `EMAIL` for Holdfast's own identity")
	cmd.Flags().BoolVar(&options.summary, "summary", false, "leave out the list of operations")
	return a.withOutput(cmd)
}

func (a *app) replay(files []string, options replayOptions) (findings replay.Findings, err error) {
	var documents []resource.Document
	if len(options.desired) > 0 {
		if documents, err = a.load(options.desired, resource.ReadOptions{}); err != nil {
			return findings, err
		}
	}
	log := replay.New(replay.Options{Self: options.self, Documents: documents})
	for _, file := range files {
		if err := a.readExport(log, file); err != nil {
			return findings, err
		}
	}
	return log.Judge(), nil
}

func (a *app) readExport(log *replay.Log, file string) error {
	name, export, err := a.open(file)
	if err != nil {
		return err
	}
	defer export.Close()
	return log.Read(name, export)
}

func (a *app) printReplay(findings replay.Findings, summary bool) error {
	if findings.Entries == 0 {
		a.warnf("the input holds no entries: check that the export succeeded")
	}
	for _, damage := range findings.Damage {
		a.warnf("%s: %s", damage.Location, damage.Error)
	}
	if more := findings.Malformed - len(findings.Damage); more > 0 {
		a.warnf("%s malformed", report.Count(more, "more entry is", "more entries are"))
	}
	result := replayResult{Counts: findings.Counts, Damage: findings.Damage}
	result.Alerts = each(findings.Alerts, func(alert *state.Alert) notify.Payload { return notify.NewPayload(*alert) })
	if !summary {
		result.Operations = each(findings.Operations, newOperationRow)
	}
	return a.emit(result, func() {
		a.printFindings("Deletions", findings.Alerts, isDeletion)
		a.printFindings("Other alerts", findings.Alerts, func(alert *state.Alert) bool { return !isDeletion(alert) })
		if !summary && len(findings.Operations) > 0 {
			a.out.Heading("Operations")
			a.out.Operations(findings.Operations)
		}
		a.printTotals(findings)
	})
}

func isDeletion(alert *state.Alert) bool {
	return slices.Contains([]state.AlertType{state.MassDeletion, state.UnexpectedDeletion, state.AttemptedDeletion}, alert.Type)
}

func (a *app) printFindings(title string, alerts []*state.Alert, belongs func(*state.Alert) bool) {
	if !slices.ContainsFunc(alerts, belongs) {
		return
	}
	a.out.Heading(title)
	for _, alert := range alerts {
		if belongs(alert) {
			content := alert.Content
			content.Command = "" // It is for a deployment, and for the moment of the alert.
			a.out.Alert(content, alert.Resolution)
		}
	}
}

func (a *app) printTotals(findings replay.Findings) {
	critical := 0
	for _, alert := range findings.Alerts {
		if alert.Severity == state.Critical {
			critical++
		}
	}
	a.out.Gap()
	a.out.Linef("%s (%d ignored, %d malformed, %d repeated), %s, %s. This would have paged %s.",
		report.Count(findings.Entries, "entry", "entries"), findings.Ignored, findings.Malformed, findings.Duplicates,
		report.Count(len(findings.Operations), "operation", "operations"), report.Count(len(findings.Alerts), "alert", "alerts"),
		report.Count(critical, "time", "times"))
}
