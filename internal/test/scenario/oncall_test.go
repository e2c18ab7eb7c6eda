package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// These tests are of what a tired person does after a page, none of which may silence a loss.

func TestACutInRetentionPagesThoughItsSwitchWasOff(t *testing.T) {
	logs := func(on bool, days int) string {
		return fmt.Sprintf("backupConfiguration: {enabled: true, pointInTimeRecoveryEnabled: %t, transactionLogRetentionDays: %d}", on, days)
	}
	for name, c := range map[string]struct {
		whole, off, on, says string
		accepted             bool
	}{
		"backups, cut as they come back":  {keeping(14), noBackups, keeping(3), person + " cut how many backups", false},
		"backups, cut as they go":         {keeping(14), offAndCut, backupsOn, robot + " cut how many backups", false},
		"backups whose loss was accepted": {keeping(14), noBackups, keeping(3), person + " cut how many backups", true},
		"logs":                            {logs(true, 7), logs(false, 7), logs(true, 1), person + " cut how long its logs", false},
	} {
		t.Run(name, func(t *testing.T) {
			w := withSafeguards(t, "prod")
			w.alter(c.whole)
			w.patch(robot, c.off)
			w.advance(9 * time.Minute)
			w.wantRisk(state.Critical)
			if c.accepted {
				w.release(orders)
			}
			w.alter(c.on)
			w.wantRisk(state.Critical)
			w.wantSays(w.wantOpen(state.RiskyChange), c.says)
			w.alter(c.whole)
			w.wantOpen()
		})
	}
}

const (
	backupsOn = "backupConfiguration: {enabled: true}"
	offAndCut = "backupConfiguration: {enabled: false, transactionLogRetentionDays: 2, backupRetentionSettings: {retainedBackups: 3}}"
)

func TestNoCutInRetentionPagesUnderItsCallersHoldOrWhereBackupsWereNeverOn(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.hold(orders, 2*time.Hour, "by: ["+person+"]")
	w.alter(offAndCut)
	w.alter(backupsOn)
	w.create("billing", noBackups)
	w.sql(robot, http.MethodPatch, "/billing", "{settings: {"+keeping(3)+"}}")
	w.advance(10 * time.Minute)
	w.wantTold(state.RiskyChange, 0)
}

func TestACutWhileBackupsAreOffEndsWhenItIsUndoneAndIsNoneIfHoldfastMadeIt(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.alter(noBackups)
	w.release(orders)
	w.alter(offAndCut)
	w.wantRisk(state.Critical)
	w.alter(strings.Replace(keeping(14), "true", "false", 1))
	w.wantOpen()
	w.declare("{kind: SQLInstance, project: acme-prod, name: orders, mode: enforce, spec: {settings: {backupConfiguration: {backupRetentionSettings: {retainedBackups: 3}}}}}")
	w.wantWrites(1)
	w.wantOpen()
}

func TestAnAnnouncementThatCameTooLateDoesNotOutliveTheRecovery(t *testing.T) {
	const user, replica = orders + "/users/app", orders + "-dr"
	for name, c := range map[string]struct {
		announced string
		drops     []string
		recover   []string
	}{
		"an instance":                {orders, []string{"/orders"}, []string{orders}},
		"a database with it":         {shopDatabase, []string{"/orders"}, []string{orders}},
		"a replica ahead of it":      {replica, []string{"/orders-dr", "/orders"}, []string{orders}},
		"a user":                     {user, []string{"/orders/users?name=app"}, []string{user}},
		"a database that's imported": {shopDatabase, []string{"/orders/databases/shop"}, []string{shopDatabase, "--via", "gs://acme-dumps"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			if c.announced == replica {
				w.addReplica("orders-dr", "orders")
			}
			for _, path := range c.drops {
				w.drop(path)
			}
			_, _, said := w.commandLine(t.Context(), unhindered, "", "expect-deletion", c.announced, "--for", "8h")
			w.wantText(said, "has been deleted already", "holdfast release "+c.announced)
			w.wantText(fmt.Sprint(w.recover(0, append(c.recover, "--run", "--yes")...).Steps), "Take back the announced deletion of "+c.announced)
			w.advance(10 * time.Minute)
			w.drop(strings.NewReplacer("sql/acme-prod", "", "users/", "users?name=").Replace(c.announced))
			if w.deletionOf(c.announced).Resolved {
				t.Error("the second deletion has no open alert")
			}
		})
	}
}

func TestTheReleaseOfAHoldThatJustEndedAcceptsOnlyWhatWasDoneUnderIt(t *testing.T) {
	w := withSafeguards(t, "prod")
	w.hold(orders, time.Hour, "by: ["+person+"]")
	w.alter(noBackups)
	w.advance(2 * time.Hour)
	w.patch(robot, toTheInternet)
	w.wantOpen(state.RiskyChange, state.RiskyChange)
	w.wantText(w.holdfast(0, "release", orders), "Closed: ", "switched off its backups", "A risky change still stands")
	w.advance(2 * time.Minute)
	w.wantSays(w.wantOpen(state.RiskyChange), "opened it to the internet")
	w.wantText(w.holdfast(0, "release", orders), "Closed: [critical]", robot+" opened it to the internet")
	w.advance(2 * time.Minute)
	w.wantOpen()
}

