package online

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/restore"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) recoverIncident(ctx context.Context, shared restore.Request, flags recoverFlags) error {
	restorer, err := a.restorer(ctx, flags)
	if err != nil {
		return err
	}
	isDeleting := func(plan *restore.Plan) bool { return plan.Deleting }
	in, err := restorer.PlanIncident(ctx, flags.incident, shared, flags.parallel)
	for flags.run && err == nil && slices.ContainsFunc(in.Plans, isDeleting) {
		restorer.Progress(in.Key, "Waiting for the deletions to end.")
		if err := restorer.Wait(ctx); err != nil {
			return err
		}
		in, err = restorer.PlanIncident(ctx, flags.incident, shared, flags.parallel)
	}
	if err != nil {
		return err
	}
	toRun := slices.ContainsFunc(in.Plans, func(plan *restore.Plan) bool { return len(plan.Steps) > 0 })
	if !flags.run {
		err = a.Emit(in.Plans, func() {
			printIncident(a.Out, in)
			if toRun {
				a.Out.Gap()
				a.Out.Linef("To recover them: %s", restore.IncidentCommand(in.Key, shared))
			}
			printTerraform(a.Out, in.Terraform())
		})
		return cmp.Or(err, incidentExit(in, false))
	}
	if toRun {
		printIncident(a.Notes, in)
		a.Notes.Gap()
		if err := a.Confirm(flags.yes, "nothing was sent"); err != nil {
			return err
		}
	}
	shown := map[*restore.Plan][]string{}
	for _, plan := range in.Plans {
		shown[plan] = plan.Warnings
	}
	run := func(ctx context.Context) error { return restorer.RunIncident(ctx, in, flags.parallel) }
	if err := a.runInterruptibly(ctx, run, restore.IncidentCommand(in.Key, shared), in.Plans...); err != nil {
		return err
	}
	return cmp.Or(a.Emit(in.Plans, func() { printOutcomes(a.Out, in, shown) }), incidentExit(in, true))
}

// incidentExit returns an error if anything failed, and command.ErrFindings if anything cannot be recovered.
func incidentExit(in *restore.Incident, ran bool) error {
	failed, undecided, lost := 0, 0, 0
	for _, plan := range in.Plans {
		switch {
		case plan.Recovered && plan.Error == "":
		case plan.NeedsPerson():
			undecided++
		case plan.Error != "" || ran && plan.Route == cloud.Vault:
			failed++
		case plan.Route == cloud.NoRoute, ran && plan.FellShort():
			lost++
		}
	}
	switch {
	case failed > 0 && ran:
		return fmt.Errorf("%d of the %d could not be recovered. Fix the error given for each, and run this again to go on", failed, len(in.Plans))
	case failed > 0:
		return fmt.Errorf("%d of the %d could not be planned, which stops none of the others", failed, len(in.Plans))
	case undecided > 0:
		return fmt.Errorf("your decision is needed on %d of the %d, which stops none of the others. Do as each says, and run this again to close the incident", undecided, len(in.Plans))
	case lost > 0:
		return command.ErrFindings
	}
	return nil
}

// printIncident prints a row for each resource, and then each note once, however many resources share it.
func printIncident(p *terminal.Printer, in *restore.Incident) {
	var rows [][]terminal.Cell
	var notes []string
	about := map[string][]string{}
	for _, plan := range in.Plans {
		route := string(plan.Route)
		switch {
		case plan.NeedsPerson():
			route = "left to you"
		case plan.Error != "":
			route = "unknown"
		case plan.Recovered:
			route = "recovered"
		case plan.Deleting:
			route = "being deleted"
		}
		rows = append(rows, terminal.Row(plan.Label(), route, timeCell(plan.RestoresTo), timeCell(plan.Until), plan.Target))
		for _, note := range plan.Notes() {
			if about[note] == nil {
				notes = append(notes, note)
			}
			about[note] = append(about[note], plan.Label())
		}
	}
	if len(rows) > 0 {
		p.Table([]string{"RESOURCE", "ROUTE", "DATA AS OF", "ROUTE ENDS", "COMES BACK AS"}, rows)
	}
	for i, note := range notes {
		if i == 0 {
			p.Gap()
		}
		p.Styledf(terminal.Yellow, "%s: %s", humantext.ListFirst(about[note], 1), note)
	}
	for _, plan := range in.Plans {
		printReverted(p, "Left out of "+plan.Resource+", unless --keep names it", plan)
	}
	printLeftOut(p, in)
}

func printLeftOut(p *terminal.Printer, in *restore.Incident) {
	terminal.Section(p, "Left out; holdfast recover REF recovers one", in.LeftOut, func(alert *state.Alert) {
		p.Linef("  %s (%s)", alert.Ref, cmp.Or(alert.Resolution, "its caller made it less than a day before"))
	})
}

// printOutcomes leaves out the warnings that were shown before the run.
func printOutcomes(p *terminal.Printer, in *restore.Incident, shown map[*restore.Plan][]string) {
	for _, plan := range in.Plans {
		if plan.Error == "" || plan.Recovered {
			printByHand(p, "Left to you for "+plan.Resource, plan)
		}
	}
	p.Gap()
	for _, plan := range in.Plans {
		p.Styledf(outcomeStyle(plan), "%s", plan.Outcome())
		printWarnings(p, newWarnings(plan, shown[plan]))
	}
	printLeftOut(p, in)
	p.Gap()
	switch {
	case len(in.Plans) == 0:
		p.Styledf(terminal.Yellow, "Nothing was recovered, since every loss is left out.")
	case in.Resolved && len(in.LeftOut) > 0:
		p.Styledf(terminal.Green, "Of the rest, all that can be recovered is back.")
	case in.Resolved:
		p.Styledf(terminal.Green, "Of this incident's losses, all that can be recovered is back.")
	case in.Quieted:
		p.Styledf(terminal.Yellow, "Not all is back. The incident was resolved by hand, so no alert will remind you.")
	default:
		p.Styledf(terminal.Yellow, "Not all is back. holdfast alerts --open shows what is left.")
	}
	printTerraform(p, in.Terraform())
}
