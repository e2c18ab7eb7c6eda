package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

const openToAll = "ipConfiguration: {ipv4Enabled: true, authorizedNetworks: [{value: 0.0.0.0/0}]}"

// wantRiskPaged returns the one critical alert on a risky change that is open.
func (w *world) wantRiskPaged() *state.Alert {
	w.t.Helper()
	pages := slices.DeleteFunc(w.alertsOf(state.RiskyChange), func(a *state.Alert) bool { return a.Resolved || a.Severity != state.Critical })
	if len(pages) != 1 {
		w.t.Fatalf("%d risky changes have a page open, want 1", len(pages))
	}
	return pages[0]
}

func TestEndingAHoldAcceptsNobodysRiskyChange(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.holdfast(0, "hold", orders, "--for", "1h", "--by", robot)
	w.patch(person, openToAll)
	w.advance(5 * time.Minute)
	_, out, _ := w.commandLine(t.Context(), unhindered, "", "release", orders)
	w.advance(5 * time.Minute)
	if w.wantRiskPaged(); !strings.Contains(out, "release it again") {
		t.Errorf("release says: %s", out)
	}
	w.holdfast(0, "release", orders)
	w.advance(5 * time.Minute)
	w.wantOpen()
}

func TestAWarningThatTurnsCriticalLeavesItsBatch(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.create("scratch", "userLabels: {env: dev}")
	w.delete(person, "/scratch")
	w.patch(person, keeping(10))
	w.patch(person, keeping(3))
	w.advance(5 * time.Minute)
	w.holdfast(0, "alerts", "resolve", w.alertsOf(state.UnexpectedDeletion)[0].Key)
	w.advance(5 * time.Minute)
	if page := w.wantRiskPaged(); page.IncidentKey() != page.Key {
		t.Errorf("the page is in the incident %s", page.IncidentKey())
	}
}

func TestWideningAnOpeningToEveryonePages(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.holdfast(0, "hold", orders, "--for", "1h", "--by", robot)
	w.patch(robot, "ipConfiguration: {ipv4Enabled: true, authorizedNetworks: [{value: 34.0.0.0/7}]}")
	w.advance(5 * time.Minute)
	w.patch(person, openToAll)
	w.advance(5 * time.Minute)
	if page := w.wantRiskPaged(); page.Principal != person {
		t.Errorf("the page blames %q", page.Principal)
	}
}

func TestAnOpeningPagesOnceItsInstanceBecomesProduction(t *testing.T) {
	w := withSafeguards(t, "staging")
	w.patch(person, openToAll)
	w.advance(15 * time.Minute)
	w.patch(person, "userLabels: {env: prod}")
	w.advance(5 * time.Minute)
	w.wantRiskPaged()
}

func TestAPlanDoesNotPassOffAPromotedReplicaAsOne(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.sql(person, http.MethodPost, "", "{name: ro, masterInstanceName: orders, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680}}")
	w.advance(10 * time.Minute)
	w.sql(person, http.MethodPost, "/ro/promoteReplica", "")
	w.advance(10 * time.Minute)
	const plan = `{"format_version": "1.2", "planned_values": {}, "resource_changes": [{"address": "google_sql_database_instance.ro", "mode": "managed",
		"type": "google_sql_database_instance", "change": {"actions": ["delete"], "before": {"project": "acme-prod", "name": "ro", "master_instance_name": "orders"}}}]}`
	if code, _, notes := w.commandLine(t.Context(), unhindered, plan, "expect-deletion", "--plan", "-", "--for", "1h"); code != 1 || !strings.Contains(notes, "--including") {
		t.Errorf("exit %d: %s", code, notes)
	}
}

func TestDeletingACloneThatAloneHasADroppedDatabasePages(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.addDatabase("shop")
	w.sql(person, http.MethodPost, "/orders/clone", "{cloneContext: {destinationInstanceName: copy}}")
	w.advance(20 * time.Minute)
	w.delete(robot, "/orders/databases/shop")
	w.advance(15 * time.Minute)
	w.delete(person, "/copy")
	w.advance(5 * time.Minute)
	w.wantSeverity(w.deletionOf("sql/acme-prod/copy"), state.Critical)
}

func TestChatHearsOfALateWarningOnProduction(t *testing.T) {
	w := newWired(t, "")
	w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: x}")
	w.create("scratch", "userLabels: {env: dev}")
	w.delete(robot, "/scratch")
	w.advance(6 * time.Minute)
	w.delete(robot, "/orders/users?name=app")
	w.advance(10 * time.Minute)
	w.wantHeard(w.slack, "scratch", "users/app")
}

func TestAChangeOfLabelsIsNotBlamedForOpeningACluster(t *testing.T) {
	w := newWorld(t)
	w.createCluster("nodePools: [" + webPool + "], masterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 192.0.2.0/24}]}")
	w.losingEntries(func() {
		w.gke(person, http.MethodPut, appsURL, "{update: {desiredMasterAuthorizedNetworksConfig: {enabled: false}}}")
		w.advance(10 * time.Minute)
	})
	w.relabel("a: b")
	w.advance(10 * time.Minute)
	if page := w.wantRiskPaged(); page.Principal != "" {
		t.Errorf("the page blames %q", page.Principal)
	}
}

func TestThePageForMassRemovalOfProtectionEndsWhenAllOfItIsBack(t *testing.T) {
	w := newWorld(t)
	fleet := w.seedInstances(project, "db", 3, true)
	protect := func(instances []string, on bool) *state.Alert {
		w.each(robot, http.MethodPatch, instances, "", fmt.Sprintf("{settings: {deletionProtectionEnabled: %t}}", on))
		w.advance(5 * time.Minute)
		return w.alertsOf(state.MassDeletion)[0]
	}
	w.wantSeverity(protect(fleet, false), state.Critical)
	if protect(fleet[:2], true).Resolved {
		t.Error("the page ended while one instance was unprotected")
	}
	protect(fleet[2:], true)
	w.wantOpen()
}

func TestMendingHalfOfAnAcceptedRiskyChangePagesNobody(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.patch(person, openToAll+", "+keeping(3))
	w.advance(5 * time.Minute)
	w.holdfast(0, "alerts", "resolve", w.wantRiskPaged().Key)
	w.patch(person, keeping(14))
	w.advance(5 * time.Minute)
	w.wantOpen()

	w.patch(person, "ipConfiguration: {authorizedNetworks: []}")
	w.patch(person, openToAll)
	w.wantRiskPaged()
}

func TestACallerCannotBeNamedByAPattern(t *testing.T) {
	w := newWorld(t)
	for _, command := range []string{"hold", "expect-deletion"} {
		if said := w.holdfast(1, command, orders, "--for", "1h", "--by", "*@example.com"); !strings.Contains(said, "pattern") {
			t.Errorf("%s says: %s", command, said)
		}
	}
}
