package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Impact is what an enforcing policy would write.
type Impact struct {
	Selected int `json:"selected"`
	// Written counts the resources with a repair that the policy allows, and Waiting those with a repair that it does not. A resource may be both.
	Written int     `json:"written"`
	Waiting int     `json:"waiting"`
	Groups  []Group `json:"groups"`
	// AtMost is set if Written is an upper bound: a repair may turn out to need a restart, or a managedBy caller may have made the change.
	AtMost bool `json:"atMost,omitempty"`
}

// Group counts the resources whose repairs have the same effects.
type Group struct {
	// Effects has the changes' effect, and then weaken and disconnect where they apply.
	Effects   []string              `json:"effects"`
	Lacks     []resource.Permission `json:"lacks"`
	Resources int                   `json:"resources"`
	Paths     []string              `json:"paths"`
	// Assumed is set if the changes are to database flags, and Google has not been asked which flags need a restart.
	Assumed bool `json:"assumed,omitempty"`
}

// Add counts one selected resource, with the changes that the policy asks of it.
func (i *Impact) Add(p *resource.Policy, changes []diff.Change) {
	i.Selected++
	counted, written, waiting := map[string]bool{}, 0, 0
	for _, change := range changes {
		if change.Effect == diff.Immutable {
			continue
		}
		group := i.groupOf(p, change)
		if name := fmt.Sprint(group.Effects, group.Assumed); !counted[name] {
			counted[name] = true
			group.Resources++
		}
		group.Paths = slices.Compact(slices.Sorted(slices.Values(append(group.Paths, change.Path))))
		switch {
		case len(group.Lacks) == 0:
			written, i.AtMost = 1, i.AtMost || len(p.ManagedBy) > 0
		case group.Assumed && slices.Equal(group.Lacks, []resource.Permission{resource.AllowRestart}):
			written, i.AtMost = 1, true
		default:
			waiting = 1
		}
	}
	i.Written, i.Waiting = i.Written+written, i.Waiting+waiting
	slices.SortFunc(i.Groups, func(a, b Group) int { return cmp.Or(len(a.Lacks)-len(b.Lacks), slices.Compare(a.Effects, b.Effects)) })
}

func (i *Impact) groupOf(p *resource.Policy, change diff.Change) *Group {
	effects := []string{string(change.Effect)}
	for _, needed := range (resource.Preconditions{}).Lacks(diff.Change{Harm: change.Harm}) {
		effects = append(effects, string(needed))
	}
	at := slices.IndexFunc(i.Groups, func(g Group) bool { return slices.Equal(g.Effects, effects) && g.Assumed == change.NeedsOptions })
	if at < 0 {
		at, i.Groups = len(i.Groups), append(i.Groups, Group{Effects: effects, Assumed: change.NeedsOptions, Lacks: append([]resource.Permission{}, p.Lacks(change)...)})
	}
	return &i.Groups[at]
}

const maxExamples = 10

// Tally sums up a fleet's compliance with one policy.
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
	t.Breaking++
	if t.ByRule == nil {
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
