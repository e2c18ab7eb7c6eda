package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// impacts has what each policy of the input would write, by name.
type impacts map[string]*policy.Impact

func newImpacts(input []resource.Document) impacts {
	all := impacts{}
	for _, p := range policy.Among(input).Policies {
		all[p.Name] = &policy.Impact{Groups: []policy.Group{}}
	}
	return all
}

// of is nil for any document but an enforcing policy.
func (all impacts) of(doc resource.Document) *policy.Impact {
	if doc.Policy == nil || doc.Policy.Mode != resource.Enforce {
		return nil
	}
	return all[doc.PolicyName]
}

func (all impacts) selects(name string) bool { return all[name].Selected > 0 }

// forecastImpacts goes by fresh reads.
func forecastImpacts(input []resource.Document, forecasts []forecast.Forecast) impacts {
	all := newImpacts(input)
	for _, p := range policy.Among(input).Policies {
		for _, f := range forecasts {
			asked := slices.DeleteFunc(slices.Clone(f.Changes), func(c forecast.Change) bool { return !slices.Contains(c.Policies, p.Name) })
			if slices.Contains(f.Policies, p.Name) {
				all[p.Name].Add(p, each(asked, func(c forecast.Change) diff.Change { return c.Change }))
			}
		}
	}
	return all
}

// storedImpacts goes by the statuses, so it needs no access to the resources. documents are all that would be stored.
func storedImpacts(input, documents []resource.Document, statuses []*state.Status, now time.Time) impacts {
	all, set := newImpacts(input), policy.Among(documents)
	configs, specs := map[resource.Ref]map[string]any{}, map[resource.Ref]map[string]any{}
	for _, m := range statuses {
		configs[m.Ref] = m.Live.Config
	}
	for _, doc := range documents {
		if doc.Desired != nil {
			specs[doc.Target] = doc.Desired.Spec
		}
	}
	for _, m := range statuses {
		outcome := set.Judge(policy.SubjectOf(m.Ref, m.Live.Config, configs[m.Root()]), now)
		repairs := outcome.Repairs(specs[m.Ref], m.PutBack)
		for _, p := range outcome.Selected {
			var asked []diff.Change
			for _, repair := range repairs {
				if known := m.Difference(repair.Path); known != nil && known.PutsBack {
					repair.Change.Disconnects = false
				}
				if slices.Contains(repair.Policies, p) {
					asked = append(asked, repair.Change)
				}
			}
			if impact := all[p.Name]; impact != nil {
				impact.Add(p, asked)
			}
		}
	}
	return all
}

// afterApplying returns the documents that would be stored.
func afterApplying(stored, input, pruned []resource.Document) []resource.Document {
	replaced := map[string]bool{}
	for _, doc := range slices.Concat(input, pruned) {
		replaced[doc.Subject()] = true
	}
	exemptions := slices.DeleteFunc(slices.Clone(input), func(doc resource.Document) bool { return doc.Exemption == nil })
	return slices.Concat(input, slices.DeleteFunc(slices.Clone(stored), func(old resource.Document) bool {
		return replaced[old.Subject()] || old.Exemption != nil && slices.ContainsFunc(exemptions, func(doc resource.Document) bool { return doc.Exemption.Overlaps(old.Exemption) })
	}))
}

// checkPolicies holds the input's policies and exemptions against the deployment, and says what they would write, before anything is stored.
func (a *app) checkPolicies(ctx context.Context, d deployment, input, pruned []resource.Document) (impacts, error) {
	if !slices.ContainsFunc(input, resource.Document.IsFleetWide) {
		return nil, nil
	}
	stored, err := d.Documents(ctx, "")
	if err != nil {
		return nil, err
	}
	documents := afterApplying(stored, input, pruned)
	if err := policy.CheckExemptions(stored, documents, d.now); err != nil {
		return nil, err
	}
	statuses, err := d.Statuses(ctx, resource.Ref{})
	if err != nil {
		a.warnf("not every resource that the policies select could be checked: %v", err)
	}
	statuses = slices.DeleteFunc(statuses, func(m *state.Status) bool { return m.Live == nil || m.Deletion() != nil })
	all := storedImpacts(input, documents, statuses, d.now)
	a.printImpacts(input, all, declared.Sort(documents, state.Guard{}).Config)
	a.warnEach(policy.Among(documents).IdleExemptions(input, true, d.now))
	a.warnIdle(input, all.selects)
	for _, doc := range input {
		if e := doc.Exemption; e != nil && !slices.ContainsFunc(statuses, func(m *state.Status) bool { return e.Names(m.Ref) }) {
			a.warnf("%s: Holdfast knows no %s; check the name against holdfast status", doc.Source, e.Resource)
		}
	}
	return all, nil
}

// printImpacts prints beside the JSON, where that is asked for, so that a pipeline's log has them too.
func (a *app) printImpacts(input []resource.Document, all impacts, config resource.Config) {
	out := a.out
	if a.format != formatText {
		out = a.notes
	}
	for _, doc := range input {
		impact := all.of(doc)
		if impact == nil {
			continue
		}
		written := fmt.Sprint(impact.Written)
		if impact.AtMost {
			written = "up to " + written
		}
		heading := fmt.Sprintf("The policy %s would write %s of the %s that it selects", doc.PolicyName, written, terminal.Count(impact.Selected, "resource", "resources"))
		if impact.Waiting > 0 {
			heading += fmt.Sprintf(", and lacks an allow for %d", impact.Waiting)
		}
		out.Linef("%s.", heading)
		if len(impact.Groups) > 0 {
			out.Table([]string{"RESOURCES", "EFFECT", "LACKS", "FIELDS"}, each(impact.Groups, func(g policy.Group) []terminal.Cell {
				lacks := ""
				if len(g.Lacks) > 0 {
					lacks = resource.SpellAllow(g.Lacks)
				}
				if g.Assumed && lacks != "" {
					lacks += ", where the flag restarts"
				}
				return terminal.Row(fmt.Sprint(g.Resources), strings.Join(g.Effects, ", "), cmp.Or(lacks, "nothing"), strings.Join(g.Paths, ", "))
			}))
		}
		if impact.Written > 0 && len(doc.Policy.ManagedBy) > 0 {
			out.Linef("A field that a caller in managedBy changed is left alone.")
		}
		if impact.Written > 0 && config.Paused {
			out.Styledf(terminal.Yellow, "The Config has paused all writes, so none is made until that ends.")
		}
		if impact.Written > config.MaxResourcesPerHour {
			out.Styledf(terminal.Yellow, "Each edit stops after %d resources, until: holdfast release policy/%s", config.MaxResourcesPerHour, doc.PolicyName)
		}
		out.Gap()
	}
}
