package adopt

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Spec returns the fields of a live resource that somebody chose, and that stay as they are until somebody changes them.
func Spec(kind resource.Kind, live map[string]any) map[string]any {
	table, snapshot, spec := kind.Definition().Chosen, resource.Ref{Kind: kind}.DiffTarget().Snapshot(live), map[string]any{}
	for _, path := range table.Kept {
		if value := chosen(table, path, kind.Schema().At(path), schema.Get(snapshot, path), live); value != nil {
			schema.Set(spec, strings.Split(path, "."), value)
		}
	}
	for _, path := range table.OnByDefault {
		if schema.Get(live, path) != true {
			schema.Set(spec, strings.Split(path, "."), false)
		}
	}
	return spec
}

// chosen trims a value in place, and returns nil if nothing is left of it.
func chosen(c resource.Choices, path string, field *schema.Field, value any, live map[string]any) any {
	if omit := c.Unless[path]; value == nil || omit != nil && omit(live) || c.Defaults[path] == state.Canonical(value) {
		return nil
	}
	members, hasMembers := value.(map[string]any)
	switch {
	case field.Type == schema.Enum:
		// A value newer than this build could not be applied.
		text, _ := value.(string)
		if _, known := field.EnumValue(text); !known {
			return nil
		}
		return value
	case !hasMembers:
		return value
	case field.Type == schema.Map:
		maps.DeleteFunc(members, func(key string, _ any) bool { return isToolsOwn(key) })
	default:
		for key, member := range members {
			if members[key] = chosen(c, path+"."+key, field.Fields[key], member, live); members[key] == nil {
				delete(members, key)
			}
		}
	}
	if len(members) == 0 {
		return nil
	}
	return members
}

// isToolsOwn reports whether Google or a controller keeps this label.
func isToolsOwn(key string) bool {
	return audit.IsLeaseLabel(key) || slices.ContainsFunc([]string{"goog-", "managed-by-cnrm", "sandbox.gke.io/", "cloud.google.com/"},
		func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
