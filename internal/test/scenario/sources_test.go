package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// killedAfter runs recover until its first call to a path with this ending has been made.
func (w *world) killedAfter(ending string, args ...string) (said string) {
	w.t.Helper()
	ctx, kill := context.WithCancel(w.t.Context())
	defer kill()
	code, _, said := w.commandLine(ctx, func(r *http.Request, send func()) {
		if send(); r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, ending) {
			kill()
		}
	}, "", append([]string{"recover", "--run", "--yes"}, args...)...)
	if code == 0 {
		w.t.Fatalf("it was not interrupted:\n%s", said)
	}
	return said
}

// refusing has Cloud SQL refuse the writes to paths with this ending.
func (w *world) refusing(ending string) {
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, ending) {
			return &fakeapi.Fault{Status: http.StatusBadRequest}
		}
		return nil
	})
}

func TestAnEmptyInstanceIsNeverTakenForTheCopy(t *testing.T) {
	for name, begin := range map[string]func(*world){
		"refused": func(w *world) {
			w.refusing("/restoreBackup")
			w.holdfast(1, "recover", orders, "--run", "--yes", "--as", "orders")
			w.SQL.SetFault(nil)
		},
		"killed before its call": func(w *world) {
			ctx, kill := context.WithCancel(w.t.Context())
			defer kill()
			w.commandLine(ctx, func(r *http.Request, send func()) {
				if r.Method == http.MethodGet {
					send()
				} else {
					kill()
				}
			}, "", "recover", orders, "--run", "--yes")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.drop("/orders")
			begin(w)
			w.create("orders", "")
			w.wantRefused("would overwrite it", orders, "--run", "--yes", "--as", "orders")
			w.wantDatabases(path.Base(w.recover(0, orders, "--run", "--yes").Target), "shop")
			w.wantDatabases("orders")
		})
	}
}

func TestAnotherBackupMakesAnotherCopy(t *testing.T) {
	w := withShop(t, retained+daily)
	w.addDatabase("later")
	w.backUp()
	w.drop("/orders")
	older := w.deletionOf(orders).Deletion.Recovery.Backups[1].Name
	w.killedAfter("/restoreBackup", orders)
	plan := w.recover(0, orders, "--run", "--yes", "--backup", older)
	w.wantDatabases(path.Base(plan.Target), "shop")
	w.wantDatabases("orders", "later", "shop")
}

func TestAnInterruptedRunKeepsToItsSource(t *testing.T) {
	w := withShop(t, retained+daily)
	w.addDatabase("later")
	w.backUp()
	w.drop("/orders")
	older := w.deletionOf(orders).Deletion.Recovery.Backups[1].Name
	w.killedAfter("/restoreBackup", orders, "--backup", older)
	plan := w.recover(0, orders, "--run", "--yes")
	w.wantText(plan.Target+" "+plan.Summary, orders+" ", older)
	w.wantDatabases("orders", "shop")
}

func TestARefusedNameOrCloneIsNotTheEnd(t *testing.T) {
	for _, ending := range []string{"/orders/restoreBackup", "/clone"} {
		t.Run(ending, func(t *testing.T) {
			w := withShop(t, retained+map[bool]string{true: withLogs, false: daily}[ending == "/clone"])
			w.drop("/orders")
			w.refusing(ending)
			plan := w.recover(0, orders, "--run", "--yes")
			if w.wantDatabases(path.Base(plan.Target), "shop"); plan.Route != cloud.FromBackup || (plan.Target == orders) != (ending == "/clone") {
				t.Errorf("it came back by %s, in %s", plan.Route, plan.Target)
			}
			w.wantOpen()
		})
	}
}

func TestAnAlertsCommandsRestoreWhatThatAlertLost(t *testing.T) {
	w := withShop(t, finalBackup+daily)
	w.drop("/orders")
	w.create("orders", finalBackup)
	w.holdfast(0, "expect-deletion", orders, "--for", "1h", "--reason", "it is empty")
	w.advance(time.Minute)
	w.drop("/orders")
	alert := w.deletionOf(orders)
	printed := regexp.MustCompile(`holdfast (recover \S+( --\S+( unexpected\S+)?)*)`).FindStringSubmatch(alert.Next)
	for _, args := range [][]string{{"recover", orders}, strings.Fields(printed[1])[:len(strings.Fields(printed[1]))-1]} {
		var plan restore.Plan
		w.must(json.Unmarshal([]byte(w.holdfast(0, append(args, "-o", "json")...)), &plan))
		if !plan.RestoresTo.Equal(alert.Deletion.Recovery.RestoresTo) {
			t.Errorf("%v goes back to %s, and the alert to %s", args, plan.RestoresTo, alert.Deletion.Recovery.RestoresTo)
		}
	}
	w.holdfast(0, append(strings.Fields(printed[1]), "--yes")...)
	w.wantDatabases("orders", "shop")
}

