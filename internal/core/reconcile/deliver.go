package reconcile

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/incident"
	"github.com/holdfast/holdfast/internal/core/decide/outbox"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Receiver is somewhere that alerts go.
type Receiver interface {
	// Name is the name under which the receiver's deliveries are recorded.
	Name() string
	Wants(content state.Content) bool
	// Send makes one attempt. Its error must hold no secret, and may be an *outbox.Refusal.
	Send(ctx context.Context, stored state.Alert) error
}

// Deliver sends the stored alert to each receiver that lacks its latest revision. A receiver's failure is
// recorded, not returned: each is retried on its own schedule, when a tick publishes the alert again.
// published is the revision that came from the topic. A later revision stays due until the topic has carried it too.
func (e *Engine) Deliver(ctx context.Context, key string, published int) error {
	ctx, cancel := context.WithTimeout(ctx, EventTimeout)
	defer cancel()
	if err := e.recount(ctx, key); err != nil {
		e.Log.WarnContext(ctx, "a mass deletion is sent without counting its recoveries again", "error", err)
	}
	sent, claimed, joined, err := e.claim(ctx, key, true)
	if err != nil {
		// A failure to join an incident must not delay the alert. The join is tried again after the send.
		e.Log.WarnContext(ctx, "an alert is sent without looking for its incident", "error", err)
		sent, claimed, joined, err = e.claim(ctx, key, false)
	}
	if err != nil || sent.Revision == 0 {
		return err
	}
	open, err := e.stillOpen(ctx, sent, claimed)
	if err != nil {
		return e.leaveToTick(ctx, err)
	}
	receipts, err := e.sendTo(ctx, claimed, sent, open)
	if err == nil {
		err = e.resend(ctx, sent, open, claimed)
	}
	if err != nil {
		return e.leaveToTick(ctx, err)
	}
	var joinErr error
	if !joined {
		joinErr = e.transact(ctx, func(s *session) error { return s.joinLate(key) })
	}
	joinErr = errors.Join(joinErr, e.askForRecount(ctx, sent))
	mergeErr := e.merge(ctx, sent)
	err = e.updateAlert(ctx, key, func(stored *state.Alert) {
		if stored.Revision == 0 {
			return
		}
		if joinErr == nil {
			stored.Received = max(stored.Received, min(published, sent.Revision))
		}
		if mergeErr == nil && stored.Incident == sent.Incident {
			stored.Merges = without(stored.Merges, sent.Merges)
		}
		*stored = outbox.Delivered(*stored, sent, receipts, e.audience(stored), e.Now())
	})
	return e.leaveToTick(ctx, errors.Join(joinErr, mergeErr, err))
}

// claim returns the alert and the receivers to send it to now. joined is set if the caller's tally already includes this revision.
func (e *Engine) claim(ctx context.Context, key string, mayJoin bool) (sent state.Alert, claimed []string, joined bool, err error) {
	err = e.transact(ctx, func(s *session) error {
		stored, err := s.Alert(key)
		if err != nil {
			return err
		}
		var changes []alert.Change
		joined = stored.Received >= stored.Revision || !incident.Concerns(*stored)
		switch {
		case joined || !mayJoin:
		case s.conflicts < countAttempts:
			changes, err = s.join(stored)
			joined = true
		default:
			err = s.joinUncounted(stored)
		}
		if err != nil {
			return err
		}
		if stored.Revision > 0 {
			*stored, claimed = outbox.Claim(*stored, e.audience(stored), e.Now())
		}
		sent = *stored
		return s.commitAlerts(changes...)
	})
	return sent, claimed, joined, err
}

// audience returns the receivers that want the alert, and those that were sent an earlier revision, so that they also learn how it ended.
func (e *Engine) audience(stored *state.Alert) (audience []outbox.Receiver) {
	for _, receiver := range e.Receivers {
		_, existing := stored.Deliveries[receiver.Name()]
		wanted := receiver.Wants(stored.Content)
		if existing || wanted {
			summarised := !wanted && stored.InMassSummary()
			audience = append(audience, outbox.Receiver{Name: receiver.Name(), Chat: isChat(receiver), Summarised: summarised})
		}
	}
	return audience
}

