package connect

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxUncovered limits the repairs that are listed one by one.
const maxUncovered = 20

// WarnOfUncovered names the repairs that stored policies ask for once the input is stored and the other documents are removed.
func (a *Session) WarnOfUncovered(ctx context.Context, d Deployment, input, removed []resource.Document) error {
	policies, err := d.OfKinds(ctx, resource.KindPolicy)
	if err != nil || !slices.ContainsFunc(policies, func(doc resource.Document) bool { return doc.Policy != nil && doc.Policy.Mode == resource.Enforce }) {
		return err
	}
	before, err := d.Documents(ctx, "")
	if err != nil {
		return err
	}
	after := command.AfterApplying(before, input, removed)
	if !losesCover(before, after) {
		return nil
	}
	lines := command.UncoveredRepairs(before, after, a.LiveStatuses(ctx, d), d.Now)
	a.WarnEach(lines[:min(len(lines), maxUncovered)])
	if more := len(lines) - maxUncovered; more > 0 {
		a.Warnf("the policies then ask for %d more repairs", more)
	}
	return nil
}

// losesCover reports whether a resource's document, or an exemption, is removed or edited. Only then are the statuses worth their reads.
func losesCover(before, after []resource.Document) bool {
	kept := map[string]bool{}
	for _, doc := range after {
		kept[state.Canonical(doc.Fields)] = true
	}
	return slices.ContainsFunc(before, func(doc resource.Document) bool {
		return (doc.Desired != nil || doc.Exemption != nil) && !kept[state.Canonical(doc.Fields)]
	})
}

// LiveStatuses returns the statuses of the resources that existed when they were last read. It warns if some cannot be read.
func (a *Session) LiveStatuses(ctx context.Context, d Deployment) []*state.Status {
	statuses, err := d.Statuses(ctx, resource.Ref{})
	if err != nil {
		a.Warnf("not every resource that the policies select could be checked: %v", err)
	}
	return slices.DeleteFunc(statuses, func(m *state.Status) bool { return m.Live == nil || m.Deletion() != nil })
}
