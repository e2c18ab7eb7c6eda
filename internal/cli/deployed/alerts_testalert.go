package deployed

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/bus"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) alertsTestCommand() *cobra.Command {
	var test reconcile.TestAlert
	var wait time.Duration
	var resolve bool
	cmd := &cobra.Command{
		Use:   "test",
		Short: "Send a test alert, and report what each receiver made of it",
		Long: `Send a test alert by the same path and routes as a real one, wait for each receiver's answer, then resolve it.
A critical one pages. A deployment sends it at its next tick, within a minute. Exits 1 if a receiver did not take it.`,
		Example: `  holdfast alerts test
  holdfast alerts test --severity critical --for-project acme-prod --label team=payments`,
		Args: command.Takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case resolve:
				return a.Connect(cmd.Context(), a.resolveTests)
			case !slices.Contains([]state.Severity{state.Info, state.Warning, state.Critical}, test.Severity):
				return fmt.Errorf("--severity is %q: write info, warning or critical", test.Severity)
			case wait < 0:
				return errors.New("--wait must not be negative")
			}
			for key, value := range test.Labels {
				if err := notify.CheckLabels(map[string][]string{key: {value}}); err != nil {
					return fmt.Errorf("--label is %q: %w", key+"="+value, err)
				}
			}
			test.ID = rand.Text()
			return a.runTest(cmd.Context(), test, wait)
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&test.Severity), "severity", string(state.Warning), "info, warning or critical")
	flags.StringVar(&test.Project, "for-project", "", "route it as an alert about this `PROJECT` (default: none, which every route matches)")
	flags.StringToStringVar(&test.Labels, "label", nil, "route it as an alert about a resource with this label, as `KEY=VALUE` (repeatable)")
	flags.DurationVar(&wait, "wait", 2*time.Minute, "how long to wait for the receivers; 0 returns at once, and leaves the alert open")
	flags.BoolVar(&resolve, "resolve", false, "send nothing new, and resolve the test alerts that are still open")
	return a.WithHome(cmd)
}

func (a *app) runTest(ctx context.Context, test reconcile.TestAlert, wait time.Duration) error {
	var alert *state.Alert
	err := a.Connect(ctx, func(ctx context.Context, d connect.Deployment) (err error) {
		alert, err = d.Engine().StartTest(ctx, test)
		if err == nil {
			a.publishInSandbox(ctx, alert)
		}
		return err
	})
	if err != nil {
		return err
	}
	if wait == 0 {
		// The alert stays open. If it were resolved now, its receivers might get only the resolution, which tests nothing.
		return a.Emit(newAlertRow(alert), func() {
			a.Out.Linef("The test alert is on its way. holdfast alerts shows its deliveries, and holdfast alerts test --resolve closes it.")
		})
	}
	a.Notes.Linef("Waiting up to %s for the receivers.", wait)
	alert, waitErr := a.awaitTest(ctx, alert, wait)
	endErr := a.Connect(context.WithoutCancel(ctx), func(ctx context.Context, d connect.Deployment) error {
		_, err := a.endTest(ctx, d, alert.Key)
		return err
	})
	if endErr != nil {
		endErr = fmt.Errorf("the test alert is still open, so run holdfast alerts test --resolve: %w", endErr)
	}
	reportErr := a.reportTest(newAlertRow(alert))
	if a.mayHaveReachedPagerDuty(ctx, alert) {
		a.Notes.Linef("PagerDuty accepts an event before it routes it, so delivery does not prove that an incident opened. Look for the test's incident in PagerDuty.")
	}
	return errors.Join(reportErr, waitErr, endErr)
}

// mayHaveReachedPagerDuty reports whether a receiver took the alert that the deployment has not recorded as being of another type.
func (a *app) mayHaveReachedPagerDuty(ctx context.Context, alert *state.Alert) bool {
	others := []string{notify.Log{}.Name()}
	// If the record cannot be read, any receiver may be PagerDuty.
	_ = a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error {
		fleet, err := d.Begin(ctx).Fleet()
		if err != nil || fleet.Deployment == nil {
			return err
		}
		for _, receiver := range fleet.Deployment.Receivers {
			if receiver.Type != string(notify.PagerDuty) {
				others = append(others, receiver.Name)
			}
		}
		return nil
	})
	for name, delivery := range alert.Deliveries {
		if delivery.Revision > 0 && !delivery.Refused && !slices.Contains(others, name) {
			return true
		}
	}
	return false
}

