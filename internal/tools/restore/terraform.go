package restore

import (
	"cmp"
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/handback"
	"github.com/holdfast/holdfast/internal/documents/importer"
)

// TerraformState has the resources of Holdfast's kinds in a Terraform state. After terraform destroy there are none.
type TerraformState struct {
	// Path is as the user gave it.
	Path    string
	Managed []importer.Managed
}

// Terraform joins the blocks of the plans that have not failed, so that they can be pasted as one.
func (in *Incident) Terraform() string {
	var managed []importer.Managed
	var returns []handback.Return
	for _, plan := range in.Plans {
		if plan.Terraform != "" {
			managed, returns = plan.job.State.Managed, append(returns, plan.job.returns...)
		}
	}
	return handback.Blocks(managed, returns)
}

// writeTerraform writes the plan's blocks: from the expected result until the resource is back, and from the actual result afterwards.
func (j *Job) writeTerraform(ctx context.Context) {
	nothingRestored := len(j.Steps) == 0 && !j.Recovered
	if j.State == nil || !j.To.IsZero() || nothingRestored {
		return
	}
	own := handback.Return{Lost: j.Ref, As: j.Destination, Pending: j.IsDatabase() && !j.Recovered && (j.Via == "" || j.InDoubt())}
	if as, err := resource.ParseRef(j.Target); err == nil && j.Ref.IsRoot() {
		own.As, own.Taken, own.MayBeAnother = as, as != j.Ref && j.Loss.Live != nil, j.InDoubt()
	}
	switch {
	case j.IsDatabase() && j.Loss.Root == nil && !j.Recovered:
		own.As = resource.Ref{}
	case slices.ContainsFunc(j.Replicas, func(r *Replica) bool { return r.Ref == j.Ref }):
		own.Primary = j.Into
	}
	j.returns = []handback.Return{own}
	if j.Ref.IsRoot() {
		if err := cmp.Or(j.returnChildren(ctx, own.As), j.returnReplicas(ctx, own)); err != nil {
			j.Warnf("The Terraform blocks are incomplete, so run this again before you use them: %v.", err)
		}
	}
	j.Terraform = handback.Blocks(j.State.Managed, j.returns)
}

// returnChildren covers every child in the Terraform state, since Terraform would create any of them that is missing.
func (j *Job) returnChildren(ctx context.Context, root resource.Ref) error {
	isThere, isAnother := j.expectedChildren()
	if j.Recovered {
		var err error
		isThere, isAnother, err = j.recoveredChildren(ctx, root)
		if err != nil {
			return err
		}
	}
	for _, m := range j.State.Managed {
		if m.Ref.IsRoot() || m.Ref.Root() != j.Ref {
			continue
		}
		r := handback.Return{Lost: m.Ref, ParentMoves: root != j.Ref}
		if isThere(m) {
			r.As, r.MayBeAnother = m.Ref.Under(root), isAnother(m)
		}
		j.returns = append(j.returns, r)
	}
	// Pools that have no address may be blocks inside their cluster's resource.
	for _, child := range j.Loss.Children {
		isManaged := slices.ContainsFunc(j.State.Managed, func(m importer.Managed) bool { return m.Ref == j.Ref })
		if isManaged && !cloud.IsBackedUp(j.Ref.Kind) && !child.IsPlaceholder() {
			j.returns = append(j.returns, handback.Return{Lost: child.Ref, As: child.Ref})
		}
	}
	return nil
}

// childTest is a test of a child in the Terraform state.
type childTest func(importer.Managed) bool

// expectedChildren tells whether the copy will have a child of that name, and whether that may be another one than was lost.
func (j *Job) expectedChildren() (isThere, isAnother childTest) {
	lostAnd := func(applies func(forecast.Child) bool) childTest {
		return func(m importer.Managed) bool {
			return slices.ContainsFunc(j.Loss.Children, func(child forecast.Child) bool { return handback.Is(m, child.Ref) && applies(child) })
		}
	}
	isThere = lostAnd(func(child forecast.Child) bool {
		leftOut := slices.Contains(j.Suspects, child.Ref) && !slices.Contains(j.InCopy, child.Ref)
		return !leftOut && (j.InDoubt() || !j.lacks(child) || child.Lineage.NamesakeAt(j.Loss.ContentsAsOf()))
	})
	return isThere, lostAnd(func(child forecast.Child) bool { return j.lacks(child) || j.InDoubt() && cloud.HoldsData(child.Kind) })
}

// recoveredChildren is expectedChildren for a root that is back. It goes by the records, since an earlier run may have chosen the source.
func (j *Job) recoveredChildren(ctx context.Context, root resource.Ref) (isThere, isAnother childTest, _ error) {
	var notBack []resource.Ref
	family, err := j.familyOf(ctx, j.Ref)
	if err == nil {
		notBack = deletion.NotRecoveredWith(family, root)
	}
	has, listErr := j.ChildrenOf(ctx, root)
	isThere = func(m importer.Managed) bool { return has(m.Ref) }
	isAnother = func(m importer.Managed) bool {
		return slices.ContainsFunc(notBack, func(child resource.Ref) bool { return handback.Is(m, child) })
	}
	return isThere, isAnother, cmp.Or(err, listErr)
}

// returnReplicas adds the replicas in the Terraform state that followed a primary, and their own replicas.
func (j *Job) returnReplicas(ctx context.Context, primary handback.Return) error {
	for _, m := range j.State.Managed {
		if m.Primary != primary.Lost || slices.ContainsFunc(j.returns, func(r handback.Return) bool { return r.Lost == m.Ref }) {
			continue
		}
		as, err := j.replicaAs(ctx, m.Ref)
		if err != nil {
			return err
		}
		r := handback.Return{Lost: m.Ref, As: as, Primary: primary.As}
		j.returns = append(j.returns, r)
		if err := j.returnReplicas(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// replicaAs returns the name under which a replica is recovered, or zero if it is not. An earlier run's replicas are found in the records.
func (j *Job) replicaAs(ctx context.Context, lost resource.Ref) (resource.Ref, error) {
	if r := state.First(j.Replicas, func(r *Replica) bool { return r.Ref == lost }); r != nil {
		if j.Recovered {
			return r.As, nil
		}
		return lost, nil
	}
	roots, err := j.Roots(ctx)
	if i := slices.IndexFunc(roots, func(m *state.Status) bool { return m.Ref == lost }); i >= 0 {
		for _, generation := range slices.Backward(roots[i].Generations) {
			if r := generation.Deletion; r != nil && r.RecoveredAs != "" {
				return resource.ParseRef(r.RecoveredAs)
			}
		}
	}
	return resource.Ref{}, err
}
