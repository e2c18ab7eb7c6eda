package tfplan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

// These are printed in place of a value.
const (
	Sensitive   = "(sensitive)"
	NotYetKnown = "(known after apply)"
)

// unknownText is given to the importer in place of unknown text. It is valid as any name.
const unknownText = "known-after-apply"

// at follows a path of keys and indices. It stops at a boolean, since in a mask that covers everything beneath it.
func at(value any, path ...any) any {
	for _, step := range path {
		switch v := value.(type) {
		case bool:
			return v
		case map[string]any:
			value = v[fmt.Sprint(step)]
		case []any:
			i := int(diff.Number(step))
			if i < 0 || i >= len(v) {
				return nil
			}
			value = v[i]
		default:
			return nil
		}
	}
	return value
}

func text(value any, path ...any) string {
	s, _ := at(value, path...).(string)
	return s
}

// marked reports whether a mask is true anywhere.
func marked(mask any) bool {
	members := slices.Collect(maps.Values(diff.Object(mask)))
	return mask == true || slices.ContainsFunc(members, marked) || slices.ContainsFunc(diff.List(mask), marked)
}

// guess supplies a value that is unknown until the apply. Its path has no indices.
type guess func(path string, before any) any

func unchanged(_ string, before any) any { return before }

// assuming returns the attributes after the apply, with a guess for each unknown value.
func (c change) assuming(value guess) any {
	return value.fill("", c.Change.After, c.Change.Unknown, c.Change.Before)
}

func (g guess) fill(path string, after, unknown, before any) any {
	switch mask := unknown.(type) {
	case bool:
		if mask {
			return g(path, before)
		}
	case map[string]any:
		filled := map[string]any{}
		maps.Copy(filled, diff.Object(after))
		for key := range mask {
			if marked(mask[key]) {
				filled[key] = g.fill(diff.Join(path, key), filled[key], mask[key], diff.Object(before)[key])
			}
		}
		return filled
	case []any:
		entries := slices.Clone(diff.List(after))
		for i := range min(len(entries), len(mask)) {
			entries[i] = g.fill(path, entries[i], mask[i], at(before, i))
			// An entry has its list's path, so the guess may be a whole list.
			if list := diff.List(entries[i]); mask[i] == true && len(list) > 0 {
				entries[i] = list[0]
			}
		}
		return entries
	}
	return after
}

// hides reports whether the value at a path may not be printed. A secret is hidden even if Terraform has not marked it.
func (c change) hides(path []any) bool {
	return marked(at(c.Change.BeforeSensitive, path...)) || marked(at(c.Change.AfterSensitive, path...)) ||
		slices.ContainsFunc(path, c.namesSecret) || c.holdsSecret(at(c.Change.Before, path...)) || c.holdsSecret(at(c.Change.After, path...))
}

func (c change) namesSecret(step any) bool {
	name := resource.FoldName(fmt.Sprint(step))
	secrets := importer.KindOf(c.Type).Definition().External.Conversion.Secrets
	return strings.Contains(name, "password") || slices.ContainsFunc(secrets, func(secret string) bool { return resource.FoldName(secret) == name })
}

func (c change) holdsSecret(value any) bool {
	for key, member := range diff.Object(value) {
		if c.namesSecret(key) && !diff.IsZero(member) || c.holdsSecret(member) {
			return true
		}
	}
	return slices.ContainsFunc(diff.List(value), c.holdsSecret)
}
