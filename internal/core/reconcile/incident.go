package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/incident"
	"github.com/holdfast/holdfast/internal/core/state"
)

// countAttempts is how many conflicts on a caller's tally a delivery may have before it only reads the tally, and stops updating it.
const countAttempts = 4

// join adds the alert to its caller's tally, and moves it to the incident that it belongs in.
func (s *session) join(stored *state.Alert) ([]alert.Change, error) {
	tally, leader, err := tallyAndLeader(s.Tx, stored)
	if err != nil {
		return nil, err
	}
	unbatched := !stored.Batched
	changes, key := incident.Join(tally, stored, leader)
	s.move(stored, key)
	if !unbatched || !stored.Batched || !incident.InBatch(tally.Batch, *stored) {
		return changes, nil
	}
	for _, receiver := range s.audience(stored) {
		if !receiver.Chat {
			continue
		}
		message := &state.Alert{}
		if key := tally.Batch.Messages[receiver.Name]; key != "" {
			message, err = s.Alert(key)
			if err != nil {
				return nil, err
			}
		}
		incident.ShareMessage(&tally.Batch, receiver.Name, message, stored)
	}
	return changes, nil
}

// joinUncounted moves the alert into an ongoing mass deletion without writing the tally, so that it cannot conflict.
func (s *session) joinUncounted(stored *state.Alert) error {
	tally, leader, err := tallyAndLeader(s.Store.Begin(s.ctx), stored)
	if err == nil {
		s.move(stored, incident.Of(*tally, *stored, leader))
	}
	return err
}

// joinLate is join for an alert that was sent without joining. If this fails, the outbox retries it.
func (s *session) joinLate(key string) error {
	stored, err := s.Alert(key)
	if err != nil || !incident.Concerns(*stored) {
		return err
	}
	changes, err := s.join(stored)
	if err != nil {
		return err
	}
	return s.commitAlerts(changes...)
}

// tallyAndLeader reads the tally of the alert's caller, and the alert that leads its incident.
func tallyAndLeader(tx state.Tx, stored *state.Alert) (*state.Tally, state.Content, error) {
	leader, tally := &state.Alert{}, &state.Tally{}
	var err error
	if stored.Incident != "" && !state.IsMass(stored.Incident) {
		leader, err = tx.Alert(stored.Incident)
	}
	if err == nil && stored.Principal != "" {
		tally, err = tx.Tally(stored.Principal)
	}
	if err != nil {
		return nil, state.Content{}, err
	}
	return tally, leader.Content, nil
}

func (s *session) move(stored *state.Alert, key string) {
	s.publishIf(stored.Move(key, s.Now()), stored)
}

// movedAtOnce keeps a commit small, and its conflicts few.
const movedAtOnce = 20

// merge moves the alerts of the incidents in sent.Merges into sent's incident. Each moved alert closes its old incident when it is delivered.
func (e *Engine) merge(ctx context.Context, sent state.Alert) error {
	sources := slices.Clone(sent.Merges)
	for i := 0; i < len(sources); i++ {
		open, err := e.openIn(ctx, sources[i])
		if err != nil {
			return err
		}
		// The leader moves even if it is resolved, since later alerts of a teardown find their incident through it.
		keys := append([]string{sources[i]}, state.KeysOf(open)...)
		for batch := range slices.Chunk(keys, movedAtOnce) {
			var left []string
			err := e.transact(ctx, func(s *session) (err error) {
				left, err = s.moveAll(batch, sent.IncidentKey())
				return err
			})
			if err != nil {
				return err
			}
			for _, key := range left {
				sources = including(sources, key)
			}
		}
	}
	return nil
}

// moveAll moves the alerts that may join an incident, and returns the incidents that they have left.
func (s *session) moveAll(keys []string, to string) (left []string, err error) {
	alerts, err := readAlerts(s.Tx, keys)
	if err != nil {
		return nil, err
	}
	for _, stored := range alerts {
		if stored.Revision > 0 && incident.MayMove(stored.Content, to) {
			left = append(left, stored.IncidentKey())
			s.move(stored, to)
		}
	}
	return left, s.commitAlerts()
}

// stillOpen returns the other open alerts in the incidents that this send could close at these receivers.
func (e *Engine) stillOpen(ctx context.Context, sent state.Alert, receivers []string) (open []*state.Alert, err error) {
	var ending []string
	for _, name := range receivers {
		if sent.Resolved && !sent.Notice {
			ending = append(ending, sent.IncidentKey())
		}
		ending = append(ending, sent.Deliveries[name].Left...)
	}
	slices.Sort(ending)
	for _, key := range slices.Compact(ending) {
		found, err := e.openIn(ctx, key)
		if err != nil {
			return nil, err
		}
		open = append(open, found...)
	}
	return slices.DeleteFunc(open, func(other *state.Alert) bool { return other.Key == sent.Key }), nil
}

func (e *Engine) openIn(ctx context.Context, key string) ([]*state.Alert, error) {
	open, err := e.Store.OpenInIncident(ctx, key)
	return open, state.IgnoreUnreadable(err)
}

// resend sends again any alert that joined the incident while its resolution was on the way to these receivers, and may have arrived first.
func (e *Engine) resend(ctx context.Context, sent state.Alert, before []*state.Alert, receivers []string) error {
	open, err := e.stillOpen(ctx, sent, receivers)
	for _, late := range open {
		if slices.ContainsFunc(before, func(known *state.Alert) bool { return known.Key == late.Key && known.Claimed() }) {
			continue
		}
		failure := e.updateAlert(ctx, late.Key, func(stored *state.Alert) { stored.Repeat(e.Now()) })
		err = errors.Join(err, failure)
	}
	return err
}
