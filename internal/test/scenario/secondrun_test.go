package scenario

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

func TestWhatIsLeftToAPersonOutlastsAnInterruption(t *testing.T) {
	w := withShop(t, retained+daily)
	w.sql(person, http.MethodPost, "/orders/users", "{name: later, password: second}")
	w.advance(2 * time.Minute)
	w.drop("/orders")
	const step = "gcloud sql users set-password later --instance=orders"
	w.killedAfter("/users", orders)
	w.advance(5 * time.Minute)
	w.wantText(byHand(w.recover(0, orders, "--run", "--yes")), step)
	w.wantText(w.holdfast(0, "recover", orders, "--run", "--yes"), "recovered already", step)
	w.wantText(w.holdfast(0, "recover", "--incident", w.deletionOf(orders).Key, "--run", "--yes"), step)
	w.advance(8 * state.Day)
	if said := byHand(w.recover(0, orders)); strings.Contains(said, step) {
		t.Errorf("a week later, this is still left:\n%s", said)
	}
}

func TestACloneFromBeforeADatabaseWasMadeIsNotItsCopy(t *testing.T) {
	w := withShop(t, withLogs)
	w.advance(time.Minute - time.Duration(w.Now().Second())*time.Second)
	w.delete(robot, "/orders/databases/shop")
	w.advance(15 * time.Second)
	w.sql(person, http.MethodPost, "/orders/databases", "{name: shop}")
	w.advance(20 * time.Second)
	w.drop("/orders/databases/shop")
	drops := w.alertsOf(state.UnexpectedDeletion)
	first, second := w.recover(0, shopDatabase, "--alert", drops[0].Key, "--run", "--yes"), w.recover(0, shopDatabase, "--alert", drops[1].Key, "--run", "--yes")
	if first.Target == second.Target || !second.RestoresTo.After(first.RestoresTo) {
		t.Errorf("%s is as of %s, and %s as of %s", first.Target, first.RestoresTo, second.Target, second.RestoresTo)
	}
}

func TestAnotherSecondOfTheSameMinuteGetsItsOwnCopy(t *testing.T) {
	w := withShop(t, withLogs)
	minute := w.Now().Add(-10 * time.Minute).Truncate(time.Minute)
	for _, at := range []time.Time{minute.Add(5 * time.Second), minute.Add(50 * time.Second)} {
		if plan := w.recover(0, orders, "--to", at.Format(time.RFC3339), "--run", "--yes"); !plan.RestoresTo.Equal(at) {
			t.Errorf("%s is as of %s, want %s", plan.Target, plan.RestoresTo, at)
		}
	}
}

func TestAUserIsBackBeforeItsDatabaseIsImported(t *testing.T) {
	w := withShop(t, withLogs)
	w.delete(robot, "/orders/users?name=app")
	w.advance(40 * time.Second)
	w.drop("/orders/databases/shop")
	alert := w.deletionOf(shopDatabase)
	w.wantSays(alert, "Only the new instance has its password")
	w.holdfast(0, "recover", "--incident", alert.Key, "--run", "--yes", "--via", "gs://dumps")
	last := func(suffix string) int {
		journal := slices.Clone(w.SQL.Journal())
		slices.Reverse(journal)
		return slices.IndexFunc(journal, func(call fakeapi.Write) bool { return strings.HasSuffix(call.Call, suffix) })
	}
	if user, load := last("users.create"), last("import"); load < 0 || user < load {
		t.Errorf("the user was created %d calls from the end, and the database imported %d", user, load)
	}
}

func TestAnAlertDoesNotAskForACopyThatIsOpen(t *testing.T) {
	for path, ref := range map[string]string{"/orders": orders, "/orders/databases/shop": shopDatabase} {
		t.Run(ref, func(t *testing.T) {
			w := withShop(t, retained+withLogs+", "+office)
			w.sabotage()
			w.drop(path)
			alert := w.deletionOf(ref)
			if w.wantSays(alert, "may be open in the same way"); alert.Command != "holdfast recover "+ref+" --run" || alert.Deletion.Recovery.Command == "" {
				t.Errorf("its command is %s, and its recovery's %q", alert.Command, alert.Deletion.Recovery.Command)
			}
		})
	}
}

