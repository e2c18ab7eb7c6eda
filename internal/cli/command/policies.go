package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// Impacts has what each policy of the input would write, by name.
type Impacts map[string]*policy.Impact

func newImpacts(input []resource.Document) Impacts {
	all := Impacts{}
	for _, p := range policy.Among(input).Policies {
		all[p.Name] = &policy.Impact{Groups: []policy.Group{}}
	}
	return all
}

// Of returns the document's impact, which is nil for any document but an enforcing policy.
func (all Impacts) Of(doc resource.Document) *policy.Impact {
	if doc.Policy == nil || doc.Policy.Mode != resource.Enforce {
		return nil
	}
	return all[doc.PolicyName]
}

// ForecastImpacts works out the impacts from fresh reads of the resources.
func ForecastImpacts(input []resource.Document, forecasts []forecast.Forecast) Impacts {
	all := newImpacts(input)
	for _, p := range policy.Among(input).Policies {
		for _, f := range forecasts {
			if slices.Contains(f.Policies, p.Name) {
				asked := slices.DeleteFunc(slices.Clone(f.Changes), func(c forecast.Change) bool { return !slices.Contains(c.Policies, p.Name) })
				all[p.Name].Add(p, Each(asked, func(c forecast.Change) diff.Change { return c.Change }))
			}
		}
	}
	return all
}

// StoredImpacts works out the impacts from the stored statuses, so it needs no access to the resources.
// documents are all that would be stored after the input is applied.
func StoredImpacts(input, documents []resource.Document, statuses []*state.Status, now time.Time) Impacts {
	all, evaluate := newImpacts(input), evaluator(documents, statuses, now)
	for _, m := range statuses {
		selected, repairs := evaluate(m)
		for _, p := range selected {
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

// evaluator returns a function that says which of the documents' policies select one of the statuses, and what they would repair.
func evaluator(documents []resource.Document, statuses []*state.Status, now time.Time) func(*state.Status) ([]*resource.Policy, []policy.Repair) {
	set := policy.Among(documents)
	configs, specs := map[resource.Ref]map[string]any{}, map[resource.Ref]map[string]any{}
	for _, m := range statuses {
		configs[m.Ref] = m.Live.Config
	}
	for _, doc := range documents {
		if doc.Desired != nil {
			specs[doc.Target] = doc.Desired.Spec
		}
	}
	return func(m *state.Status) ([]*resource.Policy, []policy.Repair) {
		outcome := set.Evaluate(policy.SubjectOf(m.Ref, m.Live.Config, configs[m.Root()]), now)
		return outcome.Selected, outcome.Repairs(specs[m.Ref], m.PutBack)
	}
}

// UncoveredRepairs describes the repairs that unedited policies begin to ask for, once a document, exemption or other policy no longer keeps them off.
func UncoveredRepairs(before, after []resource.Document, statuses []*state.Status, now time.Time) (lines []string) {
	stored, was, is := policy.Among(before), evaluator(before, statuses, now), evaluator(after, statuses, now)
	for _, m := range statuses {
		_, earlier := was(m)
		_, repairs := is(m)
		for _, repair := range repairs {
			p := repair.Policies[0]
			unedited := stored.Named(p.Name) != nil && stored.Named(p.Name).Version() == p.Version()
			if unedited && !slices.ContainsFunc(earlier, func(known policy.Repair) bool {
				return known.Path == repair.Path && diff.Same(known.Value, repair.Value)
			}) {
				lines = append(lines, fmt.Sprintf("the policy %s then asks for %s of %s to be %s (%s)", p.Name, repair.Path, m.Ref, terminal.Value(repair.Value), repair.Change.Effect))
			}
		}
	}
	return lines
}

// AfterApplying returns the documents that would be stored.
func AfterApplying(stored, input, pruned []resource.Document) []resource.Document {
	replaced := map[string]bool{}
	for _, doc := range slices.Concat(input, pruned) {
		replaced[doc.Subject()] = true
	}
	return slices.Concat(input, slices.DeleteFunc(slices.Clone(stored), func(old resource.Document) bool {
		restates := func(doc resource.Document) bool { return doc.Exemption != nil && doc.Exemption.Overlaps(old.Exemption) }
		return replaced[old.Subject()] || old.Exemption != nil && slices.ContainsFunc(input, restates)
	}))
}

// PrintImpacts also warns of the input's policies and exemptions that do nothing. complete says whether documents has every stored policy.
// It prints to standard error if the output is JSON, so that a pipeline's log still has the impacts.
func (a *App) PrintImpacts(input, documents []resource.Document, all Impacts, complete bool, now time.Time) {
	config := declared.Sort(documents, state.ConfigHistory{}).Config
	out := a.Out
	if a.Format != FormatText {
		out = a.Notes
	}
	for _, doc := range input {
		impact := all.Of(doc)
		if impact == nil {
			continue
		}
		written := fmt.Sprint(impact.Written)
		if impact.AtMost {
			written = "up to " + written
		}
		heading := fmt.Sprintf("The policy %s would write %s of the %s that it selects", doc.PolicyName, written, humantext.Count(impact.Selected, "resource", "resources"))
		if impact.Waiting > 0 {
			heading += fmt.Sprintf(", and lacks an allow for %d", impact.Waiting)
		}
		out.Linef("%s.", heading)
		if len(impact.Groups) > 0 {
			out.Table([]string{"RESOURCES", "EFFECT", "LACKS", "FIELDS"}, Each(impact.Groups, func(g policy.Group) []terminal.Cell {
				lacks := ""
				if len(g.Lacks) > 0 {
					lacks = resource.FormatAllow(g.Lacks)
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
	a.WarnEach(policy.Among(documents).IdleExemptions(input, complete, now))
	a.WarnUnmatched(input, func(name string) bool { return all[name].Selected > 0 })
}

// WarnUnmatched warns of each policy that selects none of the resources that were read.
func (a *App) WarnUnmatched(documents []resource.Document, selects func(name string) bool) {
	for _, doc := range documents {
		if doc.Policy != nil && !selects(doc.PolicyName) {
			a.Warnf("%s: the policy %s selects nothing: no %s matches it", doc.Source, doc.PolicyName, doc.Policy.Select.Kind)
		}
	}
}

// ExemptionSuffix says until when a violation is exempt, and why. It is empty for a violation that is not exempt.
func ExemptionSuffix(v policy.Violation) string {
	if !v.Exempt {
		return ""
	}
	return "; exempt until " + terminal.Time(v.Until) + ": " + v.Reason
}

// PrintViolation prints one broken rule.
func (a *App) PrintViolation(v policy.Violation) {
	left := ""
	if v.Left != "" {
		left = "; not repaired, since " + v.Left
	}
	a.Out.Linef("  %s, %s: %s is %s, and must %s%s%s", v.Policy, v.Rule, v.Path, terminal.Value(v.Live), v.Must, ExemptionSuffix(v), left)
}
