package scenario

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeproject"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

func (w *world) deleteProject() {
	w.request(http.MethodDelete, w.ResourceManager+"v3/projects/acme-prod", "")
}

func TestAProjectThatHoldsOnlyTheLastBackupsIsStillWatched(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	w.advance(time.Hour)
	w.faults(platform.Faults{DropEvents: 1})
	w.deleteProject()
	w.advance(time.Hour)
	w.wantOpen(state.MassDeletion, state.UnexpectedDeletion)
	w.wantSays(w.alertsOf(state.MassDeletion)[0], orders, "undelete acme-prod && gcloud billing")
}

func TestALiveInstancesLostKeyIsInItsPredictionAndTheReport(t *testing.T) {
	w := withKey(t)
	w.key(http.MethodPost, keyVersion+":destroy", "{}")
	w.wantText(byHand(w.recover(0, orders)), "versions restore 1")
	w.wantText(w.reportAs(0, "text"), "KMS_KEY_ISSUE")
	w.advance(182 * time.Minute)
	if plan := w.recover(2, orders); len(plan.ByHand) > 0 || w.report(0)[orders].Route != cloud.NoRoute {
		t.Errorf("under a destroyed key, the plan is %+v, and the report has %s", plan, w.report(0)[orders].Route)
	}
	if said := w.commandOutput("explain", orders); strings.Contains(said, string(cloud.FinalBackup)) {
		t.Errorf("explain offers a recovery:\n%s", said)
	}
}

func TestAReportThatCannotSeeAKnownClusterIsIncomplete(t *testing.T) {
	w := withKey(t)
	w.request(http.MethodPost, w.ProjectAdmin+"v1/projects/acme-prod/services/container.googleapis.com:disable", "{}")
	if _, told := w.report(1)["project/acme-prod"]; !told {
		t.Error("no row says that the clusters were not read")
	}
}

func TestBillingThatIsNeverLinkedAgainGetsItsOwnCountdown(t *testing.T) {
	w := withKey(t)
	w.deleteProject()
	w.request(http.MethodPost, w.ResourceManager+"v3/projects/acme-prod:undelete", "{}")
	w.advance(time.Hour)
	w.wantSays(w.wantOpen(state.MassDeletion), "has no working billing account", "Google later deletes them")
	w.advance(37 * time.Hour)
	if lost := w.wantOpen(state.DependencyLost).Dependency; lost.Kind != "Billing" || lost.Deadline.IsZero() {
		t.Errorf("the dependency is %+v", lost)
	}
}

func TestARestoredKeyIsDisabledByWhoeverDisabledIt(t *testing.T) {
	w := withKey(t)
	w.disableKey()
	for _, verb := range []string{":destroy", ":restore"} {
		w.advance(time.Minute)
		_, err := w.Call(t.Context(), scene.Caller{Principal: robot}, http.MethodPost, w.KeyManagement+"v1/"+keyVersion+verb, "{}")
		w.must(err)
	}
	w.advance(time.Minute)
	w.wantSays(w.wantOpen(state.DependencyLost), "was disabled by "+person)
}

func TestAClosedAccountsCommandWorksOnceAnotherIsFilledIn(t *testing.T) {
	w := withKey(t)
	w.request(http.MethodPut, w.ProjectAdmin+"v1/projects/acme-prod/billingInfo", "{billingAccountName: "+fakeproject.ClosedAccount+"}")
	w.advance(time.Hour)
	alert := w.wantOpen(state.DependencyLost)
	w.wantSays(alert, "closed or suspended")
	w.gcloud(strings.Replace(alert.Command, "ACCOUNT_ID", path.Base(fakeproject.Account), 1))
	w.advance(time.Hour)
	w.wantOpen()
}

