package scenario

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

const (
	shop       = orders + "/databases/shop"
	app        = orders + "/users/app"
	withSecret = "mode: enforce, passwordSecret: projects/acme-prod/secrets/app/versions/latest"
)

// withChildren returns a world in which orders, its database shop and its user app are all enforced and in sync.
func withChildren(t *testing.T) *world { return withChildrenIn(newWorld(t)) }

func withChildrenIn(w *world) *world {
	w.create("orders", backupsAtTwo)
	w.sql(person, http.MethodPost, "/orders/databases", "{name: shop}")
	w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: planted-by-hand}")
	w.Secrets.Add(project, "app", "planted-first")
	w.apply("[" + instanceDoc("orders", "mode: enforce, allow: [create], spec: {settings: {"+backupsAtTwo+"}}") + "," +
		childDoc(cloudsql.Database, "shop", "mode: enforce, allow: [create], spec: {charset: utf8}") + "," +
		childDoc(cloudsql.User, "app", withSecret+", allow: [create]") + "]")
	w.advance(5 * time.Minute)
	for _, ref := range []string{orders, shop, app} {
		w.wantState(ref, state.InSync)
	}
	return w
}

func TestTwoQuietDays(t *testing.T) {
	w := withChildren(t)
	w.advance(time.Hour)
	before, stats := state.Canonical(w.status(orders)), w.Stats()
	w.advance(2 * day)
	w.wantWrites(0)
	if alerts := w.alerts(); len(alerts) != 0 {
		t.Errorf("got an alert: %s", alerts[0].Summary)
	}
	if after := state.Canonical(w.status(orders)); after != before {
		t.Errorf("the status moved from\n%s to\n%s", before, after)
	}
	if writes := w.Stats().StoreWrites - stats.StoreWrites; writes != 48+2*2 {
		t.Errorf("%d writes to the store, want only the hourly list of projects, and each probe going and coming", writes)
	}
}

func TestARotationThatARestoreUndidIsWrittenAgainOnce(t *testing.T) {
	for name, c := range map[string]struct {
		backupComesFirst bool
		writes           int
	}{"the backup is from before it": {true, 2}, "the backup is from after it": {false, 1}} {
		t.Run(name, func(t *testing.T) {
			w := withChildren(t)
			_, restore := w.backUp()
			w.Secrets.Add(project, "app", "planted-second")
			w.advance(time.Hour)
			if !c.backupComesFirst {
				_, restore = w.backUp()
			}
			w.sql(person, http.MethodPost, "/orders/restoreBackup", restore)
			w.advance(30 * time.Minute)
			w.wantWrites(1)
			w.release(orders)
			w.advance(2 * day)
			w.wantWrites(c.writes)
			w.wantState(app, state.InSync)
			if got := w.SQL.Password(project, "orders", "app", ""); got != "planted-second" {
				t.Errorf("the password is %q", got)
			}
		})
	}
}

func TestAPasswordThatSomeoneSetAfterARestoreStaysThoughItsEntryWasLost(t *testing.T) {
	w := withChildren(t)
	_, restore := w.backUp()
	w.Secrets.Add(project, "app", "planted-second")
	w.advance(time.Hour)
	w.sql(person, http.MethodPost, "/orders/restoreBackup", restore)
	w.advance(30 * time.Minute)
	w.losingEntries(func() { w.sql(person, http.MethodPut, "/orders/users?name=app", "{password: mine}") })
	w.release(orders)
	w.advance(2 * day)
	w.wantWrites(1)
}

func TestARotationIsWrittenOnceAndNoPasswordIsKept(t *testing.T) {
	w := withChildren(t)
	w.Secrets.Add(project, "app", "planted-second")
	w.advance(time.Hour)
	if got := w.SQL.Password(project, "orders", "app", ""); got != "planted-second" {
		t.Errorf("the password is %q", got)
	}
	w.advance(6 * time.Hour)
	w.wantWrites(1)
	w.wantState(app, state.InSync)
	w.wantOpen()

	fields := typed(object{})
	fields["spec"] = object{"rootPassword": "planted-in-a-document"}
	w.console("careless", fields)
	w.console("careless", nil)
	w.delete(person, "/orders")
	w.advance(5 * time.Minute)
	everything := w.Store.Dump() + w.log.String()
	for _, topic := range []string{platform.TopicAlerts, platform.TopicTick} {
		for _, message := range w.Published(topic) {
			everything += string(message.Data)
		}
	}
	if at := strings.Index(everything, "planted"); at >= 0 || !strings.Contains(everything, "versions/2") {
		t.Errorf("a password leaked, or the version's name is not there: %.200s", everything[max(at-100, 0):])
	}
}

