package tfplan

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

func isProtected(ref resource.Ref, spec map[string]any) bool {
	return schema.Get(spec, ref.Kind.Definition().Protection) == true
}

func (u update) weakened(was map[string]any) []Row {
	definition := u.ref.Kind.Definition()
	environment, _ := importance.Says(schema.Labels(was, definition.Labels), u.ref.Project)
	return u.safeguardRows(u.ref, func(is map[string]any) []diff.Weakening {
		lost := u.ref.DiffTarget().Weakenings(was, is)
		// Outside production, the loss of a minor safeguard, such as by stopping an instance, is ordinary work.
		if environment == importance.NonProduction {
			lost = slices.DeleteFunc(lost, func(w diff.Weakening) bool { return w.Minor })
		}
		if isProtected(u.ref, was) && !isProtected(u.ref, is) {
			lost = append(lost, diff.Weakening{Safeguard: diff.DeletionProtection, Moves: []diff.Move{{Path: definition.Protection, Before: true, After: false}}})
		}
		return lost
	})
}

// safeguardRows returns a row for the safeguards that are lost if every unknown value stays as it was,
// and a row for the others that are lost if unknown values turn out at their weakest.
func (c change) safeguardRows(ref resource.Ref, losses func(is map[string]any) []diff.Weakening) []Row {
	best := c.assuming(unchanged)
	_, is, err := importer.Attributes(c.Type, best, nil)
	if err != nil {
		return []Row{c.row(ref, Unknown)}
	}
	triggered, _ := c.triggered(ref.Kind.Definition().External.Terraform.Triggers, resource.Weakens)
	weakened, unknown := c.row(ref, Weaken, triggered...), c.row(ref, Unknown)
	for _, w := range losses(is) {
		weakened.Safeguards, weakened.Changes = append(weakened.Safeguards, w.Safeguard), append(weakened.Changes, c.shownFields(w.Moves...)...)
	}
	known := diff.Input{Target: ref.DiffTarget(), Live: is}.View()
	for _, worst := range c.worstCases(ref.Kind, best) {
		for _, w := range losses(c.spec(worst, nil)) {
			if slices.Contains(weakened.Safeguards, w.Safeguard) || slices.Contains(unknown.Safeguards, w.Safeguard) {
				continue
			}
			for i, move := range w.Moves {
				if !diff.Same(move.After, known.Value(diff.Keys(move.Path))) {
					w.Moves[i].After = NotYetKnown
				}
			}
			unknown.Safeguards, unknown.Changes = append(unknown.Safeguards, w.Safeguard), append(unknown.Changes, c.shownFields(w.Moves...)...)
		}
	}
	return slices.DeleteFunc([]Row{weakened, unknown}, func(row Row) bool { return row.Safeguards == nil && len(row.Changes) == 0 })
}

// worstCases weakens each unknown argument by itself, since one loss can hide another, and then all together, since a loss may need two.
func (c change) worstCases(kind resource.Kind, best any) (cases []any) {
	all := weakest(kind.Definition().External.Terraform.Weakest)
	var choices []weakest
	for _, path := range slices.Sorted(maps.Keys(all)) {
		choices = append(choices, weakest{path: all[path]})
	}
	for _, choice := range append(choices, all) {
		if worst := c.assuming(choice.guess); !reflect.DeepEqual(worst, best) {
			cases = append(cases, worst)
		}
	}
	return cases
}

// weakest has the least safe values of some arguments.
type weakest map[string]any

// guess weakens an unknown block only if it was there before. One that was not is the provider's to fill in with defaults.
func (w weakest) guess(path string, before any) any {
	if value, listed := w[path]; listed {
		return value
	}
	var blocks []any
	for _, entry := range diff.List(before) {
		block := maps.Clone(diff.Object(entry))
		if block == nil {
			return before
		}
		for argument := range w {
			rest, isWithin := strings.CutPrefix(argument, path+".")
			if key, _, _ := strings.Cut(rest, "."); isWithin {
				block[key] = w.guess(diff.Join(path, key), block[key])
			}
		}
		blocks = append(blocks, block)
	}
	if blocks == nil {
		return before
	}
	return blocks
}
