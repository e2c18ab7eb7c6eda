package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/observe"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Importances returns a function that gives the current importance of a family's members. The importance in a status may be a day old.
func Importances(family *state.Family, now time.Time) func(resource.Ref) importance.Importance {
	d := draft.New(family, now)
	observe.Documents(d)
	return func(ref resource.Ref) importance.Importance { return d.Importance(d.Member(ref)) }
}

// Planned is a deletion in a plan.
type Planned struct {
	resource.Ref
	Replica bool
	// Others are the resources that the plan deletes for good. Labels are those that the plan shows on this resource's instance or cluster.
	Others []resource.Ref
	Labels map[string]string
}

// Weigh returns the importance of what a plan deletes, and whether that would page if it were not announced.
func Weigh(family *state.Family, planned Planned, now time.Time) (_ importance.Importance, pages bool) {
	d := draft.New(family, now)
	observe.Documents(d)
	m, root := d.Member(planned.Ref), d.Root()
	// If the root was never read, the plan's labels are used instead, but they cannot lower the importance.
	if root.Live == nil && d.Importance(m).Level != importance.Critical {
		root.Live = &state.Observed{Config: schema.WithLabels(root.Kind.Definition().Labels, planned.Labels)}
	}
	return d.Importance(m), deletion.WouldPage(d, m, planned.Replica, planned.Others)
}

// Copied notes, in the family of the copy, that op cloned an instance or restored a backup.
func Copied(family *state.Family, op audit.Operation, now time.Time) Result {
	d := draft.New(family, now)
	if !d.Known() {
		// The audit entry named only the source, so nothing else would cause the copy to be read.
		d.Control().IsNew = true
		d.Control().MarkDirty(now)
	}
	if root := d.Root(); root.Copied == nil || root.Copied.At.Before(op.Time) {
		root.Copied = &state.Copy{Creation: state.Creation{By: op.Principal, At: op.Time}, Source: op.Copy.From, AsOf: op.Copy.AsOf}
	}
	return d.Result
}

// WasCritical reports whether the instance or cluster that r replaces was critical.
func WasCritical(family *state.Family, r deletion.Replacement, now time.Time) bool {
	lost := family.Member(r.Lost)
	paged := lost != nil && slices.ContainsFunc(lost.Generations, func(g state.Generation) bool {
		return g.Deletion != nil && g.Deletion.Overlaps(r.Deletion) && g.Deletion.Severity == state.Critical
	})
	return paged || Importances(family, now)(r.Lost).Level == importance.Critical
}

// Replaces makes a family's root critical, since it was recovered in place of a critical resource.
func Replaces(family *state.Family, lost resource.Ref, now time.Time) Result {
	d := draft.New(family, now)
	d.Root().Replaces = lost.String()
	storeImportance(d)
	return d.Result
}

// storeImportance updates the importance in each member's status.
func storeImportance(d *draft.Draft) {
	for _, m := range d.Family.Members {
		m.Importance = d.Importance(m)
	}
}
