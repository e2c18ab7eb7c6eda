// Package outbox decides which receivers an alert is sent to now, and when it is next due for those that did not take it.
package outbox

import (
	"maps"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// claimLength keeps two workers from sending to one receiver at once, or out of order. It outlasts a send.
	claimLength      = time.Minute
	sendRetryLongest = 10 * time.Minute
)

// Receipt is how one send ended.
type Receipt struct {
	Receiver string
	Err      error
	// Permanent is set if the receiver would refuse the same alert again.
	Permanent  bool
	RetryAfter time.Duration
}

// Claim returns the receivers to send the alert to now. The alert stays due, in case this worker dies.
func Claim(alert state.Alert, receivers []string, now time.Time) (_ state.Alert, claimed []string) {
	alert.Deliveries = maps.Collect(maps.All(alert.Deliveries))
	for _, name := range receivers {
		delivery := alert.Deliveries[name]
		if delivery.Revision >= alert.Revision || now.Before(nextTry(alert, delivery)) {
			continue
		}
		delivery.NextTry = now.Add(claimLength).Truncate(time.Second)
		alert.Deliveries[name], alert.Due = delivery, delivery.NextTry
		claimed = append(claimed, name)
	}
	return alert, claimed
}

// Delivered records the sends of one revision, and sets when the alert is next due for any of its receivers.
func Delivered(alert state.Alert, revision int, receipts []Receipt, receivers []string, now time.Time) state.Alert {
	alert.Deliveries = maps.Collect(maps.All(alert.Deliveries))
	for _, receipt := range receipts {
		delivery := alert.Deliveries[receipt.Receiver]
		switch {
		case receipt.Err == nil:
			delivery = state.Delivery{Revision: max(revision, delivery.Revision)}
			if isPaced(alert) {
				delivery.SentAt = now.Truncate(time.Second)
			}
		case receipt.Permanent:
			delivery = state.Delivery{Revision: max(revision, delivery.Revision), Refused: true, Error: receipt.Err.Error()}
		default:
			delivery.Failures++
			wait := state.Backoff(delivery.Failures, sendRetryLongest, alert.Key+receipt.Receiver)
			// Rounded up, since a receiver's Retry-After is a minimum.
			delivery.NextTry = now.Add(max(wait, receipt.RetryAfter) + time.Second).Truncate(time.Second)
			delivery.Error, delivery.Refused = receipt.Err.Error(), false
		}
		alert.Deliveries[receipt.Receiver] = delivery
	}
	if alert.Received < alert.Revision {
		return alert
	}
	alert.Due = time.Time{}
	for _, name := range receivers {
		delivery := alert.Deliveries[name]
		next := nextTry(alert, delivery)
		if next.IsZero() {
			next = now.Truncate(time.Second)
		}
		if delivery.Revision < alert.Revision && (alert.Due.IsZero() || next.Before(alert.Due)) {
			alert.Due = next
		}
	}
	return alert
}

// summaryEvery is how often a receiver hears of a mass deletion that goes on.
const summaryEvery = 5 * time.Minute

func isPaced(alert state.Alert) bool { return alert.Type == state.MassDeletion && !alert.Resolved }

func nextTry(alert state.Alert, delivery state.Delivery) time.Time {
	if quietUntil := delivery.SentAt.Add(summaryEvery); isPaced(alert) && !delivery.SentAt.IsZero() && quietUntil.After(delivery.NextTry) {
		return quietUntil
	}
	return delivery.NextTry
}
