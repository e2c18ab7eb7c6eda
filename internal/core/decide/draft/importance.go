package draft

import (
	"cmp"
	"path"
	"slices"

	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Importance says how much is at stake in m. The draft must have the whole family, with its documents.
func (d *Draft) Importance(m *state.Status) importance.Importance {
	weight := d.ImportanceFacts(m).Importance()
	if change := d.pendingLabels(m); change != nil && weight.Level == importance.Critical {
		weight.Reason += ", by the labels that count until " + state.When(change.Until)
	}
	return weight
}

// Ephemeral reports whether m is expected to be created and deleted freely.
func (d *Draft) Ephemeral(m *state.Status) bool { return d.Importance(m).Level == importance.Ephemeral }

// ImportanceFacts returns the facts behind m's importance. A recent change of labels that would lower the importance does not count yet.
func (d *Draft) ImportanceFacts(m *state.Status) importance.Facts {
	if change := d.pendingLabels(m); change != nil {
		return d.ImportanceFactsWith(m, change.Before)
	}
	return d.ImportanceFactsWith(m, LabelsIn(m, d.rootOf(m).Live))
}

// ImportanceFactsWith is ImportanceFacts as if m's instance or cluster had these labels.
func (d *Draft) ImportanceFactsWith(m *state.Status, labels map[string]string) importance.Facts {
	names := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			// Validation refuses malformed patterns.
			fits, _ := path.Match(pattern, m.String())
			return fits
		})
	}
	basis := importance.Facts{
		Declared: m.WasDeclared, Policy: d.criticalPolicy(m, labels), Replaces: m.Replaces, Labels: labels, Project: m.Project,
		MatchesCritical: names(d.Config.Critical), MatchesNormal: names(d.Config.Normal),
		// An ephemeral pattern silences alerts altogether, so even a critical pattern on the parent overrules it.
		MatchesEphemeral: names(d.Config.Ephemeral) && !m.Matches(d.Config.Critical),
	}
	switch {
	case m.IsRoot() && d.Known():
		basis.HasDeclaredChild = d.Control().HadDeclaredChild || slices.ContainsFunc(d.Children(), func(child *state.Status) bool { return child.WasDeclared })
	case !m.IsRoot() && m.Root().IsRoot():
		basis.Parent = new(d.ImportanceFactsWith(d.rootOf(m), labels))
	}
	return basis
}

// criticalPolicy names a critical policy that selects m. It does not use m.Policies, which a deletion clears and only a read fills.
func (d *Draft) criticalPolicy(m *state.Status, labels map[string]string) string {
	subject := policy.SubjectOf(m.Ref, nil, cmp.Or(d.rootOf(m).Live, &state.Observed{}).Config)
	for _, p := range d.Policies.Policies {
		if p.Critical && subject.SelectedWith(p, labels) {
			return p.Name
		}
	}
	return ""
}

// pendingLabels returns the change of labels that has not taken effect, or had not when the resource was deleted.
func (d *Draft) pendingLabels(m *state.Status) *state.Relabelling {
	root, at := d.rootOf(m), d.Now
	if deletion := root.Deletion(); deletion != nil {
		at = deletion.Earliest
	}
	if root.Relabelled != nil && at.Before(root.Relabelled.Until) {
		return root.Relabelled
	}
	return nil
}

// rootOf returns the status of m's instance or cluster, or a blank status if none is stored.
func (d *Draft) rootOf(m *state.Status) *state.Status {
	if root := d.Family.Member(m.Root()); root != nil {
		return root
	}
	return &state.Status{Ref: m.Root()}
}

// LabelsIn returns the labels in one read of m's instance or cluster, which may be nil.
func LabelsIn(m *state.Status, read *state.Observed) map[string]string {
	if read == nil {
		return nil
	}
	return schema.Labels(read.Config, m.Root().Kind.Definition().Labels)
}
