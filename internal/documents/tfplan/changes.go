package tfplan

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

// Change is a value before and after the apply, as far as it may be printed.
type Change struct {
	diff.Move
	// Removed and Added are the entries in which two lists differ. An entry that is a block has only what tells it apart.
	Removed []any `json:"removed,omitempty"`
	Added   []any `json:"added,omitempty"`
	// Consequence completes the sentence "The value changes, which …".
	Consequence string `json:"consequence,omitempty"`
}

func (c *Change) compareEntries(after any) {
	isList := func(value any) bool { return value == nil || diff.List(value) != nil }
	if isList(c.Before) && isList(after) {
		removed, added := without(diff.List(c.Before), diff.List(after)), without(diff.List(after), diff.List(c.Before))
		c.Removed, c.Added = briefly(removed, added), briefly(added, removed)
	}
}

// without returns the entries that the other list lacks.
func without(entries, others []any) []any {
	return slices.DeleteFunc(slices.Clone(entries), func(entry any) bool {
		return slices.ContainsFunc(others, func(other any) bool { return diff.Same(entry, other) })
	})
}

// briefly shortens blocks, which can have hundreds of members. A block keeps its name and what differs from its namesake among the others.
// A named block that has no namesake keeps its scalars.
func briefly(entries, others []any) (brief []any) {
	for _, entry := range entries {
		block := diff.Object(entry)
		if block == nil {
			brief = append(brief, entry)
			continue
		}
		name, kept := text(block, "name"), map[string]any{}
		var namesake map[string]any
		// Blocks with no name can be paired only if there is no choice.
		if name != "" || len(entries) == 1 && len(others) == 1 {
			namesake = diff.Object(at(others, slices.IndexFunc(others, func(other any) bool { return text(other, "name") == name })))
		}
		for key, member := range block {
			list := diff.List(member)
			isScalar := list == nil && diff.Object(member) == nil
			switch {
			case key == "name" && name != "":
				kept[key] = name
			case diff.Same(member, namesake[key]), name != "" && namesake == nil && !isScalar:
			case list != nil:
				otherList := diff.List(namesake[key])
				kept[key] = append([]any{}, briefly(without(list, otherList), without(otherList, list))...)
			default:
				kept[key] = member
			}
		}
		brief = append(brief, kept)
	}
	return brief
}

// shown returns the change at a path of Terraform's, with placeholders for what is unknown or may not be printed.
func (c change) shown(path []any) Change {
	steps := make([]string, len(path))
	for i, step := range path {
		steps[i] = diff.Text(step)
	}
	shown := Change{Move: diff.Move{Path: strings.Join(steps, "."), Before: at(c.Change.Before, path...), After: at(c.Change.After, path...)}}
	unknown := at(c.Change.Unknown, path...)
	switch {
	case c.hides(path):
		shown.Before, shown.After = Sensitive, Sensitive
	case unknown == true:
		shown.After = NotYetKnown
	default:
		shown.compareEntries(markUnknown(shown.After, unknown, shown.Before))
	}
	return shown
}

// markUnknown puts a placeholder for each unknown entry of a list. In a block that was there before or has a name, an unknown member
// is taken to stay as it was, since a replacement makes every computed member unknown.
func markUnknown(after, unknown, before any) any {
	if diff.List(after) == nil {
		return after
	}
	entries, old := slices.Clone(diff.List(after)), diff.List(before)
	for i, entry := range entries {
		previous, name, value := at(old, i), text(entry, "name"), guess(unchanged)
		if name != "" {
			previous = at(old, slices.IndexFunc(old, func(other any) bool { return text(other, "name") == name }))
		}
		if at(unknown, i) == true || previous == nil && name == "" {
			value = func(string, any) any { return NotYetKnown }
		}
		entries[i] = value.fill("", entry, at(unknown, i), previous)
	}
	return entries
}

// spec converts attributes to the API's shape, less what the mask marks.
func (c change) spec(attributes, mask any) map[string]any {
	_, spec, _ := importer.Attributes(c.Type, attributes, mask)
	return spec
}

// shownFields returns moves of the API's fields. If any part of any of them is sensitive it hides them all,
// since an older field and its successor hold one value.
func (c change) shownFields(moves ...diff.Move) (changes []Change) {
	// A child's block can be sensitive as a whole, and the importer reads only the marks on its members.
	isSensitive := c.Change.BeforeSensitive == true || c.Change.AfterSensitive == true
	for _, mask := range []any{c.Change.BeforeSensitive, c.Change.AfterSensitive} {
		if !marked(mask) {
			continue
		}
		for _, attributes := range []any{c.Change.Before, c.assuming(unchanged)} {
			whole, masked := c.spec(attributes, nil), c.spec(attributes, mask)
			// Comparing at the moves' paths would miss a map's key that has a dot in it.
			for _, hidden := range diff.Moved(whole, masked) {
				isSensitive = isSensitive || slices.ContainsFunc(moves, func(move diff.Move) bool { return diff.Overlap(move.Path, hidden) })
			}
		}
	}
	for _, move := range moves {
		if isSensitive {
			move.Before, move.After = Sensitive, Sensitive
		}
		shown := Change{Move: move}
		shown.compareEntries(move.After)
		changes = append(changes, shown)
	}
	return changes
}
