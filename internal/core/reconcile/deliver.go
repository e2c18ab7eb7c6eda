package reconcile

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/outbox"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Receiver is somewhere that alerts go.
type Receiver interface {
	// Name is what its deliveries are recorded under.
	Name() string
	Wants(content state.Content) bool
	// Send makes one attempt. Its error must hold no secret, and may implement Refusal.
	Send(ctx context.Context, stored state.Alert) error
}

// Refusal is a receiver's answer, where it says more than "not now".
type Refusal interface {
	error
	Permanent() bool
	RetryAfter() time.Duration
}

// Deliver sends the stored alert to each receiver that lacks its latest revision. A receiver's failure is
// recorded, not returned: each is retried on its own schedule, when a tick publishes the alert again.
// published is the revision that came from the topic; a later one stays due until the topic has carried it too.
func (e *Engine) Deliver(ctx context.Context, key string, published int) error {
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	var claimed []string
	var stored *state.Alert
	_, err := e.transact(ctx, func(s *session) (err error) {
		if stored, err = s.Alert(key); err != nil {
			return err
		}
		counted := s.join(stored)
		if stored.Revision > 0 {
			*stored, claimed = outbox.Claim(*stored, e.audience(stored), e.Now())
		}
		return s.commitAlerts(counted...)
	})
	if err != nil || stored.Revision == 0 {
		return err
	}
	sent := *stored
	var open []*state.Alert
	if len(claimed) > 0 {
		if open, err = e.stillOpen(ctx, sent); err != nil {
			return e.leaveToTick(ctx, err)
		}
	}
	if len(claimed) > 0 && e.Now().Add(callTimeout).After(sent.Deliveries[claimed[0]].NextTry) {
		// Another worker may have sent a later revision by now, and this one must not follow it.
		return e.leaveToTick(ctx, errors.New("the claim on an alert ran out before it was sent"))
	}
	receipts := e.sendTo(ctx, claimed, sent, open)
	if len(claimed) > 0 {
		if err := e.resend(ctx, sent, open, claimed); err != nil {
			return e.leaveToTick(ctx, err)
		}
	}
	tallyErr := e.tally(ctx, sent)
	_, err = e.updateAlert(ctx, key, func(stored *state.Alert) error {
		if stored.Revision == 0 {
			return nil
		}
		if tallyErr == nil {
			stored.Received = max(stored.Received, min(published, sent.Revision))
		}
		*stored = outbox.Delivered(*stored, sent.Revision, receipts, e.audience(stored), e.Now())
		return nil
	})
	return e.leaveToTick(ctx, errors.Join(tallyErr, err))
}

// audience includes whoever heard an earlier revision, so that they also hear how it ended.
func (e *Engine) audience(stored *state.Alert) (names []string) {
	for _, receiver := range e.Receivers {
		if _, told := stored.Deliveries[receiver.Name()]; told || receiver.Wants(stored.Content) {
			names = append(names, receiver.Name())
		}
	}
	return names
}

func (e *Engine) sendTo(ctx context.Context, names []string, sent state.Alert, open []*state.Alert) []outbox.Receipt {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	receipts := make([]outbox.Receipt, len(names))
	var sends sync.WaitGroup
	for i, name := range names {
		receiver := e.Receivers[slices.IndexFunc(e.Receivers, func(r Receiver) bool { return r.Name() == name })]
		sent := sent
		sent.IncidentGoesOn = slices.ContainsFunc(open, func(other *state.Alert) bool { return slices.Contains(e.audience(other), name) })
		sends.Go(func() {
			receipts[i] = outbox.Receipt{Receiver: name, Err: receiver.Send(ctx, sent)}
			if refusal, ok := errors.AsType[Refusal](receipts[i].Err); ok {
				receipts[i].Permanent, receipts[i].RetryAfter = refusal.Permanent(), refusal.RetryAfter()
			}
			if receipts[i].Err != nil {
				e.Log.ErrorContext(ctx, "a receiver did not take an alert", "receiver", name, "key", sent.Key, "error", receipts[i].Err)
			}
		})
	}
	sends.Wait()
	return receipts
}

// tally counts a deletion towards a mass deletion, if join could not or has not. The outbox retries it.
func (e *Engine) tally(ctx context.Context, sent state.Alert) error {
	if sent.Received >= sent.Revision || !deletion.Counts(sent.Content) {
		return nil
	}
	_, err := e.transact(ctx, func(s *session) error {
		tally, err := s.Tally(sent.Principal)
		if err != nil {
			return err
		}
		var changes []alert.Change
		*tally, changes = deletion.Count(*tally, sent.Content)
		return s.commitAlerts(changes...)
	})
	return err
}
