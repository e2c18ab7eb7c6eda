package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/cli/restore"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/cloudsql"
	"github.com/holdfast/holdfast/internal/google/store"
)

func (a *app) recoverCommand() *cobra.Command {
	var request restore.Request
	var run, yes bool
	cmd := &cobra.Command{
		Use:   "recover REF",
		Short: "Say how to get a deleted resource back, and with --run do it",
		Long: `Say how to get REF back or, if it exists, what would be left if it were deleted now. Backups are read afresh, with your own
credentials, and nothing is changed. Exits 2 if there is no way back.

--run shows the steps, asks, and carries them out. An instance or database is restored to a new instance; a cluster, pool or user
is built again under its old name. It never deletes or overwrites anything, and can be run again if it is interrupted.`,
		Example: `  holdfast recover sql/acme-prod/orders
  holdfast recover sql/acme-prod/orders --run --as orders-2
  holdfast recover gke/acme-prod/europe-west1/apps/pools/web --run --yes`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Ref, err = resource.ParseRef(args[0]); err != nil {
				return err
			}
			if err := request.Ref.Check(); err != nil {
				return fmt.Errorf("%q names no resource: %w", args[0], err)
			}
			if yes && !run {
				return errors.New("--yes answers the question that --run asks: pass both, or neither")
			}
			return a.recover(cmd.Context(), request, run, yes)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&run, "run", false, "carry the steps out, and wait for them")
	flags.BoolVar(&yes, "yes", false, "run without asking")
	flags.StringVar(&request.As, "as", "", "the `NAME` of the new instance, which must not exist")
	flags.StringVar(&request.Backup, "backup", "", "restore the backup with this full `NAME`, such as one in a vault, in place of the best route")
	flags.BoolVar(&request.Deleted, "deleted", false, "recover the last one of this name to be deleted, although another has the name now")
	return a.withHome(cmd)
}

func (a *app) recover(ctx context.Context, request restore.Request, run, yes bool) error {
	restorer, err := a.restorer(ctx, run)
	if err != nil {
		return err
	}
	plan, err := restorer.Plan(ctx, request)
	for run && err == nil && plan.Deleting {
		restorer.Progress("Waiting for the deletion to end.")
		if err = restorer.Wait(ctx); err == nil {
			plan, err = restorer.Plan(ctx, request)
		}
	}
	switch {
	case err != nil:
		return err
	case run && plan.Recovered && !plan.Deleted:
		return a.emit(plan, func() { a.out.Linef("%s has been recovered already, so there is nothing to run.", plan.Resource) })
	case run && !plan.Deleted:
		return errors.New(strings.Join(append([]string{plan.Resource + " has not been deleted, so there is nothing to run."}, plan.Warnings...), " "))
	case run && plan.Route == cloud.Vault && !plan.Recovered:
		return errors.New(plan.Summary)
	case run && len(plan.Steps) > 0:
		printSteps(a.notes, plan)
		a.notes.Gap()
		if err := a.confirm(yes, "nothing was sent"); err != nil {
			return err
		}
		shown := len(plan.Warnings)
		if err := restorer.Run(ctx, plan); err != nil {
			return err
		}
		return a.emit(plan, func() {
			a.out.Styledf(report.Green, "%s is back, in %s.", plan.Resource, plan.Target)
			printWarnings(a.out, plan.Warnings[shown:])
			printByHand(a.out, plan)
		})
	}
	err = a.emit(plan, func() {
		if printSteps(a.out, plan); len(plan.Steps) > 0 {
			a.out.Gap()
			a.out.Linef("To take them all: %s", plan.Steps[len(plan.Steps)-1].Command)
		}
		printByHand(a.out, plan)
	})
	if err == nil && plan.Route == cloud.NoRoute && !plan.Recovered {
		return errDiffers
	}
	return err
}

func (a *app) restorer(ctx context.Context, run bool) (restore.Restorer, error) {
	restorer := restore.Restorer{Now: a.clock}
	if a.hasHome() || run {
		restorer.Connect = func(ctx context.Context, work func(context.Context, *store.Store, time.Time) error) error {
			return a.connect(ctx, func(ctx context.Context, d deployment) error { return work(ctx, d.Store, d.now) })
		}
	} else {
		a.notes.Linef("No deployment is named, so this goes by Google's records alone.")
	}
	var writable resource.Writable
	if run {
		writable = resource.Everywhere()
	}
	live, err := a.googleWith(ctx, writable, cloudsql.RestoreRoutes...)
	restorer.Services, restorer.Secrets = live.services, live.secrets

	pause, began, said, saidAt := 5*time.Second, time.Now(), "", time.Now()
	if a.Getenv("HOLDFAST_SANDBOX") != "" {
		pause = 100 * time.Millisecond
	}
	restorer.Wait = func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			return nil
		}
	}
	restorer.Progress = func(news string) {
		if news != said || time.Since(saidAt) > 30*time.Second {
			said, saidAt = news, time.Now()
			a.notes.Linef("%6s  %s", time.Since(began).Round(time.Second), news)
		}
	}
	return restorer, err
}

func printSteps(p *report.Printer, plan *restore.Plan) {
	p.Styledf(report.Bold, "%s: %s", plan.Resource, plan.Route)
	p.Linef("%s", plan.Summary)
	printWarnings(p, plan.Warnings)
	for i, step := range plan.Steps {
		if i == 0 {
			p.Heading("Steps")
		}
		if p.Linef("  %d. %s", i+1, step.What); step.Command != plan.Steps[len(plan.Steps)-1].Command {
			p.Linef("     %s", step.Command)
		}
	}
}

func printWarnings(p *report.Printer, warnings []string) {
	for _, warning := range warnings {
		p.Styledf(report.Yellow, "%s", warning)
	}
}

func printByHand(p *report.Printer, plan *restore.Plan) {
	for i, step := range plan.ByHand {
		if i == 0 {
			p.Heading("Left to you")
		}
		if p.Linef("  - %s", step.What); step.Command != "" {
			p.Linef("    %s", step.Command)
		}
	}
}
