package connect

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// maxUncovered limits the repairs that are listed one by one.
const maxUncovered = 20

// KeepHoldsInForce puts the stored hold in the place of each that has run out, so that a forgotten file lifts no later hold.
func (a *Session) KeepHoldsInForce(ctx context.Context, d Deployment, input []resource.Document) ([]resource.Document, error) {
	hasRunOut := func(doc resource.Document) bool { return doc.Hold != nil && !doc.Hold.Until.After(d.Now) }
	if !slices.ContainsFunc(input, hasRunOut) {
		return input, nil
	}
	stored, err := d.OfKinds(ctx, resource.KindHold)
	return command.Each(input, func(doc resource.Document) resource.Document {
		if !hasRunOut(doc) {
			return doc
		}
		a.Warnf("%s: the hold on %s ran out at %s, so it does nothing", doc.Source, doc.Target, terminal.Time(doc.Hold.Until))
		inForce := state.Find(stored, func(other resource.Document) bool {
			return other.Hold != nil && !hasRunOut(other) && other.Subject() == doc.Subject()
		})
		if inForce == nil {
			return doc
		}
		a.Warnf("the stored hold stays until %s. To end it: holdfast release %s", terminal.Time(inForce.Hold.Until), doc.Target)
		return *inForce
	}), err
}

// WarnOfNewWrites says what else may be written once the input is stored and the other documents are removed.
func (a *Session) WarnOfNewWrites(ctx context.Context, d Deployment, input, removed []resource.Document) error {
	configs, err := d.OfKinds(ctx, resource.KindConfig)
	if err != nil {
		return err
	}
	configOf := func(documents []resource.Document) resource.Config {
		return declared.Sort(documents, state.ConfigHistory{}).Config
	}
	if lifted := liftedLimits(configOf(configs), configOf(command.AfterApplying(configs, input, removed))); len(lifted) > 0 {
		a.Warnf("the change to the Config allows more writes: it %s", humantext.Join(lifted, "and"))
	}
	return a.warnOfUncovered(ctx, d, input, removed)
}

// liftedLimits says what kept writes back in one Config, and does not in the next.
func liftedLimits(before, after resource.Config) (lifted []string) {
	if before.Paused && !after.Paused {
		lifted = append(lifted, "ends the pause")
	}
	for _, manager := range before.ManagedBy {
		if !declared.Lists(after.ManagedBy, manager) {
			lifted = append(lifted, "takes "+manager+" out of managedBy")
		}
	}
	return lifted
}

// warnOfUncovered names the repairs that stored policies begin to ask for.
func (a *Session) warnOfUncovered(ctx context.Context, d Deployment, input, removed []resource.Document) error {
	policies, err := d.OfKinds(ctx, resource.KindPolicy)
	if err != nil || !slices.ContainsFunc(policies, func(doc resource.Document) bool { return doc.Policy != nil && doc.Policy.Mode == resource.Enforce }) {
		return err
	}
	before, err := d.Documents(ctx, "")
	if err != nil {
		return err
	}
	after := command.AfterApplying(before, input, removed)
	if !mayUncover(before, after) {
		return nil
	}
	lines := command.UncoveredRepairs(before, after, a.LiveStatuses(ctx, d), d.Now)
	a.WarnEach(lines[:min(len(lines), maxUncovered)])
	if more := len(lines) - maxUncovered; more > 0 {
		a.Warnf("the policies then ask for %d more repairs", more)
	}
	return nil
}

// mayUncover reports whether a document is removed or edited, or an exemption is added. Only then are the statuses worth their reads.
func mayUncover(before, after []resource.Document) bool {
	removed := map[string]bool{}
	for _, doc := range before {
		removed[state.Canonical(doc.Fields)] = true
	}
	for _, doc := range after {
		text := state.Canonical(doc.Fields)
		if doc.Exemption != nil && !removed[text] {
			return true
		}
		delete(removed, text)
	}
	return len(removed) > 0
}

// LiveStatuses returns the statuses of the resources that existed when they were last read. It warns if some cannot be read.
func (a *Session) LiveStatuses(ctx context.Context, d Deployment) []*state.Status {
	statuses, err := d.Statuses(ctx, resource.Ref{})
	if err != nil {
		a.Warnf("not every resource that the policies select could be checked: %v", err)
	}
	return slices.DeleteFunc(statuses, func(m *state.Status) bool { return m.Live == nil || m.Deletion() != nil })
}
