package online

import (
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/drill"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func printDrillPlan(p *terminal.Printer, plan *drill.Plan, flags drillFlags, costBasis string) {
	for _, why := range plan.Skipped {
		p.Linef("Skipped: %s.", why)
	}
	for _, leased := range plan.Leased {
		p.Linef("%s is left alone: its run may still be going, and holds its lease until %s.", leased.Copy, state.When(leased.Record.Lease.Expires))
	}
	for _, leftover := range plan.Leftovers {
		p.Linef("%s, a copy of %s, was left by the run of %s. This run will delete it, unless somebody else has changed it.",
			leftover.Copy, leftover.Record.Source, state.When(leftover.Record.Started))
	}
	for _, other := range plan.Elsewhere {
		p.Linef("%s was left in another project. To delete it: holdfast drill --cleanup --scratch-project %s", other.Copy, other.Copy.Project)
	}
	if len(plan.Sources) == 0 {
		if flags.cleanup && len(plan.Leased)+len(plan.Leftovers) == 0 {
			p.Linef("No run has left a copy in %s.", flags.Project)
		} else if !flags.cleanup {
			p.Linef("There is nothing to drill.")
		}
		return
	}
	var rows [][]terminal.Cell
	for _, source := range plan.Sources {
		cost := "unknown"
		if source.Dollars > 0 {
			cost = fmt.Sprintf("$%.2f", source.Dollars)
		}
		rows = append(rows, terminal.Row(source.String(), source.Size, cost))
	}
	p.Gap()
	p.Table([]string{"SOURCE", "SIZE OF ITS COPY", "COST PER HOUR"}, rows)
	p.Gap()
	p.Styledf(terminal.Bold, "Up to %s will exist in %s at once, at a cost of about $%.2f an hour.",
		humantext.Count(min(len(plan.Sources), flags.Parallel), "copy", "copies"), flags.Project, plan.PeakDollars(flags.Parallel))
	p.Linef("%s", costBasis)
	if plan.Bystanders > 0 {
		p.Styledf(terminal.Yellow, "%s holds %s. Whoever administers that project can read the copies.",
			flags.Project, humantext.Count(plan.Bystanders, "other instance", "other instances"))
	}
	p.Gap()
}

func printDrillResults(p *terminal.Printer, results []drill.Result) {
	if len(results) == 0 {
		return
	}
	var rows [][]terminal.Cell
	for _, result := range results {
		outcome := terminal.Cell{Text: string(result.Outcome), Style: terminal.Green}
		if result.Outcome == state.DrillOutcomeFailed {
			outcome.Style = terminal.Red
		} else if !result.Checked {
			outcome.Text += ", no row read"
		}
		took := time.Duration(result.Seconds) * time.Second
		rows = append(rows, []terminal.Cell{{Text: result.Resource}, outcome, {Text: timeCell(result.RestoresTo)}, {Text: took.String()}})
	}
	p.Table([]string{"RESOURCE", "OUTCOME", "BACKUP OF", "TOOK"}, rows)
	for _, result := range results {
		if result.Error != "" {
			p.Styledf(terminal.Red, "%s: %s", result.Resource, result.Error)
		}
		for _, note := range result.Notes {
			p.Styledf(terminal.Yellow, "%s: %s", result.Resource, note)
		}
	}
}
