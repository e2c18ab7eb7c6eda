package deployed

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// historyRows is how many operations the table shows without --limit.
const historyRows = 50

func (a *app) historyCommand() *cobra.Command {
	var search state.Search
	var since, until command.Moment
	cmd := &cobra.Command{
		Use:   "history [REF]",
		Short: "List who changed what, from which value to which",
		Long: `List the operations on everything, or on REF and its children, oldest first. They are kept for history_days, 400 by default.
WHEN is a time with its zone, a date in UTC, or a length of time before now, such as 7d. --until takes in the whole of a date.`,
		Example: `  holdfast history --since 7d --principal dev@example.com
  holdfast history sql/acme-prod/orders -o json
  holdfast history --since 2027-01-01 --until 2027-03-31 -o csv
  holdfast history --edits`,
		Args: command.Takes(0, 1),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if search.Limit < 0 {
				return errors.New("--limit must be a number of operations, or 0 for all")
			}
			if !cmd.Flags().Changed("limit") && a.Format == command.FormatText {
				search.Limit = historyRows
			}
			return nil
		},
		RunE: a.ConnectWithRef(func(ctx context.Context, d connect.Deployment, ref resource.Ref) error {
			search.Ref, search.Since, search.Until = ref, since.Start(d.Now), until.End(d.Now)
			search.Principal = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(search.Principal), "user:"), "serviceAccount:")
			if !search.Until.IsZero() && !search.Since.Before(search.Until) {
				return fmt.Errorf("--since %s is not before --until %s", terminal.Time(search.Since), terminal.Time(search.Until))
			}
			if err := a.warnIfExpired(ctx, d, search.Since); err != nil {
				return err
			}
			return a.printHistory(ctx, d, search)
		}),
	}
	cmd.Flags().IntVar(&search.Limit, "limit", 0, "show only the latest `N`, or all for 0 (default 50 in a table, otherwise all)")
	cmd.Flags().Var(&since, "since", "leave out what began before this")
	cmd.Flags().Var(&until, "until", "leave out what began after this")
	cmd.Flags().StringVar(&search.Principal, "principal", "", "show only what this `EMAIL` did")
	cmd.Flags().StringVar(&search.Project, "project", "", "show only what was done in this `PROJECT`")
	cmd.Flags().BoolVar(&search.Edits, "edits", false, "list changes to documents instead")
	a.WithExtraFormat(a.WithHome(cmd), command.FormatCSV, "csv for a spreadsheet")
	return cmd
}

// warnIfExpired warns if the search begins earlier than the deployment keeps history.
func (a *app) warnIfExpired(ctx context.Context, d connect.Deployment, since time.Time) error {
	if since.IsZero() {
		return nil
	}
	fleet, err := d.Begin(ctx).Fleet()
	if err != nil {
		return err
	}
	if oldest := d.Now.AddDate(0, 0, -fleet.HistoryDays()); since.Before(oldest) {
		a.Warnf("history is kept for %s, so rows from before %s may have gone", humantext.Count(fleet.HistoryDays(), "day", "days"), oldest.Format(time.DateOnly))
	}
	return nil
}

func (a *app) printHistory(ctx context.Context, d connect.Deployment, search state.Search) error {
	operations, cut, err := latestOperations(ctx, d, search)
	if a.Format == command.FormatCSV && (err == nil || len(operations) > 0) {
		return errors.Join(err, terminal.OperationsCSV(a.Stdout, operations))
	}
	none := emptyMessage("operations", search.Ref)
	if search.Edits {
		none = emptyMessage("edits", search.Ref)
	}
	if search != (state.Search{Ref: search.Ref, Edits: search.Edits, Limit: search.Limit}) {
		none = "Nothing in the history fits."
	}
	rows := command.Each(operations, command.NewOperationRow)
	err = command.EmitRows(a.App, rows, err, none, func([]command.OperationRow) { a.Out.Operations(operations) })
	if cut && a.Format == command.FormatText {
		a.Notes.Linef("These are the latest %d; --limit 0 shows all.", search.Limit)
	}
	return err
}

// latestOperations runs the search, and reports whether its limit left any operations out.
func latestOperations(ctx context.Context, d connect.Deployment, search state.Search) (_ []state.Operation, cut bool, _ error) {
	limit := search.Limit
	if limit > 0 {
		search.Limit++
	}
	operations, err := d.Search(ctx, search)
	cut = limit > 0 && len(operations) > limit
	if cut {
		operations = operations[1:]
	}
	return command.Each(operations, func(op *state.Operation) state.Operation { return *op }), cut, err
}
