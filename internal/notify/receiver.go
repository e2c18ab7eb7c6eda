package notify

import (
	"context"
	"fmt"
	"slices"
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

// IsChat implements reconcile.Chat.
func (r *Receiver) IsChat() bool { return r.route.Type == Slack }

// Wants implements reconcile.Receiver. A mass deletion is wanted wherever any of its members would be.
func (r *Receiver) Wants(alert state.Content) bool {
	if len(alert.Scopes) == 0 {
		return r.route.Wants(alert)
	}
	return slices.ContainsFunc(alert.Scopes, func(scope state.Scope) bool {
		alert.Project, alert.Labels, alert.FormerLabels = scope.Project, scope.Labels, scope.FormerLabels
		return r.route.Wants(alert)
	})
}

// isSummedUp reports whether a mass deletion's own message tells of this alert. A warning is in its caller's batch instead.
func isSummedUp(alert state.Content) bool {
	return state.IsMass(alert.Incident) && alert.Type == state.UnexpectedDeletion && alert.Severity == state.Critical
}

// Send implements reconcile.Receiver. A secret that cannot be used is a retryable failure, so the alert waits for its repair.
func (r *Receiver) Send(ctx context.Context, alert state.Alert) error {
	messages := []state.Alert{alert}
	if r.route.Type == PagerDuty {
		messages = pagerDutyEvents(alert)
	}
	if len(messages) == 0 {
		return nil
	}
	secret, err := r.options.Secrets.Access(ctx, r.route.Secret)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", r.route.Secret, err)
	}
	for _, message := range messages {
		request, err := r.compose(strings.TrimSpace(secret), message)
		if err != nil {
			return fmt.Errorf("%s cannot be used: %w", r.route.Secret, err)
		}
		if err := request.send(ctx, r.options.Now); err != nil {
			return err
		}
	}
	return nil
}

func (r *Receiver) compose(secret string, alert state.Alert) (post, error) {
	switch r.route.Type {
	case Slack:
		return slackPost(secret, alert, alert.Deliveries[r.route.Name].More, isFollowUp(alert, r.route.Name))
	case PagerDuty:
		return pagerDutyPost(r.options.PagerDutyURL, secret, alert, isFollowUp(alert, r.route.Name))
	default:
		return webhookPost(secret, alert, r.options.Now())
	}
}

// isFollowUp is false for a receiver that missed the earlier revisions, and for an alert that has just reopened.
func isFollowUp(alert state.Alert, receiver string) bool {
	delivery := alert.Deliveries[receiver]
	return delivery.Revision > 0 && !delivery.Refused && !delivery.Summed && delivery.Revision >= alert.Opened && alert.Updated.After(alert.Time)
}
