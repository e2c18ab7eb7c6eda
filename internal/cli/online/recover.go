package online

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/service/clients"
	"github.com/holdfast/holdfast/internal/service/restorers"
	"github.com/holdfast/holdfast/internal/tools/restore"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// recoverFlags are the flags of holdfast recover that are not part of a restore.Request.
type recoverFlags struct {
	run, yes bool
	incident string
	parallel int

	terraform string
}

func (a *app) recoverCommand() *cobra.Command {
	var request restore.Request
	var flags recoverFlags
	var to command.Moment
	cmd := &cobra.Command{
		Use:   "recover [REF]",
		Short: "Say how to recover a lost resource or a whole incident, and with --run do it",
		Long: `Say how to recover REF or, if it exists, what would be left if it were deleted now. With --incident, say it for all that an
incident lost. Backups are read afresh, with your own credentials, and nothing is changed. Exits 2 if anything cannot be restored.

--run shows the steps, asks, and carries them out. What comes back has its last good configuration, without the recent changes
that weakened it, and takes its old name if that is free. It never deletes or overwrites anything, and can be run again if it
is interrupted. It exits 2 if it made only a copy, because --backup may lack the lost data or --via could not import.`,
		Example: `  holdfast recover sql/acme-prod/orders
  holdfast recover sql/acme-prod/orders --run
  holdfast recover sql/acme-prod/orders/databases/shop --run --via gs://acme-dumps
  holdfast recover sql/acme-prod/orders --to 2027-01-04T12:00:00Z --run
  holdfast recover --incident KEY --run`,
		Args: command.Takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkRecoverFlags(cmd, args, request.Via, flags); err != nil {
				return err
			}
			request.State, err = a.terraformState(flags.terraform)
			if err != nil {
				return err
			}
			if flags.incident != "" {
				return a.recoverIncident(cmd.Context(), request, flags)
			}
			request.Ref, err = resource.ParseRef(args[0])
			if err != nil {
				return suggestIncident(args[0], err)
			}
			if err := request.Ref.Check(); err != nil {
				return fmt.Errorf("%q names no resource: %w", args[0], err)
			}
			request.To = to.At.Truncate(time.Second)
			if cmd.Flags().Changed("to") && (to.IsDate || to.At.IsZero()) {
				return errors.New("--to takes a time with its zone, such as 2027-03-02T08:00:00Z, so that a second run means the same moment")
			}
			return a.recover(cmd.Context(), request, flags)
		},
	}
	set := cmd.Flags()
	set.BoolVar(&flags.run, "run", false, "carry the steps out, and wait for them")
	set.BoolVar(&flags.yes, "yes", false, "run without asking")
	set.StringVar(&flags.incident, "incident", "", "recover all that was lost in the incident of the alert with this `KEY`")
	set.IntVar(&flags.parallel, "parallel", 10, "how many resources of an incident to recover at once")
	set.Var(&to, "to", "copy a live instance as it was at this `TIME`, to a new instance")
	set.StringVar(&request.As, "as", "", "the `NAME` of the new instance, which must not exist")
	set.StringVar(&request.Backup, "backup", "", "restore the backup with this number, REF or full `NAME`, such as one in a vault, in place of the best route")
	set.StringArrayVar(&request.Keep, "keep", nil, "bring back the change to this `PATH`, although it would be left out; may be repeated")
	set.StringVar(&request.Via, "via", "", "put a database back into its instance through this `gs://BUCKET/PATH`")
	set.StringVar(&flags.terraform, "terraform", "", "print the blocks that hand it back to Terraform, given this `STATE` file or output of terraform show -json")
	set.StringVar(&request.Alert, "alert", "", "of several deletions under one name, recover the one whose alert has this `KEY`")
	set.BoolVar(&request.Deleted, "deleted", false, "recover the last one of this name to be deleted, although another has the name now")
	return a.WithHome(cmd)
}

var storageFolder = regexp.MustCompile(`^gs://[a-z0-9][a-z0-9._-]{1,220}[a-z0-9](/[^\s*?\[\]#]*)?$`)

