package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// unprobed is for scenarios that lose every entry, and are not about that being noticed.
var unprobed = map[string]string{"HOLDFAST_PROBE": "off"}

func (w *world) wantProbes(want int) {
	w.t.Helper()
	if got := w.Stats().Probes; got != want {
		w.t.Errorf("%d probes were sent, want %d", got, want)
	}
}

// probed has had its first probe, less than an hour ago.
func probed(t *testing.T) *world {
	skipIfShort(t, "long simulated waits")
	w := newWorld(t)
	w.create("orders", "")
	for range 27 {
		if w.Stats().Probes == 0 {
			w.advance(time.Hour)
		}
	}
	w.wantProbes(1)
	return w
}

func TestAProjectThatGoesQuietPages(t *testing.T) {
	w := probed(t)
	w.faults(platform.Faults{InterceptEvents: true})
	w.advance(day + time.Hour)
	w.wantOpen()
	w.advance(time.Hour)
	w.wantSays(w.wantOpen(state.Pipeline), "critical", "from acme-prod have stopped", "holdfast doctor --live acme-prod")
	w.faults(platform.Faults{})
	w.advance(time.Hour)
	w.wantOpen()
	w.wantWrites(0)
	if told, rows := w.told(state.Pipeline), w.history(""); len(told) != 2 || len(rows) != 1 {
		t.Errorf("%d messages and %d rows of history, want the alert and its end, and only the creation", len(told), len(rows))
	}
}

func TestOneLostProbeIsNoAlert(t *testing.T) {
	w := probed(t)
	w.faults(platform.Faults{DropEvents: 1})
	w.advance(day)
	w.faults(platform.Faults{})
	w.advance(5 * time.Hour)
	w.wantProbes(3)
	w.wantTold(state.Pipeline, 0)
}

func TestAProbeThatGoogleNeverAnsweredIsNotMissed(t *testing.T) {
	w := probed(t)
	w.faults(platform.Faults{DropEvents: 1})
	w.failing("holdfast-probe-", fakeapi.Fault{Status: http.StatusServiceUnavailable})
	w.advance(2*day + 3*time.Hour)
	w.wantTold(state.Pipeline, 0)
}

func TestAProjectThatWasNeverHeardOnlyWarns(t *testing.T) {
	w := newWorld(t)
	w.faults(platform.Faults{DropEvents: 1})
	w.create("orders", "")
	w.advance(day + 5*time.Hour)
	w.wantSays(w.wantOpen(state.Pipeline), "warning", "cannot confirm")
	w.faults(platform.Faults{})
	w.holdfast(0, "doctor", "--live")
	w.wantOpen()
}

func TestTheProbeCanBeTurnedOff(t *testing.T) {
	w := newWorldWith(t, unprobed)
	w.create("orders", "")
	w.advance(day + 2*time.Hour)
	w.wantProbes(0)
}

func TestARealInstanceCannotHideBehindAProbesName(t *testing.T) {
	w := newWorld(t)
	w.create("holdfast-probe-real", "")
	w.delete(person, "/holdfast-probe-real")
	if alert := w.wantOpen(state.UnexpectedDeletion); !strings.Contains(alert.Summary, "holdfast-probe-real") {
		t.Error(alert.Summary)
	}
}
