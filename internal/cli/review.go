package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/tfplan"
)

// reviewRow adds what a deployment knows, if one is named.
type reviewRow struct {
	tfplan.Row
	Importance       importance.Level `json:"importance,omitempty"`
	ImportanceReason string           `json:"importanceReason,omitempty"`
	// Critical is whether its deletion would page.
	Critical *bool `json:"critical,omitempty"`
	// Route is what its settings would leave, once all of the plan had been applied.
	Route cloud.Route `json:"route,omitempty"`
}

func (a *app) reviewCommand() *cobra.Command {
	cmd := a.withHome(&cobra.Command{
		Use:   "review PLAN",
		Short: "Say what a Terraform plan would destroy or weaken",
		Long: `Read what terraform show -json prints of a plan, from a file or - for standard input. Say what it would delete or replace, what
forces that and what goes with it, and which safeguards it takes away. It needs no credentials, and prints no secret. If a deployment
is named, it adds what is critical and what could be got back. Exits 2 if there is anything to say, else 0.`,
		Example: `  terraform plan -out=plan && terraform show -json plan | holdfast review -
  holdfast review plan.json -o markdown --home-project acme-ops`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			rows, err := a.readPlan(args[0])
			if err == nil && a.hasHome() && len(rows) > 0 {
				err = a.connect(cmd.Context(), func(ctx context.Context, d deployment) error { return d.weigh(ctx, rows) })
			}
			if err != nil {
				return err
			}
			if err := a.emit(rows, func() { a.printReview(rows) }); err != nil || len(rows) == 0 {
				return err
			}
			return errDiffers
		},
	})
	a.alsoAs(cmd, formatMarkdown, "markdown for a pull request")
	return cmd
}

func (a *app) readPlan(path string) ([]reviewRow, error) {
	review, err := tfplan.Read(path, a.Stdin)
	a.warnEach(review.Warnings)
	return each(review.Rows, func(row tfplan.Row) reviewRow { return reviewRow{Row: row} }), err
}

// weigh adds to each row whether the resource's deletion would page, and the way back from it.
func (d deployment) weigh(ctx context.Context, rows []reviewRow) error {
	deletes := func(fits func(resource.Ref) bool) bool {
		return slices.ContainsFunc(rows, func(row reviewRow) bool { return row.Deletes() && fits(row.Ref) })
	}
	var gone []resource.Ref
	for _, row := range rows {
		if row.Action == tfplan.Delete {
			gone = append(gone, row.Ref)
		}
	}
	tx := d.Begin(ctx)
	for i, row := range rows {
		stored, err := tx.Family(row.Root())
		if err != nil {
			return err
		}
		// A plan may be older than a promotion.
		if m := stored.Member(row.Ref); row.IsRoot() && m != nil && m.Live != nil && m.Live.Role == "" {
			row.Replica, rows[i].Replica = false, false
		}
		weight, pages := decide.Weigh(stored, decide.Planned{Ref: row.Ref, Replica: row.Replica, Others: gone, Labels: row.Labels}, d.now)
		rows[i].Importance, rows[i].ImportanceReason, rows[i].Critical = weight.Level, weight.Reason, &pages
		root := stored.Member(row.Root())
		switch {
		case !row.Deletes() || row.Replica:
		case !row.Kind.Definition().HoldsData:
			rows[i].Route = cloud.Rebuild
		case root != nil && root.Live != nil && root.Deletion() == nil:
			rows[i].Route = recovery.ByPlan(root.Live.Retention,
				deletes(func(ref resource.Ref) bool { return ref == row.Root() }),
				deletes(func(ref resource.Ref) bool {
					return !ref.IsRoot() && ref.Within(row.Root()) && ref.Kind.Definition().HoldsData
				}))
		}
	}
	return nil
}
