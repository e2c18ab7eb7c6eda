package tfplan

import (
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

// Revert is a change that was made outside Terraform, and that the plan would undo.
type Revert struct {
	Resource string
	// Deleted is set if the resource was deleted, and the plan creates it again.
	Deleted bool
	// Change goes from the value that was set outside Terraform to the planned value.
	Change Change
}

// derived are attributes in which the provider repeats the labels that another argument has.
var derived = []string{"effective_labels", "terraform_labels"}

func (p plan) reverts() (reverts []Revert) {
	for _, drift := range p.Drift {
		if drift.Mode == "data" || importer.KindOf(drift.Type) == "" {
			continue
		}
		i := slices.IndexFunc(p.Changes, func(c change) bool { return c.Address == drift.Address && (c.does("update") || c.does("create")) })
		drift = drift.unpacked()
		ref, _, err := importer.Attributes(drift.Type, drift.Change.Before, nil)
		if i < 0 || err != nil {
			continue
		}
		if drift.does("delete") {
			reverts = append(reverts, Revert{Resource: ref.String(), Deleted: true})
			continue
		}
		c := p.Changes[i].unpacked()
		for _, path := range undone(nil, drift.Change.Before, drift.Change.After, c.assuming(unchanged)) {
			shown := c.shown(path)
			if drift.hides(path) {
				shown = Change{Move: diff.Move{Path: shown.Path, Before: Sensitive, After: Sensitive}}
			}
			reverts = append(reverts, Revert{Resource: ref.String(), Change: shown})
		}
	}
	return reverts
}

// undone returns the paths at which the live value differs from the one that Terraform stored, and the plan does not keep that difference.
func undone(path []any, stored, live, planned any) (paths [][]any) {
	isBlock := func(value any) bool { return len(diff.List(value)) == 1 && diff.Object(at(value, 0)) != nil }
	switch {
	case diff.Same(stored, live) || diff.Same(live, planned):
	case diff.Object(stored) != nil || diff.Object(live) != nil:
		members := map[string]any{}
		maps.Copy(members, diff.Object(stored))
		maps.Copy(members, diff.Object(live))
		for _, key := range slices.Sorted(maps.Keys(members)) {
			if !slices.Contains(derived, key) {
				paths = append(paths, undone(append(slices.Clip(path), key), at(stored, key), at(live, key), at(planned, key))...)
			}
		}
	case isBlock(stored) && isBlock(live) && isBlock(planned):
		return undone(append(slices.Clip(path), 0), at(stored, 0), at(live, 0), at(planned, 0))
	case diff.List(stored) != nil || diff.List(live) != nil:
		added, removed := without(diff.List(live), diff.List(stored)), without(diff.List(stored), diff.List(live))
		if len(without(added, diff.List(planned))) > 0 || len(without(removed, diff.List(planned))) < len(removed) {
			return [][]any{path}
		}
	// A value that was null may only have been read for the first time, as after an upgrade of the provider.
	case stored != nil || diff.Same(stored, planned):
		return [][]any{path}
	}
	return paths
}
