package diff

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Harm is what a change may cost, besides the downtime that its Effect tells of.
type Harm struct {
	// Weakens is set if it takes away a safeguard or deletion protection.
	Weakens bool `json:"weakens,omitempty"`
	// Disconnects is set if a client that can connect or log in now may no longer.
	Disconnects bool `json:"disconnects,omitempty"`
	// Irreversible is set if no later write can undo it.
	Irreversible bool `json:"irreversible,omitempty"`
}

// harms has the decision on each writable field of a kind. A field that it does not name is assumed to disconnect.
type harms struct {
	// protection is the switch of deletion protection, and publicAtFirst that of a public address which a new resource has unless told otherwise.
	protection, publicAtFirst string
	disconnects               []exception
	irreversible              []exception
	// neither lists the fields of which no change does either.
	neither paths
}

func (h harms) decides(path string) bool {
	return h.neither.cover(path) || slices.ContainsFunc(slices.Concat(h.disconnects, h.irreversible), func(row exception) bool { return row.paths.cover(path) })
}

func (f field) harm() Harm {
	h := f.in.Rules.harms
	applies := func(row exception) bool { return row.paths.applies(f, row.when) }
	return Harm{
		Weakens:      f.path == h.protection && f.desired == false || f.weakens(),
		Disconnects:  !h.decides(f.path) || slices.ContainsFunc(h.disconnects, applies),
		Irreversible: slices.ContainsFunc(h.irreversible, applies),
	}
}

// weakens reports whether a safeguard is lost by this change alone, or together with the document's other fields of that safeguard.
func (f field) weakens() bool {
	return slices.ContainsFunc(f.in.Rules.defences, func(d defence) bool {
		if !slices.ContainsFunc(d.paths, func(path string) bool { return f.in.SameSetting(path, f.path) }) {
			return false
		}
		now := f.in.View()
		alone := now.Suppose(f.keys, f.outgoing())
		together := alone
		for _, path := range d.paths {
			if other := f.root().at(path); other.desired != nil && !f.in.SameSetting(path, f.path) {
				together = together.Suppose(other.keys, other.outgoing())
			}
		}
		return d.isLost(now, alone) || d.isLost(now, together)
	})
}

// PutsBack reports whether the change at path would cut off no client that could connect at an earlier read.
func PutsBack(in Input, path string, earlier map[string]any) bool {
	paths := []string{path}
	for networks := range in.Rules.ranges {
		// A switch that comes back on admits only what its list has now, and GKE empties that list when the switch goes off.
		if path == strings.TrimSuffix(networks, "cidrBlocks")+"enabled" {
			paths = append(paths, networks)
			if schema.Get(in.Spec, networks) == nil {
				in.Spec = with(in.Spec, Keys(networks), append([]any{}, list(in.View().Value(Keys(networks)))...))
			}
		}
	}
	if now := list(in.now(path)); len(now) > 0 {
		// Whoever has taken an entry out since then has cut its clients off already.
		earlier = with(earlier, Keys(path), slices.DeleteFunc(slices.Clone(list(schema.Get(earlier, path))), func(was any) bool {
			key := in.Rules.ranges[path]
			return !slices.ContainsFunc(now, func(is any) bool {
				return key != "" && object(is)[key] == object(was)[key] || sameValue([]any{is}, []any{was})
			})
		}))
	}
	in.Live = earlier
	return !slices.ContainsFunc(Compare(in).Changes, func(c Change) bool { return c.Disconnects && slices.Contains(paths, c.Path) })
}

// CreatesOpening reports whether a resource that is created from this spec would be open to the internet.
func (t Target) CreatesOpening(spec map[string]any) bool {
	if path := t.Rules.harms.publicAtFirst; path != "" && schema.Get(spec, path) == nil {
		spec = with(spec, Keys(path), true)
	}
	return len(t.Openings(spec)) > 0
}

// dropsNetwork holds when a list of networks loses one. The entries that make an opening neither count nor stand in for another.
func dropsNetwork(f field) bool {
	key := f.in.Rules.ranges[f.path]
	ownNetworks := func(entries []any) (own []any) {
		open := openings(entries, key)
		for i, entry := range entries {
			if !slices.Contains(open, i) {
				own = append(own, map[string]any{"value": object(entry)[key], "expirationTime": object(entry)["expirationTime"]})
			}
		}
		return own
	}
	return !admitsAll(ownNetworks(f.outgoingEntries()), ownNetworks(list(f.live)))
}

// replacesValue holds when the field has a value now, which clients may depend on.
func replacesValue(f field) bool { return !isUnset(f.live) && !isZero(f.live) }

func desiredIsSet(f field) bool { return !isZero(f.desired) }
