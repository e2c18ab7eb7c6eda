package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/audit"
	"github.com/holdfast/holdfast/internal/cloud"
	"github.com/holdfast/holdfast/internal/decide"
	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/state"
)

// Look asks for one family to be read and judged.
type Look struct {
	Root resource.Ref `json:"root"`
	// IfDue drops the request if someone else has looked in the meantime.
	IfDue    bool `json:"ifDue,omitempty"`
	Children bool `json:"children,omitempty"`
	Backups  bool `json:"backups,omitempty"`
}

// note stores what the look is to list, so that whichever look comes next does.
func (l Look) note(control *state.Control) {
	control.ListChildren, control.ListBackups = control.ListChildren || l.Children, control.ListBackups || l.Backups
}

const (
	// A look goes round again while there is more to do at once. Past these limits the rest is left to a tick.
	mostRounds = 8
	lookBudget = 30 * time.Second
	// callTimeout bounds each call to a service, so that the lease outlasts any call made under it.
	callTimeout = 20 * time.Second
)

var (
	errLeaseLost = errors.New("the lease ran out")
	errNeedFacts = errors.New("more facts are needed")
)

// ErrUnread wraps a passing fault of a service. The next look is already arranged.
var ErrUnread = errors.New("the resource could not be read")

func (e *Engine) look(ctx context.Context, request Look) error {
	service := e.Services[request.Root.Kind]
	if service == nil {
		e.Log.WarnContext(ctx, "no service reads this kind", "resource", request.Root.String())
		return nil
	}
	began := e.Now()
	for range mostRounds {
		w := &worker{Engine: e, service: service, root: request.Root, token: e.Random()}
		result, err := w.round(ctx, request)
		switch {
		case errors.Is(err, errLeaseLost):
			e.Log.WarnContext(ctx, "a look outlasted its lease, and was dropped", "resource", request.Root.String())
			return nil
		case err != nil:
			return err
		case cloud.FaultOf(result.Failure).Passing():
			return fmt.Errorf("%w: %s: %w", ErrUnread, request.Root, result.Failure)
		case !result.Look || e.Now().Sub(began) > lookBudget:
			return nil
		}
		request = Look{Root: request.Root}
	}
	return nil
}

// worker makes one round of a look, under one lease.
type worker struct {
	*Engine
	service cloud.Service
	root    resource.Ref
	token   string
}

func (w *worker) round(ctx context.Context, request Look) (decide.Result, error) {
	before, err := w.acquire(ctx, request)
	if before == nil || err != nil {
		return decide.Result{}, err
	}
	facts := w.observe(ctx, decide.Plan(before, w.Now()), nil)
	result, err := w.judge(ctx, before, facts)
	if err != nil || result.Write == nil {
		return result, err
	}
	op, callErr := w.send(ctx, *result.Write, before.Control().Lease.Expires)
	return w.commit(ctx, func(tx state.Tx, now time.Time) (decide.Result, error) {
		family, err := w.leased(tx, now)
		if err != nil {
			return decide.Result{}, err
		}
		family.Control().Lease = nil
		return decide.Sent(family, op, callErr, now), nil
	})
}

// acquire returns the family as it stood when the lease was taken, or nil if it is not this worker's turn.
func (w *worker) acquire(ctx context.Context, request Look) (acquired *state.Family, err error) {
	err = w.Store.Update(ctx, func(tx state.Tx) error {
		acquired = nil
		family, err := tx.Family(w.root)
		if err != nil {
			return err
		}
		control, now := family.Control(), w.Now()
		if request.IfDue && (control.Due.IsZero() || control.Due.After(now) || control.Leased(now)) {
			return nil
		}
		request.note(control)
		if decide.Acquire(control, w.token, now) {
			acquired = family
		}
		return nil
	})
	return acquired, err
}

func (w *worker) leased(tx state.Tx, now time.Time) (*state.Family, error) {
	family, err := tx.Family(w.root)
	if err == nil && !decide.Holds(family.Control(), w.token, now) {
		err = errLeaseLost
	}
	return family, err
}

// judge fetches what the decision turns on, then makes it again in a transaction that re-reads the documents,
// holds and config. No service is called inside the transaction.
func (w *worker) judge(ctx context.Context, before *state.Family, facts *decide.Facts) (decide.Result, error) {
	var wanted decide.Result
	var withFleet bool
	for {
		if withFleet = withFleet || wanted.Need&decide.NeedFleet != 0; wanted.Need&^decide.NeedFleet != 0 {
			w.fetch(ctx, wanted, facts)
		}
		facts.Fleet = nil
		if wanted = decide.Pass(before.Clone(), facts, w.Env, w.Now()); wanted.Need&^decide.NeedFleet != 0 {
			continue
		}
		withFleet = withFleet || wanted.Need != 0
		result, err := w.commit(ctx, func(tx state.Tx, now time.Time) (result decide.Result, err error) {
			if wanted, err = w.decide(tx, before, facts, withFleet, now); err == nil && wanted.Need != 0 {
				err = errNeedFacts
			}
			return wanted, err
		})
		if !errors.Is(err, errNeedFacts) {
			return result, err
		}
	}
}

func (w *worker) decide(tx state.Tx, before *state.Family, facts *decide.Facts, withFleet bool, now time.Time) (decide.Result, error) {
	family, err := w.leased(tx, now)
	if err != nil {
		return decide.Result{}, err
	}
	control := family.Control()
	if decide.Lifelines(family) != decide.Lifelines(before) {
		control.Lease = nil
		decide.MarkDirty(control, now)
		return decide.Result{Look: true}, nil
	}
	if withFleet {
		if facts.Fleet, err = tx.Fleet(); err != nil {
			return decide.Result{}, err
		}
	}
	result := decide.Pass(family, facts, w.Env, now)
	if result.Write == nil {
		control.Lease = nil
	}
	return result, nil
}

// send makes the call whose intent was just stored.
func (w *worker) send(ctx context.Context, write decide.Write, leaseEnds time.Time) (audit.Operation, error) {
	password, err := w.password(ctx, write.Secret)
	if err != nil {
		return audit.Operation{}, err
	}
	if w.Now().Add(callTimeout).After(leaseEnds) {
		return audit.Operation{}, &cloud.Error{Fault: cloud.Later, Message: "too little of the lease is left"}
	}
	op, err := timed(ctx, func(ctx context.Context) (audit.Operation, error) {
		return w.service.Send(ctx, cloud.Write{Ref: write.Ref, Call: write.Call, Password: password})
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
	case cloud.FaultOf(err).Passing():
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
