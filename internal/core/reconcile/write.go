package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/password"
	"github.com/holdfast/holdfast/internal/core/state"
)

// write stores the intent and takes the lease, makes the call, and stores its answer.
func (s *session) write(w *worker, family *state.Family, result decide.Result) (again bool, err error) {
	err = s.commitWith(result, func() error { return s.CommitIntent(family) })
	if errors.Is(err, state.ErrStaleIndex) {
		// The edit's event is late or lost, and the next attempt would read the same index.
		_, failure := s.reindex(s.ctx, "", nil)
		_ = s.leaveToTick(s.ctx, failure) // It only logs.
	}
	if err != nil {
		return false, err
	}
	intended := family.Control().Pending().At
	op, callErr := w.send(s.ctx, *result.Write, family.Control().Lease.Expires)
	answered := func(s *session) error {
		family, err := s.Head(w.root)
		if err != nil {
			return err
		}
		sent, err := s.decide(family, func() decide.Result { return decide.Answered(family, intended, op, callErr, s.Now()) })
		if err != nil {
			return err
		}
		again = sent.Reconcile
		return s.commit(sent)
	}
	if answered(s) == nil {
		return again, nil
	}
	// The call's own audit entry was committed first, or the store failed. Either way, storing the answer is worth another try.
	next, err := s.lastAttempt(s.ctx, answered)
	*s = *next
	s.committed = true
	return again && err == nil, err
}

// send makes the call whose intent was just stored.
func (w *worker) send(ctx context.Context, write draft.Write, leaseEnds time.Time) (audit.Operation, error) {
	writer, writes := w.service.(cloud.Writer)
	if !writes {
		return audit.Operation{}, &cloud.Error{Fault: cloud.Denied, Message: "Holdfast only watches a " + string(write.Ref.Kind)}
	}
	secret, err := w.password(ctx, write.Secret)
	if err != nil {
		return audit.Operation{}, err
	}
	if w.Now().Add(callTimeout).After(leaseEnds) {
		return audit.Operation{}, &cloud.Error{Fault: cloud.Later, Message: "too little of the lease is left"}
	}
	op, err := timed(ctx, writer.Send, cloud.Write{Ref: write.Ref, Call: write.Call, Password: secret})
	w.Log.InfoContext(ctx, "write", "resource", write.Ref.String(), "method", write.Call.Method, "paths", write.Call.Paths,
		"operation", op.ID, "fault", cloud.FaultOf(err))
	return op, err
}

func (w *worker) password(ctx context.Context, version string) (string, error) {
	switch version {
	case "":
		return "", nil
	case password.Random:
		return password.Throwaway(w.Random()), nil
	}
	secret, err := timed(ctx, w.Secrets.Access, version)
	switch {
	case cloud.FaultOf(err).Retryable():
		return "", &cloud.Error{Fault: cloud.Later, Message: err.Error()}
	case err != nil:
		return "", &cloud.Error{Fault: cloud.Denied, Message: err.Error()}
	case secret == "":
		return "", &cloud.Error{Fault: cloud.Denied, Message: version + " is empty"}
	}
	return secret, nil
}
