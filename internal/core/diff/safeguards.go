package diff

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Safeguard is a protective setting that any resource of a kind should keep, whatever is declared. Its first path says where it applies.
type Safeguard struct {
	Name  string
	Paths Paths
	// Level is higher the safer the resource is.
	Level func(View) float64
	// while, if set, lists switches of which one must be on for the level to mean anything.
	while Paths
	// Unless, if set, holds for a resource to which the safeguard does not apply.
	Unless func(View) bool
	// Exposed, if set, reports whether somebody exposed a new resource to the internet, and did not merely leave a default.
	Exposed func(View) bool
	// Minor marks a safeguard whose loss by itself neither exposes nor endangers any data.
	Minor bool
}

// Loss says what the loss of a safeguard did to a resource, as in "stopped it", and in a sentence what that puts at risk.
type Loss struct{ Change, Risk string }

// DeletionProtection names the one safeguard that has no rule, since a kind's definition has its path.
const DeletionProtection = "deletion-protection"

// IsSafeguard reports whether a path is a setting whose change a recovery may undo.
func (t Target) IsSafeguard(path string) bool {
	isIt := func(own string) bool { return t.SameSetting(own, path) }
	return t.ListsNetworks(path) || slices.ContainsFunc(t.rules().Safeguards, func(d Safeguard) bool { return slices.ContainsFunc(d.Paths, isIt) })
}

// Loss returns the words for a safeguard. A stored name may be one that this release does not know.
func (t Target) Loss(safeguard string) Loss {
	if safeguard == DeletionProtection {
		return Loss{"switched off its deletion protection", "One call can now delete it."}
	}
	return cmp.Or(t.rules().Losses[safeguard], Loss{"took away its " + safeguard, "It has lost a safeguard."})
}

// applies ignores toggles, since a feature that is off may be the safe state, and switching it on the loss.
func (d Safeguard) applies(v View) bool {
	return d.exists(v) && (d.while == nil || slices.ContainsFunc(d.while, v.IsOn))
}

// exists reports whether the resource has the setting at all, whatever its switches.
func (d Safeguard) exists(v View) bool {
	return (d.Unless == nil || !d.Unless(v)) && v.at(Keys(d.Paths[0]), nil).isApplicable()
}

func (d Safeguard) isLost(was, is View) bool {
	return d.applies(was) && d.applies(is) && d.Level(is) < d.Level(was)
}

// IsOn reports whether a switch is on, by its default if the read lacks it.
func (v View) IsOn(path string) bool { return v.Value(Keys(path)) == true }

// LevelOf turns a test into a level: 1 while the resource is safe, and otherwise 0.
func LevelOf(safe func(View) bool) func(View) float64 {
	return func(v View) float64 {
		if safe(v) {
			return 1
		}
		return 0
	}
}

// SwitchAt is a safeguard that holds while a switch has the safe value.
func SwitchAt(name, path string, safe bool) Safeguard {
	return Safeguard{Name: name, Paths: Paths{path}, Level: LevelOf(func(v View) bool { return v.IsOn(path) == safe })}
}

// CountAt is a safeguard that is stronger the higher a number is. It applies while any of the switches is on.
func CountAt(name, path string, while ...string) Safeguard {
	return Safeguard{Name: name, Paths: Paths{path}, while: while, Level: func(v View) float64 { return v.Number(Keys(path)) }}
}

// Move is a field's value before and after.
type Move struct {
	Path   string `json:"path"`
	Before any    `json:"before"`
	After  any    `json:"after"`
}

// Weakening is a safeguard that was removed or weakened.
type Weakening struct {
	Safeguard string `json:"safeguard"`
	// Level is the level that the safeguard must regain.
	Level float64 `json:"level"`
	Moves []Move  `json:"moves"`
	// Minor is set if the loss by itself neither exposes nor endangers any data.
	Minor bool `json:"minor,omitempty"`
	// Masked has the safeguard's other fields, and any retention that depends on its switch, as they were before.
	// While the safeguard is lost, a change to one of those fields does not show as a further loss.
	Masked map[string]any `json:"masked,omitempty"`
	// Left is what remains of a retention that was cut. It is zero for any other safeguard.
	Left float64 `json:"-"`
}

