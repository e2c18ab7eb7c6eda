package connect

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Family is what is stored about an instance or cluster and its children.
type Family struct{ *state.Family }

// Family reads the family of ref, with ref's own status even if that is archived.
func (d Deployment) Family(ctx context.Context, ref resource.Ref) (Family, error) {
	family, err := state.FamilyWith(d.Begin(ctx), ref.Root(), ref)
	return Family{family}, err
}

// AddArchived adds the archived children of an instance or cluster, which a family is read without.
func (d Deployment) AddArchived(ctx context.Context, f Family, ref resource.Ref) error {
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

// Names reports whether target is one of the names of ref.
func (f Family) Names(ref, target resource.Ref) bool {
	status := f.Status(ref)
	return target == ref || status != nil && status.Names(status.Ref, target)
}

// Declarations returns the documents that declare ref, under any of its names.
func (f Family) Declarations(ref resource.Ref) []resource.Document {
	return slices.DeleteFunc(slices.Clone(f.Documents), func(doc resource.Document) bool {
		return doc.Kind == resource.KindHold || !f.Names(ref, doc.Target)
	})
}

// Knows reports whether ref has a status or a document.
func (f Family) Knows(ref resource.Ref) bool {
	return f.Status(ref) != nil || len(f.Declarations(ref)) > 0
}

// RefreshImportance recomputes the importance of the statuses under ref from the current documents. The stored importance may be a day old.
func (d Deployment) RefreshImportance(ctx context.Context, ref resource.Ref, statuses []*state.Status) error {
	stored, err := d.Begin(ctx).Family(ref.Root())
	if err != nil {
		return err
	}
	if ref.Root().IsRoot() {
		Family{stored}.SetImportance(d.Now, statuses)
		return nil
	}
	policies, err := d.Policies(ctx)
	if err != nil {
		return err
	}
	documents := slices.Concat(stored.Documents, policies)
	for _, members := range state.Group(statuses, (*state.Status).Root) {
		f := Family{&state.Family{Root: members[0].Root(), Documents: documents, ConfigHistory: stored.ConfigHistory}}
		for _, m := range members {
			*f.Ensure(m.Ref) = *m
		}
		f.SetImportance(d.Now, members)
	}
	return nil
}

// SetImportance gives each status the importance that the family's documents give it.
func (f Family) SetImportance(now time.Time, statuses []*state.Status) {
	importanceOf := decide.Importances(f.Family, now)
	for _, status := range statuses {
		status.Importance = importanceOf(status.Ref)
	}
}
