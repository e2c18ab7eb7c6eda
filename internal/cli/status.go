package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// statusRow is the public shape of a status. Scripts depend on it, so the stored record is free to change.
type statusRow struct {
	resource.Ref
	Resource    string          `json:"resource"`
	State       state.State     `json:"state"`
	Reason      string          `json:"reason"`
	Declared    bool            `json:"declared"`
	Differences []differenceRow `json:"differences"`
	// Route is what the settings of a primary instance provide for its deletion.
	Route cloud.Route `json:"route,omitempty"`
}

type differenceRow struct {
	diff.Change
	Since time.Time   `json:"since"`
	Cause state.Cause `json:"cause"`
	By    []string    `json:"by"`
	Wait  string      `json:"wait,omitempty"`
}

func newStatusRow(status *state.Status) statusRow {
	var route cloud.Route
	if status.Live != nil && status.Tombstone() == nil {
		route = status.Live.Route
	}
	return statusRow{
		Route: route, Ref: status.Ref, Resource: status.String(), State: cmp.Or(status.State, state.Unknown), Reason: status.Reason, Declared: status.Declared,
		Differences: each(status.Differences, func(d state.Difference) differenceRow {
			return differenceRow{Change: d.Change, Since: d.Since, Cause: d.Cause, By: orEmpty(d.By), Wait: d.Wait}
		}),
	}
}

func (a *app) statusCommand() *cobra.Command {
	return a.withHome(&cobra.Command{
		Use:   "status [REF]",
		Short: "List resources and their states",
		Long:  "List every resource that Holdfast has seen or that is declared, or only REF and its children.",
		Example: `  holdfast status
  holdfast status sql/acme-prod/orders -o json`,
		Args: takes(0, 1),
		RunE: a.connectAbout(func(ctx context.Context, d deployment, ref resource.Ref) error {
			statuses, err := d.Statuses(ctx, ref)
			return emitRows(a, each(statuses, newStatusRow), err, nothing("resources are known", ref), a.printStatuses)
		}),
	})
}

func (a *app) printStatuses(rows []statusRow) {
	a.out.Table([]string{"RESOURCE", "STATE", "DIFFERS IN", "REASON"}, each(rows, func(row statusRow) []report.Cell {
		paths := each(row.Differences, func(d differenceRow) string { return d.Path })
		if len(paths) > 2 {
			paths = []string{report.Count(len(paths), "field", "fields")}
		}
		cells := report.Row(row.Resource, string(row.State), strings.Join(paths, ", "), row.Reason)
		cells[1].Style = report.StateStyle(row.State)
		return cells
	}))
}

// nothing is what an empty list says.
func nothing(what string, ref resource.Ref) string {
	if ref == (resource.Ref{}) {
		return "No " + what + "."
	}
	return "No " + what + " under " + ref.String() + "."
}