// These are the names of the safeguards whose loss exposes a resource to the internet.
const (
	ClosedToInternet   = "internet"
	AuthorizedNetworks = "authorized-networks"
)

// IsExposure reports whether the weakening exposed the resource to the internet.
func (w Weakening) IsExposure() bool {
	return w.Safeguard == ClosedToInternet || w.Safeguard == AuthorizedNetworks
}

// Weakenings returns what a resource has lost between two reads or snapshots.
func (t Target) Weakenings(before, after map[string]any) (lost []Weakening) {
	was, is := Input{Target: t, Live: before}.View(), Input{Target: t, Live: after}.View()
	for _, d := range t.rules().Safeguards {
		if !d.isLost(was, is) {
			continue
		}
		w := Weakening{Safeguard: d.Name, Level: d.Level(was), Minor: d.Minor, Left: max(d.Level(is), 0)}
		masked := map[string]any{}
		for _, path := range d.Paths {
			if move := (Move{path, was.Value(Keys(path)), is.Value(Keys(path))}); !sameValue(move.Before, move.After) {
				w.Moves = append(w.Moves, move)
			} else if move.Before != nil {
				masked[path] = move.Before
			}
		}
		for _, other := range t.rules().Safeguards {
			if other.while.Cover(d.Paths[0]) && other.applies(was) {
				masked[other.Paths[0]] = other.Level(was)
			}
		}
		if len(masked) > 0 {
			w.Masked = masked
		}
		lost = append(lost, w)
	}
	return lost
}

// Retentions compares the retentions that Weakenings passes over, because a switch is off before or after. It returns the level of each
// whose switch has just gone off, and each that was cut.
func (t Target) Retentions(before, after map[string]any) (switchedOff, cut []Weakening) {
	was, is := Input{Target: t, Live: before}.View(), Input{Target: t, Live: after}.View()
	for _, d := range t.rules().Safeguards {
		if !d.exists(was) || !d.exists(is) || d.applies(was) && d.applies(is) {
			continue
		}
		if d.applies(was) {
			switchedOff = append(switchedOff, Weakening{Safeguard: d.Name, Level: d.Level(was), Left: d.Level(was)})
		}
		// Google may leave a retention out while its switch is off, which is no cut.
		path := d.Paths[0]
		if move := (Move{path, was.Value(Keys(path)), is.Value(Keys(path))}); schema.Get(after, path) != nil && d.Level(is) < d.Level(was) {
			cut = append(cut, Weakening{Safeguard: d.Name, Level: d.Level(was), Left: d.Level(is), Moves: []Move{move}})
		}
	}
	return switchedOff, cut
}

// Exposures returns the public exposures that a resource was created with.
func (t Target) Exposures(live map[string]any) (found []Weakening) {
	is := Input{Target: t, Live: live}.View()
	for _, d := range t.rules().Safeguards {
		if d.Exposed != nil && d.Exposed(is) {
			path := d.Paths[slices.IndexFunc(d.Paths, t.ListsNetworks)]
			found = append(found, Weakening{Safeguard: d.Name, Level: 1, Moves: []Move{{Path: path, After: is.Value(Keys(path))}}})
		}
	}
	return found
}

// CanTellExposure reports whether the kind has any rule by which Exposures could find one.
func (t Target) CanTellExposure() bool {
	return slices.ContainsFunc(t.rules().Safeguards, func(d Safeguard) bool { return d.Exposed != nil })
}

// IsBack reports whether the resource has the safeguard again.
func (t Target) IsBack(w Weakening, live map[string]any) bool {
	is := Input{Target: t, Live: live}.View()
	return slices.ContainsFunc(t.rules().Safeguards, func(d Safeguard) bool {
		// While its switch is off, a retention counts only if the read has it, and not by its default.
		isKnown := d.applies(is) || d.exists(is) && schema.Get(live, d.Paths[0]) != nil
		return d.Name == w.Safeguard && isKnown && d.Level(is) >= w.Level
	})
}
