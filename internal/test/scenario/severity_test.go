package scenario

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// A risky change pages in production and is a warning elsewhere.
var riskIn = map[string]state.Severity{"prod": state.Critical, "dev": state.Warning}

func (w *world) wantRisk(want state.Severity) {
	w.t.Helper()
	alert := w.wantOpen(state.RiskyChange)
	w.wantSeverity(alert, want)
	if (alert.NotPaged == "") != (want == state.Critical) {
		w.t.Errorf("%q is %s, and its reason for not paging is %q", alert.Summary, alert.Severity, alert.NotPaged)
	}
}

func TestLosingASafeguardOfAnInstancePagesOnlyInProduction(t *testing.T) {
	logs := func(days int) string {
		return fmt.Sprintf("backupConfiguration: {enabled: true, pointInTimeRecoveryEnabled: true, transactionLogRetentionDays: %d}", days)
	}
	final := func(days int) string {
		return fmt.Sprintf("finalBackupConfig: {enabled: true, retentionDays: %d}", days)
	}
	for name, c := range map[string]struct {
		before, after string
		small         bool
	}{
		"required SSL":             {"ipConfiguration: {sslMode: ENCRYPTED_ONLY}", "ipConfiguration: {sslMode: ALLOW_UNENCRYPTED_AND_ENCRYPTED}", false},
		"daily backups":            {daily, noBackups, false},
		"point-in-time recovery":   {withLogs, "backupConfiguration: {pointInTimeRecoveryEnabled: false}", false},
		"retained backups":         {"retainBackupsOnDelete: true", "retainBackupsOnDelete: false", false},
		"the final backup":         {final(30), "finalBackupConfig: {enabled: false}", false},
		"most days of logs":        {logs(6), logs(2), false},
		"half the days of logs":    {logs(6), logs(3), true},
		"most of the final backup": {final(30), final(14), false},
		"half of the final backup": {final(30), final(15), true},
	} {
		for env, want := range riskIn {
			if c.small {
				want = state.Warning
			}
			t.Run(name+" in "+env, func(t *testing.T) {
				w := newWorld(t)
				w.create("orders", "userLabels: {env: "+env+"}, "+c.before)
				w.alter(c.after)
				w.wantRisk(want)
			})
		}
	}
}

func TestLosingASafeguardOfAClusterPagesOnlyInProduction(t *testing.T) {
	const office = "masterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 192.0.2.0/24}]}"
	for name, c := range map[string]struct{ before, method, path, body string }{
		"opened":                 {office, http.MethodPut, "", "{update: {desiredMasterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 0.0.0.0/0}]}}}"},
		"no authorized networks": {office, http.MethodPut, "", "{update: {desiredMasterAuthorizedNetworksConfig: {enabled: false}}}"},
		"a public endpoint": {
			office + ", controlPlaneEndpointsConfig: {ipEndpointsConfig: {enabled: true, enablePublicEndpoint: false}}", http.MethodPut, "",
			"{update: {desiredControlPlaneEndpointsConfig: {ipEndpointsConfig: {enablePublicEndpoint: true}}}}",
		},
		"legacy ABAC": {office, http.MethodPost, ":setLegacyAbac", "{enabled: true}"},
	} {
		for env, want := range riskIn {
			t.Run(name+" in "+env, func(t *testing.T) {
				w := newWorld(t)
				w.createCluster("resourceLabels: {env: " + env + "}, nodePools: [" + webPool + "], " + c.before)
				w.gke(person, c.method, appsURL+c.path, c.body)
				w.advance(10 * time.Minute)
				w.wantRisk(want)
			})
		}
	}
}

// Whatever its parent's label says, naming a resource makes it critical, so this row has no normal case.
func TestAReplicaUserOrPoolPagesOnlyIfItIsItselfNamed(t *testing.T) {
	const reader, batch = "sql/acme-prod/reader", apps + "/pools/batch"
	for name, c := range map[string]struct {
		documents string
		pages     bool
	}{
		"declared":        {"[" + instanceDoc("reader", "") + ", " + childDoc("SQLUser", "app", "") + ", " + poolDoc("batch", "") + "]", true},
		"matched":         {"{kind: Config, critical: [" + reader + ", 'sql/*/*/users/app', 'gke/*/*/*/pools/batch']}", true},
		"only its parent": {"[" + instanceDoc("orders", "") + ", " + clusterDoc("") + "]", false},
	} {
		for env := range riskIn {
			t.Run(name+" in "+env, func(t *testing.T) {
				w := newWorld(t)
				labels := "{env: " + env + "}"
				w.create("orders", "userLabels: "+labels)
				w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: x}")
				w.advance(time.Minute)
				w.sql(person, http.MethodPost, "", "{name: reader, masterInstanceName: orders, region: europe-west1, databaseVersion: POSTGRES_15, "+
					"settings: {tier: db-custom-2-7680, userLabels: "+labels+"}}")
				w.createCluster("resourceLabels: " + labels + ", nodePools: [" + webPool + ", {name: batch, initialNodeCount: 1}]")
				w.apply(c.documents)
				w.advance(10 * time.Minute)
				reason := "Not paged"
				if c.pages {
					reason = ""
				}
				w.delete(robot, "/reader")
				w.wantGraded(reader, reason)
				w.delete(robot, "/orders/users?name=app")
				w.wantGraded(app, reason)
				w.gke(person, http.MethodDelete, appsURL+"/nodePools/batch", "")
				w.wantGraded(batch, reason)
			})
		}
	}
}
