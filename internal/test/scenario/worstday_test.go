package scenario

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// worstDay has so many protected primaries opened up and deleted. It returns the key of the mass deletion.
func (w *world) worstDay(count int, more func()) (names []string, key string) {
	var paths []string
	for i := range count {
		names, paths = append(names, fmt.Sprint("db", i)), append(paths, fmt.Sprint(project, "/instances/db", i))
		w.sql(person, http.MethodPost, "", fmt.Sprintf("{name: db%d, region: europe-west1, databaseVersion: POSTGRES_15, "+
			"settings: {tier: db-custom-2-7680, deletionProtectionEnabled: true, %s, %s}}", i, retained+daily, office))
	}
	w.advance(5 * time.Minute)
	w.each(person, http.MethodPost, paths, "/databases", "{name: shop}")
	w.advance(40 * time.Minute)
	more()
	w.each(robot, http.MethodPatch, paths, "", "{settings: {deletionProtectionEnabled: false, ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}}}")
	w.each(robot, http.MethodDelete, paths, "/databases/shop", "")
	w.each(robot, http.MethodDelete, paths, "", "")
	w.advance(5 * time.Minute)
	return names, w.alertsOf(state.MassDeletion)[0].Key
}

func (w *world) recoverIncident(wantCode int, key string, more ...string) (plans []restore.Plan) {
	w.t.Helper()
	code, out, said := w.commandLine(w.t.Context(), unhindered, "", append([]string{"recover", "-o", "json", "--incident", key}, more...)...)
	if code != wantCode {
		w.t.Fatalf("exit %d, want %d:\n%s%s", code, wantCode, out, said)
	}
	w.must(json.Unmarshal([]byte(out), &plans))
	w.advance(2 * time.Minute)
	return plans
}

func TestOneCommandBringsAnIncidentBack(t *testing.T) {
	w := newWorld(t)
	names, key := w.worstDay(4, func() {
		w.create("scratch", "")
		w.create("stays", daily)
		w.addReplica("db0-ro", "db0")
		w.addReplica("db0-ro-ro", "db0-ro")
		w.addReplica("stays-ro", "stays")
		w.advance(time.Hour)
		for _, name := range []string{"db0-ro-ro", "db0-ro", "stays-ro", "scratch"} {
			w.drop("/" + name)
		}
	})
	earlier := len(w.SQL.Journal())
	w.wantText(w.holdfast(2, "recover", "--incident", w.deletionOf("sql/acme-prod/db1").Key), "db3", "scratch", "The replica sql/acme-prod/db0-ro-ro", "0.0.0.0/0", key)
	if len(w.SQL.Journal()) > earlier {
		t.Fatal("the preview wrote")
	}

	// One failure stops no other.
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/db2") {
			return &fakeapi.Fault{Status: http.StatusBadRequest}
		}
		return nil
	})
	for _, plan := range w.recoverIncident(1, key, "--run", "--yes") {
		if name := path.Base(plan.Resource); plan.Recovered == (name == "db2" || name == "scratch") || (plan.Error != "") != (name == "db2") {
			t.Errorf("%s: recovered is %v, and the error %q", name, plan.Recovered, plan.Error)
		}
	}
	if w.alertsOf(state.MassDeletion)[0].Resolved {
		t.Fatal("the incident is resolved too soon")
	}
	w.SQL.SetFault(nil)
	w.recoverIncident(2, key, "--run", "--yes")
	for _, name := range names {
		w.wantAsItWas(name)
		w.wantDatabases(name, "shop")
	}
	w.wantReplica("db0-ro", "db0")
	w.wantReplica("db0-ro-ro", "db0-ro")
	w.wantReplica("stays-ro", "stays")
	w.advance(time.Hour)
	w.wantSays(w.wantOpen(state.UnexpectedDeletion), "scratch")

	earlier = len(w.SQL.Journal())
	if w.recoverIncident(2, key, "--run", "--yes"); len(w.SQL.Journal()) > earlier {
		t.Error("a third run wrote")
	}
}

