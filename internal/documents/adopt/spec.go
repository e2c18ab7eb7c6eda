package adopt

import (
	"maps"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// Spec returns the fields of a live resource that somebody chose, and that stay as they are until somebody changes them.
func Spec(kind resource.Kind, live map[string]any) map[string]any {
	table, snapshot, spec := kind.Definition().Chosen, resource.Ref{Kind: kind}.DiffTarget().Snapshot(live), map[string]any{}
	for _, path := range table.Kept {
		if value := chosen(table, path, kind.Schema().At(path), schema.Get(snapshot, path), live); value != nil {
			schema.Set(spec, diff.Keys(path), value)
		}
	}
	for _, path := range table.OnByDefault {
		if schema.Get(live, path) != true {
			schema.Set(spec, diff.Keys(path), false)
		}
	}
	return spec
}

// chosen removes, in place, the parts of a value that nobody chose. It returns nil if nothing is left.
func chosen(c resource.Choices, path string, field *schema.Field, value any, live map[string]any) any {
	omitted := c.Unless[path] != nil && c.Unless[path](live)
	if value == nil || omitted || c.Defaults[path] == diff.Encode(value) {
		return nil
	}
	members, hasMembers := value.(map[string]any)
	switch {
	case field.Type == schema.Enum:
		// A value newer than this build could not be applied.
		if _, known := field.EnumValue(diff.Text(value)); !known {
			return nil
		}
		return value
	case !hasMembers:
		return value
	case field.Type == schema.Map:
		maps.DeleteFunc(members, func(key string, _ any) bool { return isSystemLabel(c, key) })
	default:
		for key, member := range members {
			members[key] = chosen(c, path+"."+key, field.Fields[key], member, live)
			if members[key] == nil {
				delete(members, key)
			}
		}
	}
	if len(members) == 0 {
		return nil
	}
	return members
}

// isSystemLabel reports whether Google or a controller maintains this label.
func isSystemLabel(c resource.Choices, key string) bool {
	return audit.IsLeaseLabel(key) || audit.HasAnyPrefix(key, "goog-", "managed-by-cnrm", "cloud.google.com/") || audit.HasAnyPrefix(key, c.SystemLabels...)
}
