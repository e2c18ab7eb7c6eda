package importer

import (
	"maps"
	"slices"
	"strings"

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

// find follows a path of names in any tool's spelling, and returns it in the API's. The path is nil if there is no such field.
func (p place) find(names ...string) (place, []string) {
	var path []string
	for _, name := range names {
		folded, found := fold(name), ""
		for candidate := range p.field.Fields {
			if strings.EqualFold(candidate, folded) {
				found = candidate
				break
			}
		}
		if found == "" {
			return place{}, nil
		}
		p, path = p.member(found, p.field.Fields[found]), append(path, found)
	}
	return p, path
}

func (p place) isBeta(key string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(p.field.Beta)), func(name string) bool { return fold(name) == fold(key) })
}

// counterpart finds where a tool's field belongs: under its own name, or else by the rename table.
func (p place) counterpart(key string) (to place, path []string, renamed bool) {
	if to, path = p.find(key); path != nil {
		return to, path, false
	}
	for _, names := range renames[fold(key)] {
		if to, path = p.find(names...); path != nil {
			return to, path, true
		}
	}
	return place{}, nil, false
}

// put stores a value at a path, merging objects. Where two scalars meet, the later stands only if it overrules.
func put(object map[string]any, path []string, value any, overrule bool) {
	key := path[0]
	if len(path) > 1 {
		nested := map[string]any{}
		put(nested, path[1:], value, overrule)
		value = nested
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
