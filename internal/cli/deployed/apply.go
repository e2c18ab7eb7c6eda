package deployed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/decide/configaudit"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// effectRow says what storing or removing a document did.
type effectRow struct {
	command.DocumentRow
	Effect store.Effect `json:"effect"`
	// Writes is set for an enforcing policy.
	Writes *policy.Impact `json:"writes,omitempty"`
}

func (a *app) applyCommand() *cobra.Command {
	var prune, yes bool
	cmd := &cobra.Command{
		Use:   "apply PATH...",
		Short: "Store documents",
		Long: `Store documents in Firestore, each in place of any that already names its resource, whatever that one's id.
If any is invalid, none is stored; nor if an Exemption in force would name no policy or rule.
An enforcing Policy is first summed up: what it would write, by the last reads, and which allow it lacks.
A PATH is a YAML or JSON file, a folder of them, or - for standard input.

--prune also removes the stored documents that the input leaves out, in the projects where it declares something.
If the input has a Policy, that goes for policies and their exemptions too. It lists them and asks first. It never removes a hold, the Config or an invalid document, and deletes no resource.`,
		Example: `  holdfast apply desired/
  holdfast apply orders.yaml --home-project acme-ops
  holdfast apply desired/ --prune`,
		Args: command.Takes(1, command.Unlimited),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if yes && !prune {
				return errors.New("--yes answers the question that --prune asks: pass both, or neither")
			}
			documents, err := a.Load(paths, resource.ReadOptions{})
			if err != nil {
				return errors.Join(err, errors.New("nothing was stored"))
			}
			var stale []resource.Document
			if prune {
				stale, err = a.confirmPrune(cmd.Context(), documents, yes)
				if err != nil {
					return err
				}
			}
			return a.Connect(cmd.Context(), func(ctx context.Context, d connect.Deployment) error { return a.apply(ctx, d, documents, stale) })
		},
	}
	cmd.Flags().BoolVar(&prune, "prune", false, "also remove the documents that the input leaves out, in the projects that it covers")
	cmd.Flags().BoolVar(&yes, "yes", false, "prune without asking")
	return a.WithHome(cmd)
}

func (a *app) apply(ctx context.Context, d connect.Deployment, documents, stale []resource.Document) error {
	writes, err := a.checkPolicies(ctx, d, documents, stale)
	if err == nil {
		err = a.warnOfConfigReplaced(ctx, d, documents)
	}
	if err == nil && len(stale) == 0 {
		// A prune has warned before its question.
		err = a.WarnOfNewWrites(ctx, d, documents, nil)
	}
	if err == nil {
		documents, err = a.KeepHoldsInForce(ctx, d, documents)
	}
	if err != nil {
		return errors.Join(err, errors.New("nothing was stored"))
	}
	effects, err := d.Replace(ctx, documents, stale)
	if err != nil {
		return err
	}
	return a.printEffects(slices.Concat(documents, stale), effects, writes)
}

// warnOfConfigReplaced says what the input's Config takes away, since someone who only means to pause may write a Config with nothing else.
func (a *app) warnOfConfigReplaced(ctx context.Context, d connect.Deployment, input []resource.Document) error {
	config := state.Find(input, func(doc resource.Document) bool { return doc.Config != nil })
	if config == nil {
		return nil
	}
	stored, err := d.OfKinds(ctx, resource.KindConfig)
	for _, before := range stored {
		if reductions := configaudit.Reductions(before, *config, d.Now); len(reductions) > 0 {
			a.Warnf("%s: this Config replaces the stored one, and reduces monitoring or enforcement: %s", config.Source, strings.Join(reductions, "; "))
		}
	}
	return err
}

func (a *app) printEffects(documents []resource.Document, effects []store.Effect, writes command.Impacts) error {
	rows := make([]effectRow, len(documents))
	for i, doc := range documents {
		rows[i] = effectRow{command.NewDocumentRow(doc), effects[i], writes.Of(doc)}
	}
	return a.Emit(rows, func() {
		a.Out.Table([]string{"DOCUMENT", "KIND", "RESOURCE"}, command.Each(rows, func(row effectRow) []terminal.Cell {
			return terminal.Row(string(row.Effect), string(row.Kind), cmp.Or(row.Resource, row.Name))
		}))
	})
}

// checkPolicies checks the input's policies and exemptions against the deployment, and prints what they would write, before anything is stored.
func (a *app) checkPolicies(ctx context.Context, d connect.Deployment, input, pruned []resource.Document) (command.Impacts, error) {
	if !slices.ContainsFunc(input, resource.Document.IsFleetWide) {
		return nil, nil
	}
	stored, err := d.Documents(ctx, "")
	if err != nil {
		return nil, err
	}
	documents := command.AfterApplying(stored, input, pruned)
	if err := policy.CheckExemptions(stored, documents, d.Now); err != nil {
		return nil, err
	}
	statuses := a.LiveStatuses(ctx, d)
	all := command.StoredImpacts(input, documents, statuses, d.Now)
	a.PrintImpacts(input, documents, all, true, d.Now)
	known := map[string]bool{}
	for _, m := range statuses {
		known[m.String()] = true
	}
	for _, doc := range input {
		if e := doc.Exemption; e != nil && !known[e.Resource] && !slices.ContainsFunc(statuses, func(m *state.Status) bool { return e.Names(m.Ref) }) {
			a.Warnf("%s: Holdfast knows no %s; check the name against holdfast status", doc.Source, e.Resource)
		}
	}
	return all, nil
}

// confirmPrune returns the stored documents that the input leaves out, once the user has confirmed their removal.
func (a *app) confirmPrune(ctx context.Context, input []resource.Document, yes bool) (stale []resource.Document, err error) {
	// The question is asked between two connections, so that nobody has to answer within --timeout.
	err = a.Connect(ctx, func(ctx context.Context, d connect.Deployment) error {
		stored, err := d.Documents(ctx, "")
		valid, problems := command.ValidDocuments(stored)
		for _, problem := range problems {
			a.Warnf("%s", problem)
		}
		stale = command.Prunable(valid, input)
		if err != nil || len(stale) == 0 {
			return err
		}
		return a.WarnOfNewWrites(ctx, d, input, stale)
	})
	if err != nil || len(stale) == 0 {
		return nil, err
	}
	a.Notes.Linef("Pruning removes %s, and deletes no resource:", humantext.Count(len(stale), "document", "documents"))
	for _, doc := range stale {
		a.Notes.Linef("  %s", doc.Subject())
	}
	return stale, a.Confirm(yes, "nothing was stored or removed")
}