func TestAUserThatWentFirstMovesAPointInTimeBack(t *testing.T) {
	for settings, inCopy := range map[string]bool{withLogs: true, daily: false} {
		t.Run(fmt.Sprint("with logs: ", inCopy), func(t *testing.T) {
			w := withShop(t, retained+settings)
			w.delete(robot, "/orders/users?name=app")
			w.advance(20 * time.Second)
			if !inCopy {
				w.backUp()
			}
			w.advance(20 * time.Second)
			w.delete(robot, "/orders/databases/shop")
			w.drop("/orders")
			plan := w.recover(0, orders, "--run", "--yes")
			w.wantDatabases("orders", "shop")
			if kept := w.SQL.Password(project, "orders", "app", "") == "first"; kept != inCopy || !slices.Contains(w.names("orders/users"), "app") {
				t.Errorf("by %s as of %s, app has its password: %v", plan.Route, plan.RestoresTo, kept)
			}
			w.wantOpen()
		})
	}
}

func TestAnEarlierTimeOfALiveInstance(t *testing.T) {
	w := withShop(t, withLogs+", deletionProtectionEnabled: true, "+office)
	before := w.Now().Add(-time.Minute).Format(time.RFC3339)
	w.addDatabase("migrated")
	w.advance(10 * time.Minute)
	w.wantRefused("has not come yet", orders, "--to", "2031-01-01T00:00:00Z")
	w.wantRefused("with its zone", orders, "--to", "2h")
	w.killedAfter("/clone", orders, "--to", before)
	plan := w.recover(0, orders, "--to", before, "--run", "--yes")
	if again := w.recover(0, orders, "--to", before, "--run", "--yes"); again.Target != plan.Target || plan.Route != cloud.PointInTime {
		t.Errorf("it made %s by %s, and then %s", plan.Target, plan.Route, again.Target)
	}
	w.wantDatabases(path.Base(plan.Target), "shop")
	w.wantAsItWas(path.Base(plan.Target))
	w.wantDatabases("orders", "migrated", "shop")
	w.wantOpen()
}

func TestARestoreOverProductionOffersWhatIsReallyLeft(t *testing.T) {
	w := withShop(t, withLogs)
	_, old := w.backUp()
	w.addDatabase("later")
	w.advance(2 * time.Hour)
	w.backUp()
	w.advance(time.Hour)
	w.sql(robot, http.MethodPost, "/orders/restoreBackup", old)
	w.advance(10 * time.Minute)
	// The second alert is on the database that the backup lacked.
	alert := w.wantOpen(state.Restored, state.UnexpectedDeletion)
	w.wantSays(alert, "3.1 hours of writes are gone")
	if alert.Recovery == nil || alert.Recovery.Route != cloud.FromBackup {
		t.Fatalf("it offers %+v", alert.Recovery)
	}
	plan := w.recover(0, append(strings.Fields(alert.Command)[2:], "--run", "--yes")...)
	w.wantDatabases(path.Base(plan.Target), "later", "shop")
	w.wantOpen(state.Restored, state.UnexpectedDeletion)
}

func TestAnUnfinishedRecoveryIsToldOf(t *testing.T) {
	w := withShop(t, retained+withLogs+", deletionProtectionEnabled: true, "+office)
	w.sabotage()
	w.drop("/orders")
	pasted := w.deletionOf(orders).Deletion.Recovery.Command
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	_, _, said := w.commandLine(ctx, func(r *http.Request, send func()) {
		if strings.Contains(r.URL.Path, "/operations/") {
			kill()
		}
		send()
	}, "", "recover", orders, "--run", "--yes")
	w.wantText(said, "as open as", "holdfast recover "+orders+" --run")
	w.advance(time.Hour)

	alert := w.deletionOf(orders)
	if w.wantSays(alert, "has begun"); strings.Contains(alert.Command+alert.Deletion.Recovery.Command, "gcloud") {
		t.Errorf("it still offers %s", alert.Command)
	}
	for _, risk := range w.status(orders).Risks {
		if risk.At.Before(alert.Deletion.Time) {
			t.Errorf("the copy's opening is put down to the old instance's creation, at %s", risk.At)
		}
	}
	w.gcloud(pasted)
	w.wantText(strings.Join(w.recover(0, orders, "--run", "--yes").Warnings, " "), "orders-restored-")
	w.wantAsItWas("orders")
}

