package diff

import (
	"maps"
	"slices"
)

// Undone returns the changes that must be undone to remove a weakening from a snapshot. atCreation marks a weakening that Exposures returned.
func (t Target) Undone(snapshot map[string]any, w Weakening, atCreation bool) (undone []Move) {
	view := Input{Target: t, Live: snapshot}.View()
	for _, move := range w.Moves {
		if atCreation {
			key := t.Rules.RangeKeys[move.Path]
			move.Before = Input{Target: t, Live: With(nil, Keys(move.Path), move.After)}.View().Without(Keys(move.Path), map[string]any{key: "0.0.0.0/0"})
		}
		undone = append(undone, move)
		snapshot = t.Undo(snapshot, move)
	}
	var masked []Move
	asItWas := snapshot
	for _, path := range slices.Sorted(maps.Keys(w.Masked)) {
		if move := (Move{path, w.Masked[path], view.Value(Keys(path))}); !sameValue(move.Before, move.After) {
			masked, asItWas = append(masked, move), t.Undo(asItWas, move)
		}
	}
	if len(t.Weakenings(asItWas, snapshot)) == 0 {
		return undone
	}
	return append(undone, masked...)
}

// Undo returns a snapshot with one change undone. A list of networks keeps the entries that other changes gave it.
func (t Target) Undo(snapshot map[string]any, move Move) map[string]any {
	if !t.ListsNetworks(move.Path) {
		return With(snapshot, Keys(move.Path), move.Before)
	}
	now := List(Input{Target: t, Live: snapshot}.View().Value(Keys(move.Path)))
	kept := t.NetworksOnlyIn(move.Path, now, t.NetworksOnlyIn(move.Path, move.After, move.Before))
	removed := t.NetworksOnlyIn(move.Path, t.NetworksOnlyIn(move.Path, move.Before, move.After), kept)
	return With(snapshot, Keys(move.Path), append(kept, removed...))
}

// ListsNetworks reports whether the field is a list of authorized networks.
func (t Target) ListsNetworks(path string) bool { return t.rules().RangeKeys[path] != "" }

// NetworksOnlyIn returns the entries of a list of networks whose ranges another list lacks. The result is never nil.
func (t Target) NetworksOnlyIn(path string, entries, others any) []any {
	key := t.Rules.RangeKeys[path]
	return slices.DeleteFunc(append([]any{}, List(entries)...), func(entry any) bool {
		return slices.ContainsFunc(List(others), func(other any) bool { return Object(other)[key] == Object(entry)[key] })
	})
}
