package online

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/scan"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

type planRow struct {
	forecast.Forecast
	Resource string `json:"resource"`
	// Reductions says how a document's change reduces monitoring or enforcement.
	Reductions []string `json:"lessens,omitempty"`
	// Writes is set for an enforcing policy.
	Writes      *policy.Impact     `json:"writes,omitempty"`
	Explanation []diff.Equivalence `json:"equivalent,omitzero"`
}

func (a *app) planCommand() *cobra.Command {
	var explain, prune bool
	var projects []string
	cmd := &cobra.Command{
		Use:   "plan PATH...",
		Short: "Preview documents against the live resources",
		Long: `Show what Holdfast would do if these documents were applied: each field that differs, what would wait and why,
and the requests. It reads with your own credentials, and stores and sends nothing. If a deployment is named, its holds,
Config and records count too. A Policy is tried on every resource that it selects, in the deployment's projects or those of
--project. Exits 0 if nothing differs, 2 if something does, 1 if something cannot be read.`,
		Example: `  holdfast plan desired/
  holdfast plan orders.yaml --explain --home-project acme-ops`,
		Args: command.Takes(1, command.Unlimited),
		RunE: func(cmd *cobra.Command, paths []string) error {
			documents, err := a.Load(paths, resource.ReadOptions{})
			if err != nil {
				return err
			}
			if a.HasHome() {
				err = a.Connect(cmd.Context(), func(ctx context.Context, d connect.Deployment) (err error) {
					documents, err = a.KeepHoldsInForce(ctx, d, documents)
					return err
				})
				if err != nil {
					return err
				}
			}
			now, err := a.Clock(cmd.Context())
			if err != nil {
				return err
			}
			stored, stale, err := a.storedDocuments(cmd.Context(), documents, prune)
			if err != nil {
				return err
			}
			after := command.AfterApplying(stored, documents, stale)
			if err := policy.CheckExemptions(stored, after, now); err != nil && a.HasHome() {
				return errors.Join(err, errors.New("apply would store nothing"))
			}
			live, err := a.Google(cmd.Context())
			if err != nil {
				return err
			}
			projects, err = a.projectsForPolicies(cmd.Context(), documents, projects)
			if err != nil {
				return err
			}
			var found scan.Report
			listed := scan.Scanner{Services: live.Services}.List(cmd.Context(), projects, &found)
			gaps := a.reportGaps(found)
			preview, err := a.preview(cmd.Context(), documents, stale, listed)
			if err != nil {
				return err
			}
			forecasts, unread := preview.Run(cmd.Context(), live.Services, live.Secrets, now)
			writes := command.ForecastImpacts(documents, forecasts)
			a.PrintImpacts(documents, after, writes, a.HasHome(), now)
			return a.printPlan(command.Each(forecasts, func(f forecast.Forecast) planRow {
				return planRow{Forecast: f, Resource: f.String(), Explanation: command.Explained(f.Equivalent, explain)}
			}), documentRows(documents, stored, stale, writes, now), errors.Join(append(gaps, unread)...))
		},
	}
	command.WithExplain(cmd, &explain)
	command.WithProjects(cmd, &projects)
	cmd.Flags().BoolVar(&prune, "prune", false, "also show what apply --prune would remove")
	return a.WithHome(cmd)
}

// storedDocuments returns the deployment's documents, if the input must be compared with them, and the documents that pruning would remove.
func (a *app) storedDocuments(ctx context.Context, input []resource.Document, prune bool) (stored, stale []resource.Document, err error) {
	onlyDesired := !slices.ContainsFunc(input, func(doc resource.Document) bool { return doc.Desired == nil })
	if !prune && (!a.HasHome() || onlyDesired) {
		return nil, nil, nil
	}
	err = a.Connect(ctx, func(ctx context.Context, d connect.Deployment) (err error) {
		stored, err = d.Documents(ctx, "")
		return err
	})
	if prune {
		valid, _ := command.ValidDocuments(stored)
		stale = command.Prunable(valid, input)
	}
	return stored, stale, err
}

func (a *app) preview(ctx context.Context, documents, pruned []resource.Document, listed []cloud.Resource) (*reconcile.Preview, error) {
	preview := reconcile.NewPreview(documents)
	preview.Select(listed)
	if !a.HasHome() {
		a.Notes.Linef("No deployment is named, so this plan assumes one that has stored nothing and may write anywhere.")
		return preview, nil
	}
	return preview, a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error {
		return errors.Join(a.WarnOfNewWrites(ctx, d, documents, pruned), preview.Load(ctx, d, pruned...))
	})
}

