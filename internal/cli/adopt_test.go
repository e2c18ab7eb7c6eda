package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
	"github.com/holdfast/holdfast/internal/service/gke/gkeclient"
)

// createFleet makes some of every kind, with defaults left to the server.
func (w world) createFleet() {
	w.Helper()
	w.createOrders()
	w.call("POST", "/orders/databases", `{name: shop}`)
	w.call("POST", "/orders/users", `{name: app, password: hunter2hunter2}`)
	w.call("POST", "/orders/users", `{name: ci@acme.iam, type: CLOUD_IAM_SERVICE_ACCOUNT}`)
	w.call("POST", "", `{name: legacy, databaseVersion: MYSQL_8_0, region: europe-west1, settings: {tier: db-g1-small,
		backupConfiguration: {enabled: true, startTime: "02:00"}, databaseFlags: [{name: slow_query_log, value: "on"}],
		ipConfiguration: {ipv4Enabled: false, privateNetwork: default}}}`)
	w.call("POST", "/legacy/databases", `{name: postgres, charset: latin1, collation: latin1_swedish_ci}`)
	w.call("POST", "/legacy/users", `{name: "re/ports", host: "10.%", password: hunter2hunter2, passwordPolicy: {enablePasswordVerification: true}}`)
	for _, cluster := range []string{
		`{name: auto, autopilot: {enabled: true}}`,
		`{name: apps, resourceLabels: {team: web}, releaseChannel: {channel: STABLE}, nodePools: [{name: web, initialNodeCount: 1,
			autoscaling: {enabled: true, maxNodeCount: 3}, config: {machineType: n2-standard-4, taints: [{key: web, value: only, effect: NO_SCHEDULE}]}}]}`,
	} {
		url := w.box.Container + "v1/projects/acme/locations/europe-west1-b/clusters"
		if _, err := w.box.Call(w.Context(), scene.Caller{Principal: "dev@example.com"}, "POST", url, "{cluster: "+cluster+"}"); err != nil {
			w.Fatal(err)
		}
	}
	w.advance(6 * time.Minute)
}

func (o outcome) column(field string) (values []string) {
	o.Helper()
	for _, row := range o.rows() {
		values = append(values, fmt.Sprint(row[field]))
	}
	return values
}

func (o outcome) lists(field string, want ...string) {
	o.Helper()
	if difference := cmp.Diff(want, o.column(field)); difference != "" {
		o.Errorf("-want +got:\n%s", difference)
	}
}

func TestAdopt(t *testing.T) {
	w := newWorld(t)
	w.createFleet()
	sh := w.undeployed()
	everything := []string{"apps", "web", "auto", "legacy", "postgres", "re/ports", "root", "orders", "shop", "app", "ci@acme.iam", "postgres"}
	watching := sh.run(0, "adopt --project acme").omits("settings", "enforce")
	w.piping(watching.stdout).run(0, "plan - -o json").lists("name", everything...)

	declaring := sh.run(0, "adopt --project acme --spec").
		prints("tier: db-g1-small", "ipv4Enabled: false", "charset: latin1", "type: CLOUD_IAM_SERVICE_ACCOUNT", "channel: STABLE", "maxNodeCount: 3").
		omits("hunter2", "settingsVersion", "ZONAL", "PD_SSD", "dataDiskSizeGb", "zone:", "goog-", "COS_CONTAINERD", "version:", "UTF8", "{}")
	w.piping(declaring.stdout).run(0, "validate -").omits("warning")
	w.piping(declaring.stdout).run(0, "plan - -o json").lists("name", everything...)

	enforcing := strings.ReplaceAll(declaring.stdout, "mode: observe", "mode: enforce\nallow: [create, restart, upgrade]")
	w.piping(enforcing).run(0, "apply -")
	w.advance(65 * time.Minute) // Past one sweep.
	if inSync := strings.Count(w.run(0, "status").stdout, "in-sync"); inSync != len(everything) || w.stats()["apiWrites"] != 0.0 {
		t.Errorf("%d of %d are in sync, after %v writes", inSync, len(everything), w.stats()["apiWrites"])
	}

	sh.run(0, "adopt --project acme -o json sql/acme/orders/users/app sql/acme/orders/databases/postgres sql/acme/orders").
		lists("name", "app", "postgres", "orders", "shop", "ci@acme.iam", "postgres")
	sh.run(1, "adopt -o json sql/acme/nope sql/acme/orders/users/nope gke/acme/europe-west1-b/apps").
		warns("cannot read sql/acme/nope", "users/nope does not exist").lists("name", "apps", "web")
	sh.with(sqlclient.Variable, refusing(t)).run(1, "adopt --project acme -o json").warns("no entry").lists("name", "apps", "web", "auto")
	sh.run(1, "adopt --project other", orders).warns("--project does not name")
}

func TestScan(t *testing.T) {
	w := newWorld(t)
	w.createFleet()
	controller := scene.Caller{Principal: "controller@acme.iam.gserviceaccount.com"}
	for range 7 {
		if _, err := w.box.Call(w.Context(), controller, "PATCH", w.box.SQLAdmin+"v1/projects/acme/instances/orders", "{settings: {}}"); err != nil {
			t.Fatal(err)
		}
		w.advance(10 * time.Minute)
	}
	sh, before := w.undeployed(), w.stats()
	sh.run(0, "scan --project acme empty --project acme").
		prints("sql/acme/legacy  unprotected", "sql/acme/orders  backups-off", controller.Principal+" has made 7", "sql/acme/orders  unrecoverable", "5 findings among 4 instances and clusters in 2 projects")
	sh.with(gkeclient.Variable, refusing(t)).run(1, "scan --project acme -o json").
		prints(`"type": "churn"`, `"what": "the GKECluster list"`, `"disabled": []`).warns("acme: cannot read", "no entry")
	if difference := cmp.Diff(before, w.stats()); difference != "" {
		t.Errorf("a scan counted as the functions' work:\n%s", difference)
	}
	sh.run(1, "scan").warns("--project")
	sh.run(1, "scan --project Acme/x").warns("not a project's id")
}
