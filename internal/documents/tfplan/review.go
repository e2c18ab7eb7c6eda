package tfplan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

// Review lists what a plan would destroy or weaken.
type Review struct {
	Rows    []Row
	Reverts []Revert
	// Warnings are about the plan as a whole.
	Warnings []string

	// staying are the watched resources that the plan has and does not delete. They are packed.
	staying []update
	labels  map[resource.Ref]map[string]string
	// created has the address of each resource that the plan creates.
	created map[creation]string
}

// update is a change, possibly an empty one, to a watched resource that stays.
type update struct {
	change
	ref resource.Ref
}

// creation tells apart the types that manage one dependency, since a moved block cannot change a resource's type.
type creation struct {
	ref            resource.Ref
	dependencyType string
}

func (p plan) review() (Review, error) {
	r := Review{labels: map[resource.Ref]map[string]string{}, created: map[creation]string{}}
	if p.Complete != nil && !*p.Complete {
		r.Warnings = append(r.Warnings, "the plan is not complete: a later round may delete more")
	}
	var problems []error
	for _, c := range p.Changes {
		if c.Mode == "data" {
			continue
		}
		for _, action := range c.Change.Actions {
			if !slices.Contains(knownActions, action) {
				problems = append(problems, fmt.Errorf("cannot tell what the action %q does to %s", action, c.Address))
			}
		}
		c = c.unpacked()
		if importer.KindOf(c.Type) != "" {
			problems = append(problems, r.watched(c))
		}
		for _, dependency := range resource.TerraformDependencies(c.Type) {
			problems = append(problems, r.dependency(c, dependency))
		}
		r.warnOfLostProtection(c)
	}
	for i, row := range r.Rows {
		r.Rows[i].Labels = r.labels[row.Root()]
		if row.Action == Delete {
			r.Rows[i].MovedTo = r.created[creation{row.Ref, row.dependency.Type}]
		}
	}
	r.addTaken()
	sortRows(r.Rows)
	r.Reverts = p.reverts()
	return r, errors.Join(problems...)
}

func sortRows(rows []Row) {
	slices.SortStableFunc(rows, func(a, b Row) int { return strings.Compare(a.Resource, b.Resource) })
}

func (r *Review) watched(c change) error {
	if c.Change.Before == nil {
		r.newResource(c)
		return nil
	}
	ref, was, err := importer.Attributes(c.Type, c.Change.Before, nil)
	if ref.IsRoot() {
		r.labels[ref] = schema.Labels(c.spec(c.Change.Before, c.Change.BeforeSensitive), ref.Kind.Definition().Labels)
	}
	switch {
	case err != nil && (c.does("delete") || c.does("update")):
		return fmt.Errorf("cannot tell which resource %s is: %w", c.Address, err)
	case c.destroys():
		row := c.destroyed(ref)
		row.Replica = text(c.Change.Before, ref.Kind.Definition().External.Terraform.Primary) != ""
		row.Protected = row.Protected || isProtected(ref, was)
		r.Rows = append(r.Rows, row)
		return nil
	case c.does("update"):
		u := update{c, ref}
		r.Rows = append(r.Rows, slices.Concat(u.overwritten(), u.deletedChildren(), u.weakened(was))...)
		r.Warnings = append(r.Warnings, u.resets()...)
	}
	r.staying = append(r.staying, update{c.packed(), ref})
	return nil
}

func (r *Review) newResource(c change) {
	// A resource whose name is not yet known can still be created open to the internet.
	named, unknown := maps.Clone(diff.Object(c.Change.After)), maps.Clone(diff.Object(c.Change.Unknown))
	for _, level := range importer.KindOf(c.Type).Levels() {
		if named != nil && unknown[level] == true {
			named[level], unknown[level] = unknownText, false
		}
	}
	c.Change.After, c.Change.Unknown = named, unknown
	if ref, _, err := importer.Attributes(c.Type, named, nil); err == nil {
		r.created[creation{ref: ref}] = c.Address
		r.Rows = append(r.Rows, c.safeguardRows(ref, ref.DiffTarget().Exposures)...)
	}
}

func (r *Review) dependency(c change, d resource.TerraformDependency) error {
	before := diff.Object(c.Change.Before)
	name, isNamed := d.Identify(before)
	if before == nil {
		name, isNamed = d.Identify(diff.Object(c.Change.After))
		if !isNamed {
			return nil
		}
		r.created[creation{name.Ref, d.Type}] = c.Address
	}
	var row Row
	certain, possible := c.triggered(d.Triggers, resource.Disables)
	switch {
	case c.destroys() && d.IsLost != nil && d.IsLost(before):
		row = c.destroyed(name.Ref)
	case certain != nil:
		row = c.row(name.Ref, Disable, certain...)
	case possible != nil:
		row = c.row(name.Ref, Unknown, possible...)
	default:
		return nil
	}
	if !isNamed {
		return fmt.Errorf("cannot tell which resource %s is: its name is missing or malformed", c.Address)
	}
	row.Resource, row.Consequence, row.dependency, row.name = name.Full, d.Consequence, d, name
	r.Rows = append(r.Rows, row)
	return nil
}

func (r *Review) warnOfLostProtection(c change) {
	if !c.does("update") {
		return
	}
	before, after := c.Change.Before, c.assuming(unchanged)
	if at(before, "deletion_protection") == true && at(after, "deletion_protection") == false {
		r.Warnings = append(r.Warnings, c.Address+" loses Terraform's own deletion_protection, so a later plan can destroy it")
	}
	if at(before, "deletion_protection") == true && at(c.Change.Unknown, "deletion_protection") == true {
		r.Warnings = append(r.Warnings, c.Address+" may lose Terraform's own deletion_protection, which is known only after the apply")
	}
	if text(before, "deletion_policy") == "PREVENT" && text(after, "deletion_policy") == "DELETE" {
		r.Warnings = append(r.Warnings, c.Address+" loses its deletion_policy of PREVENT, so a later plan can destroy it")
	}
}

// addTaken adds to each row that destroys something the resources that stay in the plan, and are lost with it.
func (r *Review) addTaken() {
	roots := map[resource.Ref][]*Row{}
	var dependencies []*Row
	for i, row := range r.Rows {
		switch {
		case !row.Destroys():
		case row.IsDependency():
			dependencies = append(dependencies, &r.Rows[i])
		case row.IsRoot():
			roots[row.Ref] = append(roots[row.Ref], &r.Rows[i])
		}
	}
	for _, other := range r.staying {
		for _, row := range roots[other.ref.Root()] {
			if !other.ref.IsRoot() {
				row.Take(other.ref)
			}
		}
		if dependencies == nil {
			continue
		}
		before := other.unpacked().Change.Before
		for _, row := range dependencies {
			if row.Supports(other.ref, before) {
				row.Take(other.ref)
			}
		}
	}
}

func (c change) destroyed(ref resource.Ref) Row {
	row := c.row(ref, Delete)
	if c.does("create") {
		row.Action = Replace
	}
	row.Reason = c.Reason
	// The provider itself refuses to delete a resource that has either of these arguments.
	row.Protected = at(c.Change.Before, "deletion_protection") == true || text(c.Change.Before, "deletion_policy") == "PREVENT"
	for _, path := range c.Change.ReplacePaths {
		shown := c.shown(path)
		row.ForcedBy, row.Changes = append(row.ForcedBy, shown.Path), append(row.Changes, shown)
	}
	return row
}
