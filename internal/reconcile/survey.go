package reconcile

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/cloud"
	"github.com/holdfast/holdfast/internal/decide"
	"github.com/holdfast/holdfast/internal/state"
)

// Survey is a check that takes no lease, and on a quiet day stores nothing: the daily list of an instance's
// children or backups, or the first sight of one. Anything it finds is confirmed by a look.
type Survey struct {
	// Listed is the resource as the sweep's list showed it, which saves reading it again.
	Listed   cloud.Resource `json:"listed"`
	Children bool           `json:"children,omitempty"`
	Backups  bool           `json:"backups,omitempty"`
}

func (e *Engine) survey(ctx context.Context, request Survey) error {
	w := &worker{Engine: e, service: e.Services[request.Listed.Ref.Kind], root: request.Listed.Ref}
	if w.service == nil {
		return nil
	}
	if !request.Children && !request.Backups {
		return w.firstSight(ctx, request.Listed)
	}
	var family *state.Family
	if err := e.Store.View(ctx, func(tx state.Tx) (err error) { family, err = tx.Family(w.root); return err }); err != nil {
		return err
	}
	reads := decide.Reads{Children: request.Children, Backups: request.Backups, Secrets: decide.Plan(family, e.Now()).Secrets}
	if decide.Unchanged(family, w.observe(ctx, reads, &request.Listed), e.Env, e.Now()) {
		return nil
	}
	return e.look(ctx, Look{Root: w.root, Children: request.Children, Backups: request.Backups})
}

func (w *worker) firstSight(ctx context.Context, listed cloud.Resource) error {
	facts := w.observe(ctx, decide.Reads{}, &listed)
	_, err := w.commit(ctx, func(tx state.Tx, now time.Time) (decide.Result, error) {
		family, err := tx.Family(w.root)
		if err != nil {
			return decide.Result{}, err
		}
		result, recorded := decide.FirstSight(family, facts, w.Env, now)
		if !recorded {
			decide.MarkDirty(family.Control(), now)
		}
		return result, nil
	})
	return err
}
