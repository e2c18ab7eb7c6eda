//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
)

// burstRate is in entries a second. Reads are limited by the minute, so a burst that took no time would cost too little.
const burstRate = 50

func BenchmarkBurst(b *testing.B) {
	w, updates := declaredWorld(b, sandbox.Options{ManualClock: true}, newFleet(1, 1)), sized(5000)
	entries := w.entriesOf(2*(updates+1), func() {
		for i := range updates {
			// With backups on, the daily one would have some update refused.
			w.call(http.MethodPatch, w.fleet[0], fmt.Sprintf("{settings: {userLabels: {release: r%d}, backupConfiguration: {enabled: false}}}", i))
			w.advance(time.Minute)
		}
		w.call(http.MethodDelete, w.fleet[0], "")
		w.advance(5 * time.Minute)
	})
	w.deploy(w.App, unwrapped)
	before := w.Stats()
	for second := range slices.Chunk(entries, burstRate) {
		for _, entry := range second {
			w.PublishAudit(entry)
		}
		w.advance(time.Second)
	}
	w.advance(10 * time.Minute)
	used := w.since(before)
	w.wantHistory("ended", updates+1, (*state.Operation).Done)
	want(b, "dead letters", len(w.DeadLetters()), 0)
	w.wantVerdict(state.VerdictUnexpectedDeletion, 1)
	w.wantAlerts(state.UnexpectedDeletion, 1)
	report(row{
		fmt.Sprintf("A deletion behind %d entries on one instance", 2*updates),
		fmt.Sprintf("%d API reads; all %d operations recorded, one deletion alert", used.APIReads, updates+1),
		fmt.Sprintf("a read per entry: %d (arithmetic)", len(entries)), "nothing lost; at most 100 reads", used.APIReads <= 100,
	})
}
