//go:build bench

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// warmUp is how many samples are thrown away while connections are made.
const warmUp = 5

func BenchmarkLatency(b *testing.B) {
	// The clock is real, so that the broker's publish time ends each sample.
	w := declaredWorld(b, sandbox.Options{}, newFleet(sized(500)+warmUp, perProject))
	events := asEvents(w.deletions()...)
	holdfast, least := w.pair()
	var ours, floors []time.Duration
	for _, e := range events {
		ours, floors = append(ours, w.untilPublished(holdfast, e)), append(floors, w.untilPublished(least, e))
	}
	w.wantAlerts(state.UnexpectedDeletion, len(events))
	ours, floors = ours[warmUp:], floors[warmUp:]
	our, floor := percentile(ours, 99), percentile(floors, 99)
	report(row{
		"Deletion entry to alert published, p99; " + network,
		fmt.Sprintf("%s, %.1f× (median %s)", ms(our), ratio(our, floor), ms(percentile(ours, 50))),
		fmt.Sprintf("floor: %s (median %s)", ms(floor), ms(percentile(floors, 50))),
		"at most 2×", our <= 2*floor,
	})
}

func (w *world) untilPublished(handle handler, e event.Event) time.Duration {
	began := w.Now()
	must(w.b, handle(w.ctx, e))
	published := w.Published(platform.TopicAlerts)
	i := slices.IndexFunc(published, func(message pstest.Message) bool { return message.PublishTime.After(began) })
	if i < 0 {
		w.b.Fatal("a deletion entry was acknowledged with nothing published")
	}
	return published[i].PublishTime.Sub(began)
}
