package diff

import (
	"slices"
	"strings"
)

// Rules are what is known of one kind beyond its schema. A server quirk is one row.
type Rules struct {
	// CreationOnly fields are sent when the resource is created, and never compared.
	CreationOnly Paths
	// AdjustSnapshot edits a snapshot where the schema does not say what should be stored.
	AdjustSnapshot func(snapshot, live map[string]any)
	// Rebuild makes a snapshot fit to create another resource from.
	Rebuild func(spec map[string]any)
	// NotReinstated fields are given at a rebuild, and then left as the server has chosen.
	NotReinstated Paths
	// Defaults are what an absent field means, where that is not its type's zero.
	Defaults Defaults
	// OmittedDefaults are the fields whose default is left out of a snapshot, because reads show it only sometimes.
	OmittedDefaults Paths
	// ExplicitZeros are the fields in which 0 or UNSPECIFIED is a choice, and not the lack of one.
	ExplicitZeros  Paths
	Implications   []Implication
	Normalisations []Normalisation
	Acceptances    []Acceptance
	Toggles        []Toggle
	// The first of the Effects that applies decides. If none applies, a change is assumed to restart the resource.
	Effects    []EffectRule
	Urgent     []UrgentRule
	Safeguards []Safeguard
	// Losses has the words for each safeguard, by its name.
	Losses map[string]Loss
	Harms  Harms
	// NotApplicable are the fields that mean nothing for some resources of the kind.
	NotApplicable []Case
	// Aliases are groups of fields that hold one setting.
	Aliases []Paths
	// RangeKeys has, for each list of networks, the member of an entry that holds its range.
	RangeKeys map[string]string
	// Steps are in the order in which they are sent. A change that no step sends is immutable.
	Steps []Step
	// Together are groups of fields that must be sent in one call.
	Together []Paths
	// Starts are the fields that can be written while the resource is stopped.
	Starts Paths
	// Creation is the call that creates a resource. Its Request is given the whole spec.
	Creation Step
	// PasswordUpdate is a call that changes nothing, for the caller to add a password to. It is set only for an account.
	PasswordUpdate func(in Input) Call
	// Alternatives are neighbouring fields of which the API takes one group only.
	Alternatives [][][]string
	Exclusions   []Exclusion
	// Blanks are the members to send with an object that the read lacks, where its mere presence would switch a feature on.
	Blanks map[string]map[string]any
}

// Paths names fields, with everything beneath them. A list entry's members are beneath the list.
type Paths []string

// Cover reports whether path is one of these, or lies beneath one.
func (p Paths) Cover(path string) bool {
	return slices.ContainsFunc(p, func(prefix string) bool {
		rest, ok := strings.CutPrefix(path, prefix)
		return ok && (rest == "" || rest[0] == '.')
	})
}

// applies reports whether a row is about the field. A nil condition always holds.
func (p Paths) applies(f Field, when Condition) bool {
	return p.Cover(f.Path) && (when == nil || when(f))
}

// Condition narrows a rule to some comparisons.
type Condition func(Field) bool

// Normalisation rewrites both sides of a field, and nothing beneath it, before they are compared.
type Normalisation struct {
	Name      string
	Paths     Paths
	Normalise func(f Field, value any) any
	// Sent is set if requests must use the normalised form too.
	Sent bool
}

// Acceptance says when a live value that differs still fulfils the document.
type Acceptance struct {
	Name  string
	Paths Paths
	When  Condition
}

// EffectRule says what changing these fields does to the resource.
type EffectRule struct {
	Paths  Paths
	When   Condition
	Effect Effect
	Advice string
	// ByOptions is set if the condition consults Input.OptionRestarts.
	ByOptions bool
}

// Blocked is the effect of a change that no write could make.
func Blocked(advice string, when Condition, fields ...string) EffectRule {
	return EffectRule{Paths: fields, When: when, Effect: Immutable, Advice: advice}
}

// Case selects some fields, under a condition that may be nil.
type Case struct {
	Paths Paths
	When  Condition
}

// UrgentRule marks the changes that make a resource safer.
type UrgentRule struct {
	Paths   Paths
	When    Condition
	Urgency Urgency
}

// Step is one call. A step with no paths sends every change that no other step does.
type Step struct {
	Method string
	Paths  Paths
	When   Condition
	// Request turns the changed fields, in the resource's shape, into the request's body.
	Request func(in Input, changed map[string]any) map[string]any
	// Interim returns what must be written first, if the API cannot get there in one call, or nil.
	Interim func(in Input, changed map[string]any) map[string]any
}

// Exclusion is a value beside which the API refuses, or has no use for, some neighbouring fields. A nil value stands for any.
type Exclusion struct {
	Paths Paths
	Value any
	Drops []string
}

// stepFor returns the index of the step that carries a change, or -1.
func (r *Rules) stepFor(f Field) int {
	if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.Paths.applies(f, s.When) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(r.Steps, func(s Step) bool { return s.Paths == nil })
}

// Members returns the paths of these keys of the object at parent. The keys are separated by white space.
func Members(parent, keys string) (fields Paths) {
	for key := range strings.FieldsSeq(keys) {
		fields = append(fields, Join(parent, key))
	}
	return fields
}
