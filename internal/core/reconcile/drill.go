package reconcile

import (
	"context"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// TestAlert is a test alert that someone asked for. It is routed and delivered like any other.
type TestAlert struct {
	// ID must be new each time, or the receivers of an earlier drill would hear this one whatever their routes.
	ID       string
	Severity state.Severity
	// Project is optional.
	Project string
}

// StartTest puts the test alert in the outbox, due at the next tick.
func StartTest(ctx context.Context, store Store, drill TestAlert, now time.Time) (alert *state.Alert, err error) {
	content := state.Content{
		Key: string(state.Test) + "/" + drill.ID, Type: state.Test, Severity: drill.Severity,
		Summary: "This is a test of Holdfast's alerts, and nothing is wrong",
		Details: []string{"Someone ran holdfast alerts test."},
	}
	if drill.Project != "" {
		content.Ref = resource.Ref{Kind: resource.Project, Project: drill.Project, Name: drill.Project}
	}
	err = offline(store, now).update(ctx, func(tx state.Tx) (err error) {
		if alert, err = tx.Alert(content.Key); err == nil && alert.Raise(content, now) {
			alert.Due = now.Truncate(time.Second)
		}
		return err
	})
	return alert, err
}

// CheckTest reads the test alert, and reports whether each of its receivers has been tried.
func CheckTest(ctx context.Context, store Store, key string) (alert *state.Alert, tried bool, err error) {
	if alert, err = store.Begin(ctx).Alert(key); err != nil {
		return nil, false, err
	}
	tried = alert.Received > 0
	for _, delivery := range alert.Deliveries {
		tried = tried && (delivery.Revision > 0 || delivery.Error != "")
	}
	return alert, tried, nil
}

// EndTest resolves the test alert, so that no incident stays open. The next tick publishes that.
func EndTest(ctx context.Context, store Store, key string, now time.Time) (alert *state.Alert, err error) {
	err = offline(store, now).update(ctx, func(tx state.Tx) (err error) {
		if alert, err = tx.Alert(key); err == nil && alert.Resolve("the test is over", now) {
			alert.Due = now.Truncate(time.Second)
		}
		return err
	})
	return alert, err
}
