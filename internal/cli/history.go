package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// historyRows is how many operations the table shows unless told.
const historyRows = 50

// operationRow is the public shape of an operation.
type operationRow struct {
	state.Operation
	Resource string `json:"resource"`
}

func newOperationRow(op state.Operation) operationRow { return operationRow{op, op.String()} }

func (a *app) historyCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "history [REF]",
		Short: "List operations, with who made each and Holdfast's verdict",
		Long:  "List the operations of the last 90 days on everything, or on REF and its children, oldest first.",
		Example: `  holdfast history --limit 10
  holdfast history sql/acme-prod/orders -o json`,
		Args: takes(0, 1),
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if limit < 0 {
				return errors.New("--limit must be a number of operations, or 0 for all")
			}
			if !cmd.Flags().Changed("limit") && a.format == formatText {
				limit = historyRows
			}
			return nil
		},
		RunE: a.connectAbout(func(ctx context.Context, d deployment, ref resource.Ref) error {
			rows, cut, err := d.latestOperations(ctx, ref, limit)
			err = emitRows(a, rows, err, nothing("operations", ref), a.printOperations)
			if cut && a.format == formatText {
				a.notes.Linef("These are the latest %d; --limit 0 shows all.", limit)
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 0, "show only the latest `N`, or all for 0 (default 50 in a table, all in JSON)")
	return a.withHome(cmd)
}

// latestOperations also reports whether the limit left any out.
func (d deployment) latestOperations(ctx context.Context, ref resource.Ref, limit int) (rows []operationRow, cut bool, err error) {
	fetch := 0
	if limit > 0 {
		fetch = limit + 1
	}
	operations, err := d.History(ctx, ref, fetch)
	if cut = limit > 0 && len(operations) > limit; cut {
		operations = operations[1:]
	}
	return each(operations, func(op *state.Operation) operationRow { return newOperationRow(*op) }), cut, err
}

func (a *app) printOperations(rows []operationRow) {
	a.out.Operations(each(rows, func(row operationRow) state.Operation { return row.Operation }))
}
