package deployed

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/decide/depend"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

type alertRow struct {
	notify.Payload
	// Deliveries are by receiver.
	Deliveries map[string]deliveryRow `json:"deliveries"`
}

type deliveryRow struct {
	// State is delivered, pending, failing or refused.
	State    string    `json:"state"`
	Refused  bool      `json:"refused,omitempty"`
	Failures int       `json:"failures,omitempty"`
	Error    string    `json:"error,omitempty"`
	NextTry  time.Time `json:"nextTry,omitzero"`
}

func newAlertRow(alert *state.Alert) alertRow {
	row := alertRow{Payload: notify.NewPayload(*alert), Deliveries: map[string]deliveryRow{}}
	for receiver, d := range alert.Deliveries {
		delivery := deliveryRow{State: "pending", Refused: d.Refused, Failures: d.Failures, Error: d.Error, NextTry: d.NextTry}
		switch {
		case d.Refused:
			delivery.State = "refused"
		case d.Revision >= alert.Revision:
			delivery = deliveryRow{State: "delivered"}
		case d.Failures > 0:
			delivery.State = "failing"
		}
		row.Deliveries[receiver] = delivery
	}
	return row
}

// failures names each receiver that has refused the alert or is failing, with its error.
func (row alertRow) failures() (failures []string) {
	for _, receiver := range slices.Sorted(maps.Keys(row.Deliveries)) {
		switch d := row.Deliveries[receiver]; {
		case d.Refused:
			failures = append(failures, fmt.Sprintf("%s refused it: %s", receiver, d.Error))
		case d.Failures > 0:
			failures = append(failures, fmt.Sprintf("%s has failed %s: %s", receiver, humantext.Count(d.Failures, "time", "times"), d.Error))
		}
	}
	return failures
}

func (a *app) alertsCommand() *cobra.Command {
	var onlyOpen bool
	cmd := &cobra.Command{
		Use:   "alerts [REF]",
		Short: "List alerts, and any receiver that does not take them",
		Long:  "List all alerts, or those on REF, its children and a dependency that it has lost, oldest first, and then what to do about the latest critical incidents.\nholdfast explain prints a resource's alerts in full.",
		Example: `  holdfast alerts --open
  holdfast alerts sql/acme-prod/orders -o json`,
		Args: command.Takes(0, 1),
		RunE: a.ConnectWithRef(func(ctx context.Context, d connect.Deployment, ref resource.Ref) error {
			read, none := d.Alerts, emptyMessage("alerts", ref)
			if onlyOpen {
				read, none = d.OpenAlerts, emptyMessage("open alerts", ref)
			}
			alerts, err := read(ctx, ref)
			if err == nil && ref != (resource.Ref{}) {
				alerts, err = withLostDependencies(ctx, d, ref, alerts)
			}
			return command.EmitRows(a.App, command.Each(alerts, newAlertRow), err, none, a.printAlerts)
		}),
	}
	cmd.Flags().BoolVar(&onlyOpen, "open", false, "leave out resolved alerts")
	cmd.AddCommand(a.alertsTestCommand(), a.alertsResolveCommand())
	return a.WithHome(cmd)
}

// withLostDependencies adds the open alerts on what ref depends on. They are stored under the dependency, and not under ref.
func withLostDependencies(ctx context.Context, d connect.Deployment, ref resource.Ref, alerts []*state.Alert) ([]*state.Alert, error) {
	roots, rootsErr := d.StatusesOf(ctx, []resource.Ref{ref.Root()})
	open, err := d.OpenAlerts(ctx, resource.Ref{})
	for _, alert := range open {
		if depend.Affects(alert.Dependency, ref.Root(), cmp.Or(roots...)) && !slices.Contains(state.KeysOf(alerts), alert.Key) {
			alerts = append(alerts, alert)
		}
	}
	slices.SortStableFunc(alerts, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	return alerts, cmp.Or(state.IgnoreUnreadable(rootsErr), state.IgnoreUnreadable(err))
}

func (a *app) printAlerts(rows []alertRow) {
	a.Out.Table([]string{"TIME", "SEVERITY", "TYPE", "STATE", "UNDELIVERED", "SUMMARY"}, command.Each(rows, func(row alertRow) []terminal.Cell {
		status := "open"
		if row.Superseded {
			status = "superseded"
		} else if row.Resolved {
			status = "resolved"
		}
		summary := row.Summary
		if row.NotPaged != "" && !row.Resolved {
			summary += ". " + row.NotPaged
		}
		cells := terminal.Row(terminal.Time(row.Time), string(row.Severity), string(row.Type), status, strings.Join(row.failures(), "; "), summary)
		cells[1].Style, cells[4].Style = terminal.AlertStyle(row.Content), terminal.Red
		return cells
	}))
	for _, row := range mostUrgent(rows) {
		a.Out.Gap()
		row.Content.Details = nil
		a.Out.Alert(state.Alert{Content: row.Content})
		if losses := countLosses(rows, row.Incident); losses > 1 && row.Type != state.MassDeletion {
			a.Out.Linef("  Its incident has %d losses. To preview the recovery of them all: holdfast recover --incident %s", losses, shellescape.Quote(row.Key))
		}
	}
}

func countLosses(rows []alertRow, incident string) (losses int) {
	for _, row := range rows {
		if row.Incident == incident && row.Deletion != nil && !row.Resolved {
			losses++
		}
	}
	return losses
}

// mostUrgent returns one alert for each of the latest few open critical incidents. A mass deletion, or else an instance or cluster, stands for its incident.
func mostUrgent(rows []alertRow) (leaders []alertRow) {
	const most = 3
	for _, row := range rows {
		if row.Resolved || row.Severity != state.Critical {
			continue
		}
		leader := state.Find(leaders, func(other alertRow) bool { return other.Incident == row.Incident })
		canLead := row.Type == state.MassDeletion || row.Deletion != nil && row.IsRoot()
		switch {
		case leader == nil:
			leaders = append(leaders, row)
		case leader.Type != state.MassDeletion && canLead:
			*leader = row
		}
	}
	return state.Latest(leaders, most)
}
