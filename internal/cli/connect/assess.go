package connect

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/tfplan"
)

// AssessIfNamed calls Assess if a deployment is named, and otherwise does nothing.
func (a *Session) AssessIfNamed(ctx context.Context, rows []command.ReviewRow) error {
	if !a.HasHome() || len(rows) == 0 {
		return nil
	}
	return a.Connect(ctx, func(ctx context.Context, d Deployment) error { return d.Assess(ctx, rows) })
}

// Assess adds to each row whether the resource's deletion would page, and how the resource could be recovered.
func (d Deployment) Assess(ctx context.Context, rows []command.ReviewRow) error {
	deletes := func(matches func(resource.Ref) bool) bool {
		return slices.ContainsFunc(rows, func(row command.ReviewRow) bool { return row.Deletes() && matches(row.Ref) })
	}
	var deleted []resource.Ref
	for _, row := range rows {
		if row.Deletes() && row.Action == tfplan.Delete {
			deleted = append(deleted, row.Ref)
		}
	}
	tx := d.Begin(ctx)
	for i := range rows {
		row := &rows[i]
		if row.IsDependency() {
			continue
		}
		stored, err := tx.Family(row.Root())
		if err != nil {
			return err
		}
		// The plan may show as a replica an instance that has since been promoted.
		root := stored.Member(row.Root())
		wasRead := root != nil && root.Live != nil
		if row.IsRoot() && wasRead && root.Live.Role == "" {
			row.Replica = false
		}
		rank, pages := decide.Weigh(stored, decide.Planned{Ref: row.Ref, Replica: row.Replica, Others: deleted, Labels: row.Labels}, d.Now)
		row.Importance, row.ImportanceReason, row.Critical = rank.Level, rank.Reason, &pages
		switch {
		case !row.Deletes() || row.Replica:
		case !cloud.HoldsData(row.Kind):
			row.Route = cloud.Rebuild
		case wasRead && losesBackups(rows, root):
			// The settings say nothing of what is left once the project or the key has gone too.
		case wasRead && root.Deletion() == nil:
			row.Route = recovery.ByPlan(root.Live.Retention,
				deletes(func(ref resource.Ref) bool { return ref == row.Root() }),
				deletes(func(ref resource.Ref) bool {
					return !ref.IsRoot() && ref.Within(row.Root()) && cloud.HoldsData(ref.Kind)
				}))
		}
	}
	return d.assessDependencies(ctx, rows)
}

func losesBackups(rows []command.ReviewRow, root *state.Status) bool {
	return slices.ContainsFunc(rows, func(row command.ReviewRow) bool {
		return row.Destroys() && row.TakesBackups() && row.Supports(root.Ref, root.Live.Config)
	})
}

// assessDependencies adds the watched resources that depend on a project, key or API, since another Terraform state may manage them.
// A dependency is critical if one of them is.
func (d Deployment) assessDependencies(ctx context.Context, rows []command.ReviewRow) error {
	if !slices.ContainsFunc(rows, command.ReviewRow.IsDependency) {
		return nil
	}
	statuses, err := d.Statuses(ctx, resource.Ref{})
	if err != nil {
		return err
	}
	tx := d.Begin(ctx)
	for i := range rows {
		row := &rows[i]
		if !row.IsDependency() {
			continue
		}
		for _, status := range statuses {
			isDeleted := slices.ContainsFunc(rows, func(other command.ReviewRow) bool { return other.Action == tfplan.Delete && status.Within(other.Ref) })
			if status.Alive() && status.Live != nil && !isDeleted && row.Supports(status.Ref, status.Live.Config) {
				row.Take(status.Ref)
			}
		}
		row.Critical = new(false)
		for _, ref := range row.Taken() {
			stored, err := tx.Family(ref.Root())
			if err != nil {
				return err
			}
			rank, _ := decide.Weigh(stored, decide.Planned{Ref: ref}, d.Now)
			if rank.Level == importance.Critical {
				row.Importance, row.ImportanceReason, row.Critical = rank.Level, ref.String()+" depends on it", new(true)
				break
			}
		}
	}
	return nil
}
