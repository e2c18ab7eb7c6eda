package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// replayBesideJQ times the whole command, start-up included, against jq finding the one deletion in the same file.
func replayBesideJQ(ctx context.Context, r *report) error {
	dir, err := os.MkdirTemp("", "holdfast-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	log, entries := filepath.Join(dir, "audit.jsonl"), 2*sized(26_000)
	if err := writeAuditLog(log, entries); err != nil {
		return err
	}
	var ours, theirs []usage
	for range replayRounds {
		replayed, err := replayOnce(ctx, log, entries)
		if err != nil {
			return err
		}
		filtered, err := filterOnce(ctx, log)
		if err != nil {
			return err
		}
		ours, theirs = append(ours, replayed), append(theirs, filtered)
	}
	small, jq := medianUsage(ours), medianUsage(theirs)
	r.add(row{
		what: fmt.Sprintf("`replay --summary`, %d entries", entries), holdfast: small.String(),
		baseline: fmt.Sprintf("jq: %s, %.1f× as long (%.1f× by CPU)", jq, ratio(jq.wall, small.wall), ratio(jq.cpu, small.cpu)),
		target:   "3× as fast", met: jq.wall >= 3*small.wall,
	})
	return replayTenfold(ctx, r, log, 10*entries, small)
}

func replayTenfold(ctx context.Context, r *report, log string, entries int, small usage) error {
	if err := writeAuditLog(log, entries); err != nil {
		return err
	}
	large, err := replayOnce(ctx, log, entries)
	if err != nil {
		return err
	}
	if large.peakMB == 0 {
		return errors.New("memory can be measured only on Linux")
	}
	r.add(row{
		what: fmt.Sprintf("`replay --summary`, %d entries", entries), holdfast: large.String(),
		baseline: fmt.Sprintf("%.1f× the time of a tenth", ratio(large.wall, small.wall)),
		target:   "linear: at most 12×", met: large.wall <= 12*small.wall,
	}, row{
		what: "Its peak memory", holdfast: fmt.Sprintf("%.0f MB", large.peakMB), baseline: fmt.Sprintf("a tenth: %.0f MB", small.peakMB),
		target: "under 256 MB", met: large.peakMB < 256,
	})
	return nil
}

func replayOnce(ctx context.Context, log string, entries int) (usage, error) {
	output, took, err := measureCommand(ctx, filepath.Join(binaries, "holdfast"), "replay", "--summary", log)
	want := fmt.Sprintf("%d entries (0 ignored, 0 malformed, 0 repeated), %d operations, %d alerts.", entries, entries/2, churningInstances+1)
	if err == nil && (!strings.Contains(output, want) || !strings.Contains(output, "sql/acme/ledger")) {
		err = fmt.Errorf("replay did not find the deletion and %q: %s", want, tail(output))
	}
	return took, err
}

func filterOnce(ctx context.Context, log string) (usage, error) {
	output, took, err := measureCommand(ctx, "jq", "-c", jqFilter, log)
	if err == nil && strings.Count(output, "\n") != 2 {
		err = fmt.Errorf("jq did not find the deletion's two entries: %s", tail(output))
	}
	return took, err
}

// measureCommand reads the high-water mark of memory while the command runs, since it is gone afterwards.
func measureCommand(ctx context.Context, name string, args ...string) (output string, took usage, err error) {
	var stdout bytes.Buffer
	c := &child{cmd: exec.CommandContext(ctx, name, args...), started: time.Now()}
	c.cmd.Stdout, c.cmd.Stderr = &stdout, os.Stderr
	if err := c.cmd.Start(); err != nil {
		return "", took, err
	}
	ended := make(chan error, 1)
	go func() { ended <- c.cmd.Wait() }()
	for ticks := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ticks:
			if peak, err := c.peakMB(); err == nil {
				took.peakMB = peak
			}
		case err := <-ended:
			took.wall, took.cpu = time.Since(c.started), c.cmd.ProcessState.UserTime()+c.cmd.ProcessState.SystemTime()
			return stdout.String(), took, err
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
