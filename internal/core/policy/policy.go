// Package policy says, for one read of a resource, which policies select it, which of their rules it breaks, and which values would repair it.
// Those values go through the same differ, preconditions and rate limits as a document's. The functions, plan and scan all use this package.
package policy

import (
	"path"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// Set is the policies and exemptions among some documents.
type Set struct {
	Policies   []*resource.Policy
	exemptions []*resource.Exemption
	// maybeExempt has the policy that each invalid exemption names, or "" if that name cannot be read.
	maybeExempt []string
}

// Among collects the valid policies, and the exemptions, from the documents.
func Among(documents []resource.Document) (s Set) {
	for _, doc := range documents {
		switch {
		case doc.Policy != nil:
			s.Policies = append(s.Policies, doc.Policy)
		case doc.Exemption != nil:
			s.exemptions = append(s.exemptions, doc.Exemption)
		case doc.Kind == resource.KindExemption:
			s.maybeExempt = append(s.maybeExempt, doc.PolicyName)
		}
	}
	return s
}

// Named returns the policy with this name, or nil.
func (s Set) Named(name string) *resource.Policy {
	if i := slices.IndexFunc(s.Policies, func(p *resource.Policy) bool { return p.Name == name }); i >= 0 {
		return s.Policies[i]
	}
	return nil
}

// ReachChildren reports whether a policy may select children of this kind of root.
func (s Set) ReachChildren(root resource.Kind) bool {
	return slices.ContainsFunc(s.Policies, func(p *resource.Policy) bool { return p.SelectsChildrenOf(root) })
}

// Subject is a resource as it was read, or its snapshot.
type Subject struct {
	resource.Ref
	// Parent is nil for an instance or cluster.
	Live, Parent   map[string]any
	OptionRestarts map[string]bool
}

// SubjectOf builds a Subject from a read of the resource and a read of its root. For a root, the second is ignored.
func SubjectOf(ref resource.Ref, live, root map[string]any) Subject {
	if ref.IsRoot() {
		root = nil
	}
	return Subject{Ref: ref, Live: live, Parent: root}
}

// SelectedBy reports whether the policy selects the subject. No policy selects a service's built-in resources.
func (sub Subject) SelectedBy(p *resource.Policy) bool {
	root := sub.Parent
	if sub.IsRoot() {
		root = sub.Live
	}
	return sub.Kind == p.Select.Kind && sub.SelectedWith(p, schema.Labels(root, sub.Root().Kind.Definition().Labels))
}

// SelectedWith is SelectedBy for a subject whose instance or cluster has these labels.
func (sub Subject) SelectedWith(p *resource.Policy, labels map[string]string) bool {
	matches := sub.Kind == p.Select.Kind && (p.Select.Resources == nil || sub.Matches(p.Select.Resources))
	if !matches || sub.IsBuiltIn(sub.Parent) {
		return false
	}
	for key, value := range p.Select.Labels {
		if has, labelled := labels[key]; !labelled || has != value {
			return false
		}
	}
	return true
}

// Violation is a rule that a resource breaks.
type Violation struct {
	Policy string `json:"policy"`
	Rule   string `json:"rule"`
	Path   string `json:"path"`
	Live   any    `json:"live"`
	// Must is the rule's requirement, in words.
	Must string `json:"must"`
	// An Exempt violation raises nothing and is not repaired, until the time and for the reason that its exemption gives.
	Exempt bool      `json:"exempt"`
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitempty"`
	// Left says why an enforcing policy has no repair for the violation.
	Left string `json:"left,omitempty"`
}

// Outcome is the result of checking one resource against the policies.
type Outcome struct {
	Selected   []*resource.Policy
	Violations []Violation

	subject Subject
	view    diff.View
	// requirements are the rules that apply to the subject, and from which it is not exempt.
	requirements []requirement
}

type requirement struct {
	resource.Test
	policy *resource.Policy
	// violation is the rule's index in Violations, or -1 if the rule holds.
	violation   int
	maybeExempt bool
}

// Evaluate checks the subject against every rule of each policy that selects it.
func (s Set) Evaluate(sub Subject, now time.Time) Outcome {
	o := Outcome{subject: sub, Selected: slices.DeleteFunc(slices.Clone(s.Policies), func(p *resource.Policy) bool { return !sub.SelectedBy(p) })}
	if len(o.Selected) > 0 {
		o.view = diff.Input{Target: sub.DiffTarget(), Live: sub.Live, Parent: sub.Parent, OptionRestarts: sub.OptionRestarts}.View()
	}
	for _, p := range o.Selected {
		for _, rule := range p.Rules {
			if slices.ContainsFunc(rule.When, func(t resource.Test) bool { return !holds(o.view, t) }) || !o.view.Applies(rule.Keys) {
				continue
			}
			d := requirement{Test: rule.Test, policy: p, violation: -1, maybeExempt: s.mayBeExempt(p, sub.Ref, now)}
			exemption := s.exemption(sub.Ref, p.Name, rule.Name, now)
			if !holds(o.view, rule.Test) {
				d.violation = len(o.Violations)
				o.Violations = append(o.Violations, Violation{
					Policy: p.Name, Rule: rule.Name, Path: rule.Path, Live: o.view.Value(rule.Keys), Must: rule.Requirement(),
					Exempt: exemption.Policy != "", Until: exemption.Until, Reason: exemption.Reason,
				})
			}
			if exemption.Policy == "" {
				o.requirements = append(o.requirements, d)
			}
		}
	}
	return o
}

// mayBeExempt reports whether an invalid exemption may be meant to keep the policy from this resource.
func (s Set) mayBeExempt(p *resource.Policy, ref resource.Ref, now time.Time) bool {
	return slices.Contains(s.maybeExempt, p.Name) || slices.Contains(s.maybeExempt, "") || slices.ContainsFunc(s.exemptions, func(e *resource.Exemption) bool {
		return e.Policy == p.Name && now.Before(e.Until) && len(unknownRules(e, p)) > 0 && e.Names(ref)
	})
}

// exemption returns the longest-lasting exemption in force, or the zero Exemption. Evaluate has no other check of whether an exemption has ended.
func (s Set) exemption(ref resource.Ref, policy, rule string, now time.Time) (longest resource.Exemption) {
	for _, e := range s.exemptions {
		if now.Before(e.Until) && e.Until.After(longest.Until) && e.Covers(ref, policy, rule) {
			longest = *e
		}
	}
	return longest
}

// Breaks reports whether the subject breaks this rule, exempt or not.
func (o Outcome) Breaks(policy, rule string) bool {
	return slices.ContainsFunc(o.Violations, func(v Violation) bool { return v.Policy == policy && v.Rule == rule })
}

func holds(v diff.View, t resource.Test) bool {
	values, _ := t.Value.([]any)
	switch t.Op {
	case resource.Equals:
		return v.Fulfils(t.Keys, t.Value)
	case resource.OneOf:
		return slices.ContainsFunc(values, func(value any) bool { return v.Fulfils(t.Keys, value) })
	case resource.NoneOf:
		return !slices.ContainsFunc(values, func(value any) bool { return v.Is(t.Keys, value) })
	case resource.AtLeast:
		return v.Number(t.Keys) >= t.Bound()
	case resource.AtMost:
		return v.Number(t.Keys) <= t.Bound()
	case resource.Has, resource.Lacks:
		return slices.Contains(v.Having(t.Keys, t.Value), true) == (t.Op == resource.Has)
	case resource.Matches:
		pattern, _ := t.Value.(string)
		matches, _ := path.Match(pattern, v.Text(t.Keys)) // Validation refuses a malformed pattern.
		return matches
	}
	return v.IsSet(t.Keys) == t.Value
}
