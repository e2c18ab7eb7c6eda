package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

func (a *app) alertsResolveCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "resolve [KEY]",
		Short: "Close an alert that has no condition to clear it",
		Long: `Resolve an attempted-deletion, identity-misuse or mass-deletion alert, or the pipeline alert about a changed sink.
Its receivers are told within two minutes. Without KEY, list the open alerts that can be resolved, with their keys.`,
		Example: `  holdfast alerts resolve
  holdfast alerts resolve KEY --reason "a mistyped name; nothing was lost"`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.connect(cmd.Context(), func(ctx context.Context, d deployment) error {
				if len(args) == 0 {
					return a.listDismissable(ctx, d)
				}
				return a.dismiss(ctx, d, args[0], reason)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` to record with it")
	return a.withHome(cmd)
}

func (a *app) dismiss(ctx context.Context, d deployment, key, reason string) error {
	stored, err := d.engine().Dismiss(ctx, key, strings.TrimSuffix("closed by hand: "+reason, ": "))
	switch {
	case errors.Is(err, reconcile.ErrNoAlert):
		return fmt.Errorf("%w as %q: holdfast alerts resolve lists the keys", err, key)
	case errors.Is(err, reconcile.ErrNotDismissable):
		return fmt.Errorf("this %s alert %w: %s", stored.Type, err, notify.ResolvedBy(stored.Content))
	case err != nil:
		return err
	}
	return a.emit(newAlertRow(stored), func() { a.out.Alert(stored.Content, stored.Resolution) })
}

func (d deployment) dismissable(ctx context.Context) ([]*state.Alert, error) {
	alerts, err := d.OpenAlerts(ctx, resource.Ref{})
	return slices.DeleteFunc(alerts, func(open *state.Alert) bool { return !alert.Dismissable(open.Content) }), err
}

func (a *app) listDismissable(ctx context.Context, d deployment) error {
	alerts, err := d.dismissable(ctx)
	return emitRows(a, each(alerts, newAlertRow), err, "No open alert is waiting to be resolved by hand.", func(rows []alertRow) {
		a.out.Table([]string{"TIME", "KEY", "SUMMARY"}, each(rows, func(row alertRow) []report.Cell {
			return report.Row(report.Time(row.Time), row.Key, row.Summary)
		}))
	})
}
