package online

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/restorers"
	"github.com/holdfast/holdfast/internal/tools/drill"
)

type drillFlags struct {
	drill.Options
	network      string
	olderThan    command.Length
	yes, cleanup bool
}

func (a *app) drillCommand() *cobra.Command {
	flags := drillFlags{Options: drill.Options{TimeLimit: 6 * time.Hour}}
	cmd := &cobra.Command{
		Use:   "drill REF... --scratch-project PROJECT",
		Short: "Prove that backups restore, on copies in a scratch project",
		Long: `Restore each instance's newest successful backup into the scratch project, check the copy, record the result and delete the copy.
A REF may be a pattern. Replicas are skipped, and the sources are only read. It shows the hourly cost and asks first. Exits 2 if any drill fails.

A drill passes if the copy runs, has the databases and users that the source had, and --check exits 0. Without --check, no row is read.
It deletes only a copy that it can prove it made, and that nobody else has changed. Each run also removes what a killed run left.`,
		Example: `  holdfast drill sql/acme-prod/orders --scratch-project acme-drills
  holdfast drill 'sql/*-prod/*' --scratch-project acme-drills --older-than 30d --check ./smoke-test --yes -o json
  holdfast drill --cleanup --scratch-project acme-drills`,
		Args: command.Takes(0, command.Unlimited),
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if err := checkDrillFlags(cmd, patterns, flags); err != nil {
				return err
			}
			return a.drill(cmd.Context(), patterns, flags)
		},
	}
	set := cmd.Flags()
	set.StringVar(&flags.Project, "scratch-project", "", "the `PROJECT` to make the copies in, which may not be a source's")
	set.StringVar(&flags.network, "network", "", "give the copies this private `NETWORK`, which production must not use, in place of a public address")
	set.StringVar(&flags.Check, "check", "", "run this `COMMAND` on each copy, with HOLDFAST_DRILL_CONNECTION and HOLDFAST_DRILL_SOURCE set")
	set.Var(&flags.olderThan, "older-than", "skip the instances whose last drill passed within this time, such as 30d")
	set.IntVar(&flags.Parallel, "parallel", 10, "how many copies may exist at once")
	set.Var((*command.Length)(&flags.TimeLimit), "time-limit", "fail a drill whose restore and check take longer than this")
	set.BoolVar(&flags.cleanup, "cleanup", false, "drill nothing, and only remove what earlier runs left")
	set.BoolVar(&flags.yes, "yes", false, "run without asking")
	return a.WithHome(cmd)
}

func checkDrillFlags(cmd *cobra.Command, patterns []string, flags drillFlags) error {
	for _, name := range []string{"check", "network"} {
		if cmd.Flags().Changed(name) && strings.TrimSpace(cmd.Flag(name).Value.String()) == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	switch {
	case flags.cleanup == (len(patterns) > 0):
		return errors.New("drill takes either REFs or patterns, such as sql/acme-prod/orders, or --cleanup")
	case flags.Project == "":
		return errors.New("no scratch project is named: pass --scratch-project, with a project that holds nothing else")
	case flags.Parallel < 1:
		return errors.New("--parallel must be 1 or more")
	}
	return drill.ValidateCheck(flags.Check)
}

func (a *app) drill(ctx context.Context, patterns []string, flags drillFlags) error {
	if !a.HasHome() {
		return errors.New("a drill deletes only by its own record, so it needs a deployment to keep that in: pass --home-project or set HOLDFAST_PROJECT")
	}
	restorer, err := a.restorer(ctx, recoverFlags{})
	if err != nil {
		return err
	}
	endpoints, err := a.Endpoints()
	if err != nil {
		return err
	}
	endpoint := endpoints[restorers.ScratchVariable]
	scratch, err := restorers.OpenScratch(ctx, endpoint, flags.Project, flags.network)
	if err != nil {
		return err
	}
	restorer.Progress, flags.Caller = progressLines(a.Notes, true), endpoint.Identity
	runner := drill.New(restorer, scratch, flags.Options)
	plan, err := runner.Plan(ctx, patterns, time.Duration(flags.olderThan))
	if err != nil {
		return err
	}
	printDrillPlan(a.Notes, plan, flags, scratch.CostBasis())
	if len(plan.Sources)+len(plan.Leftovers) > 0 {
		if err := a.Confirm(flags.yes, "nothing was sent"); err != nil {
			return errors.Join(append(plan.Unread, err)...)
		}
	}
	running, stop := command.UntilInterrupted(ctx)
	results := runner.Run(running, plan)
	interrupted := running.Err() != nil
	stop()
	runner.GiveUp(ctx, results)
	return a.concludeDrills(plan, results, flags, interrupted)
}

// concludeDrills prints the results. A failed drill decides the exit code, and any other trouble is then printed beside it.
func (a *app) concludeDrills(plan *drill.Plan, results []drill.Result, flags drillFlags, interrupted bool) error {
	problems, retry := plan.Unread, false
	for _, leftover := range plan.Leftovers {
		switch {
		case leftover.Left == "":
			a.Notes.Linef("%s, which an earlier run left, is gone.", leftover.Copy)
		case flags.cleanup:
			problems = append(problems, fmt.Errorf("%s was not deleted: %s", leftover.Copy, leftover.Left))
		default:
			a.Warnf("%s, which an earlier run left, was not deleted: %s", leftover.Copy, leftover.Left)
		}
	}
	for _, result := range results {
		if result.Left != "" && result.Copy != "" {
			problems, retry = append(problems, fmt.Errorf("%s was not deleted: %s", result.Copy, result.Left)), true
		}
		if result.Unrecorded != nil && !interrupted {
			problems = append(problems, fmt.Errorf("no result is recorded for %s: %w", result.Resource, result.Unrecorded))
		}
	}
	if interrupted {
		problems = append(problems, errors.New("the run was interrupted"))
	}
	results = slices.DeleteFunc(results, func(result drill.Result) bool { return result.Outcome == "" })
	problems = append(problems, a.Emit(command.OrEmpty(results), func() { printDrillResults(a.Out, results) }))
	if len(results) > 0 && flags.Check == "" {
		a.Notes.Linef("Without --check, no row was read: a pass shows only that the copy ran, and had its databases and users.")
	}
	if retry {
		a.Notes.Linef("A copy is billed until it is deleted, and an unfinished one may be as open as its source. To delete it: holdfast drill --cleanup --scratch-project %s", flags.Project)
	}
	err := errors.Join(problems...)
	if !interrupted && slices.ContainsFunc(results, func(result drill.Result) bool { return result.Outcome == state.DrillOutcomeFailed }) {
		a.PrintError(err)
		return command.ErrFindings
	}
	return err
}