func TestTheNearestDeadlineGoesFirst(t *testing.T) {
	w := newWorld(t)
	for i, days := range []int{30, 2, 9} {
		w.create(fmt.Sprint("db", i), fmt.Sprintf("finalBackupConfig: {enabled: true, retentionDays: %d}", days))
	}
	w.advance(time.Hour)
	w.each(robot, http.MethodDelete, []string{project + "/instances/db0", project + "/instances/db1", project + "/instances/db2"}, "", "")
	earlier := len(w.SQL.Journal())
	// The deletions have not ended yet.
	w.recoverIncident(0, w.alertsOf(state.MassDeletion)[0].Key, "--run", "--yes", "--parallel", "1")
	var order []string
	for _, write := range w.SQL.Journal()[earlier:] {
		if write.Call == "instances.restoreBackup" {
			order = append(order, write.Instance)
		}
	}
	if !slices.Equal(order, []string{"db1", "db2", "db0"}) {
		t.Errorf("they were restored in the order %v", order)
	}
	w.wantOpen()
}

func TestAnIncidentsKeyIsChecked(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	key := w.deletionOf(orders).Key
	w.wantRefused("no alert has the key", "--incident", key+"x")
	w.wantRefused("put --incident before it", key)
	w.wantRefused("either a REF", orders, "--incident", key)
	w.wantRefused("does not go with", "--incident", key, "--as", "other")
	w.wantRefused("no terminal", "--incident", key, "--run")
	if plans := w.recoverIncident(0, key, "--run", "--yes"); len(plans) != 1 || !plans[0].Recovered {
		t.Errorf("a lone alert gave %+v", plans)
	}
}

func TestAReplicaComesBackWhereAndAsItWas(t *testing.T) {
	w := newWorld(t)
	const settings = "databaseVersion: POSTGRES_16, settings: {tier: db-custom-2-7680, edition: ENTERPRISE, "
	w.sql(person, http.MethodPost, "", "{name: orders, region: europe-west1, "+settings+finalBackup+daily+"}}")
	w.advance(5 * time.Minute)
	w.sql(person, http.MethodPost, "", "{name: orders-dr, region: europe-west4, masterInstanceName: orders, "+settings+"}}")
	w.advance(time.Hour)
	w.drop("/orders-dr")
	w.drop("/orders")

	w.refusing("/instances")
	w.wantText(w.holdfast(1, "recover", orders, "--run", "--yes"), "orders-dr is not back", "holdfast recover --incident")
	w.SQL.SetFault(nil)
	w.wantText(w.piping(`{"version": 4, "terraform_version": "1.9.0", "resources": []}`, 2, "recover", orders+"-dr", "--terraform", "-"), "--run --terraform -")
	command := w.recover(2, orders+"-dr").ByHand[0].Command
	w.holdfast(0, append(strings.Fields(command)[1:], "--yes")...)
	if w.wantReplica("orders-dr", "orders"); w.instance("orders-dr")["region"] != "europe-west4" {
		t.Errorf("it is in %v", w.instance("orders-dr")["region"])
	}
	w.advance(5 * time.Minute)
	w.wantOpen()
}

func TestAnIncidentEndsWithItsLastRecoveryAndIsNotMistakenForALaterOne(t *testing.T) {
	w := newWorld(t)
	names, key := w.worstDay(3, func() {})
	for _, name := range names {
		w.recover(0, "sql/acme-prod/"+name, "--run", "--yes")
	}
	w.wantOpen()
	w.advance(time.Hour)
	w.sql(person, http.MethodPatch, "/db0", "{settings: {deletionProtectionEnabled: false}}")
	w.advance(time.Minute)
	w.delete(person, "/db0")
	w.advance(5 * time.Minute)
	for _, plan := range w.recoverIncident(1, key, "--run", "--yes") {
		if lostAgain := path.Base(plan.Resource) == "db0"; plan.Recovered == lostAgain || strings.Contains(plan.Error, "deleted again") != lostAgain {
			t.Errorf("%s: recovered is %v, and the error %q", plan.Resource, plan.Recovered, plan.Error)
		}
	}
}

