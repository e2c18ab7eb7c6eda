package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cli"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// commandLine runs holdfast against the sandbox. Its clock moves on whenever the command asks about operations.
// Each call to an API first passes through, which may hold it back by not calling send.
func (w *world) commandLine(ctx context.Context, through func(r *http.Request, send func()), stdin string, args ...string) (code int, stdout, stderr string) {
	env, step := w.Env(), 2*time.Minute
	if slices.Contains(args, "--incident") {
		// Each of its recoveries moves the clock under the others.
		step = 20 * time.Second
	}
	for _, name := range []string{"HOLDFAST_SQLADMIN_ENDPOINT", "HOLDFAST_CONTAINER_ENDPOINT"} {
		target, err := url.Parse(env[name])
		w.must(err)
		proxy := httputil.NewSingleHostReverseProxy(target)
		server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			if slices.Contains(args, "--run") && strings.Contains(r.URL.Path, "/operations") {
				w.must(w.Advance(w.t.Context(), step))
			}
			through(r, func() { proxy.ServeHTTP(reply, r) })
		}))
		defer server.Close()
		env[name] = server.URL + "/"
	}
	var out, notes strings.Builder
	code = cli.Run(ctx, args, cli.Process{Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &notes, Getenv: func(name string) string { return env[name] }})
	return code, out.String(), notes.String()
}

func unhindered(_ *http.Request, send func()) { send() }

// holdfast returns what the command printed, or for exit code 1 its error.
func (w *world) holdfast(wantCode int, args ...string) string { return w.piping("", wantCode, args...) }

func (w *world) piping(stdin string, wantCode int, args ...string) string {
	w.t.Helper()
	code, stdout, stderr := w.commandLine(w.t.Context(), unhindered, stdin, args...)
	if code != wantCode {
		w.t.Fatalf("holdfast %s: exit %d, want %d\n%s%s", strings.Join(args, " "), code, wantCode, stdout, stderr)
	}
	if code == 1 {
		return stderr
	}
	return stdout
}

func (w *world) recover(wantCode int, args ...string) (plan restore.Plan) {
	w.t.Helper()
	w.must(json.Unmarshal([]byte(w.holdfast(wantCode, append([]string{"recover", "-o", "json"}, args...)...)), &plan))
	w.advance(2 * time.Minute)
	return plan
}

// wantRefused runs recover, which must fail with these words and send nothing.
func (w *world) wantRefused(words string, args ...string) {
	w.t.Helper()
	before := len(w.SQL.Journal()) + len(w.GKE.Journal())
	if said := w.holdfast(1, append([]string{"recover"}, args...)...); !strings.Contains(said, words) {
		w.t.Errorf("recover %v said %q, want %q", args, said, words)
	}
	if sent := len(w.SQL.Journal()) + len(w.GKE.Journal()) - before; sent > 0 {
		w.t.Errorf("recover %v sent %d writes", args, sent)
	}
}

const (
	flagged      = "databaseFlags: [{name: max_connections, value: '200'}], maintenanceWindow: {day: 7, hour: 3}, "
	shopCluster  = "gke/acme-prod/europe-west1-b/shop"
	shopClusters = "v1/projects/acme-prod/locations/europe-west1-b/clusters"
)

// loss deletes something, and returns the arguments with which to recover it and a check that it is back.
type loss func(t *testing.T) (w *world, args []string, check func())

