package diff

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Harm is what a change may cost, besides the downtime that its Effect describes.
type Harm struct {
	// Weakens is set if the change removes a safeguard or deletion protection.
	Weakens bool `json:"weakens,omitempty"`
	// Disconnects is set if a client that can connect or log in now may no longer.
	Disconnects bool `json:"disconnects,omitempty"`
	// Irreversible is set if no later write can undo the change.
	Irreversible bool `json:"irreversible,omitempty"`
}

// Harms classifies each writable field of a kind. A change to a field that is not listed is assumed to disconnect clients.
type Harms struct {
	// Protection is the switch of deletion protection. PublicByDefault is the switch of a public address that a new resource has by default.
	Protection, PublicByDefault string
	Disconnects                 []Case
	Irreversible                []Case
	// Harmless lists the fields whose changes neither disconnect clients nor are irreversible.
	Harmless Paths
}

// Decides reports whether any row names the field.
func (h Harms) Decides(path string) bool {
	return h.Harmless.Cover(path) || slices.ContainsFunc(slices.Concat(h.Disconnects, h.Irreversible), func(row Case) bool { return row.Paths.Cover(path) })
}

func (f Field) harm() Harm {
	h := f.In.Rules.Harms
	applies := func(row Case) bool { return row.Paths.applies(f, row.When) }
	return Harm{
		Weakens:      f.Path == h.Protection && f.Desired == false || f.weakens(),
		Disconnects:  !h.Decides(f.Path) || slices.ContainsFunc(h.Disconnects, applies),
		Irreversible: slices.ContainsFunc(h.Irreversible, applies),
	}
}

// weakens reports whether a safeguard is lost by this change alone, or together with the document's other fields of that safeguard.
func (f Field) weakens() bool {
	return slices.ContainsFunc(f.In.Rules.Safeguards, func(d Safeguard) bool {
		if !slices.ContainsFunc(d.Paths, func(path string) bool { return f.In.SameSetting(path, f.Path) }) {
			return false
		}
		now := f.In.View()
		alone := now.Suppose(f.Keys, f.Outgoing())
		together := alone
		for _, path := range d.Paths {
			if other := f.Root().At(path); other.Desired != nil && !f.In.SameSetting(path, f.Path) {
				together = together.Suppose(other.Keys, other.Outgoing())
			}
		}
		return d.isLost(now, alone) || d.isLost(now, together)
	})
}

// PutsBack reports whether the change at path would cut off no client that could connect at an earlier read.
func PutsBack(in Input, path string, earlier map[string]any) bool {
	paths := []string{path}
	for networks := range in.Rules.RangeKeys {
		// A switch that comes back on admits only what its list has now, and the service may empty that list when the switch goes off.
		if path == networks[:strings.LastIndex(networks, ".")+1]+"enabled" {
			paths = append(paths, networks)
			if schema.Get(in.Spec, networks) == nil {
				in.Spec = With(in.Spec, Keys(networks), append([]any{}, List(in.View().Value(Keys(networks)))...))
			}
		}
	}
	if now := List(in.Now(path)); len(now) > 0 {
		// Whoever has taken an entry out since then has already cut off that entry's clients.
		earlier = With(earlier, Keys(path), slices.DeleteFunc(slices.Clone(List(schema.Get(earlier, path))), func(was any) bool {
			key := in.Rules.RangeKeys[path]
			return !slices.ContainsFunc(now, func(is any) bool {
				return key != "" && Object(is)[key] == Object(was)[key] || sameValue([]any{is}, []any{was})
			})
		}))
	}
	in.Live = earlier
	return !slices.ContainsFunc(Compare(in).Changes, func(c Change) bool { return c.Disconnects && slices.Contains(paths, c.Path) })
}

// CreatesExposure reports whether a resource that is created from this spec would be open to the internet.
func (t Target) CreatesExposure(spec map[string]any) bool {
	if path := t.Rules.Harms.PublicByDefault; path != "" && schema.Get(spec, path) == nil {
		spec = With(spec, Keys(path), true)
	}
	return len(t.Exposures(spec)) > 0
}
