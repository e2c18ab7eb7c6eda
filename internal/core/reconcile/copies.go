package reconcile

import (
	"context"
	"errors"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// noteCopy remembers who made a clone or a restored copy, and from what. If this fails, the copy's deletion pages like any other.
func (e *Engine) noteCopy(ctx context.Context, op audit.Operation) (err error) {
	if op.Copy == nil || op.Copy.To == (resource.Ref{}) || op.Refused() {
		return nil
	}
	if finder, can := e.Services[op.Kind].(cloud.BackupFinder); can && op.Copy.Backup != "" {
		op.Copy = new(*op.Copy)
		op.Copy.From, err = timed(ctx, finder.SourceOf, op.Copy.Backup)
	}
	if op.Copy.From == op.Copy.To {
		return nil
	}
	failure := e.change(ctx, op.Copy.To, func(family *state.Family) decide.Result { return decide.Copied(family, op, e.Now()) })
	return errors.Join(err, failure)
}

// loadSource reads the source of a recent copy, and makes no read for any other family. A source that cannot be read counts as gone.
func (s *session) loadSource(family *state.Family) {
	source := family.RecentSource(s.Now())
	if source == (resource.Ref{}) || family.Source != nil {
		return
	}
	// The source is read outside the session, so that events on the source cannot conflict with this commit.
	if head, err := s.Store.Begin(s.ctx).Head(source); err == nil {
		family.Source = head.Member(source)
	}
}
