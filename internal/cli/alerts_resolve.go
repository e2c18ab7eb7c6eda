package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) alertsResolveCommand() *cobra.Command {
	var reason, by string
	var only bool
	cmd := &cobra.Command{
		Use:   "resolve [KEY]",
		Short: "Close an alert, or an incident, that has no condition to clear it",
		Long: `Resolve an alert on an event: a deletion or an attempt at one, a risky change, removed protection, a changed guard or sink,
or a misused identity. The key of an incident closes all of it. A deletion's alert stays closed. Receivers are told
within two minutes. Without KEY, list the open alerts that can be resolved, with their keys.`,
		Example: `  holdfast alerts resolve
  holdfast alerts resolve KEY --reason "a mistyped name; nothing was lost"`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.connect(cmd.Context(), func(ctx context.Context, d deployment) error {
				if len(args) == 0 {
					return a.listDismissable(ctx, d)
				}
				return a.dismiss(ctx, d, args[0], cmp.Or(by, a.user()), reason, only)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` to record with it")
	cmd.Flags().StringVar(&by, "by", "", "the `NAME` to record as having closed it (default: your gcloud account or login, from the environment)")
	cmd.Flags().BoolVar(&only, "only", false, "close this alert alone, and not the rest of its incident")
	return a.withHome(cmd)
}

// user is who the person at the keyboard says that they are. Nothing checks it.
func (a *app) user() string {
	if a.Getenv("HOLDFAST_SANDBOX") != "" {
		return sandboxPerson
	}
	return cmp.Or(a.Getenv("CLOUDSDK_CORE_ACCOUNT"), a.Getenv("USER"), a.Getenv("USERNAME"), "someone unknown")
}

func (a *app) dismiss(ctx context.Context, d deployment, key, who, reason string, only bool) error {
	joined, err := d.engine().OpenInIncident(ctx, key)
	if err != nil {
		return err
	}
	for _, other := range joined {
		if only || other.Key == key {
			continue
		}
		if _, err := d.engine().Dismiss(ctx, other.Key, who, reason); errors.Is(err, reconcile.ErrNotDismissable) {
			a.warnf("%s, of the same incident, stays open: %s", other.Key, notify.ResolvedBy(other.Content))
		} else if err != nil {
			return err
		} else {
			a.notes.Linef("Closed %s, of the same incident.", other.Key)
		}
	}
	stored, err := d.engine().Dismiss(ctx, key, who, reason)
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
		a.out.Table([]string{"TIME", "KEY", "IN THE INCIDENT", "SUMMARY"}, each(rows, func(row alertRow) []terminal.Cell {
			return terminal.Row(terminal.Time(row.Time), row.Key, map[bool]string{true: row.Incident}[row.Incident != row.Key], row.Summary)
		}))
	})
}