func TestADisabledVersionIsReportedAndNotWritten(t *testing.T) {
	w := withChildren(t)
	w.Secrets.Disable(w.Secrets.Add(project, "app", "planted-second"))
	w.advance(time.Hour)
	w.wantWrites(0)
	w.wantSays(w.wantOpen(state.InvalidDesired), "versions/2 is disabled")
	w.Secrets.Add(project, "app", "planted-third")
	w.advance(time.Hour + 5*time.Minute)
	w.wantWrites(1)
	w.wantOpen()
}

func TestSomeoneElsesPasswordIsReportedAndNeverReverted(t *testing.T) {
	w := withChildren(t)
	w.sql(robot, http.MethodPut, "/orders/users?name=app", "{password: theirs}")
	w.advance(day)
	w.wantWrites(0)
	w.wantSays(w.wantOpen(state.Drift), robot, "never reverted")
	w.release(app)
	w.wantWrites(0)
	w.wantOpen()
}

func TestAStoppedInstancesChildrenAreNotGone(t *testing.T) {
	w := withChildren(t)
	w.patch(person, "activationPolicy: NEVER")
	w.advance(2 * day)
	w.wantState(shop, state.Unknown)
	w.wantSays(w.wantOpen(state.RiskyChange), "warning", "stopped it")
	w.patch(person, "activationPolicy: ALWAYS")
	w.wantOpen()
	w.wantState(shop, state.InSync)
	w.wantWrites(0)
}

func TestCreationHappensOnceParentsFirst(t *testing.T) {
	w := newWorld(t)
	w.Secrets.Add(project, "app", "planted-first")
	w.apply("[" + childDoc(cloudsql.User, "app", withSecret+", allow: [create]") + "," +
		childDoc(cloudsql.User, "report", "mode: enforce, allow: [create]") + "," +
		childDoc(cloudsql.Database, "shop", "mode: enforce, allow: [create]") + "," +
		instanceDoc("orders", "mode: enforce, allow: [create], spec: {region: europe-west1, databaseVersion: MYSQL_8_0, settings: {tier: db-f1-micro}}") + "]")
	w.advance(3 * time.Hour)
	w.wantWrites(4)
	for _, ref := range []string{orders, shop, app} {
		w.wantState(ref, state.InSync)
	}
	if w.SQL.Password(project, "orders", "app", "%") != "planted-first" || len(w.SQL.Password(project, "orders", "report", "%")) < 20 {
		t.Error("a user has the wrong password")
	}
	if alerts := w.alerts(); len(alerts) != 0 {
		t.Errorf("got an alert: %s", alerts[0].Summary)
	}
}

func TestWithoutAllowAMissingResourceIsOnlyReported(t *testing.T) {
	w := newWorld(t)
	w.enforce("tier: db-custom-2-7680")
	w.wantState(orders, state.Missing)
	w.wantOpen(state.MissingResource)
	w.create("orders", "")
	w.wantOpen()
	w.wantWrites(0)
}

func TestUsersAreMatchedByHostAndByShortenedName(t *testing.T) {
	w := newWorld(t)
	w.sql(person, http.MethodPost, "", "{name: orders, databaseVersion: MYSQL_8_0, settings: {tier: db-f1-micro}}")
	w.advance(5 * time.Minute)
	w.sql(person, http.MethodPost, "/orders/users", "{name: app, host: '%', password: one}")
	w.sql(person, http.MethodPost, "/orders/users", "{name: app, host: 10.0.0.1, password: two}")
	w.sql(person, http.MethodPost, "/orders/users", "{name: dev@example.com, type: CLOUD_IAM_USER}")
	w.apply("[" + childDoc(cloudsql.User, "app", "mode: enforce, allow: [create], spec: {host: 10.0.0.1}") + "," +
		childDoc(cloudsql.User, person, "mode: enforce, allow: [create], spec: {type: CLOUD_IAM_USER}") + "]")
	w.advance(day)
	w.wantWrites(0)
	w.wantState(app, state.Unmanaged)
	w.wantState(app+"/hosts/10.0.0.1", state.InSync)
	w.wantState(orders+"/users/"+person, state.InSync)
	w.wantOpen()
	if statuses, _ := w.Records.Statuses(t.Context(), w.ref(orders+"/users/dev")); len(statuses) != 0 {
		t.Error("the IAM user has a second status, under its short name")
	}
	w.delete(person, "/orders/users?name=dev&host=%25")
	w.wantSays(w.wantOpen(state.UnexpectedDeletion), "critical", "users/"+person)
}

func TestAHoldOnAChildCoversOnlyThatChild(t *testing.T) {
	w := withChildren(t)
	w.hold(shop, time.Hour, "deletion: true")
	w.wantState(shop, state.Held)
	w.wantState(orders, state.InSync)
	w.delete(person, "/orders/databases/shop")
	w.delete(person, "/orders/users?name=app")
	w.wantSays(w.wantOpen(state.UnexpectedDeletion), app)
}
