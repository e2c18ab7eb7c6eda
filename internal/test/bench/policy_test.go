//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cli"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/documents/packs"
	"github.com/holdfast/holdfast/internal/sandbox"
)

func BenchmarkPolicy(b *testing.B) {
	pack, err := packs.Read("cis")
	must(b, err)
	quietDayWith(b, pack)
	w := newWorld(b, sandbox.Options{ManualClock: true}, newFleet(sized(10_000), perProject))
	w.deploy(w.App, unwrapped)
	w.advance(3 * time.Hour)
	rollOut(w, pack)
	scanSaved(w)
}

func (w *world) wantViolating() {
	statuses, err := w.Records.Statuses(w.ctx, resource.Ref{})
	must(w.b, err)
	want(w.b, "instances with violations", count(statuses, func(m *state.Status) bool { return len(m.Violations) > 0 }), len(w.fleet))
}

// quietDayWith counts the same fleet's day without the pack and with it.
func quietDayWith(b *testing.B, pack packs.Pack) {
	w := newQuietWorld(b)
	without := w.meterDay()
	must(b, w.Apply(w.ctx, pack.Text))
	w.advance(day) // so that both days begin at one hour
	with := w.meterDay()
	w.wantViolating()
	more := float64(with.StoreReads)/float64(without.StoreReads) - 1
	report(row{
		fmt.Sprintf("A quiet day with the `cis` pack on %d instances", len(w.fleet)),
		fmt.Sprintf("%d API reads; %d Firestore reads, %.1f%% more", with.APIReads, with.StoreReads, 100*more),
		fmt.Sprintf("with no policy: %d; %d", without.APIReads, without.StoreReads),
		"no more API reads; at most 10% more", with.APIReads <= without.APIReads && more <= 0.1 && with.APIWrites == 0,
	})
}

func rollOut(w *world, pack packs.Pack) {
	began, busiest := w.Now(), 0
	var last time.Time
	must(w.b, w.Apply(w.ctx, pack.Text))
	length := time.Duration(len(w.fleet)/75+5) * time.Minute
	minutes := w.tally(length, func(request *http.Request) string {
		if _, name, _ := strings.Cut(request.URL.Path, "/instances/"); name != "" && !strings.Contains(name, "/") {
			last = w.Now()
		}
		return w.Now().Truncate(time.Minute).String()
	})
	for _, calls := range minutes {
		busiest = max(busiest, calls)
	}
	w.wantViolating()
	report(row{
		fmt.Sprintf("A policy's edit on %d instances: Cloud SQL calls in the busiest minute", len(w.fleet)),
		fmt.Sprintf("%d; the last is reached after %.0f minutes", busiest, last.Sub(began).Minutes()), "none", "the quota of 500", busiest <= 500,
	})
}

func scanSaved(w *world) {
	var descriptions []json.RawMessage
	for _, in := range w.fleet {
		description, _ := w.SQL.Instance(in.project, in.name)
		descriptions = append(descriptions, description)
	}
	text, err := json.MarshalIndent(descriptions, "", "  ")
	must(w.b, err)
	file := filepath.Join(w.b.TempDir(), "instances.json")
	must(w.b, os.WriteFile(file, text, 0o600))
	var out strings.Builder
	began := time.Now()
	code := cli.Run(w.ctx, []string{"scan", "--from", file, "--pack", "cis", "-o", "json"}, cli.Process{Stdout: &out, Stderr: io.Discard, Getenv: func(string) string { return "" }})
	took := time.Since(began)
	want(w.b, "the exit code", code, 0)
	want(w.b, "violations of one rule", strings.Count(out.String(), `"sql-6.2.2"`), len(w.fleet))
	report(row{fmt.Sprintf("`scan --from` with the `cis` pack, %d descriptions (%d MB)", len(w.fleet), len(text)>>20), fmt.Sprintf("%.1f s", took.Seconds()), "none", "under 5 s", took < 5*time.Second})
}