func TestASuspensionWithNoReasonAlertsAndItsCommandRuns(t *testing.T) {
	w := withKey(t)
	w.must(w.SQL.SetState(project, "orders", "SUSPENDED"))
	w.advance(time.Hour)
	alert := w.wantOpen(state.DependencyLost)
	if alert.Dependency.Kind != cloud.UnknownCause || alert.Severity != state.Critical {
		t.Errorf("the alert is a %s on %+v", alert.Severity, alert.Dependency)
	}
	w.wantText(w.gcloud(alert.Command), "billingEnabled: true")
}

func TestADeletedKeyProjectMustBeBilledAgain(t *testing.T) {
	w := withKey(t)
	w.request(http.MethodDelete, w.ResourceManager+"v3/projects/acme-keys", "")
	w.advance(time.Minute)
	w.wantSays(w.alertsOf(state.MassDeletion)[0], orders, "undelete acme-keys", "billing projects link acme-keys")
}

func TestScanFindsAnUnbilledProjectThatMayHoldClusters(t *testing.T) {
	w := newWorld(t)
	w.createCluster("nodePools: [" + webPool + "]")
	w.request(http.MethodPut, w.ProjectAdmin+"v1/projects/acme-prod/billingInfo", "{}")
	w.wantText(w.holdfast(2, "scan", "--project", project, "--fail"), "dependency-lost", "billing projects link acme-prod")
	w.request(http.MethodPost, w.ProjectAdmin+"v1/projects/acme-prod/services/container.googleapis.com:disable", "{}")
	w.holdfast(0, "scan", "--project", project, "--fail")
}

func TestAKeyThatOnlyABackupNeedsCostsNoListUntilThatExpires(t *testing.T) {
	w := newWorld(t)
	w.key(http.MethodPost, keyRings+"?keyRingId=sql", "{}")
	w.key(http.MethodPost, keyRings+"/sql/cryptoKeys?cryptoKeyId=orders", "{}")
	w.sql(person, http.MethodPost, "", "{name: orders, region: europe-west1, databaseVersion: POSTGRES_15, diskEncryptionConfiguration: {kmsKeyName: "+ordersKey+
		"}, settings: {tier: db-custom-2-7680, finalBackupConfig: {enabled: true, retentionDays: 3}}}")
	w.advance(10 * time.Minute)
	w.holdfast(0, "expect-deletion", orders, "--for", "1h")
	w.delete(person, "/orders")
	w.advance(25 * time.Hour)
	var lists atomic.Int32
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		if strings.HasSuffix(r.URL.Path, "/backups") {
			lists.Add(1)
		}
		return nil
	})
	w.advance(25 * time.Hour)
	if lists.Load() != 0 {
		t.Errorf("the backups were listed %d times in a quiet day", lists.Load())
	}
	w.advance(50 * time.Hour)
	before, _ := w.KMS.Calls(sandbox.Self)
	w.advance(time.Hour)
	if after, _ := w.KMS.Calls(sandbox.Self); after != before {
		t.Error("the key is still read, though its last backup has expired")
	}
}

func TestARecoveryBeginsWithTheProjectAndItsBilling(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	w.deleteProject()
	w.wantRefused("gcloud projects undelete acme-prod", orders)
	w.request(http.MethodPost, w.ResourceManager+"v3/projects/acme-prod:undelete", "{}")
	w.wantRefused("billing projects link", orders, "--run", "--yes")
	w.gcloud(w.recover(0, orders).Steps[0].Command)
	if plan := w.recover(0, orders, "--run", "--yes"); !plan.Recovered {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestTheSandboxCreatesNoKeyWhileItsAPIIsOff(t *testing.T) {
	w := withKey(t)
	w.request(http.MethodPost, w.ProjectAdmin+"v1/projects/acme-keys/services/cloudkms.googleapis.com:disable", "{}")
	for _, name := range []string{keyRings + "?keyRingId=other", keyRings + "/sql/cryptoKeys?cryptoKeyId=other"} {
		_, err := w.Call(t.Context(), scene.Caller{Principal: person}, http.MethodPost, w.KeyManagement+"v1/"+name, "{}")
		w.wantText(fmt.Sprint(err), "403")
	}
}
