package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/configaudit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// expiryLookBack lets the hourly maintenance be late, or fail once.
	expiryLookBack = 3 * time.Hour
	// expiredAtOnce keeps a backlog within one event's time. A further task takes the rest.
	expiredAtOnce = 100
)

// expireWarnings resolves the warnings about events that are seven days old. Each hour it reads only the warnings that have just fallen due.
// Once a day it reads every open alert, which finds the warnings that still applied when they fell due, and those from an earlier release.
func (e *Engine) expireWarnings(ctx context.Context, task Maintenance) (err error) {
	now := e.Now()
	var alerts []*state.Alert
	if task.AllAlerts || now.UTC().Hour() == 0 {
		alerts, err = e.Store.OpenAlerts(ctx, resource.Ref{})
	} else {
		alerts, err = e.Store.ExpiringAlerts(ctx, now.Add(-expiryLookBack), now)
	}
	if state.IgnoreUnreadable(err) != nil {
		return err
	}
	complete, err := e.expireAll(ctx, alerts)
	if err != nil || complete {
		return err
	}
	return e.Bus.PublishTasks(ctx, []Task{{Maintenance: &Maintenance{AllAlerts: true}}})
}

// expireAll expires the alerts that are due, up to a limit, and reports whether it reached the end of the list.
func (e *Engine) expireAll(ctx context.Context, alerts []*state.Alert) (complete bool, err error) {
	expired := 0
	for _, listed := range alerts {
		if at := listed.ExpiresAt(); at.IsZero() || at.After(e.Now()) {
			continue
		}
		if expired >= expiredAtOnce {
			return false, err
		}
		applies, failure := e.stillApplies(ctx, *listed)
		if failure == nil && !applies {
			expired++
			// An alert that has changed since it was listed may now report something that still applies.
			failure = e.revise(ctx, listed.Key, func(stored *state.Alert) bool { return stored.Revision == listed.Revision && stored.Expire(e.Now()) })
		}
		err = errors.Join(err, failure)
	}
	return true, err
}

// stillApplies reports whether a warning is about a public exposure, stopped repairs, or an edit that reduced monitoring, and that still stands.
func (e *Engine) stillApplies(ctx context.Context, warning state.Alert) (bool, error) {
	switch warning.Type {
	case state.RiskyChange, state.Restored:
		family, err := e.Store.Begin(ctx).Family(warning.Root())
		if err != nil {
			return false, err
		}
		m := family.Member(warning.Ref)
		if m == nil || m.Deletion() != nil {
			return false, nil
		}
		if warning.Type == state.Restored {
			return m.Suspended != "" && slices.ContainsFunc(family.Members, (*state.Status).Governed), nil
		}
		return m.Newer || slices.ContainsFunc(m.Risks, func(risk state.Risk) bool { return risk.Alert == warning.Key && risk.IsExposure() }), nil
	case state.GuardChanged:
		documents, err := e.documentsFor(ctx, warning.Content)
		return configaudit.InForce(warning, documents, e.Now()), err
	}
	return false, nil
}

// documentsFor returns the documents that a warning is about. The Config and policies are found by content, since their ids may change.
func (e *Engine) documentsFor(ctx context.Context, warning state.Content) ([]resource.Document, error) {
	switch warning.Kind {
	case resource.KindPolicy:
		return e.Store.Policies(ctx)
	case resource.KindConfig:
		family, err := e.Store.Begin(ctx).Family(resource.Ref{})
		if err != nil {
			return nil, err
		}
		return family.Documents, nil
	}
	doc, err := e.Store.Document(ctx, configaudit.DocumentID(warning))
	if doc == nil {
		return nil, err
	}
	return []resource.Document{*doc}, err
}
