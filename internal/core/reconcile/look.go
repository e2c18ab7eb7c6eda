package reconcile

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Request asks for one family to be read and judged.
type Request struct {
	Root resource.Ref `json:"root"`
	// IfDue drops the request if someone else has looked in the meantime.
	IfDue    bool `json:"ifDue,omitempty"`
	Children bool `json:"children,omitempty"`
	Backups  bool `json:"backups,omitempty"`
}

// note stores what the look is to list, so that whichever look comes next does.
func (l Request) note(control *state.Control) {
	control.ListChildren, control.ListBackups = control.ListChildren || l.Children, control.ListBackups || l.Backups
}

const (
	// A look goes round again while there is more to do at once. Past these limits the rest is left to a tick.
	maxRounds  = 8
	lookBudget = 20 * time.Second
	// readBudget bounds all the reads of one round, so that there is time left to store that they failed.
	readBudget = 30 * time.Second
	// callTimeout bounds each call to a service.
	callTimeout = 20 * time.Second
)

// look reads and judges a family, starting from what the session has read already.
func (s *session) look(request Request) error {
	began := s.Now()
	for range maxRounds {
		s.committed = false
		again, err := s.round(request)
		if s.committed {
			request = Request{Root: request.Root, IfDue: true}
		}
		switch {
		case errors.Is(err, state.ErrConflict):
			s = s.retry()
		case err != nil || !again:
			return err
		}
		if s.Now().Sub(began) > lookBudget {
			break
		}
	}
	if request.IfDue {
		return nil
	}
	return s.markDue(s.ctx, []Request{request})
}

// round makes one read and one decision, and commits them with whatever the session holds already.
// The store is read before the service, so a commit that succeeds has missed no event.
func (s *session) round(request Request) (again bool, err error) {
	w := &worker{Engine: s.Engine, service: s.Services[request.Root.Kind], root: request.Root}
	if w.service == nil {
		s.Log.WarnContext(s.ctx, "no service reads this kind", "resource", request.Root.String())
		return false, nil
	}
	family, err := s.Family(w.root)
	if err != nil {
		return false, err
	}
	control, now := family.Control(), s.Now()
	request.note(control)
	notDue := request.IfDue && (control.Due.IsZero() || control.Due.After(now))
	if notDue || s.conflicts > 0 && decide.InBurst(control) || !decide.Admit(control, now) {
		if !request.IfDue {
			decide.MarkDirty(control, now)
		}
		return false, s.commit(decide.Result{})
	}
	result, err := s.judge(w, family)
	switch {
	case err != nil:
		return false, err
	case result.Write != nil:
		return s.write(w, family, result)
	case result.Failure != nil:
		s.Log.WarnContext(s.ctx, "a read failed, and will be tried again", "resource", w.root.String(), "error", result.Failure)
	}
	return result.Look && !cloud.FaultOf(result.Failure).Retryable(), s.commit(result)
}

// judge reads the family from its service, and fetches whatever more the decision turns on until it can be made.
func (s *session) judge(w *worker, family *state.Family) (decide.Result, error) {
	ctx, cancel := context.WithTimeout(s.ctx, readBudget)
	defer cancel()
	facts := w.observe(ctx, decide.Plan(family, s.Now()), nil)
	var stored *state.Fleet
	for {
		result, err := s.decide(family, func(family *state.Family) decide.Result {
			facts.Fleet = stored.Clone()
			return decide.Pass(family, facts, s.Env, s.Now())
		})
		switch {
		case err != nil:
			return result, err
		case result.Need == 0:
			if stored != nil {
				*stored = *facts.Fleet
			}
			return result, nil
		case result.Need != decide.NeedFleet:
			w.fetch(ctx, result, facts)
			continue
		}
		if facts.UnknownKinds, err = s.UnknownKinds(); err != nil {
			return result, err
		}
		if stored, err = s.Fleet(); err != nil {
			return result, err
		}
	}
}

// write stores the intent and takes the lease, makes the call, and stores its answer.
func (s *session) write(w *worker, family *state.Family, result decide.Result) (again bool, err error) {
	if err := s.commitWith(result, func() error { return s.CommitIntent(family) }); err != nil {
		return false, err
	}
	intended := family.Control().Pending().At
	op, callErr := w.send(s.ctx, *result.Write, family.Control().Lease.Expires)
	answered := func(s *session) error {
		family, err := s.Head(w.root)
		if err != nil {
			return err
		}
		sent, err := s.decide(family, func(family *state.Family) decide.Result { return decide.Sent(family, intended, op, callErr, s.Now()) })
		if again = sent.Look; err != nil {
			return err
		}
		return s.commit(sent)
	}
	if answered(s) == nil {
		return again, nil
	}
	// The call's own audit entry has come first, or the store has stumbled. Either way the answer is worth another try.
	next, err := s.transact(s.ctx, answered)
	*s = *next
	s.committed = true
	return again && err == nil, err
}

// send makes the call whose intent was just stored.
func (w *worker) send(ctx context.Context, write decide.Write, leaseEnds time.Time) (audit.Operation, error) {
	writer, writes := w.service.(cloud.Writer)
	if !writes {
		return audit.Operation{}, &cloud.Error{Fault: cloud.Denied, Message: "Holdfast only watches a " + string(write.Ref.Kind)}
	}
	password, err := w.password(ctx, write.Secret)
	if err != nil {
		return audit.Operation{}, err
	}
	if w.Now().Add(callTimeout).After(leaseEnds) {
		return audit.Operation{}, &cloud.Error{Fault: cloud.Later, Message: "too little of the lease is left"}
	}
	op, err := timed(ctx, func(ctx context.Context) (audit.Operation, error) {
		return writer.Send(ctx, cloud.Write{Ref: write.Ref, Call: write.Call, Password: password})
	})
	w.Log.InfoContext(ctx, "write", "resource", write.Ref.String(), "method", write.Call.Method, "paths", write.Call.Paths,
		"operation", op.ID, "fault", cloud.FaultOf(err))
	return op, err
}

func (w *worker) password(ctx context.Context, secret string) (string, error) {
	switch secret {
	case "":
		return "", nil
	case decide.RandomPassword:
		// The suffix meets any policy on kinds of character.
		return w.Random() + "-aZ9", nil
	}
	password, err := timed(ctx, func(ctx context.Context) (string, error) { return w.Secrets.Access(ctx, secret) })
	switch {
	case cloud.FaultOf(err).Retryable():
		return "", &cloud.Error{Fault: cloud.Later, Message: err.Error()}
	case err != nil:
		return "", &cloud.Error{Fault: cloud.Denied, Message: err.Error()}
	case password == "":
		return "", &cloud.Error{Fault: cloud.Denied, Message: secret + " is empty"}
	}
	return password, nil
}

func timed[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx)
}
