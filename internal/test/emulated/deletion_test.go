//go:build unix

package emulated

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

func prepare(t *testing.T, instances, updates int) *incident {
	t.Helper()
	in, err := deployed(t).prepare(t.Context(), instances, updates)
	must(t, err)
	return in
}

// wantAlertedOnce also checks what subscribers saw: one key for each instance.
func wantAlertedOnce(t *testing.T, in *incident, entries int) Outcome {
	t.Helper()
	outcome, err := in.finish(t.Context(), entries)
	t.Logf("%+v", outcome)
	must(t, err)
	keys := map[string]bool{}
	for _, message := range in.Published(platform.TopicAlerts) {
		var alert state.Content
		must(t, json.Unmarshal(message.Data, &alert))
		if alert.Project == in.project && alert.Type == state.UnexpectedDeletion {
			keys[alert.Key] = true
		}
	}
	if len(keys) != in.instances {
		t.Errorf("%d deletions were published under %d keys: %v", in.instances, len(keys), keys)
	}
	return outcome
}

func TestADeletionBehindABurstAlerts(t *testing.T) {
	outcome, err := deployed(t).Burst(t.Context(), 150, platform.InFlight)
	t.Logf("%+v", outcome)
	must(t, err)
	if 100*outcome.Failed >= outcome.Invocations {
		t.Errorf("%d of %d invocations failed, want under 1%%", outcome.Failed, outcome.Invocations)
	}
}

func TestAHundredDeletionsAtOnceAlertEachAndTogether(t *testing.T) {
	in := prepare(t, 100, 0)
	wantAlertedOnce(t, in, in.release(1))
	// Its updates are five minutes apart, on a clock that cannot be moved here: the full count is stored, and sent or due.
	must(t, in.await(t.Context(), 50*time.Millisecond, func() error {
		alerts, err := in.alerts(t.Context(), state.MassDeletion)
		if err != nil || len(alerts) != 1 {
			return errors.Join(err, fmt.Errorf("%d mass deletions are stored, want 1", len(alerts)))
		}
		mass, heard := alerts[0], alerts[0].Deliveries["log"].Revision
		if !strings.Contains(mass.Summary, in.principal+" has deleted 100 ") || heard == 0 || heard < mass.Revision && mass.Due.IsZero() {
			return fmt.Errorf("%q: revision %d of %d is delivered, and it is due at %v", mass.Summary, heard, mass.Revision, mass.Due)
		}
		return nil
	}))
}

func TestTripledEntriesAlertOnce(t *testing.T) {
	in := prepare(t, 1, 5)
	wantAlertedOnce(t, in, in.release(3))
}

func TestAlertsSurviveSIGKILLInMidFlight(t *testing.T) {
	in := prepare(t, 20, 0)
	fresh, err := in.pool.start(t.Context())
	must(t, err)
	entries := in.release(1)
	err = in.acknowledged(t.Context(), 1)
	in.pool.swap(fresh).kill()
	must(t, err)
	if wantAlertedOnce(t, in, entries).Failed == 0 {
		t.Error("no invocation was cut short")
	}
}

func TestADeletionAlertsOnceAPausedStoreResumes(t *testing.T) {
	in := prepare(t, 1, 5)
	must(t, in.StoreEmulator.Signal(syscall.SIGSTOP))
	entries := in.release(1)
	time.Sleep(5 * time.Second) // longer than the emulator lets a call wait for a lock
	early := in.pool.count().entries - in.before.entries
	must(t, in.StoreEmulator.Signal(syscall.SIGCONT))
	if early > 0 {
		t.Errorf("%d entries were acknowledged that cannot have been stored", early)
	}
	wantAlertedOnce(t, in, entries)
}
