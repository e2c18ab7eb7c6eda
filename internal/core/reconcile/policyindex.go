package reconcile

import (
	"context"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// reindex rebuilds the index from desired/, and publishes one rollout for all that has changed. It returns the policies and exemptions.
// by is the document whose event this is, if any. If current accepts the index, nothing is done.
func (e *Engine) reindex(ctx context.Context, by string, current func(*state.PolicyIndex) bool) (documents []resource.Document, err error) {
	// Each rollout is followed by another pass, which clears Pending and finds a document that came and went during the last one.
	var published state.PolicyIndex
	for {
		var pending state.PolicyIndex
		err = e.transact(ctx, func(s *session) error {
			pending = state.PolicyIndex{}
			maySkip := published.Digest == "" && current != nil
			// The index is read before the documents, so that a commit never replaces a later copy of them.
			index, err := s.PolicyIndex()
			if err != nil || maySkip && current(index) {
				return err
			}
			now := s.Now()
			documents, err = e.Store.Policies(ctx)
			if err != nil || index.Newer {
				return err
			}
			if index.Digest == published.Digest {
				index.Pending, index.PendingBy = nil, ""
			}
			if by != "" {
				index.CheckedAt = now
			}
			index.Rebuild(documents, now)
			if len(index.Pending) > 0 {
				index.PendingBy, pending = by, *index
			}
			return s.commitAlerts()
		})
		if err != nil || len(pending.Pending) == 0 {
			return documents, err
		}
		if err := e.startRollout(ctx, pending.Pending); err != nil {
			return documents, err
		}
		published = pending
	}
}

// buildIndex is for the first reconcile that finds no index. That reconcile has read desired/ instead, so a failure costs it nothing.
func (e *Engine) buildIndex(ctx context.Context) {
	_, err := e.reindex(ctx, "", func(index *state.PolicyIndex) bool { return index.Digest != "" })
	_ = e.leaveToTick(ctx, err) // It only logs.
}
