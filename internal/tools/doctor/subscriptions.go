package doctor

import (
	"context"
	"path"
	"strings"
	"time"

	"google.golang.org/api/pubsub/v1"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/reconcile"
)

// functions are the names that Eventarc builds the subscriptions' names from.
var functions = []string{"holdfast-on-audit-event", "holdfast-on-desired-change", "holdfast-on-tick", "holdfast-on-alert"}

// minAttempts, backing off to ten minutes apart, outlast an outage of an hour.
const minAttempts = 20

// subscriptions checks what scripts/subscriptions sets. Terraform cannot set these options, so a recreated trigger lacks them.
func (e examination) subscriptions(ctx context.Context) Finding {
	all, err := e.google.subscriptions(ctx, projectScope(e.home))
	if err != nil {
		return found(Unknown, "%v", err)
	}
	var faults humantext.Sentences
	for _, function := range functions {
		subscribed := false
		for _, subscription := range all {
			if name := path.Base(subscription.Name); strings.Contains(name, "-"+function+"-") {
				wrong := e.deliveryFaults(subscription)
				faults.Add(len(wrong) > 0, "%s %s", name, strings.Join(wrong, ", "))
				subscribed = true
			}
		}
		faults.Add(!subscribed, "%s has no subscription", function)
	}
	if len(faults) > 0 {
		return found(Failed, "%s", strings.Join(faults, "; ")).withFix(redeploy)
	}
	return found(OK, "each function's events are retried with a backoff, and then kept as dead letters")
}

func (e examination) deliveryFaults(s *pubsub.Subscription) (faults humantext.Sentences) {
	faults.Add(s.Detached, "is detached")
	faults.Add(s.RetryPolicy == nil, "retries with no backoff")
	faults.Add(time.Duration(s.AckDeadlineSeconds)*time.Second <= reconcile.EventTimeout, "sends an event again after %d s, while it may still be handled", s.AckDeadlineSeconds)
	// With no policy at all, a subscription expires after 31 idle days.
	faults.Add(s.ExpirationPolicy == nil || s.ExpirationPolicy.Ttl != "", "expires when idle")
	if dead := s.DeadLetterPolicy; dead == nil {
		faults = append(faults, "has no dead-letter topic")
	} else {
		faults.Add(dead.DeadLetterTopic != projectScope(e.home)+"/topics/holdfast-dead-letters", "sends dead letters to %s", dead.DeadLetterTopic)
		faults.Add(dead.MaxDeliveryAttempts < minAttempts, "gives up after %d attempts", dead.MaxDeliveryAttempts)
	}
	return faults
}
