package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/incident"
	"github.com/holdfast/holdfast/internal/core/decide/outbox"
	"github.com/holdfast/holdfast/internal/core/state"
)

// recountTimeout is short, since a critical message may be waiting for the count.
const recountTimeout = 5 * time.Second

// recount brings a mass deletion up to date with its members' recoveries, if that is due or the alert is about to be sent.
func (e *Engine) recount(ctx context.Context, key string) error {
	if !state.IsMass(key) {
		return nil
	}
	mass, err := e.Store.Begin(ctx).Alert(key)
	if err != nil || mass.RecountAt().IsZero() {
		return err
	}
	_, sendingTo := outbox.Claim(*mass, e.audience(mass), e.Now())
	if len(sendingTo) == 0 && e.Now().Before(mass.RecountAt()) {
		return nil
	}
	members, err := e.membersOf(ctx, mass)
	if err != nil {
		return err
	}
	var chats []string
	for _, receiver := range e.audience(mass) {
		if receiver.Chat {
			chats = append(chats, receiver.Name)
		}
	}
	return e.revise(ctx, key, func(stored *state.Alert) bool { return incident.Recount(stored, members, chats, e.Describe, e.Now()) })
}

// membersOf returns a mass deletion's alerts, with those of the incidents that are still being merged into it.
func (e *Engine) membersOf(ctx context.Context, mass *state.Alert) ([]*state.Alert, error) {
	ctx, cancel := context.WithTimeout(ctx, recountTimeout)
	defer cancel()
	found := map[string]*state.Alert{}
	for _, key := range append(slices.Clone(mass.Merges), mass.Key) {
		members, err := e.Store.InIncident(ctx, key)
		if state.IgnoreUnreadable(err) != nil {
			return nil, err
		}
		for _, member := range members {
			found[member.Key] = member
		}
	}
	return slices.Collect(maps.Values(found)), nil
}

// askForRecount tells a mass deletion that one of its members has a new revision.
func (e *Engine) askForRecount(ctx context.Context, member state.Alert) error {
	if member.Deletion == nil && !member.Resolved || !state.IsMass(member.Incident) || member.Received >= member.Revision {
		return nil
	}
	return e.updateAlert(ctx, member.Incident, func(mass *state.Alert) { mass.RecountSoon(e.Now()) })
}
