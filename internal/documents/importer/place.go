package importer

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// place is a position in the API's schema.
type place struct {
	field        *schema.Field
	parent, name string
	// spec builds a spec that holds only the given value, here.
	spec func(value any) any
}

func (p place) member(name string, field *schema.Field) place {
	return place{field, p.name, name, func(value any) any { return p.spec(map[string]any{name: value}) }}
}

func (p place) entry() place {
	return place{p.field.Elem, p.parent, p.name, func(value any) any { return p.spec([]any{value}) }}
}

// match returns the one of names that a tool's key stands for, or "".
func match(names iter.Seq[string], key string) string {
	folded := resource.FoldName(key)
	for name := range names {
		if strings.EqualFold(name, folded) {
			return name
		}
	}
	return ""
}

func has(names []string, key string) bool {
	return len(names) > 0 && match(slices.Values(names), key) != ""
}

// find follows a path of any tool's names, and returns the same path in the API's names. That is nil if there is no such field.
func (p place) find(names ...string) (place, []string) {
	var path []string
	for _, name := range names {
		found := match(maps.Keys(p.field.Fields), name)
		if found == "" {
			return place{}, nil
		}
		p, path = p.member(found, p.field.Fields[found]), append(path, found)
	}
	return p, path
}

// counterpart finds where a tool's field belongs: under its own name, or else where a rename puts it.
func (p place) counterpart(key string, renames map[string][]string) (_ place, path []string, renamed bool) {
	if to, path := p.find(key); path != nil {
		return to, path, false
	}
	for apiPath, toolNames := range renames {
		if has(toolNames, key) {
			names := strings.Split(apiPath, ".")
			names[len(names)-1] = cmp.Or(names[len(names)-1], key)
			if to, path := p.find(names...); path != nil {
				return to, path, true
			}
		}
	}
	return place{}, nil, false
}

// put stores a value at a path, merging objects. An existing scalar is replaced only if overrule is set.
func put(object map[string]any, path []string, value any, overrule bool) {
	key := path[0]
	if len(path) > 1 {
		value = diff.With(nil, path[1:], value)
	}
	old, oldIsObject := object[key].(map[string]any)
	if added, ok := value.(map[string]any); ok && oldIsObject {
		for name, member := range added {
			put(old, []string{name}, member, overrule)
		}
	} else if object[key] == nil || overrule {
		object[key] = value
	}
}
