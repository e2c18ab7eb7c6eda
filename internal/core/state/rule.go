package state

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// maxRules limits the record of the Config's earlier rules.
const maxRules = 1000

// Rule is one pattern of the Config, or a critical policy that has been edited or removed, with a period in which it was active.
type Rule struct {
	Pattern string `json:"pattern"`
	// By has a routine's callers. An ephemeral pattern has none, and Except has the critical patterns that overruled it.
	By     []string `json:"by,omitempty"`
	Except []string `json:"except,omitempty"`
	// Level is set for a normal or critical pattern, which excuses nothing and only says whether a deletion pages.
	Level importance.Level `json:"level,omitempty"`
	// Select is set for a policy, whose name is the Pattern.
	Select *resource.Selector `json:"select,omitempty"`
	// Until is zero for a rule that is still active.
	From  time.Time `json:"from"`
	Until time.Time `json:"until,omitzero"`
}

// WithRules adds the rules of one version of the Config, and joins adjacent periods. An edit therefore restarts only the rules
// that it changes, in whatever order the edits' events arrive.
func WithRules(known []Rule, config *resource.Config, from, until time.Time) []Rule {
	rules := slices.Clone(known)
	for _, pattern := range config.Ephemeral {
		rules = append(rules, Rule{Pattern: pattern, Except: config.Critical, From: from, Until: until})
	}
	for _, pattern := range config.Normal {
		rules = append(rules, Rule{Pattern: pattern, Level: importance.Normal, From: from, Until: until})
	}
	for _, pattern := range config.Critical {
		rules = append(rules, Rule{Pattern: pattern, Level: importance.Critical, From: from, Until: until})
	}
	for _, routine := range config.Routine {
		for _, pattern := range routine.Resources {
			for _, caller := range routine.By {
				rules = append(rules, Rule{Pattern: pattern, By: []string{caller}, From: from, Until: until})
			}
		}
	}
	slices.SortStableFunc(rules, func(a, b Rule) int { return a.From.Compare(b.From) })
	var joined []Rule
	for _, rule := range rules {
		i := slices.IndexFunc(joined, rule.continues)
		switch {
		case i < 0:
			joined = append(joined, rule)
		case rule.Until.IsZero() || !joined[i].Until.IsZero() && rule.Until.After(joined[i].Until):
			joined[i].Until = rule.Until
		}
	}
	return joined
}

// StandsAt reports whether the rule was active at the given time.
func (r Rule) StandsAt(at time.Time) bool {
	return !r.From.After(at) && (r.Until.IsZero() || r.Until.After(at))
}

// MayCover reports whether the rule could excuse a deletion of ref that began, or was noticed, at the given time.
func (r Rule) MayCover(ref resource.Ref, at time.Time) bool {
	mayExcuse := r.Level == "" && r.From.Before(at) && at.Sub(r.Until) < EvidenceKept
	return mayExcuse && (ref.Name == "" || ref.Matches([]string{r.Pattern}))
}

func (r Rule) continues(earlier Rule) bool {
	same := r.Pattern == earlier.Pattern && r.Level == earlier.Level && slices.Equal(r.By, earlier.By) && slices.Equal(r.Except, earlier.Except)
	return same && reflect.DeepEqual(r.Select, earlier.Select) && (earlier.Until.IsZero() || !earlier.Until.Before(r.From))
}

// WithReplaced adds the rules of a Config or a critical policy that an edit has replaced, and forgets those that ended too long ago to matter.
func WithReplaced(known []Rule, replaced resource.Document, at time.Time) []Rule {
	if p := replaced.Policy; p != nil && p.Critical {
		known = append(slices.Clip(known), Rule{Pattern: p.Name, Level: importance.Critical, Select: &p.Select, From: replaced.StoredAt, Until: at})
	}
	rules := WithRules(known, cmp.Or(replaced.Config, &resource.Config{}), replaced.StoredAt, at)
	return Latest(slices.DeleteFunc(rules, func(r Rule) bool { return at.Sub(r.Until) > EvidenceKept }), maxRules)
}
