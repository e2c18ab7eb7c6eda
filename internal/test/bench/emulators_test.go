//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/test/emulated"
)

func BenchmarkEmulators(b *testing.B) {
	d, err := emulated.Start(b.Context(), filepath.Join(*binaries, "function"))
	must(b, err)
	defer d.Close()
	const many = platform.InFlight
	warmUps, rounds, updates := sized(4), sized(6), sized(150)
	times := map[int][]time.Duration{}
	failed, invocations := map[int]int{}, map[int]int{}
	for round := range warmUps + rounds {
		// The JVM goes on getting faster, so each goes first in turn.
		for _, inFlight := range [][]int{{many, 1}, {1, many}}[round%2] {
			outcome, err := d.Burst(b.Context(), updates, inFlight)
			must(b, err)
			if round >= warmUps {
				times[inFlight] = append(times[inFlight], outcome.Took)
				failed[inFlight] += outcome.Failed
				invocations[inFlight] += outcome.Invocations
			}
		}
	}
	parallel, serial := percentile(times[many], 50), percentile(times[1], 50)
	failures := func(inFlight int) string { return fmt.Sprintf("%d of %d", failed[inFlight], invocations[inFlight]) }
	report(row{
		fmt.Sprintf("On Google's emulators, a deletion behind %d entries, %d in flight; median", 2*updates, many),
		fmt.Sprintf("%s, %.2f× (slowest %s)", ms(parallel), ratio(parallel, serial), ms(percentile(times[many], 100))),
		fmt.Sprintf("one in flight: %s (slowest %s)", ms(serial), ms(percentile(times[1], 100))), "no longer", parallel <= serial,
	}, row{
		"Its invocations that fail", failures(many), "one in flight: " + failures(1), "under 1%", 100*failed[many] < invocations[many],
	})
}
