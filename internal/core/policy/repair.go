package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Repair is the value that one field should be given.
type Repair struct {
	Path  string
	Keys  []string
	Value any
	// Change is what writing that value alone would be.
	Change diff.Change
	// Policies are the policies whose violations it repairs. The preconditions of each apply.
	Policies []*resource.Policy
	// RetryKey identifies this repair for the write limits. Value cannot, since a list's value changes with entries that no rule is about.
	RetryKey string
}

// Repairs returns the writes that the enforcing policies ask for. On each violation that gets no repair, it notes why.
// declared is the spec of the resource's own document, which wins. previous gives the value that a field had before someone changed it, or nil.
func (o Outcome) Repairs(declared map[string]any, previous func(path string) any) (repairs []Repair) {
	target, left := o.subject.DiffTarget(), slices.Clone(o.requirements)
	for {
		i := slices.IndexFunc(left, requirement.wantsRepair)
		if i < 0 {
			return repairs
		}
		first := left[i]
		same := func(d requirement) bool { return target.SameSetting(d.Path, first.Path) }
		requirements := where(left, same)
		left = slices.DeleteFunc(left, same)

		repair, why := Repair{}, "its own document declares this field"
		if !target.Declares(declared, first.Path) {
			repair, why = o.repair(first.Keys, requirements, previous(first.Path))
		}
		if why == "" {
			repairs = append(repairs, repair)
		}
		for _, d := range where(requirements, requirement.wantsRepair) {
			o.Violations[d.violation].Left = why
			if why == "" && !d.repairable() && !holds(o.view.Suppose(repair.Keys, repair.Value), d.Test) {
				o.Violations[d.violation].Left = noRepair
			}
		}
	}
}

const noRepair = "this sort of rule has no repair"

// WantsRepair reports whether the subject breaks a rule of an enforcing policy, and is not exempt from it.
func (o Outcome) WantsRepair() bool {
	return slices.ContainsFunc(o.requirements, requirement.wantsRepair)
}

// Digest changes whenever what the enforcing policies ask of the resource does.
func (o Outcome) Digest() string { return retryKey(where(o.requirements, requirement.enforced)) }

func where(requirements []requirement, keep func(requirement) bool) []requirement {
	return slices.DeleteFunc(slices.Clone(requirements), func(d requirement) bool { return !keep(d) })
}

func (d requirement) enforced() bool    { return d.policy.Mode == resource.Enforce }
func (d requirement) wantsRepair() bool { return d.enforced() && d.violation >= 0 }
func (d requirement) ofEntries() bool   { return d.Op == resource.Has || d.Op == resource.Lacks }
func (d requirement) repairable() bool  { return d.ofEntries() || d.values() != nil }

// values returns the values that would meet the requirement, the preferred first.
func (d requirement) values() []any {
	switch d.Op {
	case resource.Equals, resource.AtLeast, resource.AtMost:
		return []any{d.Value}
	case resource.OneOf:
		return d.Value.([]any)
	}
	return nil
}

func retryKey(requirements []requirement) string {
	var words []string
	for _, d := range requirements {
		words = append(words, d.Path+" must "+d.Requirement())
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), "; ")
}

// repair finds the value that meets all the requirements on one setting, or says why there is none.
func (o Outcome) repair(keys []string, requirements []requirement, previous any) (_ Repair, why string) {
	broken := where(requirements, func(d requirement) bool { return d.wantsRepair() && d.repairable() })
	switch {
	case len(broken) == 0:
		return Repair{}, noRepair
	case slices.ContainsFunc(broken, func(d requirement) bool { return d.maybeExempt }):
		return Repair{}, "an Exemption that may be meant for it is invalid"
	}
	// A rule that has no repair of its own only blocks a repair that would break it.
	binding := where(requirements, func(d requirement) bool { return d.repairable() || d.violation < 0 })
	if _, agreed := o.solve(keys, binding); !agreed {
		return Repair{}, disagreement(binding)
	}
	asked := where(binding, func(d requirement) bool { return d.enforced() || d.violation < 0 })
	// An entry that lacks a permission, such as a flag that needs a restart, should not hold back the others in its list.
	if ready := where(asked, func(d requirement) bool { return !o.awaitsAllow(d) }); slices.ContainsFunc(ready, requirement.wantsRepair) {
		asked = ready
	}
	repair, _ := o.solve(keys, asked)
	canRevert := previous != nil && !slices.ContainsFunc(asked, requirement.ofEntries)
	if canRevert && o.view.Change(repair.Keys, repair.Value).Disconnects && o.meets(keys, previous, asked) {
		// Of the values that meet the rules, the previous value cuts off nobody who could connect before.
		repair = Repair{Keys: keys, Value: previous}
	}
	// An upgrade cannot be undone either, but has a permission of its own.
	repair.Change = o.view.Change(repair.Keys, repair.Value)
	if repair.Change.Irreversible && repair.Change.Effect != diff.Upgrade {
		return Repair{}, "a policy makes no change that cannot be undone, such as growing a disk"
	}
	repair.Path, repair.RetryKey = strings.Join(repair.Keys, "."), retryKey(where(asked, requirement.enforced))
	for _, d := range where(asked, requirement.wantsRepair) {
		if !slices.Contains(repair.Policies, d.policy) {
			repair.Policies = append(repair.Policies, d.policy)
		}
	}
	return repair, ""
}

func (o Outcome) awaitsAllow(d requirement) bool {
	return d.wantsRepair() && d.ofEntries() && len(d.policy.Lacks(o.view.Change(d.Keys, repairEntries(o.view, d.Keys, []requirement{d})))) > 0
}

// solve finds a value under which all the requirements hold. It first tries the values that an enforcing policy names.
func (o Outcome) solve(keys []string, requirements []requirement) (_ Repair, found bool) {
	var candidates []Repair
	if slices.ContainsFunc(requirements, requirement.ofEntries) {
		candidates = append(candidates, Repair{Keys: keys, Value: repairEntries(o.view, keys, requirements)})
	}
	for _, d := range append(where(requirements, requirement.wantsRepair), requirements...) {
		for _, value := range d.values() {
			candidates = append(candidates, Repair{Keys: d.Keys, Value: value})
		}
	}
	for _, candidate := range candidates {
		if o.meets(candidate.Keys, candidate.Value, requirements) {
			return candidate, true
		}
	}
	return Repair{}, false
}

func (o Outcome) meets(keys []string, value any, requirements []requirement) bool {
	after := o.view.Suppose(keys, value)
	return !slices.ContainsFunc(requirements, func(d requirement) bool { return !holds(after, d.Test) })
}

// repairEntries changes only the entries that break a rule, and keeps the rest of the list.
func repairEntries(v diff.View, keys []string, requirements []requirement) any {
	for _, d := range requirements {
		switch {
		case holds(v, d.Test):
		case d.Op == resource.Has:
			v = v.Suppose(keys, v.With(keys, d.Value))
		case d.Op == resource.Lacks:
			v = v.Suppose(keys, v.Without(keys, d.Value))
		}
	}
	return append([]any{}, diff.List(v.Value(keys))...)
}

func disagreement(requirements []requirement) string {
	var names []string
	for _, d := range requirements {
		names = append(names, d.policy.Name)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 1 {
		return "the policy's own rules disagree on this field"
	}
	return fmt.Sprintf("the policies %s disagree on this field", strings.Join(names, " and "))
}
