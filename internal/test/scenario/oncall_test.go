package scenario

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// These tests are of what a tired person does after a page, none of which may silence a loss.

func TestACutInRetentionPagesOnceItsSwitchIsBackOn(t *testing.T) {
	logs := func(on bool, days int) string {
		return fmt.Sprintf("backupConfiguration: {enabled: true, pointInTimeRecoveryEnabled: %t, transactionLogRetentionDays: %d}", on, days)
	}
	for name, c := range map[string]struct{ whole, off, on, says string }{
		"backups, cut as they come back": {keeping(14), noBackups, keeping(3), person + " cut how many backups"},
		"backups, cut as they go": {
			keeping(14), strings.Replace(keeping(3), "true", "false", 1), "backupConfiguration: {enabled: true}", "someone unknown cut how many backups",
		},
		"logs": {logs(true, 7), logs(false, 7), logs(true, 1), person + " cut how long its logs"},
	} {
		t.Run(name, func(t *testing.T) {
			w := withSafeguards(t, "prod")
			w.alter(c.whole)
			w.alter(c.off)
			w.wantRisk(state.Critical)
			w.alter(c.on)
			w.wantRisk(state.Critical)
			w.wantSays(w.wantOpen(state.RiskyChange), c.says)
			w.alter(c.whole)
			w.wantOpen()
		})
	}
}

func TestAnAnnouncementThatCameTooLateDoesNotOutliveTheRecovery(t *testing.T) {
	for _, c := range []struct{ announced, lost, path string }{
		{orders, orders, "/orders"},
		{shopDatabase, orders, "/orders"},
		{orders + "/users/app", orders + "/users/app", "/orders/users?name=app"},
	} {
		t.Run(c.announced, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.drop(c.path)
			_, _, said := w.commandLine(t.Context(), unhindered, "", "expect-deletion", c.announced, "--for", "4h")
			w.wantText(said, "has been deleted already", "holdfast release "+c.announced)
			w.wantText(fmt.Sprint(w.recover(0, c.lost, "--run", "--yes").Steps), "Take back the announced deletion of "+c.announced)
			w.advance(10 * time.Minute)
			w.drop(map[bool]string{true: "/orders/databases/shop", false: c.path}[c.announced == shopDatabase])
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
}
