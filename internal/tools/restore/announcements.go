package restore

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
)

// addRevocations adds a step for each unused announcement on what comes back under its old name, since that would silence its next deletion.
// They go ahead of the last step, which ends the recovery.
func (j *Job) addRevocations(ctx context.Context) error {
	var returning []*state.Status
	if j.Loss.Deleted != nil && (j.Into == j.Ref || !j.Ref.IsRoot() && j.Destination == j.Ref) {
		returning = slices.DeleteFunc(slices.Clone(j.Family.Members), func(m *state.Status) bool { return !m.Within(j.Ref) })
		returning = append(returning, j.Loss.Status)
	}
	for _, replica := range j.Replicas {
		returning = append(returning, replica.Status)
	}
	return j.Connect(ctx, func(ctx context.Context, records *store.Store, now time.Time) error {
		holds, err := records.OfKinds(ctx, resource.KindHold)
		for _, doc := range holds {
			m := state.First(returning, func(m *state.Status) bool { return m.Names(m.Ref, doc.Target) })
			stands := doc.Hold != nil && doc.Hold.Deletion && doc.Hold.Until.After(now)
			if used, _ := declared.Used(doc, m); stands && m != nil && !used {
				step := Step{What: "Take back the announced deletion of " + doc.Target.String() + ".", Command: j.Command(), run: func(ctx context.Context) error { return j.revoke(ctx, doc) }}
				j.Steps = slices.Insert(j.Steps, len(j.Steps)-1, step)
			}
		}
		return err
	})
}

func (j *Job) revoke(ctx context.Context, announcement resource.Document) error {
	err := j.Update(ctx, func(ctx context.Context, engine *reconcile.Engine) error {
		return engine.RevokeAnnouncements(ctx, announcement.Target)
	})
	if err != nil {
		return err
	}
	return j.Connect(ctx, func(ctx context.Context, records *store.Store, _ time.Time) error {
		_, err := records.Remove(ctx, []resource.Document{announcement})
		return err
	})
}
