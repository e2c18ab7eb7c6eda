package deployed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) alertsResolveCommand() *cobra.Command {
	var reason, by string
	var only, yes bool
	cmd := &cobra.Command{
		Use:   "resolve [KEY]",
		Short: "Close an alert, or an incident, that has no condition to clear it",
		Long: `Resolve an alert on an event: a deletion or an attempt at one, a risky change, removed protection, reduced monitoring, a changed sink,
a lost dependency, a drill or a misused identity. The key of an incident closes all of it. A deletion's alert stays closed. Receivers are told
within two minutes. Without KEY, list the open alerts that can be resolved, with their keys.`,
		Example: `  holdfast alerts resolve
  holdfast alerts resolve KEY --reason "a mistyped name; nothing was lost"`,
		Args: command.Takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.Connect(cmd.Context(), a.listDismissable)
			}
			if !only && !yes {
				if err := a.confirmPages(cmd.Context(), args[0]); err != nil {
					return err
				}
			}
			return a.Connect(cmd.Context(), func(ctx context.Context, d connect.Deployment) error {
				return a.dismiss(ctx, d, args[0], cmp.Or(by, a.user()), reason, only)
			})
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "`TEXT` to record with it")
	cmd.Flags().StringVar(&by, "by", "", "the `NAME` to record as having closed it (default: your gcloud account or login, from the environment)")
	cmd.Flags().BoolVar(&only, "only", false, "close this alert alone, and not the rest of its incident")
	cmd.Flags().BoolVar(&yes, "yes", false, "close a warning's incident without asking, although some of its alerts are critical")
	return a.WithHome(cmd)
}

// user returns the name that the environment gives for the person who runs the command. Nothing verifies the name.
func (a *app) user() string {
	if a.Getenv("HOLDFAST_SANDBOX") != "" {
		return connect.SandboxPerson
	}
	return cmp.Or(a.Getenv("CLOUDSDK_CORE_ACCOUNT"), a.Getenv("USER"), a.Getenv("USERNAME"), "someone unknown")
}

func (a *app) dismiss(ctx context.Context, d connect.Deployment, key, who, reason string, only bool) error {
	joined, err := d.Engine().OpenInIncident(ctx, key)
	if err != nil {
		return err
	}
	for _, other := range joined {
		if only || other.Key == key {
			continue
		}
		if _, err := d.Engine().Dismiss(ctx, other.Key, who, reason); errors.Is(err, reconcile.ErrNotDismissable) {
			a.Warnf("%s, of the same incident, stays open: %s", other.Key, notify.ResolvedBy(other.Content))
		} else if err != nil {
			return err
		} else {
			a.Notes.Linef("Closed %s, of the same incident: %s", other.Key, headline(other))
		}
	}
	stored, err := d.Engine().Dismiss(ctx, key, who, reason)
	switch {
	case errors.Is(err, reconcile.ErrNoAlert):
		return fmt.Errorf("%w as %q: holdfast alerts resolve lists the keys", err, key)
	case errors.Is(err, reconcile.ErrNotDismissable):
		return fmt.Errorf("this %s alert %w: %s", stored.Type, err, notify.ResolvedBy(stored.Content))
	case err != nil:
		return err
	}
	return a.Emit(newAlertRow(stored), func() { a.Out.Alert(*stored) })
}

// confirmPages asks before a warning's key closes a page. An incident takes the key of its first alert, which may be its least important.
func (a *app) confirmPages(ctx context.Context, key string) error {
	var pages []*state.Alert
	// The question is asked between two connections, so that nobody has to answer within --timeout.
	err := a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error {
		named, err := d.Begin(ctx).Alert(key)
		if err != nil || named.Severity == state.Critical {
			return err
		}
		joined, err := d.Engine().OpenInIncident(ctx, key)
		pages = slices.DeleteFunc(joined, func(alert *state.Alert) bool { return alert.Severity != state.Critical })
		return err
	})
	if err != nil || len(pages) == 0 {
		return err
	}
	a.Notes.Styledf(terminal.Yellow, "This key also closes the rest of its incident, unless you add --only. That includes:")
	for _, page := range pages {
		a.Notes.Linef("  %s", headline(page))
	}
	return a.Confirm(false, "nothing was closed")
}

func headline(alert *state.Alert) string {
	return fmt.Sprintf("[%s] %s", alert.Severity, alert.Summary)
}

func (a *app) listDismissable(ctx context.Context, d connect.Deployment) error {
	alerts, err := d.Dismissable(ctx)
	return command.EmitRows(a.App, command.Each(alerts, newAlertRow), err, "No open alert is waiting to be resolved by hand.", func(rows []alertRow) {
		a.Out.Table([]string{"TIME", "KEY", "IN THE INCIDENT", "SUMMARY"}, command.Each(rows, func(row alertRow) []terminal.Cell {
			// The keys are pasted into commands, and some have a vertical bar.
			incident := ""
			if row.Incident != "" && row.Incident != row.Key {
				incident = shellescape.Quote(row.Incident)
			}
			return terminal.Row(terminal.Time(row.Time), shellescape.Quote(row.Key), incident, row.Summary)
		}))
	})
}
