package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
)

// starts is what the runs of one binary measured.
type starts struct {
	binary string
	times  []time.Duration
	peakMB float64
}

func coldStart(ctx context.Context, r *report) error {
	runs, load := sized(31), sized(300)
	w, err := declaredWorld(ctx, sandbox.Options{}, newFleet(runs+load, perProject))
	if err != nil {
		return err
	}
	defer w.Close()
	entries, err := w.deletions(ctx, w.fleet)
	if err != nil {
		return err
	}
	events := asEvents(entries...)
	ours, bare := &starts{binary: "function"}, &starts{binary: "bare"}
	for i := range runs {
		var more []event.Event
		if i == runs-1 {
			more = events[runs:]
		}
		if err := errors.Join(ours.run(ctx, w, events[i], more), bare.run(ctx, w, events[i], nil)); err != nil {
			return err
		}
	}
	if err := w.wantAlerts(ctx, state.UnexpectedDeletion, len(events)); err != nil {
		return err
	}
	our, their := percentile(ours.times, 50), percentile(bare.times, 50)
	r.add(row{
		"Cold start to first deletion handled, median", fmt.Sprintf("%s, %.1f×", ms(our), ratio(our, their)),
		"bare framework: " + ms(their), "at most 5×", our <= 5*their,
	}, row{
		fmt.Sprintf("Peak memory, after %d deletions", load), fmt.Sprintf("%.0f MB", ours.peakMB),
		fmt.Sprintf("bare framework, after one event: %.0f MB", bare.peakMB), "at most 64 MB", ours.peakMB <= 64,
	})
	return nil
}

// run times a new process up to its answer to first. The other events count only towards its memory.
func (s *starts) run(ctx context.Context, w *world, first event.Event, more []event.Event) error {
	c, err := w.startChild(ctx, s.binary, "OnAuditEvent")
	if err != nil {
		return err
	}
	defer c.stop()
	if err := c.handle(ctx, first); err != nil {
		return err
	}
	s.times = append(s.times, time.Since(c.started))
	for _, e := range more {
		if err := c.handle(ctx, e); err != nil {
			return err
		}
	}
	peak, err := c.peakMB()
	s.peakMB = max(s.peakMB, peak)
	return err
}
