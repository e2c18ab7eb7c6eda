package resource

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/diff"
)

// Policy applies its rules to every resource that it selects.
type Policy struct {
	Name   string
	Select Selector
	Preconditions
	// Critical is set if the policy's alerts are critical.
	Critical bool
	Rules    []Rule
	// StoredAt is when the policy's document was stored. It is zero for a policy that was read from a file.
	StoredAt time.Time
}

// Version is the same for two policies if they say the same.
func (p *Policy) Version() string {
	sum := sha256.Sum256([]byte(diff.Encode(p.fields())))
	return hex.EncodeToString(sum[:8])
}

// Edit identifies the edit that stored this policy. A policy that is changed and put back has the same Version, but another Edit.
func (p *Policy) Edit() string { return p.Version() + "@" + formatTime(p.StoredAt) }

// SelectsChildrenOf reports whether the policy is about children of this kind of root.
func (p *Policy) SelectsChildrenOf(root Kind) bool {
	return p.Select.Kind != root && p.Select.Kind.Root() == root
}

// HasRule reports whether the policy has a rule with this name.
func (p *Policy) HasRule(name string) bool {
	return slices.ContainsFunc(p.Rules, func(rule Rule) bool { return rule.Name == name })
}

// Selector picks resources of one kind. With no patterns and no labels, it picks them all.
type Selector struct {
	Kind      Kind     `json:"kind"`
	Resources []string `json:"resources,omitempty"`
	// Labels must all be on the resource or, for a child, on its instance or cluster.
	Labels map[string]string `json:"labels,omitempty"`
}

// Rule is a test that must hold whenever all its conditions do.
type Rule struct {
	Name string
	When []Test
	Test
}

// Test is one requirement on one field.
type Test struct {
	// Keys lead to the field. Path joins them with dots, which a map's key may also hold.
	Path string
	Keys []string
	Op   Op
	// Value is in the API's JSON types: a list for OneOf and NoneOf, and some of an entry's fields for Has and Lacks.
	Value any
}

// Op is a sort of test.
type Op string

// The tests.
const (
	Equals  Op = "equals"
	OneOf   Op = "oneOf"
	AtLeast Op = "atLeast"
	AtMost  Op = "atMost"
	Has     Op = "has"
	Lacks   Op = "lacks"
	NoneOf  Op = "noneOf"
	Matches Op = "matches"
	Set     Op = "set"
)

// Ops lists the tests.
var Ops = []Op{Equals, OneOf, AtLeast, AtMost, Has, Lacks, NoneOf, Matches, Set}

// Bound is the number of AtLeast or AtMost, which the API may have as text.
func (t Test) Bound() float64 { return diff.Number(t.Value) }

// Requirement completes the sentence "the field must …".
func (t Test) Requirement() string {
	if t.Op == Set {
		if t.Value == true {
			return "be set"
		}
		return "not be set"
	}
	return fmt.Sprintf(map[Op]string{
		Equals: "be %s", OneOf: "be one of %s", AtLeast: "be at least %s", AtMost: "be at most %s", NoneOf: "be none of %s",
		Has: "have an entry %s", Lacks: "have no entry %s", Matches: "match %s",
	}[t.Op], diff.Encode(t.Value))
}

// Exemption exempts resources from a policy's rules for a time.
type Exemption struct {
	Policy string
	// Rules are sorted. An exemption that names no rule covers every rule.
	Rules []string
	// Resource is a REF or a pattern, and covers children too.
	Resource string
	Until    time.Time
	Reason   string
}

// Covers reports whether the exemption is about this rule on this resource, whether or not it has ended.
func (e *Exemption) Covers(ref Ref, policy, rule string) bool {
	return e.Policy == policy && (e.Rules == nil || slices.Contains(e.Rules, rule)) && e.Names(ref)
}

// Names reports whether the exemption is about the resource.
func (e *Exemption) Names(ref Ref) bool {
	return ref.String() == e.Resource || ref.Matches([]string{e.Resource})
}

// Overlaps reports whether two exemptions name the same resource and policy, and share a rule.
func (e *Exemption) Overlaps(other *Exemption) bool {
	shareRule := e.Rules == nil || other.Rules == nil || slices.ContainsFunc(e.Rules, func(rule string) bool { return slices.Contains(other.Rules, rule) })
	return e.Policy == other.Policy && e.Resource == other.Resource && shareRule
}

func (e *Exemption) subject() string {
	return strings.TrimSuffix("exemption/"+e.Policy+"/"+e.Resource+"/"+strings.Join(e.Rules, "+"), "/")
}

// Root returns the instance or cluster that the exemption's REF belongs to, or the zero Ref if the exemption has a pattern.
func (e *Exemption) Root() Ref {
	ref, err := ParseRef(e.Resource)
	if err != nil || strings.ContainsAny(e.Resource, "*?[") {
		return Ref{}
	}
	return ref.Root()
}

// Scope says which families a Policy or an Exemption may affect, whatever their labels. The zero Scope has every family.
type Scope struct {
	Root     Kind     `json:"root,omitempty"`
	Patterns []string `json:"patterns,omitempty"`
	// None is set for an invalid policy.
	None bool `json:"none,omitempty"`
}

// Scope returns the scope of a Policy or an Exemption. An invalid exemption may have been meant for any family.
func (d Document) Scope() Scope {
	switch {
	case d.Policy != nil:
		return Scope{Root: d.Policy.Select.Kind.Root(), Patterns: d.Policy.Select.Resources}
	case d.Exemption != nil:
		return Scope{Patterns: []string{d.Exemption.Resource}}
	}
	return Scope{None: d.Kind != KindExemption}
}

// Has reports whether the scope may include this instance or cluster, or one of its children.
func (s Scope) Has(root Ref) bool {
	if s.None || s.Root != "" && s.Root != root.Kind {
		return false
	}
	name := root.String()
	levels := strings.Count(name, "/") + 1
	return s.Patterns == nil || slices.ContainsFunc(s.Patterns, func(pattern string) bool {
		parts := strings.SplitN(pattern, "/", levels+1)
		matches, _ := path.Match(strings.Join(parts[:min(levels, len(parts))], "/"), name)
		// A class or an escape can hold a slash, so such a pattern cannot be cut into levels.
		return matches || strings.ContainsAny(pattern, `[\`)
	})
}

// Fields returns the selector in canonical form.
func (s Selector) Fields() map[string]any {
	fields, labels := map[string]any{"kind": string(s.Kind)}, map[string]any{}
	setList(fields, "resources", s.Resources)
	for key, value := range s.Labels {
		labels[key], fields["labels"] = value, labels
	}
	return fields
}

func (p *Policy) fields() map[string]any {
	var rules []any
	for _, rule := range p.Rules {
		fields := rule.fields()
		fields["name"] = rule.Name
		setEach(fields, "when", rule.When, Test.fields)
		rules = append(rules, fields)
	}
	fields := map[string]any{"kind": string(KindPolicy), "name": p.Name, "select": p.Select.Fields(), "severity": "warning", "rules": rules}
	p.addTo(fields)
	if p.Critical {
		fields["severity"] = "critical"
	}
	return fields
}

func (t Test) fields() map[string]any { return map[string]any{"path": t.Path, string(t.Op): t.Value} }

func (e *Exemption) fields() map[string]any {
	fields := map[string]any{"kind": string(KindExemption), "policy": e.Policy, "resource": e.Resource, "until": formatTime(e.Until), "reason": e.Reason}
	setList(fields, "rules", e.Rules)
	return fields
}