func lostInstance(t *testing.T) (*world, []string, func()) {
	w := withShop(t, retained+flagged+daily+", userLabels: {stale: a}, ipConfiguration: {authorizedNetworks: [{value: 192.0.2.0/24}]}")
	w.patch(person, "userLabels: {stale: null, team: shop}, ipConfiguration: {authorizedNetworks: []}")
	w.sql(person, http.MethodPost, "/orders/users", "{name: later, password: second}")
	w.apply(instanceDoc("orders", "mode: enforce, spec: {settings: {userLabels: {team: shop}}}"))
	w.apply(childDoc(cloudsql.Database, "shop", "mode: enforce"))
	before := w.status(orders).Live.Config["settings"].(object)
	w.delete(robot, "/orders/databases/shop")
	w.drop("/orders")
	return w, []string{orders, "--as", "orders-2"}, func() {
		w.wantDatabases("orders-2", "shop")
		w.wantState(orders+"-2", state.InSync)
		w.wantState(orders+"-2/databases/shop", state.InSync)
		after := w.status(orders + "-2").Live.Config["settings"].(object)
		if moved := slices.DeleteFunc(diff.Moved(before, after), func(path string) bool { return path == "locationPreference.zone" }); len(moved) > 0 {
			t.Errorf("these settings are not as they were: %v", moved)
		}
		if users := w.names("orders-2/users"); !slices.Equal(users, []string{"app", "later"}) {
			t.Errorf("its users are %v", users)
		}
	}
}

func lostDatabase(t *testing.T) (*world, []string, func()) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	return w, []string{shopDatabase, "--via", "gs://dumps"}, func() {
		w.wantDatabases("orders", "shop")
		if from := w.SQL.Imported(project, "orders", "shop"); from != "orders-restored-20270104-1246-shop" {
			t.Errorf("it was imported from %q", from)
		}
	}
}

// sabotagedInstance has a replica, and is opened up before it goes.
func sabotagedInstance(t *testing.T) (*world, []string, func()) {
	w := withShop(t, retained+withLogs+", deletionProtectionEnabled: true, "+office)
	w.addReplica("orders-ro", "orders")
	w.sabotage()
	w.drop("/orders-ro")
	w.drop("/orders")
	return w, []string{orders}, func() {
		w.wantAsItWas("orders")
		w.wantReplica("orders-ro", "orders")
	}
}

func lostUser(t *testing.T) (*world, []string, func()) {
	w := withShop(t, "")
	w.Secrets.Add(project, "app", "from the secret")
	w.apply(childDoc(cloudsql.User, "app", "passwordSecret: projects/acme-prod/secrets/app"))
	w.drop("/orders/users?name=app")
	return w, []string{orders + "/users/app"}, func() {
		w.wantState(orders+"/users/app", state.InSync)
		if got := w.SQL.Password(project, "orders", "app", ""); got != "from the secret" {
			t.Errorf("its password is %q", got)
		}
	}
}

// lostInGKE deletes a cluster that has two pools, or one of those.
func lostInGKE(ref, path string) loss {
	return func(t *testing.T) (*world, []string, func()) {
		w := newWorld(t)
		call := func(method, path, body string) {
			_, err := w.Call(t.Context(), scene.Caller{Principal: robot}, method, w.Container+shopClusters+path, body)
			w.must(err)
			w.advance(6 * time.Minute)
		}
		call(http.MethodPost, "", `{cluster: {name: shop, resourceLabels: {team: shop}, network: projects/host/global/networks/shared,
			masterAuthorizedNetworksConfig: {enabled: true, cidrBlocks: [{cidrBlock: 192.0.2.0/24}]}, nodePools: [
			{name: batch, initialNodeCount: 2, config: {spot: true, sandboxConfig: {type: GVISOR}}},
			{name: web, initialNodeCount: 3, autoscaling: {enabled: true, minNodeCount: 2, maxNodeCount: 5}, config: {machineType: e2-standard-4}}]}}`)
		members := []string{shopCluster, shopCluster + "/pools/batch", shopCluster + "/pools/web"}
		before := map[string]object{}
		for _, member := range members {
			before[member] = w.status(member).Live.Config
		}
		call(http.MethodDelete, path, "")
		return w, []string{ref}, func() {
			for _, member := range members {
				w.wantState(member, state.Unmanaged)
				if moved := diff.Moved(before[member], w.status(member).Live.Config); len(moved) > 0 || w.status(member).Suspended != "" {
					t.Errorf("%s is not as it was in %v", member, moved)
				}
			}
		}
	}
}

var losses = map[string]loss{
	"an instance": lostInstance, "a sabotaged instance": sabotagedInstance, "a database": lostDatabase, "a user": lostUser,
	"a pool": lostInGKE(shopCluster+"/pools/web", "/shop/nodePools/web"), "a cluster": lostInGKE(shopCluster, "/shop"),
}

