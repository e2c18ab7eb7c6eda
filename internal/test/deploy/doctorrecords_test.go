package deploy

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/tools/doctor"
)

func (w world) testAlert(id string) {
	_, err := reconcile.ForCommands(w.Records, notify.Describe, w.Now()).StartTest(w.t.Context(), reconcile.TestAlert{ID: id, Severity: state.Critical})
	must(w.t, err)
}

func (w world) update(change func(state.Tx) error) {
	tx := w.Records.Begin(w.t.Context())
	must(w.t, change(tx))
	must(w.t, tx.Commit())
}

// The sandbox's clock stands still in these, so a later examination is one after the ticks have stopped.
func TestAStalledTickIsFound(t *testing.T) {
	t.Run("within the hour when idle", func(t *testing.T) {
		w := deploy(t, nil)
		want(t, w.examineAt(w.Now().Add(time.Hour)), home, "heartbeat", doctor.OK)
		want(t, w.examineAt(w.Now().Add(65*time.Minute)), home, "heartbeat", doctor.Failed, "the last was at 2027-01-04T12:01:00Z")
		must(t, w.Advance(t.Context(), 65*time.Minute))
		want(t, w.examine(), home, "heartbeat", doctor.OK, "13:00:00Z")
	})
	t.Run("within minutes by an alert", func(t *testing.T) {
		w := deploy(t, nil)
		w.testAlert("a")
		want(t, w.examineAt(w.Now().Add(2*time.Minute)), home, "heartbeat", doctor.OK)
		want(t, w.examineAt(w.Now().Add(6*time.Minute)), home, "heartbeat", doctor.Failed, "due for delivery")
	})
	t.Run("within minutes by a reconcile", func(t *testing.T) {
		w := deploy(t, nil)
		must(t, w.Apply(t.Context(), "kind: SQLInstance\nproject: acme-prod\nname: orders"))
		must(t, w.Advance(t.Context(), 0))
		err := reconcile.ForCommands(w.Records, notify.Describe, w.Now()).Release(t.Context(), resource.Ref{Kind: cloudsql.Instance, Project: "acme-prod", Name: "orders"})
		must(t, err)
		want(t, w.examineAt(w.Now().Add(6*time.Minute)), home, "heartbeat", doctor.Failed, "sql/acme-prod/orders")
	})
}

func TestSettingsAreRecordedByTheNextTick(t *testing.T) {
	w := deploy(t, nil)
	w.update(func(tx state.Tx) error {
		fleet, err := tx.Fleet()
		if err == nil {
			fleet.Deployment, fleet.TickedAt = nil, time.Time{}
		}
		return err
	})
	want(t, w.examine(), home, "heartbeat", doctor.Failed, "no tick")
	want(t, w.examine(), home, "settings", doctor.Unknown)
	must(t, w.Advance(t.Context(), time.Minute))
	want(t, w.examine(), org, "sink", doctor.OK)
}

func TestAnUnfinishedMigrationAndAQuarantineAreReported(t *testing.T) {
	w := deploy(t, nil)
	for _, finding := range w.examine() {
		if finding.Check == "migration" || finding.Check == "quarantine" {
			t.Errorf("a new deployment is told: %s", finding.Detail)
		}
	}
	w.update(func(tx state.Tx) error {
		fleet, err := tx.Fleet()
		if err == nil {
			fleet.Migration = state.Migration{Collection: "alerts", After: "0"}
		}
		return err
	})
	want(t, w.examine(), home, "migration", doctor.Warning, "alerts")

	// An alert that lacks its key is damaged.
	w.update(func(tx state.Tx) error {
		alert, err := tx.Alert("keyless")
		if err == nil {
			alert.Revision = 1
		}
		return err
	})
	want(t, w.examine(), home, "records", doctor.Warning, "alerts/keyless is corrupt")
	must(t, w.Advance(t.Context(), time.Minute))
	want(t, w.examine(), home, "quarantine", doctor.Warning, "1 copy", "alerts/keyless")
}

func TestAReceiverIsJudgedByItsDeliveries(t *testing.T) {
	var status atomic.Int32
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(status.Load())) }))
	defer slack.Close()
	const secret = "projects/sandbox/secrets/chat"
	w := deploy(t, map[string]string{"HOLDFAST_RECEIVERS": `[{"name": "chat", "type": "slack", "secret": "` + secret + `/versions/latest"}]`})
	_, err := w.Call(t.Context(), scene.Caller{}, http.MethodPost, w.SecretManager+"v1/projects/sandbox/secrets?secretId=chat", "replication: {automatic: {}}")
	must(t, err)
	_, err = w.Call(t.Context(), scene.Caller{}, http.MethodPost, w.SecretManager+"v1/"+secret+":addVersion",
		`{"payload": {"data": "`+base64.StdEncoding.EncodeToString([]byte(slack.URL))+`"}}`)
	must(t, err)
	want(t, w.examine(), home, "receivers", doctor.Warning, "never been sent", "holdfast alerts test")

	for _, step := range []struct {
		answer int32
		status doctor.Status
		text   string
	}{
		{http.StatusServiceUnavailable, doctor.Failed, "is failing"},
		{http.StatusOK, doctor.OK, "took its last alert"},
		{http.StatusBadRequest, doctor.Failed, "gcloud secrets versions add " + secret + " --data-file=- && holdfast alerts test"},
		{http.StatusOK, doctor.OK, "took its last alert"},
	} {
		status.Store(step.answer)
		w.testAlert(w.Now().Format("150405"))
		must(t, w.Advance(t.Context(), 15*time.Minute))
		want(t, w.examine(), home, "receivers", step.status, step.text)
		want(t, w.examine(), home, "heartbeat", doctor.OK)
	}
}
