package tfplan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// triggered returns the changes that set off a trigger with this outcome, and those that may because their new value is unknown.
func (c change) triggered(triggers []resource.Trigger, outcome resource.Outcome) (certain, possible []Change) {
	for _, trigger := range triggers {
		if trigger.Outcome != outcome {
			continue
		}
		var path []any
		for step := range strings.SplitSeq(trigger.Argument, ".") {
			path = append(path, step)
		}
		shown := c.shown(path)
		shown.Consequence = trigger.Consequence
		switch fires, may := c.fires(trigger, path); {
		case fires:
			certain = append(certain, shown)
		case may:
			possible = append(possible, shown)
		}
	}
	return certain, possible
}

func (c change) fires(trigger resource.Trigger, path []any) (fires, may bool) {
	before, after, isUnknown := at(c.Change.Before, path...), at(c.Change.After, path...), marked(at(c.Change.Unknown, path...))
	if c.Change.Before == nil {
		return trigger.AtCreation && after == trigger.To, false
	}
	wasThere := trigger.To != nil && diff.Same(before, trigger.To)
	if !c.does("update") || wasThere {
		return false, false
	}
	holds := trigger.If == nil || trigger.If(diff.Object(c.Change.Before), diff.Object(c.Change.After))
	switch {
	case isUnknown:
		// A condition on the new value cannot be tested, but one beside To is about the old value.
		return false, holds || trigger.To == nil
	case trigger.To == nil:
		return holds && !diff.IsZero(after) && !diff.Same(before, after), false
	}
	return holds && diff.Same(after, trigger.To), false
}

func (u update) triggers() []resource.Trigger {
	return u.ref.Kind.Definition().External.Terraform.Triggers
}

// overwritten takes a backup that is not yet known for a restore, since that is what looking up the latest backup gives.
func (u update) overwritten() []Row {
	certain, possible := u.triggered(u.triggers(), resource.Overwrites)
	if certain == nil && possible == nil {
		return nil
	}
	return []Row{u.row(u.ref, Overwrite, slices.Concat(certain, possible)...)}
}

// resets returns a warning for each password or the like that the update replaces.
func (u update) resets() (warnings []string) {
	certain, possible := u.triggered(u.triggers(), resource.Resets)
	for _, c := range certain {
		warnings = append(warnings, fmt.Sprintf("%s: %s changes, which %s", u.Address, c.Path, c.Consequence))
	}
	for _, c := range possible {
		warnings = append(warnings, fmt.Sprintf("%s: %s may change, which %s", u.Address, c.Path, c.Consequence))
	}
	return warnings
}

// inlineKind returns the kind of child that a block inside the resource declares. Such a child has no change of its own in the plan.
func (u update) inlineKind() *resource.Definition {
	return resource.KindWhere(func(d *resource.Definition) bool { return d.Parent == u.ref.Kind && d.External.Terraform.Block != "" }).Definition()
}

// mayList reports whether the attributes have a block for the child, or do not say which children there are.
func mayList(attributes any, kind *resource.Definition, name string) bool {
	blocks, listed := at(attributes, kind.External.Terraform.Block).([]any)
	return !listed || slices.ContainsFunc(blocks, func(block any) bool { return text(block, "name") == name })
}

func (u update) deletedChildren() (rows []Row) {
	kind := u.inlineKind()
	if kind.Kind == "" {
		return nil
	}
	certain, possible := u.triggered(u.triggers(), resource.DeletesPlaceholder)
	switch placeholder := u.ref.Child(kind.Kind, kind.Placeholder); {
	case !mayList(u.Change.Before, kind, kind.Placeholder):
	case certain != nil:
		rows = append(rows, u.row(placeholder, Delete, certain...))
	case possible != nil:
		rows = append(rows, u.row(placeholder, Unknown, possible...))
	}
	after := u.assuming(unchanged)
	for _, block := range diff.List(at(u.Change.Before, kind.External.Terraform.Block)) {
		name := text(block, "name")
		hasRow := name == kind.Placeholder && certain != nil
		if name != "" && !hasRow && !mayList(after, kind, name) {
			rows = append(rows, u.row(u.ref.Child(kind.Kind, name), Delete))
		}
	}
	return rows
}