func TestAnIncidentThatWasClosedByHandIsStillRecovered(t *testing.T) {
	w := newWorld(t)
	_, key := w.worstDay(3, func() {})
	w.holdfast(0, "alerts", "resolve", w.deletionOf("sql/acme-prod/db0").Key, "--only", "--reason", "this one was meant")
	w.holdfast(0, "alerts", "resolve", key, "--reason", "seen")
	said := w.commandOutput("recover", "--incident", key, "--run", "--yes")
	w.wantText(said, "Left out", "sql/acme-prod/db0", "this one was meant")
	if strings.Contains(said, "Of this incident's losses, all") {
		t.Errorf("it claims too much:\n%s", said)
	}
	w.advance(2 * time.Minute)
	w.wantDatabases("db1", "shop")
	w.wantDatabases("db2", "shop")
	w.wantState("sql/acme-prod/db0", state.Deleted)
}

func TestAnIncidentsRecoveryNamesWhatItLeavesOutAsTidyingUp(t *testing.T) {
	w := newWorld(t)
	_, key := w.worstDay(3, func() {
		w.sql(robot, http.MethodPost, "", "{name: trial, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-g1-small, userLabels: {env: blue}}}")
		w.advance(5 * time.Minute)
		w.delete(robot, "/trial")
	})
	w.wantText(w.commandOutput("recover", "--incident", key), "Left out", "sql/acme-prod/trial (its caller made it less than a day before)")
}

func TestAnIncidentOfTidyingUpAloneHasNothingToRecover(t *testing.T) {
	w := newWorld(t)
	names := []string{"one", "two", "three"}
	for _, name := range names {
		w.create(name, "userLabels: {env: blue}")
	}
	for _, name := range names {
		w.delete(person, "/"+name)
	}
	key := w.alertsOf(state.MassDeletion)[0].Key
	w.wantText(w.holdfast(0, "recover", "--incident", key), "Left out", "sql/acme-prod/one", "sql/acme-prod/three")
	if plans := w.recoverIncident(0, key, "--run", "--yes"); len(plans) > 0 {
		t.Errorf("it recovered %v", plans)
	}
}

// Against Google the calls are paced, so each one more delays the whole incident's recovery.
func TestPlanningAnIncidentMakesNoCallForADatabaseThatComesBackWithItsInstance(t *testing.T) {
	w := newWorld(t)
	callsFor := func(name string, databases int) int {
		w.create(name, retained+daily)
		var paths []string
		for i := range databases {
			w.sql(person, http.MethodPost, "/"+name+"/databases", fmt.Sprintf("{name: tenant%d}", i))
			w.advance(time.Minute)
			paths = append(paths, fmt.Sprint("/", name, "/databases/tenant", i))
		}
		w.sql(person, http.MethodPost, "/"+name+"/backupRuns", "{}")
		w.advance(time.Hour)
		for _, path := range append(paths, "/"+name) {
			w.drop(path)
		}
		before, _ := w.SQL.Calls(connect.SandboxPerson)
		plans := w.recoverIncident(0, w.deletionOf("sql/acme-prod/"+name).Key)
		after, _ := w.SQL.Calls(connect.SandboxPerson)
		if len(plans) != 1 || after == before {
			t.Fatalf("%d calls gave %+v", after-before, plans)
		}
		return after - before
	}
	if one, many := callsFor("small", 1), callsFor("large", 8); many != one {
		t.Errorf("it made %d calls for one database, and %d for eight", one, many)
	}
}

