package reconcile_test

import (
	"context"
	"testing"

	"github.com/holdfast/holdfast/internal/core/decide/outbox"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/state"
)

// withOneOpen is a store in which every incident has this alert open.
type withOneOpen struct {
	*memory
	open *state.Alert
}

func (s withOneOpen) OpenInIncident(context.Context, string) ([]*state.Alert, error) {
	return []*state.Alert{s.open}, nil
}

// lastSent is a receiver that keeps its last message.
type lastSent struct {
	*world
	message state.Alert
}

func (r *lastSent) Send(_ context.Context, a state.Alert) error {
	r.message = a
	return nil
}

// An alert that was never sent may yet move to another incident, and would then close nothing.
func TestOnlyAnAlertThatWasSentKeepsItsIncidentOpen(t *testing.T) {
	for _, wasSent := range []bool{false, true} {
		w := newWorld(t)
		warning := state.Content{Key: "first", Type: state.RiskyChange, Severity: state.Warning, Ref: orders}
		warning.Principal = robot
		resolved := state.Alert{Content: warning, Revision: 2, Received: 2, Deliveries: map[string]state.Delivery{w.Name(): {Revision: 1}}}
		resolved.Resolved = true
		w.store.records["alert/first"] = state.Canonical(resolved)
		other := &state.Alert{Content: warning, Revision: 1}
		other.Key, other.Incident = "second", "first"
		if wasSent {
			other.Deliveries = map[string]state.Delivery{w.Name(): {Revision: 1}}
		}
		pager := &lastSent{world: w}
		w.Store, w.Receivers = withOneOpen{w.store, other}, []reconcile.Receiver{pager}
		w.must(w.Deliver(t.Context(), "first", 2))
		if !pager.message.Resolved || pager.message.IncidentGoesOn != wasSent {
			t.Errorf("the other was sent: %t; the resolution was sent: %t; the incident goes on: %t", wasSent, pager.message.Resolved, pager.message.IncidentGoesOn)
		}
	}
}

// Drift joins its caller's batch, and may no longer name that caller when it is resolved.
func TestNoAlertClosesAnIncidentThatHasAnotherOpen(t *testing.T) {
	for _, incident := range []string{"", "deletion"} {
		w := newWorld(t)
		sent := map[string]state.Delivery{w.Name(): {Revision: 1}}
		drift := state.Alert{Content: state.Content{Key: "drift", Type: state.Drift, Severity: state.Warning, Ref: orders, Incident: incident}, Revision: 2, Received: 2, Deliveries: sent}
		drift.Resolved = true
		w.store.records["alert/drift"] = state.Canonical(drift)
		deletion := &state.Alert{Content: state.Content{Key: "deletion", Type: state.UnexpectedDeletion, Ref: orders, Incident: drift.IncidentKey()}, Revision: 1, Deliveries: sent}
		pager := &lastSent{world: w}
		w.Store, w.Receivers = withOneOpen{w.store, deletion}, []reconcile.Receiver{pager}
		w.must(w.Deliver(t.Context(), "drift", 2))
		if !pager.message.Resolved || !pager.message.IncidentGoesOn {
			t.Errorf("in the incident %q, the resolution was sent: %t; the incident goes on: %t", drift.IncidentKey(), pager.message.Resolved, pager.message.IncidentGoesOn)
		}
	}
}

// openedLate is a store in which this alert joins every incident, once it has been asked about one.
type openedLate struct {
	withOneOpen
	asked bool
}

func (s *openedLate) OpenInIncident(ctx context.Context, key string) ([]*state.Alert, error) {
	if !s.asked {
		s.asked = true
		return nil, nil
	}
	return s.withOneOpen.OpenInIncident(ctx, key)
}

func TestAnAlertThatAResolutionOvertookIsSentAgainThoughItsOwnSendIsRecordedLater(t *testing.T) {
	w := newWorld(t)
	first := state.Alert{Content: state.Content{Key: "first", Type: state.Drift, Ref: orders}, Revision: 2, Received: 2, Deliveries: map[string]state.Delivery{w.Name(): {Revision: 1}}}
	first.Resolved = true
	inFlight := state.Alert{Content: state.Content{Key: "late", Type: state.Drift, Ref: orders, Incident: "first"}, Revision: 1, Received: 1, Deliveries: map[string]state.Delivery{w.Name(): {}}}
	w.store.records["alert/first"], w.store.records["alert/late"] = state.Canonical(first), state.Canonical(inFlight)
	w.Store = &openedLate{withOneOpen: withOneOpen{w.store, &inFlight}}
	w.must(w.Deliver(t.Context(), "first", 2))

	stored, err := w.store.Begin(t.Context()).Alert("late")
	w.must(err)
	recorded := outbox.Delivered(*stored, inFlight, []outbox.Receipt{{Receiver: w.Name()}}, []outbox.Receiver{{Name: w.Name()}}, w.Now())
	if recorded.Due.IsZero() || recorded.Deliveries[w.Name()].Revision >= recorded.Revision {
		t.Errorf("it will not be sent again: %+v", recorded)
	}
}
