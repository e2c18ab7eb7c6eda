package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// historyRows is how many operations the table shows unless told.
const historyRows = 50

// operationRow is the public shape of an operation.
type operationRow struct {
	state.Operation
	Resource string         `json:"resource"`
	Changes  []state.Change `json:"changes"`
}

func newOperationRow(op state.Operation) operationRow {
	row := operationRow{op, op.String(), orEmpty(op.Changes)}
	if op.Document != "" && op.Kind == "" {
		row.Resource = ""
	}
	return row
}

func (a *app) historyCommand() *cobra.Command {
	var search state.Search
	var since, until moment
	cmd := &cobra.Command{
		Use:   "history [REF]",
		Short: "List who changed what, from which value to which",
		Long: `List the operations of the last 90 days on everything, or on REF and its children, oldest first.
WHEN is a time with its zone, a date in UTC, or a length of time before now, such as 7d. --until takes in the whole of a date.`,
		Example: `  holdfast history --since 7d --principal dev@example.com
  holdfast history sql/acme-prod/orders -o json
  holdfast history --since 2027-01-01 --until 2027-03-31 -o csv
  holdfast history --edits`,
		Args: takes(0, 1),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if search.Limit < 0 {
				return errors.New("--limit must be a number of operations, or 0 for all")
			}
			if !cmd.Flags().Changed("limit") && a.format == formatText {
				search.Limit = historyRows
			}
			return nil
		},
		RunE: a.connectAbout(func(ctx context.Context, d deployment, ref resource.Ref) error {
			now, err := a.clock(ctx)
			if err != nil {
				return err
			}
			search.Ref, search.Since, search.Until = ref, since.start(now), until.end(now)
			search.Principal = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(search.Principal), "user:"), "serviceAccount:")
			if !search.Until.IsZero() && !search.Since.Before(search.Until) {
				return fmt.Errorf("--since %s is not before --until %s", terminal.Time(search.Since), terminal.Time(search.Until))
			}
			if !search.Since.IsZero() && now.Sub(search.Since) > store.HistoryKept {
				a.warnf("history is kept for 90 days, so rows from before %s may have gone", now.Add(-store.HistoryKept).Format(time.DateOnly))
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
	a.alsoAs(a.withHome(cmd), formatCSV, "csv for a spreadsheet")
	return cmd
}

func (a *app) printHistory(ctx context.Context, d deployment, search state.Search) error {
	rows, cut, err := d.latestOperations(ctx, search)
	if a.format == formatCSV && (err == nil || len(rows) > 0) {
		return errors.Join(err, terminal.OperationsCSV(a.Stdout, operationsOf(rows)))
	}
	none := nothing(map[bool]string{false: "operations", true: "edits"}[search.Edits], search.Ref)
	if search != (state.Search{Ref: search.Ref, Edits: search.Edits, Limit: search.Limit}) {
		none = "Nothing in the history fits."
	}
	err = emitRows(a, rows, err, none, a.printOperations)
	if cut && a.format == formatText {
		a.notes.Linef("These are the latest %d; --limit 0 shows all.", search.Limit)
	}
	return err
}

// latestOperations also reports whether the limit left any out.
func (d deployment) latestOperations(ctx context.Context, search state.Search) (rows []operationRow, cut bool, err error) {
	limit := search.Limit
	if limit > 0 {
		search.Limit++
	}
	operations, err := d.Search(ctx, search)
	if cut = limit > 0 && len(operations) > limit; cut {
		operations = operations[1:]
	}
	return each(operations, func(op *state.Operation) operationRow { return newOperationRow(*op) }), cut, err
}

func (a *app) printOperations(rows []operationRow) { a.out.Operations(operationsOf(rows)) }

func operationsOf(rows []operationRow) []state.Operation {
	return each(rows, func(row operationRow) state.Operation { return row.Operation })
}
