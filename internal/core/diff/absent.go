package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Implication gives a field the value that the rest of a read implies, such as that of its successor. A nil value leaves the field as it was read.
type Implication struct {
	Path  string
	Value func(in Input) any
}

// implied returns the read with all that it implies, and leaves the read itself alone.
func (r *Rules) implied(in Input) map[string]any {
	live := in.Live
	for _, row := range r.Implications {
		if value := row.Value(in); value != nil {
			live = With(live, Keys(row.Path), value)
		}
	}
	return live
}

// With returns root with a value set, and leaves root unchanged. It copies only the objects on the way to the value.
func With(root map[string]any, keys []string, value any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, root)
	if len(keys) > 1 {
		value = With(Object(root[keys[0]]), keys[1:], value)
	}
	changed[keys[0]] = value
	return changed
}

// WhenAbsent implies a value only where the read has none.
func WhenAbsent(path string, value func(in Input) any) Implication {
	return Implication{path, func(in Input) any {
		if IsUnset(in.Now(path)) {
			return value(in)
		}
		return nil
	}}
}

// Successors map an older field to the newer one that holds the same value. A read may show either.
type Successors map[string]string

// Implications let either field of each pair supply the value of the other, where a read lacks the other.
func (s Successors) Implications() (rows []Implication) {
	read := func(path string) func(Input) any { return func(in Input) any { return in.Now(path) } }
	for _, older := range slices.Sorted(maps.Keys(s)) {
		rows = append(rows, WhenAbsent(older, read(s[older])), WhenAbsent(s[older], read(older)))
	}
	return rows
}

// Overrules ignores an older field once its successor is declared and fulfilled, since contradictory values could never both hold.
func (s Successors) Overrules() Acceptance {
	return Acceptance{"its successor overrules it", slices.Collect(maps.Keys(s)), func(f Field) bool {
		if IsUnset(schema.Get(f.In.Spec, s[f.Path])) {
			return false
		}
		_, fulfilled := f.Root().At(s[f.Path]).Fulfilled()
		return fulfilled
	}}
}

// Aliases returns each pair as a group of fields that hold one setting.
func (s Successors) Aliases() (groups []Paths) {
	for older, newer := range s {
		groups = append(groups, Paths{older, newer})
	}
	return groups
}

// IsUnset reports whether a value is absent, or says only that nobody chose one.
func IsUnset(value any) bool {
	word, _ := value.(string)
	return value == nil || value == "" || strings.HasSuffix(word, "_UNSPECIFIED")
}

// leavesChoice reports whether the document leaves an enum to the server.
func (f Field) leavesChoice() bool {
	if f.Schema.Type != schema.Enum || f.In.Rules.ExplicitZeros.Cover(f.Path) {
		return false
	}
	meant := Meaning(f.Schema, f.Desired)
	return strings.HasSuffix(meant, "UNSPECIFIED") || meant == "UNKNOWN"
}

// defaultValue is what the field has if the read does not show it, or nil if that is its type's zero.
// It is also nil if the document has a zero that the server would drop, since such a zero does not ask for a change.
func (f Field) defaultValue() any {
	if !IsUnset(f.Live) || f.isDroppedZero() || f.inList {
		return nil
	}
	return f.In.Rules.Defaults[f.Path]
}

// isDroppedZero reports whether the document has a zero that the server cannot tell from no value.
func (f Field) isDroppedZero() bool {
	return DesiredIsZero(f) && f.Schema.Type != schema.Bool && !f.In.Rules.ExplicitZeros.Cover(f.Path)
}

// gotDefault reports whether the read shows the default that the server puts in place of the document's zero.
func (f Field) gotDefault() bool {
	usual := f.In.Rules.Defaults[f.Path]
	if usual == nil || f.inList || !f.isDroppedZero() {
		return false
	}
	f.Desired = usual
	return f.equal()
}

// Defaults map a path to what its absence means.
type Defaults map[string]any

// And adds the defaults of an object that the schema has at each of these paths.
func (d Defaults) And(members Defaults, at ...string) Defaults {
	for _, prefix := range at {
		for path, value := range members {
			d[Join(prefix, path)] = value
		}
	}
	return d
}

// Toggle is a switch, with the fields that have no effect while it is off.
type Toggle struct {
	Path string
	// Off is the switch's value while it is off. If Off is nil, any value but true means off.
	Off     any
	Governs Paths
	// Kept is set if the server may store the governed fields while the switch is off. They are then inert only if the document itself
	// says off, and the server shows no value that anyone chose.
	Kept bool
}

func (t Toggle) makesInert(f Field) bool {
	if f.Path == t.Path || f.inList || !t.Governs.Cover(f.Path) {
		return false
	}
	chosen := !IsZero(f.Live) && Text(f.Live) != Text(f.In.Rules.Defaults[f.Path])
	if t.Kept && (chosen || schema.Get(f.In.Spec, t.Path) == nil) {
		return false
	}
	value := f.In.Effective(t.Path)
	if t.Off == nil {
		return value != true
	}
	return value == t.Off
}

// isImplied reports whether the field's live value comes from an Implication, and not from the read itself.
func (f Field) isImplied(read map[string]any) bool {
	return slices.ContainsFunc(f.In.Rules.Implications, func(row Implication) bool { return row.Path == f.Path }) && schema.Get(read, f.Path) == nil
}
