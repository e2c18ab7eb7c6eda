//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	replayRounds = 5
	jqFilter     = `select(.protoPayload.methodName == "cloudsql.instances.delete")`
)

// usage is what one run of a command took.
type usage struct {
	wall, cpu time.Duration
	peakMB    float64
}

func (u usage) String() string {
	return fmt.Sprintf("%.2f s (%.2f s of CPU)", u.wall.Seconds(), u.cpu.Seconds())
}

// BenchmarkReplay times the whole command, start-up included, against jq finding the one deletion in the same file.
func BenchmarkReplay(b *testing.B) {
	log, entries := filepath.Join(b.TempDir(), "audit.jsonl"), 2*sized(26_000)
	small := besideJQ(b, log, entries, 0, "none ignored")
	besideJQ(b, log, entries/10, 9, "nine in ten of other services")
	entries *= 10
	writeAuditLog(b, log, entries, 0)
	large := replayOnce(b, log, entries, 0)
	report(row{
		what: fmt.Sprintf("`replay --summary`, %d entries", entries), holdfast: large.String(),
		baseline: fmt.Sprintf("%.1f× the time of a tenth", ratio(large.wall, small.wall)),
		target:   "linear: at most 12×", met: large.wall <= 12*small.wall,
	}, row{
		what: "Its peak memory", holdfast: fmt.Sprintf("%.0f MB", measured(b, large.peakMB)), baseline: fmt.Sprintf("a tenth: %.0f MB", small.peakMB),
		target: "under 256 MB", met: large.peakMB < 256,
	})
}

// besideJQ reports a row, and returns what replay took.
func besideJQ(b *testing.B, log string, entries, ignoredEach int, sort string) usage {
	writeAuditLog(b, log, entries, ignoredEach)
	var ours, theirs []usage
	for range replayRounds {
		ours = append(ours, replayOnce(b, log, entries, ignoredEach))
		output, took := measureCommand(b, "jq", "-c", jqFilter, log)
		want(b, "entries that jq found", strings.Count(output, "\n"), 2)
		theirs = append(theirs, took)
	}
	replay, jq := medianUsage(ours), medianUsage(theirs)
	report(row{
		what: fmt.Sprintf("`replay --summary`, %d entries, %s", entries*(1+ignoredEach), sort), holdfast: replay.String(),
		baseline: fmt.Sprintf("jq: %s, %.1f× as long (%.1f× by CPU)", jq, ratio(jq.wall, replay.wall), ratio(jq.cpu, replay.cpu)),
		target:   "6× as fast", met: jq.wall >= 6*replay.wall,
	})
	return replay
}

func replayOnce(b *testing.B, log string, entries, ignoredEach int) usage {
	output, took := measureCommand(b, filepath.Join(*binaries, "holdfast"), "replay", "--summary", log)
	totals := fmt.Sprintf("%d entries (%d ignored, 0 malformed, 0 repeated), %d operations, %d alerts.",
		entries*(1+ignoredEach), entries*ignoredEach, entries/2, churningInstances+1)
	if !strings.Contains(output, totals) || !strings.Contains(output, "sql/acme/ledger") {
		b.Fatalf("replay did not find the deletion and %q: %s", totals, tail(output))
	}
	return took
}

func measureCommand(b *testing.B, name string, args ...string) (output string, took usage) {
	return measureExit(b, 0, name, args...)
}

// measureExit reads the high-water mark of memory while the command runs, since it is gone afterwards. The output includes standard error.
func measureExit(b *testing.B, code int, name string, args ...string) (output string, took usage) {
	var stdout bytes.Buffer
	cmd, began, ended := exec.CommandContext(b.Context(), name, args...), time.Now(), make(chan error, 1)
	cmd.Stdout, cmd.Stderr = &stdout, &stdout
	must(b, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for ticks := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ticks:
			took.peakMB = max(took.peakMB, peakMB(cmd.Process))
		case err := <-ended:
			took.wall, took.cpu = time.Since(began), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			if cmd.ProcessState.ExitCode() != code {
				b.Fatalf("%s %v ended with %v, want the exit code %d: %s", name, args, err, code, tail(stdout.String()))
			}
			return stdout.String(), took
		}
	}
}

func medianUsage(runs []usage) (median usage) {
	var walls, cpus []time.Duration
	for _, run := range runs {
		walls, cpus, median.peakMB = append(walls, run.wall), append(cpus, run.cpu), max(median.peakMB, run.peakMB)
	}
	median.wall, median.cpu = percentile(walls, 50), percentile(cpus, 50)
	return median
}
