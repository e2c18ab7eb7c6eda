package online

import (
	"cmp"
	"fmt"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/restore"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// progressLines returns a function that prints each resource's progress as it changes, and repeats it now and then to show that the
// command is alive. If named is set, each line says which resource it is about.
func progressLines(to *terminal.Printer, named bool) func(resource, message string) {
	var mutex sync.Mutex
	began, last, printedAt := time.Now(), map[string]string{}, map[string]time.Time{}
	return func(resource, message string) {
		mutex.Lock()
		defer mutex.Unlock()
		if message == last[resource] && time.Since(printedAt[resource]) < 30*time.Second {
			return
		}
		last[resource], printedAt[resource] = message, time.Now()
		if named {
			message = resource + "  " + message
		}
		to.Linef("%6s  %s", time.Since(began).Round(time.Second), message)
	}
}

func printSteps(p *terminal.Printer, plan *restore.Plan) {
	p.Styledf(terminal.Bold, "%s: %s", plan.Resource, plan.Route)
	p.Linef("%s", plan.Summary)
	printWarnings(p, plan.Warnings)
	printReverted(p, "Left out, unless --keep names it", plan)
	for i, step := range plan.Steps {
		if i == 0 {
			p.Heading("Steps")
		}
		p.Linef("  %d. %s", i+1, step.What)
		if step.Manual {
			p.Linef("     %s", step.Command)
		} else if step.Command != plan.Command() {
			p.Linef("     With gcloud alone, to a name of its own: %s", step.Command)
		}
	}
}

func printReverted(p *terminal.Printer, title string, plan *restore.Plan) {
	terminal.Section(p, title, plan.Reverted, func(change restore.Reverted) {
		by, path := cmp.Or(change.Principal, "someone unknown"), change.Path
		if change.Resource != "" {
			path += " of " + change.Resource
		}
		message := fmt.Sprintf("%s, which %s made %s, is %s again.", path, by, formatValue(change.After), formatValue(change.Before))
		if change.IsUser() {
			message = fmt.Sprintf("%s, which %s added, is not created again.", path, by)
		}
		p.Linef("  - %s", message)
	})
}

func formatValue(value any) string {
	if value == nil {
		return "unset"
	}
	return state.Canonical(value)
}

// timeCell leaves a table's cell empty for a time that is not known.
func timeCell(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return state.When(at)
}

func outcomeStyle(plan *restore.Plan) terminal.Style {
	switch {
	case plan.Error != "" || plan.Route == cloud.NoRoute && !plan.Recovered:
		return terminal.Red
	case plan.Recovered:
		return terminal.Green
	}
	return terminal.Yellow
}

func printWarnings(p *terminal.Printer, warnings []string) {
	for _, warning := range warnings {
		p.Styledf(terminal.Yellow, "%s", warning)
	}
}

func printByHand(p *terminal.Printer, title string, plan *restore.Plan) {
	terminal.Section(p, title, plan.ByHand, func(step restore.Step) {
		p.Linef("  - %s", step.What)
		if step.Command != "" {
			p.Linef("    %s", step.Command)
		}
	})
}
