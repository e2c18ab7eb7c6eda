package cli

import (
	"errors"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox"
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
