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

// choices says which of a kind's fields show what somebody chose. It names those to keep, so that a field which
// Google adds, and may move by itself, stays out until it is listed.
type choices struct {
	// kept fields are declared with all that is beneath them.
	kept []string
	// defaults are what the server fills in, as JSON with lists sorted.
	defaults map[string]string
	// onByDefault are switches that somebody turned off if a read lacks them.
	onByDefault []string
	// unless leaves a field out while it means nothing, or moves by itself.
	unless map[string]func(live map[string]any) bool
}

// Spec returns the fields of a live resource that somebody chose, and that stay as they are until somebody changes them.
func Spec(kind resource.Kind, live map[string]any) map[string]any {
	table, snapshot, spec := tables[kind], resource.Ref{Kind: kind}.DiffTarget().Snapshot(live), map[string]any{}
	for _, path := range table.kept {
		if value := table.chosen(path, fieldAt(kind, path), schema.Get(snapshot, path), live); value != nil {
			schema.Set(spec, strings.Split(path, "."), value)
		}
	}
	for _, path := range table.onByDefault {
		if schema.Get(live, path) != true {
			schema.Set(spec, strings.Split(path, "."), false)
		}
	}
	return spec
}

// chosen trims a value in place, and returns nil if nothing is left of it.
func (c choices) chosen(path string, field *schema.Field, value any, live map[string]any) any {
	if omit := c.unless[path]; value == nil || omit != nil && omit(live) || c.defaults[path] == state.Canonical(value) {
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
			if members[key] = c.chosen(path+"."+key, field.Fields[key], member, live); members[key] == nil {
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

func fieldAt(kind resource.Kind, path string) *schema.Field {
	field := kind.Schema()
	for key := range strings.SplitSeq(path, ".") {
		if field = field.Fields[key]; field == nil {
			return nil
		}
	}
	return field
}
