package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Snapshot returns the part of a live resource that someone can set and read back. Zeros that say no more than absence are left out
// and lists are sorted, so a write that changes nothing leaves the snapshot equal.
func (t Target) Snapshot(live map[string]any) map[string]any {
	root := RootField(Input{Target: t})
	snapshot := Object(root.compact(root.Settable(live)))
	if snapshot == nil {
		return map[string]any{}
	}
	if root.In.Rules.AdjustSnapshot != nil {
		root.In.Rules.AdjustSnapshot(snapshot, live)
	}
	return snapshot
}

// Settable copies a live value without its output-only and secret fields, or unknown ones, which might be either.
func (f Field) Settable(value any) any {
	switch v := value.(type) {
	case map[string]any:
		members := map[string]any{}
		for key, member := range v {
			if child := f.Member(key); child.Schema != nil && child.Schema.Access == schema.ReadWrite {
				members[key] = child.Settable(member)
			}
		}
		return members
	case []any:
		if f.Schema.Type != schema.List {
			return nil
		}
		entries := make([]any, len(v))
		for i, entry := range v {
			entries[i] = f.entry(nil, nil).Settable(entry)
		}
		return entries
	}
	return value
}

// compact removes zeros from a settable value and sorts its lists, in place. It returns nil if the value means the same as its absence.
func (f Field) compact(value any) any {
	switch f.Schema.Type {
	case schema.Object:
		members := Object(value)
		for key, member := range members {
			members[key] = f.Member(key).compact(member)
			if members[key] == nil {
				delete(members, key)
			}
		}
	case schema.List:
		entries := List(value)
		for i, entry := range entries {
			if reduced := f.entry(nil, nil).compact(entry); reduced != nil {
				entries[i] = reduced
			}
		}
		slices.SortFunc(entries, func(a, b any) int { return strings.Compare(Encode(a), Encode(b)) })
	case schema.Map:
	default:
		usual, meant := f.In.Rules.Defaults[f.Path], Meaning(f.Schema, value)
		if usual == true {
			return value
		}
		omitted := f.In.Rules.OmittedDefaults.Cover(f.Path) && meant == Meaning(f.Schema, usual)
		if omitted || meant == Meaning(f.Schema, nil) {
			return nil
		}
	}
	if IsZero(value) {
		return nil
	}
	return value
}

// Moved returns the sorted paths at which two snapshots differ. Absent equals zero, and a list's order is ignored.
func Moved(before, after map[string]any) (paths []string) {
	for _, move := range Moves(before, after) {
		paths = append(paths, move.Path)
	}
	return paths
}

// Moves is Moved with the values. A switch or a list that a snapshot leaves out is given as off, or empty.
func Moves(before, after map[string]any) []Move {
	moves := movedUnder("", before, after, sameValue)
	for i, move := range moves {
		moves[i].Before, moves[i].After = orZero(move.Before, move.After), orZero(move.After, move.Before)
	}
	return moves
}

// Same reports whether two values have no Moves between them: absent equals zero, and a list's order is ignored.
func Same(a, b any) bool { return len(movedUnder("", a, b, sameValue)) == 0 }

// Edits returns where two documents differ. In a document, a zero says something that absence does not.
func Edits(before, after map[string]any) []Move {
	return movedUnder("", before, after, func(a, b any) bool { return Encode(a) == Encode(b) })
}

// Overlap reports whether two paths are the same, or one is within the other.
func Overlap(a, b string) bool { return Paths{a}.Cover(b) || Paths{b}.Cover(a) }

func orZero(value, like any) any {
	if _, isSwitch := like.(bool); value == nil && isSwitch {
		return false
	}
	if value == nil && List(like) != nil {
		return []any{}
	}
	return value
}

func movedUnder(path string, before, after any, same func(a, b any) bool) []Move {
	if Object(before) == nil && Object(after) == nil {
		if same(before, after) {
			return nil
		}
		return []Move{{path, before, after}}
	}
	both := map[string]any{}
	maps.Copy(both, Object(before))
	maps.Copy(both, Object(after))
	var moves []Move
	for key := range both {
		moves = append(moves, movedUnder(Join(path, key), Object(before)[key], Object(after)[key], same)...)
	}
	slices.SortFunc(moves, func(a, b Move) int { return strings.Compare(a.Path, b.Path) })
	return moves
}

func sameValue(a, b any) bool {
	if IsZero(a) || IsZero(b) {
		return IsZero(a) == IsZero(b)
	}
	if List(a) == nil || List(b) == nil {
		return Text(a) == Text(b)
	}
	unmatched := slices.Clone(List(b))
	for _, entry := range List(a) {
		i := slices.IndexFunc(unmatched, func(other any) bool { return Same(entry, other) })
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return len(unmatched) == 0
}
