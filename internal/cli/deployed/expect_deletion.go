package deployed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/tfplan"
)

func (a *app) expectDeletionCommand() *cobra.Command {
	hold := &holdFlags{Hold: resource.Hold{Deletion: true}}
	var plan string
	var including []string
	cmd := &cobra.Command{
		Use:   "expect-deletion REF|--plan PLAN --for LENGTH",
		Short: "Announce one deletion, so that it raises no alert",
		Long: `Announce one deletion of REF. It also holds the resource, so deletion protection is not put back.
Run it before the deletion begins: it does not cover one that has begun.
--plan announces each deletion in what terraform show -json prints. If one is of a critical primary instance, cluster
or database that no --including covers, nothing is announced. A restore over an instance, and the loss of a project or a key,
always need --including. They are never announced, so they still alert.`,
		Example: `  holdfast expect-deletion sql/acme-prod/orders --for 2h --by terraform@acme-ci.iam.gserviceaccount.com
  holdfast expect-deletion --plan plan.json --for 3h --including sql/acme-prod/orders`,
	}
	cmd.Flags().StringSliceVar(&hold.By, "by", nil, "expect it only from this `EMAIL` (repeatable)")
	cmd.Flags().StringVar(&plan, "plan", "", "announce the deletions in this Terraform `PLAN`, as JSON")
	cmd.Flags().StringArrayVar(&including, "including", nil, "with --plan, a REF or `PATTERN` that may be lost although it is critical (repeatable)")
	a.withHold(hold, cmd)
	orPlan(cmd, &plan, func(ctx context.Context) error { return a.announcePlan(ctx, plan, *hold, including) })
	return cmd
}

// deletionsIn returns a row for each watched resource that the plan deletes by a call of its own.
func deletionsIn(rows []command.ReviewRow) []command.ReviewRow {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row command.ReviewRow) bool { return !row.Deletes() })
	return slices.CompactFunc(rows, func(a, b command.ReviewRow) bool { return a.Ref == b.Ref })
}

func checkIncluding(patterns []string) error {
	// The patterns for watched resources have the form of the Config's, so they are checked by decoding a Config.
	watched := slices.DeleteFunc(slices.Clone(patterns), resource.IsTerraformDependencyPattern)
	config := map[string]any{"kind": "Config", "critical": command.Each(watched, func(p string) any { return p })}
	if resource.Decode("", time.Time{}, config).Err != nil {
		return errors.New("--including takes a REF, a pattern such as sql/acme-prod/orders-*, or a project or key as review names it")
	}
	return nil
}

// refusal returns an error if an assessed row that destroys something needs an --including that was not given.
func refusal(row command.ReviewRow, including []string) error {
	if row.IsCoveredBy(including) {
		return nil
	}
	isPrimaryData := !row.Replica && (row.IsRoot() || cloud.HoldsData(row.Kind))
	var why string
	switch {
	case row.Action == tfplan.Overwrite:
		why = " with a backup"
	case row.TakesBackups():
		why = ", and with it the data and backups that depend on it"
	case *row.Critical && (isPrimaryData || row.IsDependency()):
		why = ", which is critical because " + row.ImportanceReason
	default:
		return nil
	}
	return fmt.Errorf("the plan would %s %s%s: if that is meant, add --including %[2]s", row.Verb(), row.Resource, why)
}

// announcePlan stores a copy of hold for each of the plan's deletions. If any is refused, none is stored.
func (a *app) announcePlan(ctx context.Context, path string, hold holdFlags, including []string) error {
	if err := checkIncluding(including); err != nil {
		return err
	}
	rows, err := a.ReadPlan(path)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row command.ReviewRow) bool { return !row.Destroys() })
	return a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error {
		if err := d.Assess(ctx, rows); err != nil {
			return err
		}
		var documents []resource.Document
		refusals := command.Each(rows, func(row command.ReviewRow) error { return refusal(row, including) })
		for _, row := range deletionsIn(rows) {
			doc := hold.document(row.Ref, d.Now)
			documents, refusals = append(documents, doc), append(refusals, doc.Err)
		}
		if err := errors.Join(refusals...); err != nil {
			return errors.Join(err, errors.New("nothing was announced"))
		}
		if _, err := d.Apply(ctx, documents); err != nil {
			return err
		}
		none := "The plan deletes nothing."
		for _, row := range rows {
			if !row.Deletes() {
				a.Warnf("the plan would %s %s. That cannot be announced, so no alert on it is suppressed", row.Verb(), row.Resource)
				none = "Nothing was announced."
			}
		}
		return command.EmitRows(a.App, command.Each(documents, newHoldRow), nil, none, func(holds []holdRow) {
			for _, row := range holds {
				a.Out.Linef("%s", row.sentence())
			}
		})
	})
}

// releasePlan revokes the announcements of the plan's deletions, and leaves every other hold and alert as it is.
func (a *app) releasePlan(ctx context.Context, path string) error {
	rows, err := a.ReadPlan(path)
	if err != nil {
		return err
	}
	rows = deletionsIn(rows)
	return a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error {
		var documents []resource.Document
		for _, row := range rows {
			if err := d.Engine().RevokeAnnouncements(ctx, row.Ref); err != nil {
				return err
			}
			documents = append(documents, resource.Document{Kind: resource.KindHold, Target: row.Ref, Hold: &resource.Hold{Deletion: true}})
		}
		effects, err := d.Remove(ctx, documents)
		if err != nil || len(rows) == 0 {
			return command.EmitRows(a.App, []effectRow{}, err, "The plan has no deletion to release.", nil)
		}
		return a.printEffects(documents, effects, nil)
	})
}

// orPlan lets a command take --plan in place of its REF.
func orPlan(cmd *cobra.Command, plan *string, run func(context.Context) error) {
	onRef := cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *plan != "" {
			return command.Takes(0, 0)(cmd, args)
		}
		if cmd.Flags().Changed("including") {
			return errors.New("--including goes with --plan")
		}
		return command.Takes(1, 1)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *plan != "" {
			return run(cmd.Context())
		}
		return onRef(cmd, args)
	}
}
