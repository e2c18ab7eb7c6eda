package restore

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/store"
)

// addRevocations adds a step for each unused announcement on what comes back under its old name, since that would silence its next deletion.
func (j *Job) addRevocations() {
	keepsName := j.Ref.IsRoot() && j.Into == j.Ref || !j.Ref.IsRoot() && j.Destination == j.Ref
	for _, doc := range j.Family.Documents {
		stands := doc.Hold != nil && doc.Hold.Deletion && doc.Hold.Until.After(j.Planned)
		comesBack := doc.Target.Within(j.Ref) || j.Loss.Status.Names(j.Ref, doc.Target)
		if used, _ := declared.Used(doc, j.Family.Member(doc.Target)); stands && !used && keepsName && comesBack {
			j.Add("Take back the announced deletion of "+doc.Target.String()+".", func(ctx context.Context) error { return j.revoke(ctx, doc) })
		}
	}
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
