package draft

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Held reports whether a hold covers m now.
func (d *Draft) Held(m *state.Status) bool { return len(d.HoldsOn(m, d.Now)) > 0 }

// Wanted is m's document together with the repairs that its policies ask for. It is nil if it has neither, or its documents are invalid.
func (d *Draft) Wanted(m *state.Status) *resource.Desired {
	desired, problem := d.Desired(m)
	if problem != "" || len(m.Policies) == 0 {
		return desired
	}
	wanted := *cmp.Or(desired, &resource.Desired{Ref: m.Ref})
	for _, repair := range d.Reading(m).Repairs {
		wanted.Spec = diff.Declare(wanted.Spec, repair.Keys, repair.Value)
	}
	return &wanted
}

// Repair returns what policies ask of one field, or the zero Repair.
func (d *Draft) Repair(m *state.Status, path string) policy.Repair {
	repairs := d.Reading(m).Repairs
	if i := slices.IndexFunc(repairs, func(repair policy.Repair) bool { return repair.Path == path }); i >= 0 {
		return repairs[i]
	}
	return policy.Repair{}
}

// Gates are all those that a write of one field must pass: its document's, or those of each policy that asks for it.
// Whoever the document says manages the resource is respected either way.
func (d *Draft) Gates(m *state.Status, desired *resource.Desired, path string) (all []resource.Gates) {
	for _, p := range d.Repair(m, path).Policies {
		gates := p.Gates
		gates.ManagedBy = slices.Concat(gates.ManagedBy, desired.ManagedBy)
		all = append(all, gates)
	}
	if all == nil {
		return []resource.Gates{desired.Gates}
	}
	return all
}
