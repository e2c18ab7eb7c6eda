package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
)

type planRow struct {
	forecast.Forecast
	Resource string `json:"resource"`
	explanation
}

func (a *app) planCommand() *cobra.Command {
	var explain bool
	cmd := &cobra.Command{
		Use:   "plan PATH...",
		Short: "Preview documents against the live resources",
		Long: `Show what Holdfast would do if these documents were applied: each field that differs, what would wait and why,
and the requests. It reads with your own credentials, and stores and sends nothing. If a deployment is named, its holds,
Config and records count too. Exits 0 if nothing differs, 2 if something does, 1 if a resource cannot be read.`,
		Example: `  holdfast plan desired/
  holdfast plan orders.yaml --explain --home-project acme-ops`,
		Args: takes(1, unlimited),
		RunE: func(cmd *cobra.Command, paths []string) error {
			documents, err := a.load(paths, resource.ReadOptions{})
			if err != nil {
				return err
			}
			forecasts, err := a.forecast(cmd.Context(), documents)
			if err != nil {
				return err
			}
			return a.printPlan(each(forecasts, func(f forecast.Forecast) planRow {
				return planRow{f, f.String(), explained(f.Equivalent, explain)}
			}))
		},
	}
	withExplain(cmd, &explain)
	return a.withHome(cmd)
}

func (a *app) forecast(ctx context.Context, documents []resource.Document) ([]forecast.Forecast, error) {
	now, err := a.clock(ctx)
	if err != nil {
		return nil, err
	}
	live, err := a.google(ctx)
	if err != nil {
		return nil, err
	}
	preview := reconcile.NewPreview(documents)
	if cmp.Or(a.home.project, a.Getenv("HOLDFAST_PROJECT")) == "" {
		a.notes.Linef("No deployment is named, so this plan assumes one that has stored nothing and may write anywhere.")
	} else if err := a.connect(ctx, func(ctx context.Context, d deployment) error { return preview.Load(ctx, d) }); err != nil {
		return nil, err
	}
	return preview.Run(ctx, live.services, live.secrets, now), nil
}

func (a *app) printPlan(rows []planRow) error {
	var failures []error
	var matching int
	for _, row := range rows {
		for _, warning := range row.Warnings {
			a.warnf("%s: %s", row.Ref, warning)
		}
		switch row.Action {
		case forecast.ActionUnknown:
			failures = append(failures, fmt.Errorf("%s cannot be compared: %s", row.Ref, row.Reason))
		case diff.ActionNone:
			matching++
		}
	}
	failures = append(failures, a.emit(rows, func() {
		for _, row := range rows {
			a.printForecast(row)
		}
		a.out.Gap()
		a.out.Linef("No change in %d of %s.", matching, report.Count(len(rows), "resource", "resources"))
	}))
	if err := errors.Join(failures...); err != nil || matching == len(rows) {
		return err
	}
	return errDiffers
}

var planHeadings = map[string]string{
	diff.ActionNone: "matches its document", diff.ActionPatch: "differs", diff.ActionBlocked: "differs in a field that cannot be changed",
	forecast.ActionCreate: "would be created", forecast.ActionMissing: "is missing, and would not be created", forecast.ActionUnknown: "cannot be compared",
}

func (a *app) printForecast(row planRow) {
	if row.Action == diff.ActionNone && row.Reason == "" && len(row.Spellings) == 0 {
		return
	}
	a.out.Heading(row.Resource + " " + planHeadings[row.Action])
	if row.Reason != "" {
		a.out.Linef("  %s", row.Reason)
	}
	if len(row.Changes) > 0 {
		a.out.Changes(each(row.Changes, func(change forecast.Change) diff.Change { return change.Change }))
		a.out.Gap()
	}
	for _, change := range row.Changes {
		if change.Wait != "" && change.Wait != row.Reason && change.Effect != diff.Immutable {
			a.out.Styledf(report.Yellow, "%s waits: %s", change.Path, change.Wait)
		}
	}
	for _, request := range row.Requests {
		a.printRequest(request)
	}
	a.printExplanation(row.explanation)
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
	a.out.Linef("%s %s%s:", verb, request.Method, source)
	a.out.Object(request.Body)
}
