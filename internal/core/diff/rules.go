package diff

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Rules are what is known of one kind beyond its schema. A server quirk is one row.
type Rules struct {
	// creationOnly fields are sent when the resource is created, and never compared.
	creationOnly paths
	// remember adjusts a snapshot where the schema's marks do not tell what is worth keeping.
	remember func(snapshot, live map[string]any)
	// rebuild makes a snapshot fit to create another resource from.
	rebuild func(spec map[string]any)
	// defaults are what an absent field means, where that is not its type's zero.
	defaults defaults
	// unrecorded defaults are left out of a snapshot, because reads show them only sometimes.
	unrecorded paths
	// chosenZeros are the fields in which 0 or UNSPECIFIED is a choice, and not the lack of one.
	chosenZeros  paths
	implications []implication
	spellings    []respelling
	acceptances  []acceptance
	toggles      []toggle
	// The first effect that applies decides. With none, a change is assumed to restart the resource.
	effects    []effect
	safeguards []safeguard
	defences   []defence
	harms      harms
	// exceptions are the fields that mean nothing for some resources of the kind.
	exceptions []exception
	// twins are groups of fields that hold one setting.
	twins []paths
	// ranges has, for each list of networks, the member of an entry that holds its range.
	ranges map[string]string
	// steps are in the order in which they are sent. A change that none takes is immutable.
	steps    []step
	together []paths
	// starts are the fields that a stopped resource lets one write.
	starts   paths
	creation creation
}

// paths names fields, with everything beneath them. A list entry's members are beneath the list.
type paths []string

func (p paths) cover(path string) bool {
	return slices.ContainsFunc(p, func(prefix string) bool {
		rest, ok := strings.CutPrefix(path, prefix)
		return ok && (rest == "" || rest[0] == '.')
	})
}

// applies reports whether a row is about the field. A nil condition always holds.
func (p paths) applies(f field, when condition) bool {
	return p.cover(f.path) && (when == nil || when(f))
}

type condition func(field) bool

// respelling rewrites both sides of a field, and nothing beneath it, before they are compared.
type respelling struct {
	name    string
	paths   paths
	respell func(f field, value any) any
	// sent is set if the API wants this spelling, too.
	sent bool
}

// acceptance says when a live value that differs still fulfils the document.
type acceptance struct {
	name  string
	paths paths
	when  condition
}

type effect struct {
	paths  paths
	when   condition
	effect Effect
	advice string
	// byFlags is set if the condition consults Input.RestartFlags.
	byFlags bool
}

// blocked is the effect of a change that no write could make.
func blocked(advice string, when condition, fields ...string) effect {
	return effect{paths: fields, when: when, effect: Immutable, advice: advice}
}

type exception struct {
	paths paths
	when  condition
}

type safeguard struct {
	paths     paths
	when      condition
	safeguard Safeguard
}

// step is one call. One with no paths takes every change that no other step does.
type step struct {
	method string
	paths  paths
	when   condition
	// request turns the changed fields, in the resource's shape, into the request's body.
	request func(in Input, changed map[string]any) map[string]any
	// interim returns what must be written first, if the API cannot get there in one call, or nil.
	interim func(in Input, changed map[string]any) map[string]any
}

type creation struct {
	method  string
	request func(in Input, spec map[string]any) map[string]any
}

// stepFor returns the index of the step that carries a change, or -1.
func (t Rules) stepFor(f field) int {
	if i := slices.IndexFunc(t.steps, func(s step) bool { return s.paths.applies(f, s.when) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.steps, func(s step) bool { return s.paths == nil })
}

// onText makes a respelling from a function of text, to which an absent value is "".
func onText(respell func(in Input, text string) string) func(field, any) any {
	return func(f field, value any) any { return respell(*f.in, text(value)) }
}

func liveIsAbsent(f field) bool { return isZero(f.live) }

func desiredIs(value any) condition { return func(f field) bool { return f.desired == value } }

func liveHas(path string, value any) condition {
	return func(f field) bool { return schema.Get(f.in.Live, path) == value }
}

func both(a, b condition) condition { return func(f field) bool { return a(f) && b(f) } }

// overruledBy holds when the document also chooses a value for a field's successor.
func overruledBy(successor string) condition {
	return func(f field) bool { return !isUnset(schema.Get(f.in.Spec, successor)) }
}