func TestAnIncidentDoesNotBringBackAUserThatItsCallerHadJustAdded(t *testing.T) {
	w := newWorld(t)
	_, key := w.worstDay(3, func() {
		w.create("orders", daily)
		w.advance(2 * day)
		w.sql(robot, http.MethodPost, "/orders/users", "{name: evil, password: x}")
		w.advance(15 * time.Minute)
		w.drop("/orders/users?name=evil")
	})
	const evil = orders + "/users/evil"
	w.wantText(w.commandOutput("recover", "--incident", key, "--run", "--yes"), "db0 is back", evil+" is not back", "--keep users/evil")
	w.wantState(evil, state.Deleted)
	w.wantText(w.holdfast(0, "recover", "--incident", key, "--run", "--yes", "--keep", "users/evil"), evil+" is back")
}

func TestWhatOnlyAPersonCanDecideIsNotCalledAFailure(t *testing.T) {
	for name, c := range map[string]struct {
		lost          string
		before, after func(*world)
	}{
		"a user that the caller had added": {orders + "/users/evil", func(w *world) {
			w.sql(robot, http.MethodPost, "/orders/users", "{name: evil, password: x}")
			w.advance(15 * time.Minute)
			w.drop("/orders/users?name=evil")
		}, func(*world) {}},
		"a user that exists again": {orders + "/users/app", func(w *world) { w.drop("/orders/users?name=app") }, func(w *world) {
			w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: x}")
			w.advance(5 * time.Minute)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			_, key := w.worstDay(3, func() {
				w.create("orders", daily)
				w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: x}")
				w.advance(2 * day)
				c.before(w)
			})
			c.after(w)
			for _, flags := range [][]string{nil, {"--run", "--yes"}} {
				code, out, said := w.commandLine(t.Context(), unhindered, "", append([]string{"recover", "--incident", key}, flags...)...)
				said += out
				w.wantText(said, "left to you", "your decision is needed on 1 of the 4")
				if code != 1 || strings.Contains(said, "could not be") || strings.Contains(said, "unknown") {
					t.Errorf("it exits %d, or reads as a failure:\n%s", code, said)
				}
			}
			w.holdfast(0, "alerts", "resolve", w.deletionOf(c.lost).Key, "--only")
			w.recoverIncident(0, key, "--run", "--yes")
			if !w.alertsOf(state.MassDeletion)[0].Resolved {
				t.Error("the incident is still open")
			}
		})
	}
}

func TestKeepIsCheckedAndAcceptedForAUserThatIsHeldBack(t *testing.T) {
	w := withShop(t, daily)
	w.advance(2 * day)
	w.sql(robot, http.MethodPost, "/orders/users", "{name: evil, password: x}")
	w.advance(15 * time.Minute)
	w.drop("/orders/users?name=evil")
	const evil = orders + "/users/evil"
	w.wantRefused("--keep users/evel names no change that would be left out. Those are: users/evil", "--incident", w.deletionOf(evil).Key, "--keep", "users/evel")
	w.wantText(w.holdfast(0, "recover", evil, "--keep", "users/evil", "--run", "--yes"), evil+" is back")
}

func TestAnInstanceThatWasStoppedIsSaidToComeBackRunning(t *testing.T) {
	w := withShop(t, retained+daily)
	w.patch(robot, "activationPolicy: NEVER")
	w.advance(5 * time.Minute)
	w.drop("/orders")
	const stop = "--activation-policy=never"
	if steps := byHand(w.recover(0, orders)); strings.Contains(steps, stop) {
		t.Errorf("a stop that is left out is offered:\n%s", steps)
	}
	plan := w.recover(0, orders, "--keep", "settings.activationPolicy", "--run", "--yes")
	w.gcloud(state.First(plan.ByHand, func(step restore.Step) bool { return strings.Contains(step.Command, stop) }).Command)
	if got := schema.Get(w.instance("orders"), "settings.activationPolicy"); got != "NEVER" {
		t.Errorf("its activation policy is %v", got)
	}
}
