package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// allowanceRow is a hold or an exemption.
type allowanceRow struct {
	Kind     resource.Kind `json:"kind"`
	Resource string        `json:"resource"`
	Until    time.Time     `json:"until"`
	Reason   string        `json:"reason"`
	Deletion bool          `json:"deletion"`
	By       []string      `json:"by"`
	Policy   string        `json:"policy,omitempty"`
	Rules    []string      `json:"rules,omitempty"`
	StoredAt time.Time     `json:"storedAt"`
	StoredBy string        `json:"storedBy,omitempty"`
	Ended    bool          `json:"ended"`
}

func (a *app) holdsCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:     "holds",
		Short:   "List the holds, announced deletions and exemptions",
		Long:    "List all that keeps Holdfast from saying or doing something, with who stored it, the soonest to end first.",
		Example: "  holdfast holds",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.connect(cmd.Context(), func(ctx context.Context, d deployment) error {
				rows, err := d.allowances(ctx, all)
				return emitRows(a, rows, err, "No hold or exemption is in force.", a.printAllowances)
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "also list those that have ended")
	return a.withHome(cmd)
}

func (d deployment) allowances(ctx context.Context, all bool) (rows []allowanceRow, err error) {
	documents, err := d.OfKinds(ctx, resource.KindHold, resource.KindExemption)
	tx := d.Begin(ctx)
	for _, doc := range documents {
		row := allowanceRow{Kind: doc.Kind, StoredAt: doc.StoredAt.UTC(), By: []string{}}
		switch h, e := doc.Hold, doc.Exemption; {
		case h != nil:
			row.Resource, row.Until, row.Reason, row.Deletion, row.By = h.Resource.String(), h.Until, h.Reason, h.Deletion, orEmpty(h.By)
		case e != nil:
			row.Resource, row.Until, row.Reason, row.Policy, row.Rules = e.Resource, e.Until, e.Reason, e.Policy, e.Rules
		default:
			err = errors.Join(err, fmt.Errorf("desired/%s is an invalid %s: %w", doc.ID, doc.Kind, doc.Err))
			continue
		}
		if row.Ended = !row.Until.After(d.now); row.Ended && !all {
			continue
		}
		if edit, err := tx.Edit(doc.ID); err == nil {
			row.StoredBy = edit.By
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b allowanceRow) int { return a.Until.Compare(b.Until) })
	return rows, err
}

func (a *app) printAllowances(rows []allowanceRow) {
	a.out.Table([]string{"RESOURCE", "WHAT", "UNTIL", "STORED BY", "REASON"}, each(rows, func(row allowanceRow) []report.Cell {
		what := "held"
		if row.Deletion {
			what = "deletion expected from " + cmp.Or(strings.Join(row.By, " or "), "anyone")
		} else if row.Policy != "" {
			what = strings.TrimSuffix("exempt from "+row.Policy+": "+strings.Join(row.Rules, ", "), ": ")
		}
		return report.Row(row.Resource, what, report.Time(row.Until)+map[bool]string{true: " (ended)"}[row.Ended], row.StoredBy, row.Reason)
	}))
}
