package scenario

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

const (
	keyRings   = "projects/acme-keys/locations/europe-west1/keyRings"
	ordersKey  = keyRings + "/sql/cryptoKeys/orders"
	keyVersion = ordersKey + "/cryptoKeyVersions/1"
)

func (w *world) request(method, url, body string) {
	w.t.Helper()
	_, err := w.Call(w.t.Context(), scene.Caller{Principal: person}, method, url, body)
	w.must(err)
	w.advance(0)
}

func (w *world) key(method, name, body string) { w.request(method, w.KeyManagement+"v1/"+name, body) }

func (w *world) disableKey() {
	w.key(http.MethodPatch, keyVersion+"?updateMask=state", "{state: DISABLED}")
}

// withKey has orders and apps under one key, whose versions take three hours to destroy.
func withKey(t *testing.T) *world {
	w := newWorld(t)
	w.key(http.MethodPost, keyRings+"?keyRingId=sql", "{}")
	w.key(http.MethodPost, keyRings+"/sql/cryptoKeys?cryptoKeyId=orders", "{destroyScheduledDuration: 10800s}")
	w.sql(person, http.MethodPost, "", "{name: orders, region: europe-west1, databaseVersion: POSTGRES_15, diskEncryptionConfiguration: {kmsKeyName: "+ordersKey+
		"}, settings: {tier: db-custom-2-7680, finalBackupConfig: {enabled: true}}}")
	w.createCluster("databaseEncryption: {state: ENCRYPTED, keyName: " + ordersKey + "}, nodePools: [" + webPool + "]")
	return w
}

func TestEachDependencyLossAlertsOnceAndItsCommandUndoesIt(t *testing.T) {
	for name, loss := range map[string]struct {
		cause func(*world)
		kind  state.AlertType
		says  []string
	}{
		"KeyVersion": {func(w *world) { w.key(http.MethodPost, keyVersion+":destroy", "{}") }, state.DependencyLost, []string{orders, apps, "restore 1"}},
		"Billing": {func(w *world) { w.request(http.MethodPut, w.ProjectAdmin+"v1/projects/acme-prod/billingInfo", "{}") },
			state.DependencyLost, []string{orders, apps, "documented period", "--billing-account=012345"}},
		"API": {func(w *world) {
			w.request(http.MethodPost, w.ProjectAdmin+"v1/projects/acme-prod/services/container.googleapis.com:disable", "{}")
		}, state.DependencyLost, []string{apps, "documented period"}},
		"Project": {func(w *world) { w.request(http.MethodDelete, w.ResourceManager+"v3/projects/acme-prod", "") },
			state.MassDeletion, []string{orders, apps, "undelete acme-prod && gcloud billing"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := withKey(t)
			loss.cause(w)
			alert := w.wantOpen(loss.kind)
			w.wantSays(alert, append(loss.says, "critical", person)...)
			if lost := alert.Dependency; string(lost.Kind) != name || lost.Deadline.IsZero() {
				t.Errorf("the dependency is %+v", lost)
			}
			if said := w.commandOutput("scan", "--project", project); name != "API" && !strings.Contains(said, "dependency-lost") {
				t.Errorf("scan says %s", said)
			}
			w.wantText(w.holdfast(0, "alerts", "--open", apps), string(loss.kind))
			w.advance(125 * time.Minute)
			if name != "KeyVersion" {
				w.wantSays(w.wantOpen(loss.kind), "failing reads are part of this incident")
			}
			w.gcloud(w.wantOpen(loss.kind).Command)
			w.advance(10 * time.Minute)
			w.wantOpen()
			w.wantWrites(0)
		})
	}
}

func (w *world) commandOutput(args ...string) string {
	_, stdout, stderr := w.commandLine(w.t.Context(), unhindered, "", args...)
	return stdout + stderr
}

func TestADependencyLossRemindsAndThenSaysWhatIsLost(t *testing.T) {
	w := withKey(t)
	w.apply(instanceDoc("orders", "spec: {}"))
	w.key(http.MethodPost, keyVersion+":destroy", "{}")
	w.advance(92 * time.Minute)
	alert := w.wantOpen(state.DependencyLost, state.UnhealthyResource)
	w.wantSays(alert, "Reminder")
	if joined := w.alertsOf(state.UnhealthyResource)[0]; joined.Incident != alert.Key || alert.Renewed == 0 {
		t.Errorf("the suspension is in %q, and the reminder renewed revision %d", joined.Incident, alert.Renewed)
	}
	w.advance(92 * time.Minute)
	w.wantSays(w.wantOpen(state.DependencyLost, state.UnhealthyResource), "deadline has passed", "are lost", orders)
}

func TestADependencyThatCannotBeReadAlertsBySuspension(t *testing.T) {
	w := withKey(t)
	w.faults(platform.Faults{DropEvents: 1})
	w.KMS.SetFault(func(r *http.Request) *fakeapi.Fault {
		if r.Method == http.MethodGet {
			return &fakeapi.Fault{Status: http.StatusForbidden}
		}
		return nil
	})
	w.advance(time.Hour)
	w.wantOpen()
	if said := w.commandOutput("doctor"); !strings.Contains(said, "neither read nor hear of "+ordersKey) {
		t.Errorf("doctor says %s", said)
	}
	w.disableKey()
	w.advance(time.Hour)
	w.wantSays(w.wantOpen(state.DependencyLost), "critical", orders, apps, "cannot read")
	w.KMS.SetFault(nil)
	w.wantText(w.gcloud(w.wantOpen(state.DependencyLost).Command), "cryptoKeyVersions/1", "DISABLED")
}

