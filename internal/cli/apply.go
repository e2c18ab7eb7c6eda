package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/report"
	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/store"
)

// effectRow says what storing or removing a document did.
type effectRow struct {
	documentRow
	Effect store.Effect `json:"effect"`
}

func (a *app) applyCommand() *cobra.Command {
	return a.withHome(&cobra.Command{
		Use:   "apply PATH...",
		Short: "Store documents",
		Long: `Store documents in Firestore, each in place of any that already names its resource, whatever that one's id.
If any is invalid, none is stored. A PATH is a YAML or JSON file, a folder of them, or - for standard input.`,
		Example: `  holdfast apply desired/
  holdfast apply orders.yaml --home-project acme-ops`,
		Args: takes(1, unlimited),
		RunE: func(cmd *cobra.Command, paths []string) error {
			documents, err := a.load(paths, resource.ReadOptions{})
			if err != nil {
				return errors.Join(err, errors.New("nothing was stored"))
			}
			return a.connect(cmd.Context(), func(ctx context.Context, d deployment) error { return a.apply(ctx, d, documents) })
		},
	})
}

func (a *app) apply(ctx context.Context, d deployment, documents []resource.Document) error {
	effects, err := d.Apply(ctx, documents)
	if err != nil {
		return err
	}
	for _, doc := range documents {
		if doc.Hold != nil && !doc.Hold.Until.After(d.now) {
			a.warnf("%s: the hold on %s ran out at %s, so it does nothing", doc.Source, doc.Target, report.Time(doc.Hold.Until))
		}
	}
	return a.printEffects(documents, effects)
}

func (a *app) printEffects(documents []resource.Document, effects []store.Effect) error {
	rows := make([]effectRow, len(documents))
	for i, doc := range documents {
		rows[i] = effectRow{newDocumentRow(doc), effects[i]}
	}
	return a.emit(rows, func() {
		a.out.Table([]string{"DOCUMENT", "KIND", "RESOURCE"}, each(rows, func(row effectRow) []report.Cell {
			return report.Row(string(row.Effect), string(row.Kind), row.Resource)
		}))
	})
}
