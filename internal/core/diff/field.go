package diff

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// field is one place in a comparison, with the value on each side.
type field struct {
	in     *Input
	schema *schema.Field
	// keys lead to the field. The path joins them with dots, which a map's key may also hold.
	keys          []string
	path          string
	desired, live any
	// keyed is set for the value at a map's key.
	keyed bool
	// inList is set for an entry itself, which has its list's path but not its list's rules.
	inList bool
}

func rootField(in Input) field {
	in.Rules = cmp.Or(in.Rules, &Rules{})
	if in.Live != nil {
		in.Live = in.Rules.implied(in)
	}
	return field{in: &in}.root()
}

// root returns the whole resource that f is part of.
func (f field) root() field {
	described := cmp.Or(f.in.Schema, &schema.Field{Type: schema.Object})
	return field{in: f.in, schema: described, desired: f.in.Spec, live: f.in.Live}
}

func (f field) hasMembers() bool {
	return f.schema.Type == schema.Object || f.schema.Type == schema.Map
}

// member descends into an object or a map. The result's schema is nil if the API has no such field.
func (f field) member(key string) field {
	child := f
	child.keys, child.path = append(slices.Clip(f.keys), key), join(f.path, key)
	child.desired, child.live = object(f.desired)[key], object(f.live)[key]
	child.keyed, child.inList = f.schema.Type == schema.Map, false
	if child.schema = f.schema.Elem; f.schema.Type == schema.Object {
		child.schema = f.schema.Fields[key]
	}
	return child
}

// at descends along a path whose keys hold no dots.
func (f field) at(path string) field {
	for key := range strings.SplitSeq(path, ".") {
		f = f.member(key)
	}
	return f
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// entry descends into a list.
func (f field) entry(desired, live any) field {
	f.schema, f.desired, f.live, f.inList = f.schema.Elem, desired, live, true
	return f
}

// walk visits each scalar, list and map key that the document names and a read can show.
func (f field) walk(visit func(field)) {
	if f.in.Rules.creationOnly.cover(f.path) {
		return
	}
	// An object at a map's key comes or goes as one change.
	if !f.hasMembers() || f.keyed && (f.desired == nil || f.live == nil && !isZero(f.desired)) {
		visit(f)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(object(f.desired))) {
		if child := f.member(key); child.schema != nil && child.schema.Access == schema.ReadWrite {
			child.walk(visit)
		}
	}
}

// fulfilled reports whether the live value is what the document asks for and, if it is spelled otherwise, by which rule.
func (f field) fulfilled() (rule string, ok bool) {
	if reflect.DeepEqual(f.desired, f.live) {
		return "", true
	}
	// Null asks for a key to be gone, which one with an empty value is not.
	if f.desired == nil {
		return "", false
	}
	if f.leavesChoice() {
		return "unspecified leaves the choice to the server", true
	}
	if usual := f.defaultValue(); usual != nil {
		if assumed := f.withLive(usual); assumed.equal() || assumed.respelled() != "" {
			return "absent means " + strings.Trim(encode(usual), `"`), true
		}
	} else if f.equal() {
		return f.ruleOfType(), true
	} else if rule := f.respelled(); rule != "" {
		return rule, true
	}
	for _, row := range f.in.Rules.acceptances {
		if row.paths.applies(f, row.when) {
			return row.name, true
		}
	}
	for _, row := range f.in.Rules.toggles {
		if row.makesInert(f) {
			return row.path + " makes it inert", true
		}
	}
	return "", false
}

func (f field) withLive(live any) field {
	f.live = live
	return f
}

// respelled names the rule under which both sides are the same value, if there is one.
func (f field) respelled() string {
	for _, row := range f.in.Rules.spellings {
		if slices.Contains(row.paths, f.path) && !f.inList {
			if f.desired, f.live = row.respell(f, f.desired), row.respell(f, f.live); f.equal() {
				return row.name
			}
		}
	}
	return f.notation()
}

func (f field) equal() bool {
	if f.schema.Type == schema.List {
		return len(list(f.desired)) == len(list(f.live)) && !slices.Contains(f.pairs(), unpaired)
	}
	return meaning(f.schema, f.desired) == meaning(f.schema, f.live)
}

func (f field) ruleOfType() string {
	switch {
	case f.live == nil:
		return "absent equals zero"
	case f.schema.Type == schema.List:
		return "lists ignore order, and entries are compared by the meaning of their named fields"
	case f.schema.Type == schema.Enum:
		return "enums ignore case and hyphens"
	}
	return "the same value in another notation"
}

const unpaired = -1

// pairs returns, for each live entry of a list, the index of the desired entry that it fulfils.
// An entry that names few fields may fit several, so an earlier choice can have to give way.
func (f field) pairs() []int {
	desired, live := list(f.desired), list(f.live)
	owners := slices.Repeat([]int{unpaired}, len(live))
	var tried []bool
	var place func(d int) bool
	place = func(d int) bool {
		for offset := range live {
			// Starting at the same index makes a list in the same order cheap.
			l := (d + offset) % len(live)
			if tried[l] || !f.entry(desired[d], live[l]).allFulfilled() {
				continue
			}
			if tried[l] = true; owners[l] == unpaired || place(owners[l]) {
				owners[l] = d
				return true
			}
		}
		return false
	}
	for d := range desired {
		tried = make([]bool, len(live))
		place(d)
	}
	return owners
}

func (f field) allFulfilled() bool {
	all := true
	f.walk(func(leaf field) {
		if all {
			_, all = leaf.fulfilled()
		}
	})
	return all
}
