package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// warmUp is how many samples are thrown away while connections are made.
const warmUp = 5

func latency(ctx context.Context, r *report) error {
	for _, roundTrip := range roundTrips {
		if err := latencyAt(ctx, r, roundTrip); err != nil {
			return err
		}
	}
	return nil
}

func latencyAt(ctx context.Context, r *report, roundTrip time.Duration) error {
	// The clock is real, so that the broker's publish time ends each sample.
	w, err := declaredWorld(ctx, sandbox.Options{}, newFleet(sized(500)+warmUp, perProject))
	if err != nil {
		return err
	}
	defer w.Close()
	entries, err := w.deletions(ctx, w.fleet)
	if err != nil {
		return err
	}
	var ours, floors []time.Duration
	err = w.withPair(ctx, roundTrip, func(p *pair) error {
		for _, e := range asEvents(entries...) {
			our, ourErr := w.untilPublished(ctx, p.holdfast, e)
			floor, floorErr := w.untilPublished(ctx, p.floor, e)
			if err := errors.Join(ourErr, floorErr); err != nil {
				return err
			}
			ours, floors = append(ours, our), append(floors, floor)
		}
		return w.wantAlerts(ctx, state.UnexpectedDeletion, len(entries))
	})
	if err != nil {
		return err
	}
	ours, floors = ours[warmUp:], floors[warmUp:]
	our, floor := percentile(ours, 99), percentile(floors, 99)
	r.add(row{
		"Deletion entry to alert published, p99; " + network(roundTrip),
		fmt.Sprintf("%s, %.1f× (median %s)", ms(our), ratio(our, floor), ms(percentile(ours, 50))),
		fmt.Sprintf("floor: %s (median %s)", ms(floor), ms(percentile(floors, 50))),
		"at most 2×", our <= 2*floor,
	})
	return nil
}

func (w *world) untilPublished(ctx context.Context, handle handler, e event.Event) (time.Duration, error) {
	began := w.Now()
	if err := handle(ctx, e); err != nil {
		return 0, err
	}
	for _, message := range w.Published(platform.TopicAlerts) {
		if message.PublishTime.After(began) {
			return message.PublishTime.Sub(began), nil
		}
	}
	return 0, errors.New("a deletion entry was acknowledged with nothing published")
}
