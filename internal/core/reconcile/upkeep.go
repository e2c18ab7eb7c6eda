package reconcile

import (
	"context"
	"errors"

	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Upkeep is the hourly care of the store itself, for what no event tells of.
type Upkeep struct {
	// AllAlerts has every open alert checked for expiry, as is otherwise done once a day.
	AllAlerts bool `json:"allAlerts,omitempty"`
}

// examinedAtOnce bounds the unreadable records that one event sees to. The next finds the rest.
const examinedAtOnce = 100

func (e *Engine) upkeep(ctx context.Context, task Upkeep) error {
	unknown, unknownErr := e.Store.Begin(ctx).UnknownKinds()
	policies, policiesErr := e.Store.Policies(ctx)
	// Next hour's will do as well as a redelivery.
	return e.leaveToTick(ctx, errors.Join(unknownErr, policiesErr, e.reportInvalid(ctx, append(unknown, policies...)), e.expireWarnings(ctx, task)))
}

// reportUnreadable takes a list's error. Records that the list could not read are reported, and fail nothing.
func (e *Engine) reportUnreadable(ctx context.Context, err error) error {
	if unreadable, ok := errors.AsType[*state.UnreadableError](err); ok {
		return e.leaveToTick(ctx, e.examine(ctx, unreadable.Records[:min(len(unreadable.Records), examinedAtOnce)]))
	}
	return err
}

func (e *Engine) examine(ctx context.Context, records []state.RecordID) (err error) {
	for _, id := range records {
		_, failure := e.transact(ctx, func(s *session) error {
			if err := s.Examine(id); err != nil {
				return err
			}
			return s.commit(decide.Result{})
		})
		err = errors.Join(err, failure)
	}
	return err
}

// reportInvalid covers documents that were stored while no trigger fired.
func (e *Engine) reportInvalid(ctx context.Context, documents []resource.Document) (err error) {
	for _, doc := range documents {
		if doc.Err != nil {
			err = errors.Join(err, e.reportDocument(ctx, doc.ID, &doc))
		}
	}
	return err
}