func TestARestoreOfTheNewestBackupLeavesNothingBetter(t *testing.T) {
	w := withShop(t, daily)
	_, newest := w.backUp()
	w.addDatabase("later")
	w.advance(time.Hour)
	w.sql(robot, http.MethodPost, "/orders/restoreBackup", newest)
	w.advance(15 * time.Minute)
	restored := w.alertsOf(state.Restored)[0]
	if w.wantSays(restored, "would gain nothing"); strings.Contains(restored.Next, "--run") {
		t.Errorf("the alert advises a copy all the same: %s", restored.Next)
	}
	w.wantSays(w.deletionOf(orders+"/databases/later"), "its instance was restored from a backup by "+robot)
}

func TestACopyThatIsReplacedDuringTheRunIsNotHandedBack(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	key, replaced := w.deletionOf(orders).Key, false
	code, _, said := w.commandLine(t.Context(), func(r *http.Request, send func()) {
		if !replaced && strings.Contains(r.URL.Path, "/operations/") {
			replaced = true
			w.advance(5 * time.Minute)
			w.drop("/orders")
			w.create("orders", "")
		}
		send()
	}, "", "recover", orders, "--run", "--yes")
	if code != 1 || w.alertsOf(state.UnexpectedDeletion)[0].Resolved {
		t.Fatalf("exit %d:\n%s", code, said)
	}
	w.wantDatabases(path.Base(w.recover(0, orders, "--alert", key, "--run", "--yes").Target), "shop")
}

func TestThePreviewSaysWhatElseIsNotAsItWas(t *testing.T) {
	w := withShop(t, retained+daily)
	w.create("billing", finalBackup)
	w.addDatabase("late")
	w.advance(5 * time.Minute)
	w.holdfast(0, "expect-deletion", orders, "--for", "3h", "--by", pipeline, "--reason", "a move")
	w.patch(robot, "databaseFlags: [{name: log_connections, value: 'off'}]")
	w.drop("/billing")
	w.drop("/orders")
	w.wantText(w.holdfast(0, "recover", orders), "databases/late was made after", robot+" also changed settings.databaseFlags", "Take back the announced deletion of "+orders)

	foreign := w.recover(0, orders, "--backup", w.deletionOf("sql/acme-prod/billing").Deletion.Recovery.Backup)
	if w.wantText(strings.Join(foreign.Warnings, " "), "is not among the backups that Google lists for "+orders); foreign.Target == orders {
		t.Error("another instance's data would take the old name")
	}
}

func TestADatabaseThatARestoreTookComesFromTheLastBackupBeforeIt(t *testing.T) {
	for age, settings := range map[time.Duration]string{time.Hour: daily, 2 * time.Hour: withLogs, 72 * time.Hour: withLogs} {
		t.Run(age.String(), func(t *testing.T) {
			w := withShop(t, settings)
			_, earlier := w.backUp()
			w.addDatabase("later")
			w.advance(age)
			began := w.Now().Truncate(time.Second)
			w.backUp()
			w.advance(10 * time.Minute)
			w.sql(robot, http.MethodPost, "/orders/restoreBackup", earlier)
			w.advance(time.Hour)
			w.wantText(w.deletionOf(orders+"/databases/later").Summary, "went missing when a backup was restored over its instance")
			offered, plan := w.deletionOf(orders+"/databases/later").Deletion.Recovery, w.recover(0, orders+"/databases/later", "--run", "--yes")
			if offered.Route != cloud.FromBackup || offered.RestoresTo.Before(began) || !plan.RestoresTo.Equal(offered.RestoresTo) {
				t.Errorf("the alert offers %+v, and recover went back to %s", offered, plan.RestoresTo)
			}
		})
	}
}

func TestWhatARestoreTookStaysDatedByThatRestore(t *testing.T) {
	for name, c := range map[string]struct {
		then func(w *world, earlier string)
		lost string
	}{
		"another restore follows": {func(w *world, earlier string) { w.sql(robot, http.MethodPost, "/orders/restoreBackup", earlier) }, orders + "/databases/later"},
		"the instance is deleted": {func(w *world, _ string) { w.delete(robot, "/orders") }, orders},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+withLogs)
			_, earlier := w.backUp()
			w.addDatabase("later")
			w.advance(75 * time.Hour)
			began := w.Now().Truncate(time.Second)
			w.backUp()
			w.sql(robot, http.MethodPost, "/orders/restoreBackup", earlier)
			w.advance(10 * time.Minute)
			c.then(w, earlier)
			w.advance(time.Hour)
			offered, plan := w.deletionOf(c.lost).Deletion.Recovery, w.recover(0, c.lost)
			if offered.Route != cloud.FromBackup || offered.RestoresTo.Sub(began).Abs() > time.Minute || !plan.RestoresTo.Equal(offered.RestoresTo) {
				t.Errorf("the alert offers %+v, and recover goes back to %s", offered, plan.RestoresTo)
			}
		})
	}
}
