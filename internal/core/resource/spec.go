package resource

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// spec returns the managed fields in the API's JSON types, or nil if there are none.
func (c *checker) spec(v value, ref Ref) map[string]any {
	if v.IsNull() || !c.mapping(v) {
		return nil
	}
	spec := c.object(c.withoutIdentity(v, ref), ref.Kind.Schema())
	if len(c.ignored) > 0 {
		c.warn(v, "output-only fields are ignored: %s", strings.Join(c.ignored, ", "))
	}
	if len(spec) == 0 {
		return nil
	}
	return spec
}

// withoutIdentity checks that the identity fields a spec repeats agree with its document, and drops them.
func (c *checker) withoutIdentity(v value, ref Ref) value {
	rest := &Node{Line: v.Line, Fields: maps.Clone(v.Fields)}
	for i, name := range ref.Path() {
		level := ref.Kind.Levels()[i]
		repeated := v.field(level)
		if repeated.Node == nil {
			continue
		}
		delete(rest.Fields, level)
		agrees := repeated.Text == name || level == "name" && ref.Kind.ListsAs(ref.Name, repeated.Text)
		if !agrees && name != "" {
			c.fail(repeated, "differs from the document's %s, %q: remove it or make them agree", level, name)
		}
	}
	return value{rest, v.path}
}

func (c *checker) object(v value, field *schema.Field) map[string]any {
	object := map[string]any{}
	for _, key := range v.Keys() {
		member := field.Fields[key]
		if member == nil && !field.Beta[key] {
			c.unknownField(v, key, func() []string { return settableNames(field) })
			continue
		}
		switch given := v.field(key); {
		case field.Beta[key]:
			c.warn(given, "is ignored: only the beta API has it, and Holdfast uses v1")
		case member.Access == schema.Secret:
			c.refuseSecret(given)
		case member.Access == schema.OutputOnly:
			c.ignored = append(c.ignored, strings.TrimPrefix(given.path, "spec."))
		default:
			object[key] = c.typed(given, member)
		}
	}
	return object
}

func settableNames(field *schema.Field) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(field.Fields)), func(name string) bool {
		access := field.Fields[name].Access
		return access == schema.OutputOnly || access == schema.Secret
	})
}

func (c *checker) typed(v value, field *schema.Field) any {
	switch {
	case v.IsNull():
		c.fail(v, "has no value: give it one, or remove it to leave it unmanaged")
	case field.Type == schema.List:
		return c.entries(v, field.Elem)
	case field.Type != schema.Object && field.Type != schema.Map:
		return c.scalar(v, field)
	case !c.mapping(v):
	case field.Type == schema.Map:
		return c.keyed(v, field.Elem)
	default:
		return c.object(v, field)
	}
	return nil
}

func (c *checker) entries(v value, elem *schema.Field) []any {
	if v.Items == nil {
		c.fail(v, "must be a list")
	}
	list := make([]any, len(v.Items))
	for i := range list {
		list[i] = c.typed(v.item(i), elem)
	}
	isFlag := len(elem.Fields) == 2 && elem.Fields["name"] != nil && elem.Fields["value"] != nil
	if isFlag {
		c.distinctFlags(v)
	}
	return list
}

func (c *checker) distinctFlags(v value) {
	seen := map[string]bool{}
	for i := range v.Items {
		if name, ok := c.require(v.item(i), "name", "NAME"); ok {
			if seen[name.Text] {
				c.fail(name, "%s is set twice: keep one", Shown(name.Text))
			}
			seen[name.Text] = true
		}
	}
}

// keyed reads a map, in which null asks for a key to be removed.
func (c *checker) keyed(v value, elem *schema.Field) map[string]any {
	entries := map[string]any{}
	for _, key := range v.Keys() {
		switch entry := v.field(key); {
		case key == "" || strings.HasPrefix(key, "__") && strings.HasSuffix(key, "__"):
			c.fail(entry, "Firestore cannot store a key that is empty or of the form __name__")
		case entry.IsNull():
			entries[key] = nil
		default:
			entries[key] = c.typed(entry, elem)
		}
	}
	return entries
}

func (c *checker) scalar(v value, field *schema.Field) any {
	switch field.Type {
	case schema.Bool:
		return c.boolean(v)
	case schema.Int32:
		number, _ := c.integer(v, 32)
		return float64(number)
	case schema.Int64:
		number, _ := c.integer(v, 64)
		return strconv.FormatInt(number, 10)
	case schema.Float:
		number, _ := c.number(v)
		return number
	case schema.Time:
		return formatTime(c.instant(v))
	case schema.Duration:
		return formatSeconds(c.duration(v))
	case schema.Enum:
		if canonical, ok := field.EnumValue(v.Text); ok {
			return canonical
		}
		return c.choice(v, field.Values...)
	}
	text, _ := c.text(v)
	return text
}

// formatSeconds formats a duration as Google's APIs do.
func formatSeconds(d time.Duration) string {
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", d%time.Second), ".0")
	return fmt.Sprintf("%d%ss", d/time.Second, fraction)
}
