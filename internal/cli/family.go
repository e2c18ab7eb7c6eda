package cli

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// family is what is stored about an instance or cluster and its children.
type family struct{ *state.Family }

func (d deployment) family(ctx context.Context, ref resource.Ref) (f family, err error) {
	tx := d.Begin(ctx)
	if f.Family, err = tx.Family(ref.Root()); err == nil {
		_, err = tx.Recall(f.Family, []resource.Ref{ref})
	}
	return f, err
}

// addArchived adds the archived children of an instance or cluster, which a family is read without.
func (d deployment) addArchived(ctx context.Context, f family, ref resource.Ref) error {
	if !ref.IsRoot() {
		return nil
	}
	statuses, err := d.Statuses(ctx, ref)
	archived := slices.DeleteFunc(statuses, func(status *state.Status) bool { return status.IsRoot() || f.Member(status.Ref) != nil })
	for _, child := range archived {
		*f.Ensure(child.Ref) = *child
	}
	return err
}

// status returns that of the resource which goes by ref, or nil if it was never seen or declared.
func (f family) status(ref resource.Ref) *state.Status {
	if status := f.Member(ref); status != nil && status.Tracked() {
		return status
	}
	for _, status := range f.Members {
		if status.Tracked() && status.Names(status.Ref, ref) {
			return status
		}
	}
	return nil
}

func (f family) names(ref, target resource.Ref) bool {
	status := f.status(ref)
	return target == ref || status != nil && status.Names(status.Ref, target)
}

func (f family) declarations(ref resource.Ref) []resource.Document {
	return slices.DeleteFunc(slices.Clone(f.Documents), func(doc resource.Document) bool {
		return doc.Kind == resource.KindHold || !f.names(ref, doc.Target)
	})
}

func (f family) knows(ref resource.Ref) bool {
	return f.status(ref) != nil || len(f.declarations(ref)) > 0
}

// holds returns those on ref or its parent that have not run out.
func (f family) holds(ref resource.Ref, now time.Time) (holds []resource.Hold) {
	for _, doc := range f.Documents {
		if doc.Hold != nil && doc.Hold.Until.After(now) && (doc.Target == ref.Root() || f.names(ref, doc.Target)) {
			holds = append(holds, *doc.Hold)
		}
	}
	return holds
}

// renewImportance gives the statuses under ref the importance that today's documents give them. What they have stored may be a day old.
func (d deployment) renewImportance(ctx context.Context, ref resource.Ref, statuses []*state.Status) error {
	stored, err := d.Begin(ctx).Family(ref.Root())
	if err != nil {
		return err
	}
	if ref.Root().IsRoot() {
		family{stored}.weigh(d.now, statuses)
		return nil
	}
	policies, err := d.Policies(ctx)
	if err != nil {
		return err
	}
	documents, byRoot := slices.Concat(stored.Documents, policies), map[resource.Ref][]*state.Status{}
	for _, status := range statuses {
		byRoot[status.Root()] = append(byRoot[status.Root()], status)
	}
	for root, members := range byRoot {
		f := family{&state.Family{Root: root, Documents: documents, Guard: stored.Guard}}
		for _, m := range members {
			*f.Ensure(m.Ref) = *m
		}
		f.weigh(d.now, members)
	}
	return nil
}

func (f family) weigh(now time.Time, statuses []*state.Status) {
	importanceOf := decide.Importances(f.Family, now)
	for _, status := range statuses {
		status.Importance = importanceOf(status.Ref)
	}
}
