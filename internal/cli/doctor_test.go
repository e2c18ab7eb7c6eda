package cli

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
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

func TestDoctorReadsEachProjectOnce(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	w.advance(time.Hour)
	target, err := url.Parse(w.box.ResourceManager)
	w.check(err)
	var reads atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v3/projects/acme" {
			reads.Add(1)
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(reply, r)
	}))
	defer api.Close()
	w.env["HOLDFAST_RESOURCEMANAGER_ENDPOINT"] = api.URL
	w.run(0, "doctor acme")
	if got := reads.Load(); got != 1 {
		t.Errorf("the project was read %d times, want once", got)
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
	w.run(1, "doctor --live acme --wait 50ms").prints("path         FAILED", "gcloud logging read", "methodName").warns("1 check failed")
	w.check(w.box.SetFaults(platform.Faults{InterceptEvents: true}))
	w.run(1, "doctor acme").prints("sink         FAILED: the sink central")
	w.run(1, "doctor --live acme --wait 50ms").prints("path         FAILED").warns("2 checks failed")
	w.run(1, "doctor --wait 1m").warns("--wait goes with --live")
}

func TestDoctorLiveTakesANewProbeWhoseEntryHasNoName(t *testing.T) {
	w := newWorld(t)
	w.createOrders()
	var logs atomic.Bool
	api := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		if logs.Load() {
			defer func() { _ = w.box.Advance(t.Context(), 0) }() // The command's result shows whether this worked.
			w.box.Log([]byte(`{"insertId": "1", "logName": "projects/acme/logs/cloudaudit.googleapis.com%2Factivity", "protoPayload": {
				"serviceName": "cloudsql.googleapis.com", "methodName": "cloudsql.backupRuns.create", "resourceName": "backupRuns/", "status": {"code": 7}}}`))
		}
		http.Error(reply, `{"error": {"code": 403, "status": "PERMISSION_DENIED", "message": "no", "errors": [{"reason": "notAuthorized"}]}}`, http.StatusForbidden)
	}))
	defer api.Close()
	w.env[sqlclient.Variable] = api.URL
	logs.Store(true)
	w.run(0, "doctor --live acme --wait 20s").prints("path         ok")
	logs.Store(false)
	w.run(1, "doctor --live acme --wait 50ms").prints("path         FAILED")
}
