package notify

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Options is what all of a deployment's receivers share.
type Options struct {
	Secrets cloud.Secrets
	Now     func() time.Time
	// PagerDutyURL is where events go, such as DefaultPagerDutyURL.
	PagerDutyURL string
}

// Receiver sends alerts along one route.
type Receiver struct {
	route   Route
	options Options
}

// NewReceiver makes no call: the secret is read at each send, so a new version needs no redeployment.
func NewReceiver(route Route, options Options) *Receiver {
	return &Receiver{route: route, options: options}
}

// Name implements reconcile.Receiver.
func (r *Receiver) Name() string { return r.route.Name }

// Wants implements reconcile.Receiver.
func (r *Receiver) Wants(alert state.Content) bool { return r.route.Wants(alert) }

// Send implements reconcile.Receiver. A secret that cannot be used is a retryable failure, so the alert waits for its repair.
func (r *Receiver) Send(ctx context.Context, alert state.Alert) error {
	if r.route.Type == PagerDuty && alert.IncidentGoesOn {
		return nil
	}
	secret, err := r.options.Secrets.Access(ctx, r.route.Secret)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", r.route.Secret, err)
	}
	message, err := r.compose(strings.TrimSpace(secret), alert)
	if err != nil {
		return fmt.Errorf("%s cannot be used: %w", r.route.Secret, err)
	}
	return message.send(ctx, r.options.Now)
}

func (r *Receiver) compose(secret string, alert state.Alert) (post, error) {
	switch r.route.Type {
	case Slack:
		return slackPost(secret, alert, isFollowUp(alert, r.route.Name))
	case PagerDuty:
		return pagerDutyPost(r.options.PagerDutyURL, secret, alert, isFollowUp(alert, r.route.Name))
	default:
		return webhookPost(secret, alert, r.options.Now())
	}
}

// isFollowUp is false for a receiver that missed the earlier revisions, and for an alert that has just reopened.
func isFollowUp(alert state.Alert, receiver string) bool {
	delivery := alert.Deliveries[receiver]
	return delivery.Revision > 0 && !delivery.Refused && alert.Updated.After(alert.Time)
}
