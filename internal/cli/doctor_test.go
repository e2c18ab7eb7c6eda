package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

func TestDoctorExitsByItsWorstFinding(t *testing.T) {
	w := newWorld(t)
	w.run(1, "doctor").prints("no tick has been recorded")
	w.createOrders()
	w.advance(time.Hour)
	w.run(0, "doctor").prints("projects/acme\n", "audit-logs   ok").omits("FAILED")
	w.run(1, "doctor acme/roles").warns("not a project's id")

	w.box.Admin.Set("projects/acme:getIamPolicy", errors.New("unavailable"))
	w.run(2, "doctor").prints("no-delete    could not check").warns("1 check could not be made")

	w.box.Admin.Set(sandbox.Sink, nil)
	var failed []map[string]any
	for _, row := range w.run(1, "doctor -o json").warns("1 check failed").rows() {
		if row["status"] == "failed" {
			failed = append(failed, row)
		}
	}
	if len(failed) != 1 || failed[0]["check"] != "sink" || failed[0]["fix"] == nil {
		t.Errorf("failed checks: %v, want the sink with a fix", failed)
	}
}

func TestDoctorLiveFollowsAnEntry(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	w.run(0, "doctor --live acme").prints("path         ok: an audit entry came through sink, topic and function in ")
	if alerts, rows := w.run(0, "alerts -o json").stdout, w.run(0, "history -o json").rows(); strings.Contains(alerts, "probe") || len(rows) != 1 {
		t.Errorf("the probe left a trace: %s %v", alerts, rows)
	}
	// The earlier probe must not answer for these.
	w.check(w.box.SetFaults(platform.Faults{DropEvents: 1}))
	w.run(1, "doctor --live acme --wait 50ms").prints("path         FAILED", "gcloud logging read").warns("1 check failed")
	w.check(w.box.SetFaults(platform.Faults{InterceptEvents: true}))
	w.run(1, "doctor acme").prints("sink         FAILED: the sink central")
	w.run(1, "doctor --live acme --wait 50ms").prints("path         FAILED").warns("2 checks failed")
	w.run(1, "doctor --wait 1m").warns("--wait goes with --live")
}
