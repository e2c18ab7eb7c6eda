// Package outbox decides which receivers an alert is sent to now, and when to retry the receivers that did not accept it.
package outbox

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// claimLength keeps two workers from sending to one receiver at once, or out of order. It outlasts a send.
	claimLength      = time.Minute
	sendRetryLongest = 10 * time.Minute
)

// Refusal is a receiver's error that says whether, and when, to try again.
type Refusal struct {
	Message string
	// Permanent is set if the receiver would refuse the same alert again.
	Permanent  bool
	RetryAfter time.Duration
}

func (r *Refusal) Error() string { return r.Message }

// Receipt is how one send ended.
type Receipt struct {
	Receiver string
	Err      error
	// HeldUntil is set if nothing was sent yet, and Covered if nothing need be.
	HeldUntil time.Time
	Covered   bool
	// ListedAt is set if the message listed the rest of a teardown, as it was at that time.
	ListedAt time.Time
}

// Receiver is a destination of an alert. Chat is set if people read each message, so that warnings must be few.
type Receiver struct {
	Name string
	Chat bool
	// Summarised is set if the receiver follows the alert through its mass deletion.
	Summarised bool
}

// Claim returns the receivers to send the alert to now. The alert stays due, in case this worker dies.
func Claim(alert state.Alert, receivers []Receiver, now time.Time) (_ state.Alert, claimed []string) {
	alert.Deliveries = maps.Collect(maps.All(alert.Deliveries))
	for _, receiver := range receivers {
		name := receiver.Name
		delivery := alert.Deliveries[name]
		leftToSummary := receiver.Summarised && delivery.Revision > 0
		if receiver.Chat && (chatCanSkip(alert, delivery) || leftToSummary) {
			delivery.Revision, delivery.Left = alert.Revision, nil
			alert.Deliveries[name] = delivery
		}
		if delivery.Revision >= alert.Revision || now.Before(nextTry(alert, receiver)) {
			continue
		}
		delivery.NextTry = now.Add(claimLength).Truncate(time.Second)
		alert.Deliveries[name], alert.Due = delivery, delivery.NextTry
		claimed = append(claimed, name)
	}
	return alert, claimed
}

// chatCanSkip reports whether a chat receiver can do without the alert's latest revision.
func chatCanSkip(alert state.Alert, delivery state.Delivery) bool {
	delivered := delivery.Revision >= alert.Revision-alert.Silent
	isWarning := alert.Severity != state.Critical
	batched := delivery.Summed && isWarning
	covered := delivery.Covered && (isWarning || alert.Resolved)
	return delivered || alert.Expired() || batched || covered
}

// Delivered records the sends of one revision, and sets when the alert is next due for any of its receivers.
func Delivered(alert, sent state.Alert, receipts []Receipt, receivers []Receiver, now time.Time) state.Alert {
	unchanged := alert.Revision == sent.Revision
	alert.Deliveries = maps.Collect(maps.All(alert.Deliveries))
	for _, receipt := range receipts {
		delivery := alert.Deliveries[receipt.Receiver]
		revision := max(sent.Revision, delivery.Revision)
		refusal, refused := errors.AsType[*Refusal](receipt.Err)
		switch {
		case !receipt.HeldUntil.IsZero():
			delivery.NextTry = receipt.HeldUntil
		case receipt.Covered:
			delivery = state.Delivery{Revision: revision, Covered: true}
		case receipt.Err == nil:
			isChat := slices.ContainsFunc(receivers, func(r Receiver) bool { return r.Name == receipt.Receiver && r.Chat })
			summarised := isChat && awaitsBatch(sent, delivery) && sent.Opened == alert.Opened
			delivery = state.Delivery{Revision: revision, Summed: summarised, Left: delivery.Left, SentAt: receipt.ListedAt}
			// An alert that changed while it was being sent may have moved again, so its incidents to close are kept.
			if unchanged {
				delivery.Left = nil
			}
			if isPaced(alert) && (unchanged || alert.Severity == sent.Severity) {
				delivery.SentAt = now.Truncate(time.Second)
			}
		case refused && refusal.Permanent:
			delivery = state.Delivery{Revision: revision, Refused: true, Error: receipt.Err.Error(), Left: delivery.Left}
		default:
			delivery.Failures++
			wait := state.Backoff(delivery.Failures, sendRetryLongest, alert.Key+receipt.Receiver)
			if refused {
				wait = max(wait, refusal.RetryAfter)
			}
			// The time is rounded up, since a receiver's Retry-After is a minimum.
			delivery.NextTry = now.Add(wait + time.Second).Truncate(time.Second)
			delivery.Error, delivery.Refused = receipt.Err.Error(), false
		}
		alert.Deliveries[receipt.Receiver] = delivery
	}
	if alert.Received < alert.Revision || len(alert.Merges) > 0 {
		return alert
	}
	alert.Due = alert.RecountAt()
	for _, receiver := range receivers {
		if alert.Deliveries[receiver.Name].Revision < alert.Revision {
			alert.Due = state.Sooner(alert.Due, cmp.Or(nextTry(alert, receiver), now.Truncate(time.Second)))
		}
	}
	return alert
}

const (
	// summaryEvery is how often a receiver gets a summary of an ongoing mass deletion.
	summaryEvery = 5 * time.Minute
	// Chat gets the summaries less often as the mass deletion goes on, down to one in chatSummaryEvery.
	chatSummaryEvery = time.Hour
)

func isPaced(alert state.Alert) bool { return alert.Type == state.MassDeletion && !alert.Resolved }

func awaitsBatch(alert state.Alert, delivery state.Delivery) bool {
	return alert.IsCallersWarning() && delivery.Revision < alert.Opened
}

func nextTry(alert state.Alert, receiver Receiver) time.Time {
	delivery := alert.Deliveries[receiver.Name]
	var quietUntil time.Time
	switch {
	case receiver.Chat && awaitsBatch(alert, delivery):
		quietUntil = alert.Time.Add(state.ChatWait).Truncate(time.Second)
	case isPaced(alert) && !delivery.SentAt.IsZero() && receiver.Chat:
		quietUntil = delivery.SentAt.Add(min(max(2*delivery.SentAt.Sub(alert.Time), summaryEvery), chatSummaryEvery)).Truncate(time.Second)
	case isPaced(alert) && !delivery.SentAt.IsZero():
		quietUntil = delivery.SentAt.Add(summaryEvery)
	}
	return timeline.Later(delivery.NextTry, quietUntil)
}
