package ui

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/report"
)

// safeguards is the view of what holdfast report finds, with the holds and exemptions.
type safeguards struct {
	report.Report
	// Project is the chosen one of the Watched projects, or "" for all.
	Project    string
	Watched    []string
	Allowances []state.Allowance

	records records
}

// finding is one cell of the report, with the name of its column.
type finding struct {
	Column string
	report.Answer
}

// Name links to a resource of the report.
func (v safeguards) Name(name string) subject {
	ref, _ := resource.ParseRef(name) // A report names only resources that have a REF.
	return v.records.naming(ref)
}

// Download is the address of the report as CSV.
func (v safeguards) Download() string {
	return linkWith(nil, "view", "safeguards", "project", v.Project, "format", "csv")
}

// Remedies are the commands for the instances that would leave no backup.
func (v safeguards) Remedies() (commands []string) {
	for _, row := range v.Rows {
		if row.Remedy != "" {
			commands = append(commands, row.Remedy)
		}
	}
	return commands
}

// Breaches lists the violations, those with no exemption first.
func (v safeguards) Breaches() []report.Violation {
	all := v.Violations()
	slices.SortStableFunc(all, func(a, b report.Violation) int { return trueFirst(!a.Exempt, !b.Exempt) })
	return all
}

// NoBreach explains an empty list of violations. It says that the rules hold only of the resources that were checked in full.
func (v safeguards) NoBreach() string {
	checked := countOf(v.Rows, func(row report.Row) bool { return row.Compliance().Tone == report.Plain })
	switch {
	case len(v.Policies) == 0:
		return "No valid policy is stored, so no rule was checked."
	case !slices.ContainsFunc(v.Policies, func(p report.Policy) bool { return p.Selected > 0 }):
		return "No policy selects anything here, so no rule was checked."
	case checked < len(v.Rows):
		return fmt.Sprintf("No violation was found, but only %s of %s were checked in full.", thousands(checked), count(len(v.Rows), "resource"))
	case len(v.Unread) > 0:
		return "No violation was found in what could be read."
	}
	return "No resource breaks a policy."
}

// loadAllowances returns the holds in force and all the exemptions, ended or not, that may apply in the project.
func (l *loader) loadAllowances(ctx context.Context, project string) []state.Allowance {
	all, err := l.store.Allowances(ctx, l.now, true)
	if err != nil {
		l.warnings = append(l.warnings, fmt.Sprintf("Holds or exemptions are left out: %v", err))
	}
	return slices.DeleteFunc(all, func(a state.Allowance) bool {
		return a.Ended && a.Kind == resource.KindHold || project != "" && !mayBeIn(a.Resource, project)
	})
}

// mayBeIn reports whether a REF, or a pattern of REFs, can name something in the project.
func mayBeIn(pattern, project string) bool {
	parts := strings.Split(pattern, "/")
	if len(parts) < 2 {
		return true
	}
	fits, _ := path.Match(parts[1], project) // Validation refuses malformed patterns.
	return fits
}