// awaitTest returns the alert as it was last read. An interrupt ends only the wait, so that the alert is still resolved.
func (a *app) awaitTest(ctx context.Context, alert *state.Alert, wait time.Duration) (*state.Alert, error) {
	interrupted, stop := command.UntilInterrupted(ctx)
	defer stop()
	deadline := time.Now().Add(wait)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 4*time.Second) {
		select {
		case <-interrupted.Done():
			return alert, errors.New("interrupted before every receiver had answered")
		case <-time.After(min(pause, time.Until(deadline))):
		}
		var tried bool
		err := a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error {
			latest, done, err := d.Engine().CheckTest(ctx, alert.Key)
			alert, tried = cmp.Or(latest, alert), done
			return err
		})
		if err != nil || tried {
			return alert, err
		}
		if !time.Now().Before(deadline) {
			return alert, fmt.Errorf("the test alert was not delivered within %s: check that the scheduler, OnTick and OnAlert run, or raise --wait", wait)
		}
	}
}

func (a *app) reportTest(row alertRow) error {
	receivers := slices.Sorted(maps.Keys(row.Deliveries))
	if slices.Equal(receivers, []string{notify.Log{}.Name()}) {
		a.Warnf("only the log gets such an alert, and Cloud Monitoring unless it is info: check HOLDFAST_RECEIVERS, --severity, --for-project and --label")
	}
	err := a.Emit(row, func() {
		if len(receivers) > 0 {
			a.Out.Table([]string{"RECEIVER", "RESULT", "WHY"}, command.Each(receivers, func(name string) []terminal.Cell {
				return terminal.Row(name, row.Deliveries[name].State, row.Deliveries[name].Error)
			}))
		}
	})
	if failed := len(row.failures()); failed > 0 {
		return errors.Join(err, fmt.Errorf("%s did not take the test alert", humantext.Count(failed, "receiver", "receivers")))
	}
	return err
}

func (a *app) resolveTests(ctx context.Context, d connect.Deployment) error {
	alerts, err := d.OpenAlerts(ctx, resource.Ref{})
	if err != nil {
		return err
	}
	alerts = slices.DeleteFunc(alerts, func(alert *state.Alert) bool { return alert.Type != state.Test })
	for i, alert := range alerts {
		alerts[i], err = a.endTest(ctx, d, alert.Key)
		if err != nil {
			return err
		}
	}
	return a.Emit(command.Each(alerts, newAlertRow), func() { a.Out.Linef("Resolved %s.", humantext.Count(len(alerts), "test alert", "test alerts")) })
}

func (a *app) endTest(ctx context.Context, d connect.Deployment, key string) (*state.Alert, error) {
	alert, err := d.Engine().EndTest(ctx, key)
	if err == nil {
		a.publishInSandbox(ctx, alert)
	}
	return alert, err
}

// publishInSandbox publishes the alert as the next tick would, since no tick comes by itself on a sandbox's manual clock.
func (a *app) publishInSandbox(ctx context.Context, alert *state.Alert) {
	topics := bus.Topics{
		Project: a.HomeProject(), Emulator: a.Getenv("PUBSUB_EMULATOR_HOST"),
		Alerts: cmp.Or(a.Getenv("HOLDFAST_ALERTS_TOPIC"), "holdfast-alerts"),
	}
	if topics.Emulator == "" || a.Getenv("FIRESTORE_EMULATOR_HOST") == "" {
		return
	}
	local, err := bus.Open(ctx, topics)
	if err == nil {
		err = errors.Join(local.PublishAlerts(ctx, []*state.Alert{alert}), local.Close())
	}
	if err != nil {
		a.Warnf("the alert is left for the next tick: %v", err)
	}
}
