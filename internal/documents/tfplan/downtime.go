package tfplan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// WithDowntime returns the Rows, and one more for each resource that an update would restart, upgrade, stop or empty.
func (r Review) WithDowntime() []Row {
	rows := slices.Clone(r.Rows)
	for _, parent := range r.staying {
		if !parent.does("update") {
			continue
		}
		parent.change = parent.unpacked()
		for _, u := range append(parent.inlineUpdates(), parent) {
			isDeleted := slices.ContainsFunc(r.Rows, func(row Row) bool { return row.Deletes() && row.Ref == u.ref })
			if changes := u.disruptions(); changes != nil && !isDeleted {
				row := u.row(u.ref, Disrupt, changes...)
				row.Labels = r.labels[u.ref.Root()]
				rows = append(rows, row)
			}
		}
	}
	sortRows(rows)
	return rows
}

// disruptions reports each field once, and prefers a trigger's account to the differ's.
func (u update) disruptions() (changes []Change) {
	certain, possible := u.triggered(u.triggers(), resource.Disrupts)
	for i := range possible {
		possible[i].Consequence = mayDisrupt
	}
	triggered := slices.Concat(certain, possible)
	leftToTrigger := func(field string) bool {
		return slices.ContainsFunc(u.triggers(), func(t resource.Trigger) bool { return t.Field == field }) ||
			slices.ContainsFunc(triggered, func(c Change) bool { return isArgumentFor(c.Path, field) })
	}
	was, is := u.spec(u.Change.Before, nil), u.spec(u.assuming(unchanged), nil)
	for _, effect := range slices.Concat(u.effects(was, is), u.unknownEffects(is)) {
		if !leftToTrigger(effect.Path) {
			shown := u.shownFields(effect.Move)[0]
			shown.Consequence = effect.Consequence
			changes = append(changes, shown)
		}
	}
	return slices.Concat(triggered, changes)
}

const mayDisrupt = "may cause downtime"

// isArgumentFor reports whether an argument's path is the provider's spelling of the API's field.
func isArgumentFor(argument, field string) bool {
	return resource.FoldName(strings.ReplaceAll(argument, ".0", "")) == resource.FoldName(field)
}

// effects asks the differ what it would take to turn the resource into what is planned.
func (u update) effects(was, is map[string]any) (changes []Change) {
	target := u.ref.DiffTarget()
	restart := cmp.Or(u.ref.Kind.Definition().External.Terraform.Restart, "restarts it")
	for _, c := range diff.Compare(diff.Input{Target: target, Spec: withRemovals(target.Rules, "", was, is), Live: was}).Changes {
		change := Change{Move: diff.Move{Path: c.Path, Before: c.Live, After: c.Desired}}
		switch {
		case c.Effect == diff.Upgrade:
			change.Consequence = "upgrades it"
		case c.Effect != diff.Restart:
			continue
		case c.RestartIsAssumed(), c.NeedsOptions:
			change.Consequence = mayDisrupt
		default:
			change.Consequence = restart
		}
		changes = append(changes, change)
	}
	return changes
}

// withRemovals declares the zero or the default of each field that the plan unsets, since the differ ignores what a spec leaves out.
func withRemovals(rules *diff.Rules, path string, was, is map[string]any) map[string]any {
	spec := map[string]any{}
	maps.Copy(spec, is)
	for key, before := range was {
		_, isSwitch := before.(bool)
		switch field := diff.Join(path, key); {
		case diff.Object(before) != nil:
			spec[key] = withRemovals(rules, field, diff.Object(before), diff.Object(is[key]))
		case is[key] != nil:
		case isSwitch:
			spec[key] = false
		case diff.List(before) != nil:
			spec[key] = []any{}
		default:
			spec[key] = rules.Defaults[field]
		}
	}
	return spec
}

// unknownEffects returns the fields whose new value is unknown, and of which some change restarts or upgrades the resource.
func (u update) unknownEffects(is map[string]any) (changes []Change) {
	// The importer either converts the placeholder or drops it, and both show which of the API's fields an argument is.
	changed := u.spec(u.assuming(func(_ string, before any) any {
		if before == nil {
			return nil
		}
		return unknownText
	}), nil)
	for _, move := range diff.Moves(is, changed) {
		disrupts := slices.ContainsFunc(u.ref.Kind.Definition().Rules.Effects, func(rule diff.EffectRule) bool {
			return rule.Paths.Cover(move.Path) && (rule.Effect == diff.Restart || rule.Effect == diff.Upgrade)
		})
		if disrupts {
			move.After = NotYetKnown
			changes = append(changes, Change{Move: move, Consequence: mayDisrupt})
		}
	}
	return changes
}

// inlineUpdates returns the updates of the children that the resource's own blocks and arguments configure.
func (u update) inlineUpdates() (updates []update) {
	kind := u.inlineKind()
	block := kind.External.Terraform.Block
	for i, before := range diff.List(at(u.Change.Before, block)) {
		if name := text(before, "name"); name != "" && name == text(u.Change.After, block, i, "name") {
			updates = append(updates, u.child(kind, name, func(parent any) any { return at(parent, block, i) }))
		}
	}
	if arguments := kind.External.Terraform.ParentArguments; arguments != nil && mayList(u.Change.Before, kind, kind.Placeholder) {
		updates = append(updates, u.child(kind, kind.Placeholder, func(parent any) any {
			own := map[string]any{}
			for theirs, argument := range arguments {
				own[argument] = at(parent, theirs)
			}
			return own
		}))
	}
	return updates
}

// child returns the update as a resource of the child's own type would show it. part picks the child's share of a value or a mask.
func (u update) child(kind *resource.Definition, name string, part func(parent any) any) update {
	child := update{u.change, u.ref.Child(kind.Kind, name)}
	named := func(attributes any) any {
		all := map[string]any{}
		maps.Copy(all, diff.Object(attributes))
		for i, level := range kind.Kind.Levels() {
			all[level] = child.ref.Path()[i]
		}
		return all
	}
	child.Type = kind.External.Terraform.Type
	child.Change.Before, child.Change.After = named(part(u.Change.Before)), named(part(u.Change.After))
	child.Change.Unknown = part(u.Change.Unknown)
	child.Change.BeforeSensitive, child.Change.AfterSensitive = part(u.Change.BeforeSensitive), part(u.Change.AfterSensitive)
	return child
}
