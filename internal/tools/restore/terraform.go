package restore

import (
	"cmp"
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/handback"
	"github.com/holdfast/holdfast/internal/documents/importer"
	"github.com/holdfast/holdfast/internal/service/gke"
)

// TerraformState is what a state has of Holdfast's kinds, which after terraform destroy is nothing.
type TerraformState struct{ Managed []importer.Managed }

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

// warnOfNodeCounts does not wait for --terraform, since Google's records do not say whether Terraform made the resource.
func (j *job) warnOfNodeCounts() {
	const cure = "add lifecycle { ignore_changes = [initial_node_count] } to "
	switch j.Ref.Kind {
	case gke.Cluster:
		j.warnf("Terraform replaces a rebuilt cluster that used remove_default_node_pool, over initial_node_count, and so too a pool whose count has changed. "+
			"Before the next apply, %sthe cluster and each pool.", cure)
	case gke.NodePool:
		j.warnf("Terraform replaces a rebuilt pool whose initial_node_count has changed. Before the next apply, %sit.", cure)
	default:
	}
}

// handBack writes the plan's Terraform: from what is expected until the resource is back, and from what is there afterwards.
func (j *job) handBack(ctx context.Context) {
	if j.State == nil || !j.To.IsZero() || len(j.Steps) == 0 && !j.Recovered {
		return
	}
	own := handback.Return{Lost: j.Ref, As: j.Ref, Pending: j.isDatabase() && !j.Recovered && j.Via == ""}
	if as, err := resource.ParseRef(j.Target); err == nil && j.Ref.IsRoot() {
		own.As, own.Taken = as, as != j.Ref && j.way.Live != nil
	}
	switch {
	case j.isDatabase() && j.way.Root == nil && !j.Recovered:
		own.As = resource.Ref{}
	case slices.ContainsFunc(j.replicas, func(r *replica) bool { return r.Ref == j.Ref }):
		own.Primary = j.target
	}
	j.returns = []handback.Return{own}
	if j.Ref.IsRoot() {
		if err := cmp.Or(j.returnChildren(ctx, own.As), j.returnReplicas(ctx, own)); err != nil {
			j.warnf("The Terraform blocks are incomplete, so run this again before you use them: %v.", err)
		}
	}
	j.Terraform = handback.Blocks(j.State.Managed, j.returns)
}

// returnChildren goes by the state, since Terraform creates whichever child of its own is missing.
func (j *job) returnChildren(ctx context.Context, root resource.Ref) error {
	moved := func(child resource.Ref) resource.Ref {
		as := root.Child(child.Kind, child.Name)
		as.Host = child.Host
		return as
	}
	isBack := func(m importer.Managed) bool {
		return slices.ContainsFunc(j.way.Children, func(child forecast.Child) bool {
			return handback.Is(m, child.Ref) && (!slices.Contains(j.suspects, child.Ref) || slices.Contains(j.inCopy, child.Ref))
		})
	}
	if j.Recovered {
		has, err := j.childrenOf(ctx, root)
		if err != nil {
			return err
		}
		isBack = func(m importer.Managed) bool { return has(moved(m.Ref)) }
	}
	for _, m := range j.State.Managed {
		if m.Ref.IsRoot() || m.Ref.Root() != j.Ref {
			continue
		}
		r := handback.Return{Lost: m.Ref}
		if isBack(m) {
			r.As = moved(m.Ref)
		}
		j.returns = append(j.returns, r)
	}
	// Pools that have no address may be blocks inside their cluster's resource.
	for _, child := range j.way.Children {
		isManaged := slices.ContainsFunc(j.State.Managed, func(m importer.Managed) bool { return m.Ref == j.Ref })
		if isManaged && child.Kind == gke.NodePool && !child.IsPlaceholder() {
			j.returns = append(j.returns, handback.Return{Lost: child.Ref, As: child.Ref})
		}
	}
	return nil
}

func (j *job) childrenOf(ctx context.Context, ref resource.Ref) (has func(resource.Ref) bool, _ error) {
	root, err := j.service().Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	children, err := j.service().Children(ctx, root)
	return func(child resource.Ref) bool {
		return slices.ContainsFunc(children, func(live cloud.Resource) bool { return live.Names(live.Ref, child) })
	}, err
}

// returnReplicas adds those in the state that followed a primary, and their own followers.
func (j *job) returnReplicas(ctx context.Context, primary handback.Return) error {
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

// replicaAs is zero for one that does not come back. An earlier run's replicas are known only from the records.
func (j *job) replicaAs(ctx context.Context, lost resource.Ref) (resource.Ref, error) {
	if i := slices.IndexFunc(j.replicas, func(r *replica) bool { return r.Ref == lost }); i >= 0 {
		if j.Recovered {
			return j.replicas[i].target, nil
		}
		return lost, nil
	}
	roots, err := j.roots(ctx)
	if i := slices.IndexFunc(roots, func(m *state.Status) bool { return m.Ref == lost }); i >= 0 {
		for _, generation := range slices.Backward(roots[i].Generations) {
			if r := generation.Deletion; r != nil && r.RecoveredAs != "" {
				return resource.ParseRef(r.RecoveredAs)
			}
		}
	}
	return resource.Ref{}, err
}
