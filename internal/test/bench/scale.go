package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// readQuota is Cloud SQL's, a minute, for gets and for lists, in each region. All reads together are held to it.
const readQuota = 500

// growth is what the first two hours of watching a fleet took: one to meet it, and one to sweep it again.
type growth struct {
	instances int
	platform.Stats
	busy, longest time.Duration
	peakMB        float64
	peakCalls     int
}

func scale(ctx context.Context, r *report) error {
	var runs []growth
	for _, size := range []int{1000, 10_000} {
		g, err := grow(ctx, sized(size))
		if err != nil {
			return err
		}
		runs = append(runs, g)
		r.note("%d instances: %.1f s in %d invocations, the longest %s; %d Firestore reads and %d writes; %d API reads, at most %d a minute; %.0f MB.",
			g.instances, g.busy.Seconds(), g.Invocations, ms(g.longest), g.StoreReads, g.StoreWrites, g.APIReads, g.peakCalls, g.peakMB)
	}
	small, large := runs[0], runs[1]
	times := ratio(large.instances, small.instances)
	busy, traffic := ratio(large.busy, small.busy), ratio(large.StoreReads+large.StoreWrites, small.StoreReads+small.StoreWrites)
	const leeway = 1.25
	name, baseline := fmt.Sprintf("%d instances: ", large.instances), fmt.Sprintf("%d instances: ", small.instances)
	r.add(row{
		name + "growth", fmt.Sprintf("%.1f× the time, %.1f× the store traffic", busy, traffic), baseline + "1×",
		fmt.Sprintf("linear: at most %.1f×", leeway*times), max(busy, traffic) <= leeway*times,
	}, row{
		name + "longest invocation, peak memory", fmt.Sprintf("%s, %.0f MB", ms(large.longest), large.peakMB),
		baseline + fmt.Sprintf("%s, %.0f MB", ms(small.longest), small.peakMB), "60 s, 128 MB", large.longest <= time.Minute && large.peakMB <= 128,
	}, row{
		name + "Cloud SQL calls in the busiest minute", fmt.Sprint(large.peakCalls), baseline + fmt.Sprint(small.peakCalls),
		fmt.Sprintf("the quota of %d", readQuota), large.peakCalls <= readQuota,
	})
	return nil
}

func grow(ctx context.Context, size int) (growth, error) {
	// The real binary reads the real clock, so the sandbox starts from that too.
	w, err := newWorld(ctx, sandbox.Options{}, newFleet(size, perProject))
	if err != nil {
		return growth{}, err
	}
	defer w.Close()
	c, err := w.startChild(ctx, "function", "OnTick")
	if err != nil {
		return growth{}, err
	}
	defer c.stop()
	g, err := w.watch(ctx, c)
	if err != nil {
		return growth{}, err
	}
	if err := w.wantAllKnown(ctx); err != nil {
		return growth{}, err
	}
	g.peakMB, err = c.peakMB()
	return g, err
}

func (w *world) watch(ctx context.Context, c *child) (growth, error) {
	var minutes tally[time.Time]
	w.SQL.SetFault(func(*http.Request) *fakeapi.Fault { minutes.add(w.Now().Truncate(time.Minute)); return nil })
	var mu sync.Mutex
	var failures error
	g, before := growth{instances: len(w.fleet)}, w.Stats()
	w.Deploy(platform.Functions{OnTick: func(ctx context.Context, e event.Event) error {
		began := time.Now()
		err := c.handle(ctx, e)
		took := time.Since(began)
		mu.Lock()
		defer mu.Unlock()
		g.busy, g.longest, failures = g.busy+took, max(g.longest, took), errors.Join(failures, err)
		return err
	}})
	err := w.Advance(ctx, 2*time.Hour)
	w.Deploy(platform.Functions{})
	mu.Lock()
	defer mu.Unlock()
	g.Stats, g.peakCalls = w.since(before), minutes.peak()
	return g, errors.Join(err, failures)
}

func (w *world) wantAllKnown(ctx context.Context) error {
	known := 0
	for _, project := range w.Projects() {
		roots, err := w.Records.Roots(ctx, project)
		if err != nil {
			return err
		}
		known += len(roots)
	}
	return want("instances with a status", known, len(w.fleet))
}
