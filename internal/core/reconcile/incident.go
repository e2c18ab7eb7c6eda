package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/state"
)

// countAttempts is how many races for a caller's tally a delivery may lose before it stops counting, and only looks.
const countAttempts = 4

// join gives a deletion that nobody has been sent yet its caller's incident, if there is one. It is never a reason to wait:
// with the tally unreadable the deletion goes out by itself, and it is counted after the send in any case.
func (s *session) join(stored *state.Alert) []alert.Change {
	if len(stored.Deliveries) > 0 || stored.Resolved || stored.Type != state.UnexpectedDeletion || stored.Principal == "" || stored.Deletion == nil {
		return nil
	}
	tx, counts := s.Tx, s.conflicts < countAttempts
	if !counts {
		tx = s.Store.Begin(s.ctx)
	}
	tally, err := tx.Tally(stored.Principal)
	if err != nil {
		s.Log.WarnContext(s.ctx, "a deletion is sent without looking for its incident", "error", err)
		return nil
	}
	var changes []alert.Change
	if counts && deletion.Counts(stored.Content) {
		*tally, changes = deletion.Count(*tally, stored.Content)
	}
	stored.Incident = deletion.IncidentOf(*tally, stored.Content)
	return changes
}

// stillOpen returns the other open alerts of a resolved one's incident.
func (e *Engine) stillOpen(ctx context.Context, sent state.Alert) ([]*state.Alert, error) {
	if !sent.Resolved || !alert.MayJoin(sent.Type) {
		return nil, nil
	}
	open, err := e.Store.OpenInIncident(ctx, sent.IncidentKey())
	if errors.Is(err, state.ErrUnreadable) {
		err = nil
	}
	return slices.DeleteFunc(open, func(other *state.Alert) bool { return other.Key == sent.Key }), err
}

// resend covers an alert that joined the incident while its end was on the way to these receivers, and may have got there first.
func (e *Engine) resend(ctx context.Context, sent state.Alert, before []*state.Alert, receivers []string) error {
	open, err := e.stillOpen(ctx, sent)
	for _, late := range open {
		if slices.ContainsFunc(before, func(known *state.Alert) bool { return known.Key == late.Key }) {
			continue
		}
		_, failure := e.updateAlert(ctx, late.Key, func(stored *state.Alert) error {
			stored.Resend(receivers, e.Now())
			return nil
		})
		err = errors.Join(err, failure)
	}
	return err
}
