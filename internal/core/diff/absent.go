package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// implication gives a field the value that the rest of a read implies, such as that of its successor. Nil leaves it as read.
type implication struct {
	path  string
	value func(in Input) any
}

// implied returns the read with all that it implies, and leaves the read itself alone.
func (r *Rules) implied(in Input) map[string]any {
	live := in.Live
	for _, row := range r.implications {
		if value := row.value(in); value != nil {
			live = with(live, strings.Split(row.path, "."), value)
		}
	}
	return live
}

// with copies only the objects on the way to the value.
func with(root map[string]any, keys []string, value any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, root)
	if len(keys) > 1 {
		value = with(object(root[keys[0]]), keys[1:], value)
	}
	changed[keys[0]] = value
	return changed
}

// whenAbsent implies a value only where the read has none.
func whenAbsent(path string, value func(in Input) any) implication {
	return implication{path, func(in Input) any {
		if isUnset(schema.Get(in.Live, path)) {
			return value(in)
		}
		return nil
	}}
}

// successors map an older field to the newer one that holds the same value. A read may show either.
type successors map[string]string

func (s successors) implications() (rows []implication) {
	read := func(path string) func(Input) any { return func(in Input) any { return schema.Get(in.Live, path) } }
	for _, older := range slices.Sorted(maps.Keys(s)) {
		rows = append(rows, whenAbsent(older, read(s[older])), whenAbsent(s[older], read(older)))
	}
	return rows
}

// overrules lets a successor that is declared and fulfilled settle an older field that contradicts it. Both could never hold.
func (s successors) overrules() acceptance {
	return acceptance{"its successor overrules it", slices.Collect(maps.Keys(s)), func(f field) bool {
		if isUnset(schema.Get(f.in.Spec, s[f.path])) {
			return false
		}
		_, fulfilled := f.root().at(s[f.path]).fulfilled()
		return fulfilled
	}}
}

// isUnset reports whether a value is absent, or says only that nobody chose one.
func isUnset(value any) bool {
	word, _ := value.(string)
	return value == nil || value == "" || strings.HasSuffix(word, "_UNSPECIFIED")
}

// leavesChoice reports whether the document leaves an enum to the server.
func (f field) leavesChoice() bool {
	if f.schema.Type != schema.Enum || f.in.Rules.chosenZeros.cover(f.path) {
		return false
	}
	meant := meaning(f.schema, f.desired)
	return strings.HasSuffix(meant, "UNSPECIFIED") || meant == "UNKNOWN"
}

// defaultValue is what the field has if the read does not show it, or nil if that is its type's zero.
// A zero that the server would drop asks for nothing else, so it has no default to differ from.
func (f field) defaultValue() any {
	dropped := isZero(f.desired) && f.schema.Type != schema.Bool && !f.in.Rules.chosenZeros.cover(f.path)
	if !isUnset(f.live) || dropped || f.inList {
		return nil
	}
	return f.in.Rules.defaults[f.path]
}

// defaults map a path to what its absence means.
type defaults map[string]any

// and adds the defaults of an object that the schema has at each of these paths.
func (d defaults) and(members defaults, at ...string) defaults {
	for _, prefix := range at {
		for path, value := range members {
			d[join(prefix, path)] = value
		}
	}
	return d
}

// toggle is a switch, with the fields that have no effect while it is off.
type toggle struct {
	path string
	// off is its value then; anything but true if nil.
	off     any
	governs paths
	// kept is set if the server may store those fields meanwhile. They are then inert only if the document itself
	// says off, and the server shows no value that anyone chose.
	kept bool
}

func (t toggle) makesInert(f field) bool {
	if f.path == t.path || f.inList || !t.governs.cover(f.path) {
		return false
	}
	if chosen := !isZero(f.live) && text(f.live) != text(f.in.Rules.defaults[f.path]); t.kept && (chosen || schema.Get(f.in.Spec, t.path) == nil) {
		return false
	}
	value := f.in.effective(t.path)
	return t.off == nil && value != true || t.off != nil && t.off == value
}

// isImplied reports whether the field's live value is one that the read itself lacks.
func (f field) isImplied(read map[string]any) bool {
	return slices.ContainsFunc(f.in.Rules.implications, func(row implication) bool { return row.path == f.path }) && schema.Get(read, f.path) == nil
}

func (s successors) twins() (groups []paths) {
	for older, newer := range s {
		groups = append(groups, paths{older, newer})
	}
	return groups
}
