package reconcile

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/core/decide/comply"
	"github.com/holdfast/holdfast/internal/core/decide/configaudit"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// policyEdited reacts to a change of a Policy or an Exemption. Of the events for one apply, the first rebuilds the index and starts
// the rollout, and the others find nothing left to do. stored is the zero Document if the document is gone.
func (e *Engine) policyEdited(ctx context.Context, change DesiredChange, versions []resource.Document, stored resource.Document) error {
	var newer, stray bool
	_, err := e.reindex(ctx, change.ID, func(index *state.PolicyIndex) bool {
		newer, stray = index.Newer, mayBeStray(index, stored.Exemption)
		checked := index.CheckedAt.After(change.Edit.At)
		switch {
		case newer:
			return true
		case len(index.Pending) > 0 && (index.PendingBy == "" || index.PendingBy == change.ID):
			return false
		case index.Overflow:
			return checked
		}
		// An edit that can raise an alert must be checked together with the rest of its apply.
		// An exemption from a policy that the index lacks may be part of that policy's renaming.
		mayAlert := change.Before.Exemption != nil || stray || stored.Exemption != nil && index.Policy(stored.PolicyName) == nil
		return index.Agrees(change.ID, stored, e.Now()) && (checked || !mayAlert)
	})
	if err != nil {
		return err
	}
	if name := change.Before.PolicyName; change.Before.Policy != nil && stored.PolicyName != name {
		if err := e.policyRemoved(ctx, name); err != nil {
			return err
		}
	}
	var edits []state.PolicyEdit
	var families []PolicyCheck
	for _, doc := range versions {
		entry, indexed := state.IndexEntryOf(doc, e.Now())
		switch {
		case indexed && newer:
			edits = append(edits, entry.Edit())
		case doc.Exemption != nil && doc.Exemption.Root() != (resource.Ref{}):
			families = including(families, PolicyCheck{Root: doc.Exemption.Root(), AtOnce: true})
		}
	}
	if err := e.startRollout(ctx, edits); err != nil || len(families) == 0 {
		return err
	}
	if err := e.checkPolicies(ctx, families); err != nil {
		return err
	}
	return e.reportExemption(ctx, change, stored, stray)
}

// policyRemoved resolves the alert on a policy that selected nothing. No rollout does that for a policy that was never in the index.
func (e *Engine) policyRemoved(ctx context.Context, name string) error {
	return e.transact(ctx, func(s *session) error {
		index, err := s.PolicyIndex()
		if err != nil || index.Policy(name) != nil {
			return err
		}
		removal := comply.Rollout{PolicyEdit: state.PolicyEdit{Policy: name}}
		return s.commitAlerts(removal.Summary(policy.Set{}, s.Now())...)
	})
}

// mayBeStray reports whether the exemption names a rule that the index does not show in its policy.
func mayBeStray(index *state.PolicyIndex, e *resource.Exemption) bool {
	if e == nil || e.Rules == nil {
		return false
	}
	entry := index.Policy(e.Policy)
	if entry == nil {
		return !index.Complete()
	}
	doc, _ := entry.Document()
	return doc.Policy == nil || slices.ContainsFunc(e.Rules, func(rule string) bool { return !doc.Policy.HasRule(rule) })
}

// reportExemption reports an exemption of one REF that names no known resource, or a rule that its policy lacks.
func (e *Engine) reportExemption(ctx context.Context, change DesiredChange, stored resource.Document, stray bool) error {
	if stored.Exemption == nil || stored.Exemption.Root() == (resource.Ref{}) {
		return nil
	}
	edit := comply.Rollout{PolicyEdit: state.PolicyEdit{Policy: stored.PolicyName, Exemption: true, Source: change.ID}}
	return e.transact(ctx, func(s *session) error {
		edit.Unmatched = configaudit.NewPatterns(change.Before, change.After)
		if len(edit.Unmatched) > 0 {
			ref, _ := resource.ParseRef(stored.Exemption.Resource) // Root has parsed it.
			family, err := s.Head(ref.Root())
			if err == nil {
				_, err = s.Recall(family, []resource.Ref{ref})
			}
			if err != nil {
				return err
			}
			if m := family.Member(ref); m != nil && m.Tracked() || edit.Unmatched[0] != ref.String() {
				edit.Unmatched = nil
			}
		}
		return s.commitExemptionAlerts(edit, stored.Exemption, stray)
	})
}

// commitExemptionAlerts reads every exemption only if this one still looks stray, since the alert on strays lists them all.
func (s *session) commitExemptionAlerts(edit comply.Rollout, e *resource.Exemption, stray bool) error {
	var documents []resource.Document
	if stray {
		index, err := s.PolicyIndex()
		if err == nil && mayBeStray(index, e) {
			documents, err = s.Store.Policies(s.ctx)
		}
		if err != nil {
			return err
		}
	}
	return s.commitAlerts(edit.Summary(policy.Among(documents), s.Now())...)
}