func TestADependencyOfABackupComesFirstInItsRecovery(t *testing.T) {
	w := withKey(t)
	w.delete(robot, "/orders")
	w.advance(5 * time.Minute)
	w.disableKey()
	w.wantSays(w.wantOpen(state.DependencyLost, state.UnexpectedDeletion), orders, "only backups")
	if first := w.recover(0, orders).Steps[0]; !strings.Contains(first.Command, "versions enable 1") {
		t.Errorf("the first step is %+v", first)
	}
	w.wantRefused("versions enable 1", orders, "--run", "--yes")
	w.gcloud(w.deletionOf(orders).Command)
	w.key(http.MethodPost, keyVersion+":destroy", "{}")
	w.advance(182 * time.Minute)
	if plan := w.recover(2, orders, "--deleted"); plan.Route != "none" {
		t.Errorf("under a destroyed key the route is %s", plan.Route)
	}
}

func TestADependencyLossIsJudgedInAReplay(t *testing.T) {
	w, file := withKey(t), filepath.Join(t.TempDir(), "log.json")
	w.request(http.MethodPut, w.ProjectAdmin+"v1/projects/acme-prod/billingInfo", "{}")
	log, err := w.Call(t.Context(), scene.Caller{Principal: person}, http.MethodPost, w.ResourceManager+"v2/entries:list", "{resourceNames: [projects/acme-prod]}")
	w.must(err)
	w.must(os.WriteFile(file, fakeapi.Marshal(log["entries"]), 0o600))
	if said := w.holdfast(0, "replay", file); !strings.Contains(said, "Billing was unlinked") || !strings.Contains(said, "paged 1 time") {
		t.Errorf("replay says %s", said)
	}
}

func TestADependencyCostsOneReadAnHour(t *testing.T) {
	w := withKey(t)
	w.advance(time.Hour)
	reads := func() [2]int {
		keys, _ := w.KMS.Calls(sandbox.Self)
		projects, _ := w.Lifecycle.Calls(sandbox.Self)
		return [2]int{keys, projects}
	}
	before := reads()
	w.advance(2 * time.Hour)
	if after := reads(); after != [2]int{before[0] + 2, before[1] + 2} {
		t.Errorf("in two hours the reads of keys and projects went from %v to %v", before, after)
	}
	w.wantNoAlerts()
}

func TestADependencyThatIsDisabledFailsADrill(t *testing.T) {
	w := withKey(t)
	w.sql(person, http.MethodPost, "/orders/backupRuns", "{}")
	w.advance(5 * time.Minute)
	w.disableKey()
	if said := w.holdfast(2, "drill", orders, "--scratch-project", "acme-drills", "--yes", "-o", "json"); !strings.Contains(said, "KMS_KEY_ISSUE") {
		t.Errorf("the drill says %s", said)
	}
}

func TestEveryCommandShowsALostKey(t *testing.T) {
	w := withKey(t)
	w.disableKey()
	w.advance(5 * time.Minute)
	w.wantText(w.commandOutput("status"), "KMS_KEY_ISSUE")
	w.wantText(w.commandOutput("explain", orders), "KMS_KEY_ISSUE")
	w.wantText(w.commandOutput("explain", orders), "gcloud kms keys versions enable")
	w.wantText(w.commandOutput("recover", "--incident", w.alertsOf(state.DependencyLost)[0].Key), "gcloud kms keys versions enable")
	w.request(http.MethodDelete, w.ResourceManager+"v3/projects/acme-keys", "")
	w.wantText(w.commandOutput("recover", orders), "gcloud projects undelete acme-keys")
	w.advance(time.Hour)
	w.wantText(w.commandOutput("doctor"), "gcloud projects undelete acme-keys")
	w.deleteProject()
	w.wantText(w.commandOutput("doctor", "acme-prod"), "gcloud projects undelete acme-prod")
}

func TestALostKeyIsListedForAnInstanceThatItsAlertOnlyCounts(t *testing.T) {
	w := withKey(t)
	for i := range state.MaxChildren {
		w.sql(person, http.MethodPost, "", fmt.Sprintf("{name: billing-%d, region: europe-west1, databaseVersion: POSTGRES_15, "+
			"diskEncryptionConfiguration: {kmsKeyName: %s}, settings: {tier: db-custom-2-7680}}", i, ordersKey))
	}
	w.create("plain", "")
	w.disableKey()
	w.advance(5 * time.Minute)
	if lost := w.alertsOf(state.DependencyLost)[0].Dependency; slices.Contains(lost.Affects, orders) {
		t.Fatalf("the alert names %s, so this tests nothing", orders)
	}
	w.wantText(w.commandOutput("alerts", orders), string(state.DependencyLost))
	if listed := w.commandOutput("alerts", "sql/acme-prod/plain"); strings.Contains(listed, string(state.DependencyLost)) {
		t.Errorf("an instance with no key has the alert:\n%s", listed)
	}
}