func TestEachKindComesBackWhereverRecoverIsKilled(t *testing.T) {
	skipIfShort(t, "killing recover")
	for name, lose := range losses {
		// play kills the command at its nth call, before or after that is sent, and runs it again. It returns the first run's methods.
		play := func(t *testing.T, n int, sent bool) (methods []string) {
			w, args, check := lose(t)
			args = append([]string{"recover", "--run", "--yes"}, args...)
			earlier := len(w.SQL.Journal()) + len(w.GKE.Journal())
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			code, _, said := w.commandLine(ctx, func(r *http.Request, send func()) {
				if methods = append(methods, r.Method); len(methods) != n || sent {
					send()
				}
				if len(methods) == n {
					kill()
				}
			}, "", args...)
			if (code == 0) != (n == 0) {
				t.Fatalf("exit %d: %s", code, said)
			}
			w.holdfast(0, args...)
			w.advance(5 * time.Minute)
			check()
			w.wantOpen()
			w.wantWrites(0)
			w.wantEachWriteOnce(earlier)
			return methods
		}
		t.Run(name, func(t *testing.T) {
			methods := play(t, 0, false)
			kills := map[string]func(*testing.T){}
			for i, method := range methods {
				// The records are changed before the first write, and between the last few reads.
				if method != http.MethodGet || i >= len(methods)-4 && methods[i-1] == http.MethodGet {
					kills[fmt.Sprint("before call ", i+1)] = func(t *testing.T) { play(t, i+1, false) }
				}
				if method != http.MethodGet {
					kills[fmt.Sprint("after call ", i+1)] = func(t *testing.T) { play(t, i+1, true) }
				}
			}
			overlap(t, kills) // recover sleeps between its polls
		})
	}
}

// wantEachWriteOnce checks the accepted writes after the earlier ones: none deletes, and none is repeated.
func (w *world) wantEachWriteOnce(earlier int) {
	w.t.Helper()
	writes := slices.Concat(w.SQL.Journal(), w.GKE.Journal())
	seen := map[string]bool{}
	for _, write := range writes[earlier:] {
		call := write.Call + string(write.Body)
		if strings.Contains(strings.ToLower(write.Call), "delete") || seen[call] {
			w.t.Errorf("recover sent %s", call)
		}
		seen[call] = write.Status == http.StatusOK
	}
}

func TestRecoverWritesOverNothing(t *testing.T) {
	w := withShop(t, retained+daily)
	w.wantRefused("has not been deleted", orders, "--run", "--yes")
	w.create("ledger", "")
	w.drop("/orders/users?name=app")
	w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: theirs}")
	for _, said := range []string{"exists again", "holdfast alerts resolve " + w.deletionOf(orders+"/users/app").Key + " --only"} {
		w.wantRefused(said, orders+"/users/app", "--deleted", "--run", "--yes")
	}
	w.drop("/orders")
	w.wantRefused("sql/acme-prod/ledger exists", orders, "--run", "--yes", "--as", "ledger")
	w.wantRefused("no terminal", orders, "--run")
	w.wantRefused("name alone", orders, "--as", "sql/acme-prod/other")
	w.wantRefused("no deletion of", "sql/acme-prod/odrers")

	// Terraform has made an empty one under the old name, and somebody else has taken the usual new one.
	usual := path.Base(w.deletionOf(orders).Deletion.Recovery.Target)
	w.create("orders", "")
	w.create(usual, "")
	if plan := w.recover(0, orders, "--run", "--yes"); path.Base(plan.Target) != usual+"-2" {
		t.Errorf("it restored to %s", plan.Target)
	}
	w.wantDatabases(usual+"-2", "shop")
	w.wantDatabases(usual)
	w.wantDatabases("orders")
}

