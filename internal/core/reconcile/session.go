package reconcile

import (
	"cmp"
	"context"
	"errors"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// session is one attempt at an event: an optimistic transaction, and the alerts to publish once it commits.
type session struct {
	*Engine
	state.Tx
	ctx context.Context
	// conflicts counts the earlier attempts, each of which ended in a conflict.
	conflicts int
	committed bool
	changed   []*state.Alert
}

// maxAttempts is generous, since every conflict means that another worker made progress.
const maxAttempts = 30

func (e *Engine) begin(ctx context.Context) *session {
	return &session{Engine: e, Tx: e.Store.Begin(ctx), ctx: ctx}
}

func (s *session) retry() *session {
	next := s.begin(s.ctx)
	next.conflicts = s.conflicts + 1
	return next
}

// transact makes attempts until one ends without a conflict.
func (e *Engine) transact(ctx context.Context, attempt func(*session) error) error {
	_, err := e.lastAttempt(ctx, attempt)
	return err
}

// lastAttempt is transact for a caller that goes on with the last attempt's session.
func (e *Engine) lastAttempt(ctx context.Context, attempt func(*session) error) (*session, error) {
	for s := e.begin(ctx); ; s = s.retry() {
		if err := attempt(s); !errors.Is(err, state.ErrConflict) || s.conflicts+1 >= maxAttempts {
			return s, err
		}
	}
}

// update commits what change does to the records. change runs again after a conflict, so it must have no other effect.
func (e *Engine) update(ctx context.Context, change func(state.Tx) error) error {
	return e.transact(ctx, func(s *session) error {
		if err := change(s.Tx); err != nil {
			return err
		}
		return s.commit(decide.Result{})
	})
}

// amend commits what change does to one record, together with the alerts that it returns. change runs again after a conflict.
func amend[Record any](ctx context.Context, e *Engine, read func(state.Tx) (*Record, error), change func(*Record) []alert.Change) error {
	return e.transact(ctx, func(s *session) error {
		record, err := read(s.Tx)
		if err != nil {
			return err
		}
		return s.commitAlerts(change(record)...)
	})
}

func (e *Engine) amendProject(ctx context.Context, id string, change func(*state.Project) []alert.Change) error {
	return amend(ctx, e, func(tx state.Tx) (*state.Project, error) { return tx.Project(id) }, change)
}

// revise commits what change does to one alert. change reports whether receivers must hear of it, and runs again after a conflict.
func (e *Engine) revise(ctx context.Context, key string, change func(*state.Alert) bool) error {
	return e.transact(ctx, func(s *session) error {
		stored, err := s.Alert(key)
		if err != nil {
			return err
		}
		s.publishIf(change(stored), stored)
		return s.commitAlerts()
	})
}

// updateAlert is revise for a change that publishes nothing.
func (e *Engine) updateAlert(ctx context.Context, key string, change func(*state.Alert)) error {
	return e.revise(ctx, key, func(stored *state.Alert) bool {
		change(stored)
		return false
	})
}

// publishIf has the alert published after the commit, if it has changed.
func (s *session) publishIf(changed bool, stored *state.Alert) {
	if changed {
		s.changed = including(s.changed, stored)
	}
}

// readAlerts reads the alerts in one round trip.
func readAlerts(tx state.Tx, keys []string) ([]*state.Alert, error) {
	alerts, err := make([]*state.Alert, len(keys)), tx.Prefetch(nil, keys)
	for i := 0; err == nil && i < len(keys); i++ {
		alerts[i], err = tx.Alert(keys[i])
	}
	return alerts, err
}

// decide makes a decision on the family, and adopts its records unless facts are missing.
// If the decision names a child that turns out to have been archived, the child is loaded and the decision is made again.
func (s *session) decide(family *state.Family, decision func() decide.Result) (decide.Result, error) {
	s.loadSource(family)
	for {
		result := decision()
		recalled, err := s.Recall(family, state.RefsOf(result.Family.Members))
		if err == nil && !recalled && result.Need == 0 {
			*family = *result.Family
		}
		if err != nil || !recalled {
			return result, err
		}
	}
}

// change commits a decision on a family that needs no read.
func (e *Engine) change(ctx context.Context, root resource.Ref, decision func(*state.Family) decide.Result) error {
	return e.changeUnless(ctx, root, func(*state.Family) error { return nil }, decision)
}

// changeUnless is change, but stores nothing if refuse returns an error. refuse is given the family as the decision was.
func (e *Engine) changeUnless(ctx context.Context, root resource.Ref, refuse func(*state.Family) error, decision func(*state.Family) decide.Result) error {
	return e.transact(ctx, func(s *session) error {
		family, err := s.Family(root)
		if err != nil {
			return err
		}
		var refusal error
		result, err := s.decide(family, func() decide.Result {
			refusal = refuse(family)
			return decision(family)
		})
		if err := cmp.Or(err, refusal); err != nil {
			return err
		}
		return s.commit(result)
	})
}

// commitAlerts is commit for changes that come from no family's decision.
func (s *session) commitAlerts(changes ...alert.Change) error {
	return s.commit(decide.Result{Alerts: changes})
}

// commit stores the changed records with a result's history and alerts, then publishes the alerts.
func (s *session) commit(result decide.Result) error { return s.commitWith(result, s.Commit) }

func (s *session) commitWith(result decide.Result, commit func() error) error {
	if err := s.stage(result); err != nil {
		return err
	}
	if err := s.stageUnreadable(); err != nil {
		return err
	}
	if err := commit(); err != nil {
		return err
	}
	alerts := s.changed
	s.committed, s.changed = true, nil
	if len(alerts) > 0 && s.Bus != nil {
		if err := s.Bus.PublishAlerts(s.ctx, alerts); err != nil {
			s.Log.ErrorContext(s.ctx, "alerts are stored but not published; a tick will try again", "error", err)
		}
	}
	return nil
}

// leaveToTick logs the failure of work that is stored as due. Refusing the event would only slow its whole subscription.
func (e *Engine) leaveToTick(ctx context.Context, err error) error {
	if err != nil {
		e.Log.WarnContext(ctx, "the rest is left to a tick", "error", err)
	}
	return nil
}
