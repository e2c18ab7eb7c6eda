package draft

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// ActiveHolds returns the holds that cover m now. An announcement that has been used does not hold a new resource of the same name.
func (d *Draft) ActiveHolds(m *state.Status) []resource.Document {
	return slices.DeleteFunc(d.HoldsOn(m, d.Now), func(doc resource.Document) bool {
		announced := m
		if doc.Target.IsRoot() {
			announced = d.Root()
		}
		_, ended := declared.Used(doc, announced)
		return ended
	})
}

// Held reports whether any hold covers m now.
func (d *Draft) Held(m *state.Status) bool { return len(d.ActiveHolds(m)) > 0 }

// Wanted is m's document together with the repairs that its policies ask for. It is nil if m has neither, or its documents are invalid.
func (d *Draft) Wanted(m *state.Status) *resource.Desired {
	desired, problem := d.Desired(m)
	if problem != "" || len(m.Policies) == 0 {
		return desired
	}
	wanted := *cmp.Or(desired, &resource.Desired{Ref: m.Ref})
	for _, repair := range d.Reading(m).Repairs {
		wanted.Spec = diff.With(wanted.Spec, repair.Keys, repair.Value)
	}
	return &wanted
}

// Repair returns what policies ask of one field, or the zero Repair.
func (d *Draft) Repair(m *state.Status, path string) policy.Repair {
	return state.First(d.Reading(m).Repairs, func(repair policy.Repair) bool { return repair.Path == path })
}

// Preconditions returns what a write of one field must satisfy: the document's preconditions, or those of each policy that asks for
// the write. The document's managedBy applies either way.
func (d *Draft) Preconditions(m *state.Status, desired *resource.Desired, path string) (all []resource.Preconditions) {
	managed := func(required resource.Preconditions, also []string) resource.Preconditions {
		if required.ManagedBy == nil {
			required.ManagedBy = d.Config.ManagedBy
		}
		required.ManagedBy = slices.Concat(required.ManagedBy, also)
		return required
	}
	for _, p := range d.Repair(m, path).Policies {
		all = append(all, managed(p.Preconditions, desired.ManagedBy))
	}
	if all == nil {
		return []resource.Preconditions{managed(desired.Preconditions, nil)}
	}
	return all
}