func checkRecoverFlags(cmd *cobra.Command, args []string, via string, flags recoverFlags) error {
	given := cmd.Flags().Changed
	for _, name := range []string{"incident", "as", "backup", "via", "alert", "terraform"} {
		if given(name) && cmd.Flags().Lookup(name).Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	for _, pair := range [][2]string{
		{"incident", "as"}, {"incident", "backup"}, {"incident", "to"}, {"incident", "alert"}, {"incident", "deleted"}, {"to", "backup"}, {"to", "alert"}, {"to", "deleted"},
		{"to", "terraform"},
	} {
		if given(pair[0]) && given(pair[1]) {
			return fmt.Errorf("--%s does not go with --%s", pair[1], pair[0])
		}
	}
	switch {
	case given("incident") == (len(args) == 1):
		return errors.New("recover takes either a REF, such as sql/acme-prod/orders, or --incident with an alert's key")
	case flags.yes && !flags.run:
		return errors.New("--yes answers the question that --run asks: pass both, or neither")
	case flags.parallel < 1:
		return errors.New("--parallel must be 1 or more")
	case via != "" && !storageFolder.MatchString(via):
		return fmt.Errorf("--via takes a bucket of yours or a folder in it, as in gs://acme-dumps/recovery, and %q is neither", via)
	}
	return nil
}

// suggestIncident improves the error for an alert's key that was given in place of a REF.
func suggestIncident(arg string, err error) error {
	if kind, _, _ := strings.Cut(arg, "/"); slices.Contains(state.AlertTypes, state.AlertType(kind)) {
		return fmt.Errorf("%s is an alert's key, so put --incident before it", arg)
	}
	return err
}

func (a *app) recover(ctx context.Context, request restore.Request, flags recoverFlags) error {
	restorer, err := a.restorer(ctx, flags)
	if err != nil {
		return err
	}
	plan, err := restorer.Plan(ctx, request)
	for flags.run && err == nil && plan.Deleting {
		restorer.Progress(plan.Resource, "Waiting for the deletion to end.")
		if err := restorer.Wait(ctx); err != nil {
			return err
		}
		plan, err = restorer.Plan(ctx, request)
	}
	if err != nil {
		return err
	}
	switch lost := plan.Deleted || !request.To.IsZero(); {
	case flags.run && plan.Recovered && !lost:
		return a.Emit(plan, func() {
			a.Out.Linef("%s has been recovered already, so there is nothing to run.", plan.Resource)
			printByHand(a.Out, "Left to you", plan)
			printTerraform(a.Out, plan.Terraform)
		})
	case flags.run && !lost:
		return errors.New(strings.Join(append([]string{plan.Resource + " has not been deleted, so there is nothing to run."}, plan.Warnings...), " "))
	case flags.run && plan.Route == cloud.Vault && !plan.Recovered:
		return errors.New(plan.Summary)
	case flags.run && len(plan.Steps) > 0:
		return a.runPlan(ctx, restorer, plan, flags)
	}
	err = a.Emit(plan, func() {
		printSteps(a.Out, plan)
		if len(plan.Steps) > 0 {
			a.Out.Gap()
			a.Out.Linef("To take them all: %s", plan.Command())
		}
		printByHand(a.Out, "Left to you", plan)
		printTerraform(a.Out, plan.Terraform)
	})
	if err == nil && plan.Route == cloud.NoRoute && !plan.Recovered {
		return command.ErrFindings
	}
	return err
}

func (a *app) runPlan(ctx context.Context, restorer restore.Restorer, plan *restore.Plan, flags recoverFlags) error {
	printSteps(a.Notes, plan)
	a.Notes.Gap()
	if err := a.Confirm(flags.yes, "nothing was sent"); err != nil {
		return err
	}
	shown, route := plan.Warnings, plan.Route
	err := a.runInterruptibly(ctx, func(ctx context.Context) error { return restorer.Run(ctx, plan) }, plan.Command(), plan)
	if err != nil && !plan.Recovered {
		printWarnings(a.Notes, newWarnings(plan, shown))
		return err
	}
	err = errors.Join(err, a.Emit(plan, func() {
		a.Out.Styledf(outcomeStyle(plan), "%s", plan.Outcome())
		if plan.Route != route {
			a.Out.Styledf(terminal.Yellow, "%s", plan.Summary)
		}
		printWarnings(a.Out, newWarnings(plan, shown))
		printByHand(a.Out, "Left to you", plan)
		printTerraform(a.Out, plan.Terraform)
	}))
	if err == nil && plan.FellShort() {
		return command.ErrFindings
	}
	return err
}

// newWarnings returns the warnings that were not shown before the run.
func newWarnings(plan *restore.Plan, shown []string) []string {
	return slices.DeleteFunc(slices.Clone(plan.Warnings), func(warning string) bool { return slices.Contains(shown, warning) })
}

// runInterruptibly runs the plans, and says what each leaves behind if a failure or Ctrl-C ends it early. again is the command that goes on.
func (a *app) runInterruptibly(ctx context.Context, run func(context.Context) error, again string, plans ...*restore.Plan) error {
	ctx, stop := command.UntilInterrupted(ctx)
	defer stop()
	err := run(ctx)
	for _, plan := range plans {
		endedEarly := err != nil || ctx.Err() != nil || plan.Error != ""
		if left := plan.Unfinished(); endedEarly && left != "" {
			a.Notes.Styledf(terminal.Yellow, "%s", left)
		}
	}
	if ctx.Err() == nil {
		return err
	}
	return errors.New("it was interrupted. To finish, run: " + again)
}

func (a *app) restorer(ctx context.Context, flags recoverFlags) (restore.Restorer, error) {
	restorer := restore.Restorer{Now: a.Clock, Methods: restorers.All}
	if a.HasHome() || flags.run || flags.incident != "" {
		restorer.Connect = func(ctx context.Context, work func(context.Context, *store.Store, time.Time) error) error {
			return a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error { return work(ctx, d.Store, d.Now) })
		}
	} else {
		a.Notes.Linef("No deployment is named, so this goes by Google's records alone.")
		restorer.Connect = func(context.Context, func(context.Context, *store.Store, time.Time) error) error { return nil }
	}
	var access clients.Access
	if flags.run {
		access = clients.Access{Writable: resource.Everywhere(), Recovers: true}
	}
	live, err := a.GoogleWith(ctx, access)
	restorer.Services, restorer.Secrets, restorer.Dependencies = live.Services, live.Secrets, live.Dependencies

	pause := 5 * time.Second
	if a.Getenv("HOLDFAST_SANDBOX") != "" {
		pause = 30 * time.Millisecond
	}
	restorer.Wait = func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
			return nil
		}
	}
	restorer.Progress = progressLines(a.Notes, flags.incident != "")
	return restorer, err
}
