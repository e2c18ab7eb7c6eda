package online

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/scan"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// maxShownPerRule is how many resources are named under each rule.
const maxShownPerRule = 20

func (a *app) printScan(found scan.Report) {
	var advice []string
	var rows [][]terminal.Cell
	var violations []scan.Finding
	for _, finding := range found.Findings {
		if finding.Violation != nil {
			violations = append(violations, finding)
		} else {
			advice, rows = append(advice, finding.Advice...), append(rows, terminal.Row(finding.Resource, string(finding.Type), finding.Summary))
		}
	}
	if len(rows) > 0 {
		a.Out.Table([]string{"RESOURCE", "FINDING", "DETAIL"}, rows)
	}
	slices.Sort(advice)
	for _, line := range slices.Compact(advice) {
		a.Out.Gap()
		a.Out.Linef("%s", line)
	}
	a.printByRule(violations)
	a.Out.Gap()
	a.Out.Linef("%s among %s in %s.", humantext.Count(len(found.Findings), "finding", "findings"),
		humantext.Count(found.Resources, "instance or cluster", "instances and clusters"), humantext.Count(found.Projects, "project", "projects"))
	if len(found.Unread) > 0 {
		a.Out.Styledf(terminal.Red, "The scan is incomplete: %s failed.", humantext.Count(len(found.Unread), "read", "reads"))
	}
}

func (a *app) printByRule(violations []scan.Finding) {
	slices.SortStableFunc(violations, func(a, b scan.Finding) int {
		return cmp.Or(strings.Compare(a.Policy, b.Policy), strings.Compare(a.Rule, b.Rule))
	})
	for _, broken := range state.Group(violations, func(v scan.Finding) [2]string { return [2]string{v.Policy, v.Rule} }) {
		first, n := broken[0], len(broken)
		a.Out.Heading(fmt.Sprintf("%s, %s: %s must %s (%s)", first.Policy, first.Rule, first.Violation.Path, first.Must, humantext.Count(n, "violation", "violations")))
		for _, v := range broken[:min(n, maxShownPerRule)] {
			a.Out.Linef("  %s has %s%s", v.Resource, terminal.Value(v.Live), command.ExemptionSuffix(*v.Violation))
		}
		if n > maxShownPerRule {
			a.Out.Linef("  and %d more, which -o json lists", n-maxShownPerRule)
		}
	}
}
