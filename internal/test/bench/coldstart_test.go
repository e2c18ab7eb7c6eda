//go:build bench

package bench

import (
	"fmt"
	"testing"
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

func BenchmarkColdStart(b *testing.B) {
	runs, load := sized(31), sized(300)
	w := declaredWorld(b, sandbox.Options{}, newFleet(runs+load, perProject))
	events := asEvents(w.deletions()...)
	ours, bare := &starts{binary: "function"}, &starts{binary: "bare"}
	for i := range runs {
		var more []event.Event
		if i == runs-1 {
			more = events[runs:]
		}
		ours.run(w, events[i], more)
		bare.run(w, events[i], nil)
	}
	w.wantAlerts(state.UnexpectedDeletion, len(events))
	our, their := percentile(ours.times, 50), percentile(bare.times, 50)
	report(row{
		"Cold start to first deletion handled, median", fmt.Sprintf("%s, %.1f×", ms(our), ratio(our, their)),
		"bare framework: " + ms(their), "at most 5×", our <= 5*their,
	}, row{
		fmt.Sprintf("Peak memory, after %d deletions", load), fmt.Sprintf("%.0f MB", ours.peakMB),
		fmt.Sprintf("bare framework, after one event: %.0f MB", bare.peakMB), "at most 64 MB", ours.peakMB <= 64,
	})
}

// run times a new process up to its answer to first. The other events count only towards its memory.
func (s *starts) run(w *world, first event.Event, more []event.Event) {
	c := w.startChild(s.binary, "OnAuditEvent")
	defer c.stop()
	must(w.b, c.handle(w.ctx, first))
	s.times = append(s.times, time.Since(c.started))
	for _, e := range more {
		must(w.b, c.handle(w.ctx, e))
	}
	s.peakMB = max(s.peakMB, measured(w.b, peakMB(c.Process)))
}
