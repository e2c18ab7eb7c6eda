package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

const maxExamples = 10

// Tally sums up how a fleet stands with one policy.
type Tally struct {
	Selected int `json:"selected"`
	// Breaking counts the resources with a violation that is not exempt, and ByRule those for each rule.
	Breaking int            `json:"breaking"`
	ByRule   map[string]int `json:"byRule,omitempty"`
	Examples []string       `json:"examples,omitempty"`
}

// Add counts one resource, and reports whether the policy selects it.
func (t *Tally) Add(policy string, o Outcome) bool {
	if !slices.ContainsFunc(o.Selected, func(p *resource.Policy) bool { return p.Name == policy }) {
		return false
	}
	t.Selected++
	broken := slices.DeleteFunc(slices.Clone(o.Violations), func(v Violation) bool { return v.Policy != policy || v.Exempt })
	if len(broken) == 0 {
		return true
	}
	if t.Breaking++; t.ByRule == nil {
		t.ByRule = map[string]int{}
	}
	for _, v := range broken {
		t.ByRule[v.Rule]++
	}
	if len(t.Examples) < maxExamples {
		t.Examples = append(t.Examples, o.subject.String())
	}
	return true
}

// IdleExemptions says which of the documents are exemptions that excuse nothing. With complete set, the set has every policy there is.
func (s Set) IdleExemptions(documents []resource.Document, complete bool, now time.Time) (warnings []string) {
	for _, doc := range documents {
		e := doc.Exemption
		if e == nil {
			continue
		}
		warn := func(format string, args ...any) {
			warnings = append(warnings, doc.Source+": "+fmt.Sprintf(format, args...))
		}
		if !now.Before(e.Until) {
			warn("this exemption ended at %s, so it does nothing", e.Until.UTC().Format(time.RFC3339))
		}
		p := s.Named(e.Policy)
		if p == nil && complete {
			warn("there is no policy %s to be exempt from", e.Policy)
		}
		for _, name := range e.Rules {
			if p != nil && !slices.ContainsFunc(p.Rules, func(rule resource.Rule) bool { return rule.Name == name }) {
				warn("the policy %s has no rule %s", e.Policy, name)
			}
		}
	}
	return warnings
}
