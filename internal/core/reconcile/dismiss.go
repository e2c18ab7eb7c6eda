package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/state"
)

// ErrNoAlert means that no alert has the key.
var ErrNoAlert = errors.New("there is no such alert")

// Dismiss resolves an alert that only a person can, and returns it. A tick tells the receivers.
func Dismiss(ctx context.Context, store Store, key, why string, now time.Time) (alert *state.Alert, err error) {
	err = offline(store, now).update(ctx, func(tx state.Tx) (err error) {
		switch alert, err = tx.Alert(key); {
		case err != nil:
			return err
		case alert.Revision == 0:
			return ErrNoAlert
		case alert.Resolved:
			return nil
		}
		if err := decide.Dismissable(alert.Content); err != nil {
			return fmt.Errorf("this %s alert cannot be resolved by hand: %w", alert.Type, err)
		}
		alert.Resolve(why, now)
		return nil
	})
	return alert, err
}