func (e *Engine) reaches(stored *state.Alert, receiver string) bool {
	return slices.ContainsFunc(e.audience(stored), func(r outbox.Receiver) bool { return r.Name == receiver })
}

func (e *Engine) receiver(name string) Receiver {
	return state.First(e.Receivers, func(r Receiver) bool { return r.Name() == name })
}

func (e *Engine) sendTo(ctx context.Context, names []string, sent state.Alert, open []*state.Alert) ([]outbox.Receipt, error) {
	receipts, messages := make([]outbox.Receipt, len(names)), make([]state.Alert, len(names))
	skipped := make([]bool, len(names))
	for i, name := range names {
		receipts[i].Receiver = name
		messages[i], receipts[i].Err = e.messageFor(ctx, name, sent, open)
		if receipts[i].Err == nil && isChat(e.receiver(name)) {
			skipped[i] = e.planChat(ctx, &messages[i], &receipts[i])
		}
	}
	if len(names) > 0 && e.Now().Add(callTimeout).After(sent.Deliveries[names[0]].NextTry) {
		// Another worker may have sent a later revision by now, and this older revision must not arrive after it.
		return nil, errors.New("the claim on an alert ran out before it was sent")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var sends sync.WaitGroup
	for i, name := range names {
		if receipts[i].Err != nil || skipped[i] {
			continue
		}
		receiver := e.receiver(name)
		sends.Go(func() {
			receipts[i].Err = receiver.Send(ctx, messages[i])
			if receipts[i].Err != nil {
				e.Log.ErrorContext(ctx, "a receiver did not take an alert", "receiver", name, "key", sent.Key, "error", receipts[i].Err)
			}
		})
	}
	sends.Wait()
	return receipts, nil
}

// messageFor adds to the alert what one receiver needs to know about other alerts. open is what stillOpen returned.
func (e *Engine) messageFor(ctx context.Context, name string, sent state.Alert, open []*state.Alert) (state.Alert, error) {
	delivery := sent.Deliveries[name]
	openIn := func(key string) []*state.Alert {
		return slices.DeleteFunc(slices.Clone(open), func(other *state.Alert) bool {
			return other.IncidentKey() != key || !e.reaches(other, name)
		})
	}
	others := openIn(sent.IncidentKey())
	// An alert that was never sent will not close an incident when it moves, so it must not keep one open.
	sent.IncidentGoesOn = sent.Resolved && slices.ContainsFunc(others, (*state.Alert).Claimed)
	for _, left := range delivery.Left {
		if left != sent.IncidentKey() && !slices.ContainsFunc(openIn(left), (*state.Alert).Claimed) {
			sent.Ended = append(sent.Ended, left)
		}
	}
	delivered := func(other *state.Alert) bool {
		return other.Deliveries[name].Revision > 0 && len(other.Deliveries[name].Left) == 0
	}
	if sent.IncidentGoesOn && len(sent.Ended) > 0 && !slices.ContainsFunc(others, delivered) {
		return sent, errors.New("its earlier incident stays open until the receiver has the one that replaces it")
	}
	var err error
	sent.With, err = e.alertsByKey(ctx, delivery.With)
	if sent.Severity == state.Critical {
		// A critical alert is sent even if the warnings that it was to list cannot be read.
		return sent, nil
	}
	return sent, err
}

func (e *Engine) alertsByKey(ctx context.Context, keys []string) (alerts []state.Alert, _ error) {
	if len(keys) == 0 {
		return nil, nil
	}
	found, err := readAlerts(e.Store.Begin(ctx), keys)
	if err != nil {
		return nil, err
	}
	for _, stored := range found {
		if stored.Revision > 0 {
			alerts = append(alerts, *stored)
		}
	}
	return alerts, nil
}