func TestAWarningsKeyClosesNoPageUnasked(t *testing.T) {
	w := withShop(t, daily)
	w.drop("/orders/users?name=app")
	w.drop("/orders/databases/shop")
	key := w.deletionOf(orders + "/users/app").Key
	w.wantText(w.holdfast(1, "alerts", "resolve", key), shopDatabase+" was deleted", "--only", "--yes")
	w.wantDeletions(2)
	w.holdfast(0, "alerts", "resolve", key, "--yes")
	w.wantOpen()
}

func TestAMassDeletionEndsWithTheLastOfItsAlerts(t *testing.T) {
	w := newWorld(t)
	_, key := w.worstDay(3, func() {})
	w.recover(0, "sql/acme-prod/db0", "--run", "--yes")
	w.recover(0, "sql/acme-prod/db1", "--run", "--yes")
	for _, ref := range []string{"sql/acme-prod/db2", "sql/acme-prod/db2/databases/shop"} {
		w.advance(15 * time.Minute)
		if w.alertsOf(state.MassDeletion)[0].Resolved {
			t.Fatalf("it ended before the alert on %s", ref)
		}
		w.holdfast(0, "alerts", "resolve", w.deletionOf(ref).Key, "--only")
	}
	w.advance(5 * time.Minute)
	w.wantOpen()
	w.wantText(w.holdfast(0, "recover", "--incident", key), "Left out", "sql/acme-prod/db2")
}

func TestAMassDeletionOutlastsItsDeletionsWhileAnInstanceIsStillUnprotected(t *testing.T) {
	w := newWorld(t)
	paths := []string{project + "/instances/db0", project + "/instances/db1", project + "/instances/db2"}
	for _, name := range []string{"db0", "db1", "db2"} {
		w.create(name, "deletionProtectionEnabled: true")
	}
	w.each(robot, http.MethodPatch, paths, "", "{settings: {"+unprotect+"}}")
	w.drop("/db0")
	w.holdfast(0, "alerts", "resolve", w.deletionOf("sql/acme-prod/db0").Key, "--only")
	w.advance(time.Hour)
	if w.alertsOf(state.MassDeletion)[0].Resolved {
		t.Error("it has ended")
	}
	w.each(person, http.MethodPatch, paths[1:], "", "{settings: {deletionProtectionEnabled: true}}")
	w.advance(10 * time.Minute)
	w.wantOpen()
}

func TestAnIncidentThatEndedByItselfIsQuietedOnlyOnceAPersonResolvesItToo(t *testing.T) {
	w := newWorld(t)
	names, key := w.worstDay(3, func() {})
	w.advance(15 * time.Minute)
	for _, alert := range w.alertsOf(state.UnexpectedDeletion) {
		w.holdfast(0, "alerts", "resolve", alert.Key, "--only")
	}
	w.advance(5 * time.Minute)
	w.wantOpen()
	w.wantText(w.commandOutput("recover", "--incident", key, "--run", "--yes"), "Nothing was recovered, since every loss is left out")
	w.holdfast(0, "alerts", "resolve", key)
	w.recoverIncident(0, key, "--run", "--yes")
	for _, name := range names {
		w.wantDatabases(name, "shop")
	}
}

func TestADeletionThatJoinsAMassDeletionAfterItsPauseReachesChatAndDropsNoQuietedLoss(t *testing.T) {
	w := newWired(t, "")
	paths := []string{project + "/instances/db0", project + "/instances/db1", project + "/instances/db2"}
	for _, name := range []string{"db0", "db1", "db2"} {
		w.create(name, "")
	}
	w.each(person, http.MethodPost, paths, "/databases", "{name: shop}")
	w.advance(2 * day)
	w.each(robot, http.MethodDelete, paths, "/databases/shop", "")
	w.advance(15 * time.Minute)
	w.holdfast(0, "alerts", "resolve", w.alertsOf(state.MassDeletion)[0].Key)
	w.advance(5 * time.Minute)
	before, _ := w.slack.seen()
	w.drop("/db0")
	messages, _ := w.slack.seen()
	if len(messages) == len(before) {
		t.Fatal("chat was told nothing")
	}
	w.wantText(messages[len(before)].body, "CRITICAL", "1 instance", "db0")
	planned := state.Map(w.recoverIncident(2, w.alertsOf(state.MassDeletion)[0].Key), func(plan restore.Plan) string { return plan.Resource })
	w.wantText(strings.Join(planned, " "), "db1/databases/shop", "db2/databases/shop")
}