func TestRecoverFinishesWhatTheAlertsCommandBegan(t *testing.T) {
	w := withShop(t, retained+flagged+daily)
	w.drop("/orders")
	plan := w.recover(0, orders)
	if alert := w.deletionOf(orders); plan.Steps[0].Command != alert.Command || plan.RestoresTo != alert.Deletion.Recovery.RestoresTo {
		t.Errorf("the alert says %+v, and recover %+v", alert.Deletion.Recovery, plan)
	}
	w.gcloud(plan.Steps[0].Command)
	earlier := len(w.SQL.Journal())
	w.recover(0, orders, "--run", "--yes")
	if writes := w.SQL.Journal()[earlier:]; len(writes) != 2 || writes[1].Call != "backupRuns.create" || !strings.Contains(string(writes[0].Body), "max_connections") {
		t.Errorf("it sent %+v", writes)
	}
	w.wantOpen()
}

func TestRecoverNeedsNoDeploymentToTellTheWay(t *testing.T) {
	w := withShop(t, retained+withLogs)
	w.delete(robot, "/orders/databases/shop")
	w.drop("/orders")
	env := w.Env()
	delete(env, "HOLDFAST_PROJECT")
	var out strings.Builder
	code := cli.Run(t.Context(), []string{"recover", orders}, cli.Process{Stdout: &out, Stderr: io.Discard, Getenv: func(name string) string { return env[name] }})
	if command := w.deletionOf(orders).Command; code != 0 || !strings.Contains(out.String(), command) {
		t.Errorf("exit %d, without %s:\n%s", code, command, &out)
	}
}

func TestACopyUnderTheAlertsNameIsContinuedOnlyIfItIsKnownToBeOfTheSource(t *testing.T) {
	for name, test := range map[string]struct {
		source    string
		earlier   time.Duration
		unlogged  bool
		continued bool
	}{
		"the alert's clone":     {source: "orders", continued: true},
		"a slightly older one":  {source: "orders", earlier: time.Minute, continued: true},
		"one from long before":  {source: "orders", earlier: time.Hour},
		"another instance's":    {source: "billing"},
		"one that left no word": {source: "orders", unlogged: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, withLogs)
			w.create("billing", withLogs)
			w.advance(26 * time.Hour)
			w.drop("/orders/databases/shop")
			way := w.deletionOf(shopDatabase).Deletion.Recovery
			point := way.RestoresTo.Add(-test.earlier)
			clone := func() {
				w.sql(person, http.MethodPost, "/"+test.source+"/clone",
					fmt.Sprintf("{cloneContext: {destinationInstanceName: %s, pointInTime: '%s'}}", path.Base(way.Target), point.Format(time.RFC3339)))
			}
			if test.unlogged {
				w.losingEntries(clone)
			} else {
				clone()
			}
			plan := w.recover(0, shopDatabase)
			if (plan.Target == way.Target) != test.continued || test.continued && !plan.RestoresTo.Equal(point) {
				t.Errorf("it goes to %s, as of %s", plan.Target, plan.RestoresTo)
			}
		})
	}
}

func TestARestoreThatFailsIsLeftAndSaid(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		return &fakeapi.Fault{FailOperation: r.Method == http.MethodPost}
	})
	w.holdfast(1, "recover", orders, "--run", "--yes")
	w.SQL.SetFault(nil)
	w.wantRefused("has failed to start", orders, "--run", "--yes", "--as", "orders")
	if w.deletionOf(orders).Resolved {
		t.Fatal("a failed copy resolved the alert")
	}
	plan := w.recover(0, orders, "--run", "--yes")
	w.wantText(strings.Join(plan.Warnings, " "), orders+" is an earlier copy that failed")
	w.wantDatabases(path.Base(plan.Target), "shop")
	if !w.deletionOf(orders).Resolved {
		t.Error("its alert is open")
	}
}

func TestRecoverLeavesProtectionOn(t *testing.T) {
	w := withShop(t, retained+daily+", deletionProtectionEnabled: true")
	w.patch(robot, "deletionProtectionEnabled: false")
	w.drop("/orders")
	w.recover(0, orders, "--run", "--yes", "--as", "orders-2")
	if settings := w.status(orders + "-2").Live.Config["settings"].(object); settings["deletionProtectionEnabled"] != true {
		t.Error("it switched off the protection that the backup brought back")
	}
	w.wantOpen()
}