func TestACopyThatAnEarlierRunLeftIsToldOf(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	w.killedAfter("/restoreBackup", orders, "--as", "odrers-2")
	w.advance(10 * time.Minute)
	w.wantText(strings.Join(w.recover(0, orders, "--as", "orders-2").Warnings, "\n"), "odrers-2 exists too")
}

func TestABackupMayBeNamedAsAlertsNameIt(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	backup := w.wantRoute(orders, cloud.FromBackup).Backups[0]
	w.wantRefused("is not among", orders, "--backup", orders+"/backups/1")
	w.wantRefused("is not among", orders, "--backup", "1")
	w.wantText(w.recover(0, orders, "--backup", backup.ID).Summary, backup.Name)
	plan := w.recover(0, orders, "--backup", orders+"/backups/"+backup.ID, "--run", "--yes")
	w.wantDatabases(path.Base(plan.Target), "shop")
}

func TestEveryAdviceOnSeveralDropsLeadsToAllOfThem(t *testing.T) {
	w := withShop(t, withLogs)
	w.addDatabase("crm")
	w.advance(20 * time.Minute)
	w.delete(robot, "/orders/databases/shop")
	w.advance(30 * time.Second)
	w.drop("/orders/databases/crm")
	key := w.deletionOf(shopDatabase).Key
	w.wantText(w.holdfast(0, "alerts"), "2 losses", "holdfast recover --incident "+key)

	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	_, _, said := w.commandLine(ctx, func(r *http.Request, send func()) {
		if send(); r.Method == http.MethodPost {
			kill()
		}
	}, "", "recover", "--incident", key, "--run", "--yes", "--via", "gs://dumps")
	if w.wantText(said, "holdfast recover --incident "+key+" --run --via gs://dumps"); strings.Contains(said, "Ended:") || strings.Contains(said, "holdfast recover sql/") {
		t.Errorf("after Ctrl-C it said:\n%s", said)
	}
}

func TestAnIncidentIsOverOnceItsSecondLossIsRecoveredToo(t *testing.T) {
	for _, as := range []string{"orders", "rescue"} {
		t.Run(as, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.drop("/orders")
			first := w.deletionOf(orders).Key
			w.recover(0, orders, "--run", "--yes", "--as", as)
			w.advance(2 * time.Hour)
			w.drop("/" + as)
			w.wantText(w.holdfast(1, "recover", "--incident", first), "could not be planned")
			w.recover(0, path.Dir(orders)+"/"+as, "--run", "--yes")
			w.holdfast(0, "recover", "--incident", first, "--run", "--yes")
		})
	}
}

func TestARecoveryIsFollowedToItsLatestCopy(t *testing.T) {
	w := withShop(t, retained+daily)
	lost, first := "orders", ""
	for _, as := range []string{"one", "two"} {
		w.drop("/" + lost)
		first = cmp.Or(first, w.deletionOf(orders).Key)
		w.recover(0, path.Dir(orders)+"/"+lost, "--run", "--yes", "--as", as)
		w.advance(2 * time.Hour)
		lost = as
	}
	w.wantText(w.holdfast(0, "recover", "--incident", first, "--run", "--yes"), "is back, in sql/acme-prod/two")
	w.drop("/two")
	w.wantText(w.holdfast(1, "recover", orders), "holdfast recover sql/acme-prod/two --deleted")
}

func TestAnIncidentEndsOnceAPersonHasDealtWithItsFirstLoss(t *testing.T) {
	w := withShop(t, withLogs)
	w.delete(robot, "/orders/users?name=app")
	w.advance(40 * time.Second)
	w.drop("/orders/databases/shop")
	w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: theirs}")
	w.advance(5 * time.Minute)
	key := w.deletionOf(orders + "/users/app").Key
	run := []string{"recover", "--incident", key, "--run", "--yes", "--via", "gs://dumps"}
	w.holdfast(1, run...)
	w.holdfast(0, "alerts", "resolve", key, "--only")
	w.holdfast(0, run...)
}
