package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cli"
	"github.com/holdfast/holdfast/internal/cli/command"
	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/tools/replay"
	"github.com/holdfast/holdfast/internal/tools/ui"
)

const (
	developer  = "dev@example.com"
	controller = "controller@acme-ci.iam.gserviceaccount.com"
	cleanup    = "cleanup@acme-ci.iam.gserviceaccount.com"
	hostile    = `"'><img src=x onerror=alert(1)>&amp;<script>alert(2)`
)

var start = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// export is an audit log in JSON Lines.
type export struct{ strings.Builder }

func (e *export) add(minute int, principal, method, project, instance, request string) {
	fmt.Fprintf(e, `{"insertId":"%[1]d","timestamp":%[2]q,"logName":"projects/%[3]s/logs/cloudaudit.googleapis.com%%2Factivity",`+
		`"operation":{"id":"op-%[1]d","first":true,"last":true},"resource":{"labels":{"project_id":%[3]q,"database_id":"%[3]s:%[4]s"}},`+
		`"protoPayload":{"serviceName":"cloudsql.googleapis.com","methodName":"cloudsql.%[5]s","authenticationInfo":{"principalEmail":%[6]q},"request":{%[7]s}}}`+"\n",
		e.Len(), start.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339), project, instance, method, principal, request)
}

// incident is a log in which a password is reset every ten minutes, and hides a deletion.
func incident(resets int) *export {
	e := &export{}
	for i := range resets {
		e.add(600+10*i, controller, "users.update", "acme-prod", "orders", `"name":"app","body":{"name":"app","password":"x"}`)
	}
	for i, instance := range []string{"orders", "billing", "search", "billing", "reports", "orders", "search"} {
		e.add(i*i*resets/5, developer, "instances.update", "acme-prod", instance, "")
	}
	e.add(30, developer, "instances.create", "acme-dev", "scratch", "")
	e.add(7*resets, cleanup, "databases.delete", "acme-prod", "orders", `"database":"shop"`)
	return e
}

// replayed writes the log's page, and returns its path.
func replayed(t *testing.T, e *export) string {
	t.Helper()
	log := replay.New(replay.Options{})
	must(t, log.Read("audit.jsonl", strings.NewReader(e.String())))
	file, err := os.Create(filepath.Join(t.TempDir(), "replay.html"))
	must(t, err)
	must(t, ui.WriteReplay(file, []string{"audit.jsonl"}, log.Classify()))
	must(t, file.Close())
	return file.Name()
}

func serve(t *testing.T, store ui.Store, now func() time.Time) string {
	server := httptest.NewServer(ui.Server{Name: "Sandbox", Connect: func(ctx context.Context, read func(context.Context, ui.Store, time.Time) error) error {
		return read(ctx, store, now())
	}})
	t.Cleanup(server.Close)
	return server.URL
}

// world is a sandbox whose pages are served at url.
type world struct {
	*testing.T
	box *scene.Scene
	url string
}

func newWorld(t *testing.T) world {
	box, err := scene.Start(t.Context(), sandbox.Options{})
	must(t, err)
	t.Cleanup(box.Close)
	pages, err := connect.ServeSandboxPages(box.Env())
	must(t, err)
	t.Cleanup(func() { pages.Close() })
	return world{t, box, strings.TrimSuffix(pages.URL, "/")}
}

func (w world) wait(minutes time.Duration) {
	must(w.T, w.box.Advance(w.Context(), minutes*time.Minute))
}

func (w world) sql(principal, method, path, body string) {
	w.Helper()
	_, err := w.box.Call(w.Context(), scene.Caller{Principal: principal}, method, w.box.SQLAdmin+"v1/projects/"+path, body)
	must(w.T, err)
}

// holdfast runs a command against the sandbox, and returns what it prints.
func (w world) holdfast(args ...string) string {
	var stdout strings.Builder
	env := w.box.Env()
	cli.Run(w.Context(), args, command.Process{Stdout: &stdout, Stderr: io.Discard, Getenv: func(name string) string { return env[name] }})
	return stdout.String()
}

func (w world) create(project, name, settings string) {
	w.Helper()
	w.sql(developer, "POST", project+"/instances", "{name: "+name+", region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680, "+settings+"}}")
}

// troubledFleet has a deletion, churn, a repair and differences that wait, among resources that are fine.
func troubledFleet(t *testing.T) world {
	w := newWorld(t)
	for _, name := range []string{"acme-prod/orders", "acme-prod/billing", "acme-prod/search", "acme-prod/accounts", "acme-prod/reports", "acme-dev/scratch"} {
		project, instance, _ := strings.Cut(name, "/")
		w.sql(developer, "POST", project+"/instances", "{name: "+instance+", region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680, "+
			"userLabels: {team: shop}, deletionProtectionEnabled: true, retainBackupsOnDelete: true, backupConfiguration: {enabled: true, startTime: '13:00'}}}")
	}
	_, err := w.box.Call(t.Context(), scene.Caller{Principal: developer}, "POST",
		w.box.Container+"v1/projects/acme-prod/locations/europe-west1/clusters", "{cluster: {name: apps, initialNodeCount: 1}}")
	must(t, err)
	w.wait(6)
	must(t, w.box.Apply(t.Context(), `
- {kind: SQLInstance, project: acme-prod, name: orders}
- {kind: SQLInstance, project: acme-prod, name: search}
- {kind: SQLInstance, project: acme-prod, name: billing, mode: enforce, spec: {settings: {tier: db-custom-2-7680}}}
- {kind: SQLInstance, project: acme-prod, name: accounts, mode: enforce, spec: {settings: {userLabels: {team: shop}}}}
- {kind: SQLInstance, project: acme-prod, name: reports, spec: {region: europe-west4}}
- {kind: GKECluster, project: acme-prod, location: europe-west1, name: apps}`))
	w.wait(30)
	w.sql(cleanup, "PATCH", "acme-prod/instances/accounts", "{settings: {userLabels: {team: unknown}}}")
	w.wait(50)
	w.sql(developer, "PATCH", "acme-prod/instances/billing", "{settings: {tier: db-custom-8-30720}}")
	for range 10 {
		w.sql(controller, "PATCH", "acme-prod/instances/search", "{}")
		w.wait(10)
	}
	w.sql(cleanup, "PATCH", "acme-prod/instances/orders", "{settings: {deletionProtectionEnabled: false}}")
	w.wait(6)
	w.sql(cleanup, "DELETE", "acme-prod/instances/orders", "")
	w.wait(6)
	return w
}
