package deployed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// statusRow is the public shape of a status. Scripts depend on it, so the stored record is free to change.
type statusRow struct {
	resource.Ref
	Resource         string           `json:"resource"`
	State            state.State      `json:"state"`
	Reason           string           `json:"reason"`
	Declared         bool             `json:"declared"`
	Differences      []differenceRow  `json:"differences"`
	Importance       importance.Level `json:"importance"`
	ImportanceReason string           `json:"importanceReason"`
	// Policies names the policies that select the resource.
	Policies   []string       `json:"policies"`
	Violations []violationRow `json:"violations"`
	// Route is the recovery method that a primary instance's settings would offer after its deletion.
	// It is empty during a suspension, since the backups may be lost with the key or the billing.
	Route cloud.Route `json:"route,omitempty"`
}

type violationRow struct {
	policy.Violation
	Since time.Time `json:"since"`
	By    string    `json:"by,omitempty"`
}

type differenceRow struct {
	diff.Change
	Since time.Time   `json:"since"`
	Cause state.Cause `json:"cause"`
	By    []string    `json:"by"`
	Wait  string      `json:"wait,omitempty"`
}

func newStatusRow(status *state.Status) statusRow {
	var method cloud.Route
	if status.Live != nil && status.Live.Suspension == nil && status.Deletion() == nil {
		method = status.Live.Route
	}
	return statusRow{
		Route: method, Ref: status.Ref, Resource: status.String(), State: cmp.Or(status.State, state.Unknown), Reason: status.Why(), Declared: status.Declared,
		Importance: status.Importance.Level, ImportanceReason: status.Importance.Reason,
		Policies:   command.OrEmpty(status.Policies),
		Violations: command.Each(status.Violations, func(v state.Violation) violationRow { return violationRow{v.Violation, v.Since, v.By} }),
		Differences: command.Each(status.Differences, func(d state.Difference) differenceRow {
			return differenceRow{Change: d.Change, Since: d.Since, Cause: d.Cause, By: command.OrEmpty(d.By), Wait: d.Wait}
		}),
	}
}

func (a *app) statusCommand() *cobra.Command {
	var states, projects []string
	cmd := &cobra.Command{
		Use:   "status [REF]",
		Short: "List resources, their states and the rules that they break",
		Long:  "List every resource that Holdfast has seen or that is declared, or only REF and its children.",
		Example: `  holdfast status
  holdfast status --state drifted,waiting --project acme-prod
  holdfast status sql/acme-prod/orders -o json`,
		Args: command.Takes(0, 1),
		PreRunE: func(*cobra.Command, []string) error {
			for _, word := range states {
				if !slices.Contains(command.StateNames, word) {
					return fmt.Errorf("--state is %q: write one of %s", word, strings.Join(command.StateNames, ", "))
				}
			}
			return command.CheckProjects(projects)
		},
		RunE: a.ConnectWithRef(func(ctx context.Context, d connect.Deployment, ref resource.Ref) error {
			statuses, err := d.Statuses(ctx, ref)
			err = errors.Join(err, d.RefreshImportance(ctx, ref, statuses))
			rows, none := command.Each(statuses, newStatusRow), emptyMessage("resources are known", ref)
			if len(rows) > 0 {
				none = emptyMessage("resources match", ref)
			}
			return command.EmitRows(a.App, slices.DeleteFunc(rows, func(row statusRow) bool {
				otherState := states != nil && !slices.Contains(states, string(row.State))
				return otherState || projects != nil && !slices.Contains(projects, row.Project)
			}), err, none, a.printStatuses)
		}),
	}
	cmd.Flags().StringSliceVar(&states, "state", nil, "only those in this `STATE`; repeat the flag, or separate several with commas")
	command.WithProjects(cmd, &projects)
	return a.WithHome(cmd)
}

func (a *app) printStatuses(rows []statusRow) {
	a.Out.Table([]string{"RESOURCE", "STATE", "DIFFERS IN", "BREAKS", "REASON"}, command.Each(rows, func(row statusRow) []terminal.Cell {
		paths := command.Each(row.Differences, func(d differenceRow) string { return d.Path })
		rules := command.Each(row.Violations, func(v violationRow) string {
			if v.Exempt {
				return v.Rule + " (exempt)"
			}
			return v.Rule
		})
		cells := terminal.Row(row.Resource, string(row.State), listOrCount(paths, "fields"), listOrCount(rules, "rules"), row.Reason)
		cells[1].Style = terminal.StateStyle(row.State)
		return cells
	}))
}

// listOrCount lists up to two names. If there are more, it gives only their number.
func listOrCount(names []string, what string) string {
	if len(names) > 2 {
		return fmt.Sprint(len(names), " ", what)
	}
	return strings.Join(names, ", ")
}

func emptyMessage(what string, ref resource.Ref) string {
	if ref == (resource.Ref{}) {
		return "No " + what + "."
	}
	return "No " + what + " under " + ref.String() + "."
}