// projectsForPolicies returns where the documents' policies are tried: in the named projects, or else in those that the deployment or the documents know of.
func (a *app) projectsForPolicies(ctx context.Context, documents []resource.Document, projects []string) ([]string, error) {
	if !slices.ContainsFunc(documents, func(doc resource.Document) bool { return doc.Policy != nil }) {
		return nil, nil
	}
	if len(projects) == 0 {
		for _, doc := range documents {
			projects = append(projects, doc.Target.Project)
			if doc.Policy != nil {
				projects = append(projects, command.Each(doc.Policy.Select.Resources, func(pattern string) string { return strings.Split(pattern, "/")[1] })...)
			}
		}
		if a.HasHome() {
			if err := a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error {
				statuses, err := d.Statuses(ctx, resource.Ref{})
				fleet, fleetErr := d.Begin(ctx).Fleet()
				err = cmp.Or(err, fleetErr)
				if err == nil {
					projects = slices.Concat(projects, fleet.Projects, command.Each(statuses, func(m *state.Status) string { return m.Project }))
				}
				return err
			}); err != nil {
				return nil, err
			}
		} else {
			a.Warnf("the policies are tried only in the projects that the documents name in full: give others with --project")
		}
		projects = slices.DeleteFunc(projects, func(project string) bool { return !resource.IsProjectID(project) })
	}
	if len(projects) == 0 && a.HasHome() {
		return nil, nil
	}
	return command.ProjectIDs(projects)
}

func (a *app) printPlan(rows, documents []planRow, unread error) error {
	failures := []error{unread}
	var matching int
	for _, row := range rows {
		for _, warning := range row.Warnings {
			a.Warnf("%s: %s", row.Ref, warning)
		}
		switch row.Action {
		case forecast.ActionUnknown:
			failures = append(failures, fmt.Errorf("%s cannot be compared: %s", row.Ref, row.Reason))
		case diff.ActionNone:
			matching++
		}
	}
	failures = append(failures, a.Emit(append(rows, documents...), func() {
		for _, row := range documents {
			a.printDocumentRow(row)
		}
		for _, row := range rows {
			a.printForecast(row)
		}
		a.Out.Gap()
		a.Out.Linef("No change in %d of %s.", matching, humantext.Count(len(rows), "resource", "resources"))
		if len(documents) > 0 {
			a.Out.Linef("%s would change.", humantext.Count(len(documents), "document", "documents"))
		}
	}))
	if err := errors.Join(failures...); err != nil || matching == len(rows)+len(documents) {
		return err
	}
	return command.ErrFindings
}

var planHeadings = map[string]string{
	diff.ActionNone: "matches its document", diff.ActionPatch: "differs", diff.ActionBlocked: "differs in a field that cannot be changed",
	forecast.ActionViolation: "breaks a policy, and would not be written to",
	forecast.ActionCreate:    "would be created", forecast.ActionMissing: "is missing, and would not be created", forecast.ActionUnknown: "cannot be compared",
	actionStore: "would be stored", actionRemove: "would lose its document",
}

func (a *app) printForecast(row planRow) {
	if row.Action == diff.ActionNone && row.Reason == "" && len(row.Explanation)+len(row.Violations) == 0 {
		return
	}
	a.Out.Heading(row.Resource + " " + planHeadings[row.Action])
	if row.Reason != "" {
		a.Out.Linef("  %s", row.Reason)
	}
	for _, v := range row.Violations {
		a.PrintViolation(v)
	}
	if len(row.Changes) > 0 {
		a.Out.Changes(command.Each(row.Changes, func(change forecast.Change) diff.Change { return change.Change }))
		a.Out.Gap()
	}
	for _, change := range row.Changes {
		if change.Wait != "" && change.Wait != row.Reason && change.Effect != diff.Immutable {
			a.Out.Styledf(terminal.Yellow, "%s waits: %s", change.Path, change.Wait)
		}
	}
	for _, request := range row.Requests {
		a.printRequest(request)
	}
	a.PrintExplanation(row.Explanation)
}

func (a *app) printRequest(request forecast.Request) {
	verb, source := "Would send", ""
	if request.Waits {
		verb = "Would hold back"
	}
	if request.PasswordFrom == password.Random {
		source = ", with a random password"
	} else if request.PasswordFrom != "" {
		source = ", with the password in " + request.PasswordFrom
	}
	a.Out.Linef("%s %s%s:", verb, request.Method, source)
	a.Out.Object(request.Body)
}
