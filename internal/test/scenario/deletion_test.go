package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

func reversed(entries [][]byte) [][]byte { slices.Reverse(entries); return entries }

func TestTheFirstEntryAlertsAndAFollowUpGivesTheRecovery(t *testing.T) {
	w := withChildren(t)
	w.patch(person, "deletionProtectionEnabled: true, retainBackupsOnDelete: true")
	w.advance(3 * time.Hour)
	w.patch(person, "deletionProtectionEnabled: false")
	w.remove(instanceDoc("orders", ""))
	reads := w.Stats().APIReads
	caller := scene.Caller{Principal: robot, Delegation: "serviceAccount:acme-ci.svc.id.goog[crossplane/provider]", Address: "192.0.2.7"}
	_, err := w.Call(t.Context(), caller, http.MethodDelete, w.SQLAdmin+"v1/projects/acme-prod/instances/orders", "")
	w.must(err)
	w.advance(0)
	w.wantSays(w.alertsOf(state.UnexpectedDeletion)[0], "critical", "is being deleted by "+robot, "[crossplane/provider]", "192.0.2.7",
		"databases/shop", "users/app", "protection was switched off by "+person, "document was removed", "holdfast explain "+orders)
	if w.Stats().APIReads != reads {
		t.Error("the alert waited for the API")
	}
	w.advance(5 * time.Minute)
	alert := w.wantOpen(state.UnexpectedDeletion)
	w.wantSays(alert, "was deleted", "The backup projects/", "gcloud sql backups restore", "before 2027-01-08")
	if alert.Revision != 2 {
		t.Errorf("%d messages, want the alert and one follow-up", alert.Revision)
	}
	w.advance(day)
	w.wantState(shop, state.Deleted)
	w.wantWrites(0)
}

func TestADeletionAlertsOnceHoweverItsEntriesCome(t *testing.T) {
	for name, deliver := range map[string]func(*world){
		"in order":          func(w *world) { w.ResumeSink(nil) },
		"doubled":           func(w *world) { w.ResumeSink(func(e [][]byte) [][]byte { return append(e, e...) }) },
		"last before first": func(w *world) { w.ResumeSink(reversed) },
		"only the first":    func(w *world) { w.ResumeSink(func(e [][]byte) [][]byte { return e[:1] }) },
		"only the last":     func(w *world) { w.ResumeSink(func(e [][]byte) [][]byte { return e[1:] }) },
		"never":             func(*world) {},
		"after the sweep":   func(w *world) { w.advance(day + time.Hour); w.ResumeSink(nil) },
	} {
		for ref, path := range map[string]string{orders: "/orders", shop: "/orders/databases/shop", app: "/orders/users?name=app"} {
			t.Run(name+" "+ref, func(t *testing.T) {
				w := withChildrenIn(newWorldWith(t, unprobed))
				w.PauseSink()
				w.delete(robot, path)
				w.advance(3 * time.Minute)
				deliver(w)
				if w.advance(time.Hour); name == "never" {
					w.advance(day)
				}
				w.wantSays(w.wantOpen(state.UnexpectedDeletion), "critical", ref+" was deleted by "+robot)
				w.wantState(ref, state.Deleted)
				w.wantWrites(0)
				if alerts := w.alerts(); len(alerts) != 1 {
					t.Errorf("%d alerts", len(alerts))
				}
			})
		}
	}
}

func TestDeleteThenRecreate(t *testing.T) {
	for name, late := range map[string]bool{"told at once": false, "told after the sweep": true} {
		t.Run(name, func(t *testing.T) {
			w := settled(t)
			if late {
				w.PauseSink()
			}
			w.delete(robot, "/orders")
			w.advance(2 * time.Minute)
			w.create("orders", teamB)
			w.advance(time.Hour)
			w.ResumeSink(reversed)
			w.advance(time.Hour)
			w.wantSays(w.wantOpen(state.UnexpectedDeletion, state.Restored, state.Drift), robot)
			w.wantState(orders, state.Parked)
			w.wantWrites(0)
			w.release(orders)
			w.wantWrites(1)
			w.wantOpen(state.UnexpectedDeletion)
		})
	}
}

func TestAFailedDeleteEndsResolved(t *testing.T) {
	for name, deliver := range map[string]func([][]byte) [][]byte{
		"in order": nil, "last before first": reversed, "last lost": func(e [][]byte) [][]byte { return e[:1] },
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t)
			w.PauseSink()
			w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
				return &fakeapi.Fault{FailOperation: r.Method == http.MethodDelete}
			})
			w.delete(robot, "/orders")
			w.advance(3 * time.Minute)
			w.SQL.SetFault(nil)
			w.ResumeSink(deliver)
			w.advance(5 * time.Minute)
			w.wantOpen(state.AttemptedDeletion)
			w.wantVerdicts(state.VerdictAttemptedDeletion)
			w.wantState(orders, state.InSync)
			w.delete(robot, "/orders")
			w.wantOpen(state.AttemptedDeletion, state.UnexpectedDeletion)
		})
	}
}

func TestARefusedDeleteIsAnAttempt(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "deletionProtectionEnabled: true")
	if w.try(person, http.MethodDelete, "/orders", "") == nil {
		t.Fatal("the delete went through")
	}
	w.wantSays(w.wantOpen(state.AttemptedDeletion), person)
	w.wantState(orders, state.Unmanaged)
}

func TestAnExpectedDeletionIsQuiet(t *testing.T) {
	for name, faults := range map[string]platform.Faults{"told by entries": {}, "found by the sweep": {DropEvents: 1}} {
		t.Run(name, func(t *testing.T) {
			w := withChildren(t)
			w.enforce("deletionProtectionEnabled: true")
			w.faults(faults)
			w.hold(orders, 2*time.Hour, "deletion: true, by: ["+robot+"]")
			w.patch(robot, "deletionProtectionEnabled: false")
			w.advance(5 * time.Minute)
			w.remove(instanceDoc("orders", ""))
			w.delete(robot, "/orders/databases/shop")
			w.delete(robot, "/orders")
			w.advance(3 * time.Hour)
			w.wantWrites(1)
			w.wantOpen()
			w.wantState(orders, state.Deleted)
			w.wantVerdicts(state.VerdictExpectedDeletion)
		})
	}
}

func TestAnAnnouncementCoversNothingElse(t *testing.T) {
	for name, scenario := range map[string]func(*world){
		"someone else": func(w *world) {
			w.hold(orders, time.Hour, "deletion: true, by: ["+person+"]")
			w.delete(robot, "/orders")
		},
		"a plain hold": func(w *world) { w.hold(orders, time.Hour, ""); w.delete(robot, "/orders") },
		"after its end": func(w *world) {
			w.hold(orders, time.Hour, "deletion: true")
			w.advance(time.Hour)
			w.delete(robot, "/orders")
		},
		"stored afterwards": func(w *world) {
			w.PauseSink()
			w.delete(robot, "/orders")
			w.hold(orders, 3*time.Hour, "deletion: true")
			w.advance(time.Hour)
			w.ResumeSink(nil)
		},
		"a second deletion": func(w *world) {
			w.hold(orders, time.Hour, "deletion: true")
			w.delete(robot, "/orders")
			w.advance(2 * time.Minute)
			w.create("orders", teamA)
			w.delete(robot, "/orders")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t)
			scenario(w)
			w.advance(5 * time.Minute)
			w.wantOpen(state.UnexpectedDeletion)
		})
	}
}

func TestUndeclaredResourcesGoByThePatterns(t *testing.T) {
	w := newWorld(t)
	w.apply(`{kind: Config, critical: ["sql/*/pay*"], ephemeral: ["sql/*/preview-*"], normal: ["sql/*/*"]}`)
	for _, name := range []string{"preview-1", "scratch", "payments"} {
		w.create(name, "")
		w.delete(person, "/"+name)
		w.advance(6 * time.Minute)
	}
	w.create("preview-1", "")
	w.wantOpen(state.UnexpectedDeletion, state.UnexpectedDeletion)
	w.wantSays(w.alertsOf(state.UnexpectedDeletion)[0], "warning", "scratch")
	w.wantSays(w.alertsOf(state.UnexpectedDeletion)[1], "critical", "payments")
}

func TestThreeDeletionsInTenMinutesAreOneMassDeletion(t *testing.T) {
	w := newWorld(t)
	w.apply("{kind: Config, critical: 'sql/*-prod/*'}")
	for i := range 4 {
		w.create(fmt.Sprint("db", i), "")
	}
	for i := range 4 {
		if got := len(w.alertsOf(state.MassDeletion)); got != i/3 {
			t.Fatalf("%d mass-deletion alerts after %d deletions", got, i)
		}
		w.delete(robot, fmt.Sprint("/db", i))
		w.advance(4 * time.Minute)
	}
	mass := w.alertsOf(state.MassDeletion)
	if len(mass) != 1 {
		t.Fatalf("%d mass-deletion alerts", len(mass))
	}
	w.wantSays(mass[0], "critical", robot+" has deleted 4", "service-accounts disable")
}

func TestBackupsDeletedAndRestored(t *testing.T) {
	w := settled(t)
	id, restore := w.backUp()
	w.sql(person, http.MethodPost, "/orders/restoreBackup", restore)
	w.advance(5 * time.Minute)
	w.patch(robot, teamB)
	w.advance(time.Hour)
	w.wantWrites(0)
	w.wantSays(w.wantOpen(state.Restored, state.Drift), person, "holdfast release")
	w.release(orders)
	w.wantWrites(1)

	w.delete(person, "/orders/backupRuns/"+id)
	w.advance(5 * time.Minute)
	w.wantSays(w.wantOpen(state.UnexpectedDeletion), "critical", "backups/"+id)
	w.wantState(orders, state.InSync)
}

func TestOurIdentityWithNoIntentIsMisuse(t *testing.T) {
	w := settled(t)
	w.patch(sandbox.Self, "storageAutoResize: false")
	w.wantSays(w.wantOpen(state.IdentityMisuse), "critical")
	w.wantWrites(0)
}

func TestAProjectsDeletionAndAChangeToOurSink(t *testing.T) {
	w := newWorld(t)
	for i, call := range [][3]string{
		{"cloudresourcemanager", "DeleteProject", "projects/acme-prod"},
		{"logging", "google.logging.v2.ConfigServiceV2.UpdateSink", "projects/acme-prod/sinks/holdfast"},
		{"logging", "google.logging.v2.ConfigServiceV2.DeleteSink", "projects/acme-prod/sinks/billing"},
	} {
		w.Log(fmt.Appendf(nil, `{"insertId":"%d","timestamp":"2027-01-04T12:00:00Z","logName":"projects/acme-prod/logs/cloudaudit.googleapis.com%%2Factivity",
			"resource":{"labels":{"project_id":"acme-prod"}},"protoPayload":{"serviceName":"%s.googleapis.com","methodName":%q,"resourceName":%q,
			"authenticationInfo":{"principalEmail":%q}}}`, i, call[0], call[1], call[2], person))
	}
	w.advance(0)
	w.wantSays(w.wantOpen(state.MassDeletion, state.Pipeline), "critical", person, "gcloud projects undelete acme-prod")
}

func TestATeardownsEarlierStepsAreInTheParentsAlert(t *testing.T) {
	w := withChildren(t)
	w.delete(robot, "/orders/databases/shop")
	w.delete(robot, "/orders")
	w.wantSays(w.alertsOf(state.UnexpectedDeletion)[1], shop+" was deleted by "+robot)
}

func TestMySQLsOwnRootUserMayGoOnlyJustAfterCreation(t *testing.T) {
	for age, want := range map[time.Duration][]state.AlertType{5 * time.Minute: nil, 2 * time.Hour: {state.UnexpectedDeletion}} {
		t.Run(age.String(), func(t *testing.T) {
			w := newWorld(t)
			w.sql(robot, http.MethodPost, "", "{name: orders, databaseVersion: MYSQL_8_0, settings: {tier: db-f1-micro}}")
			w.advance(age)
			w.delete(robot, "/orders/users?name=root&host=%25")
			w.wantOpen(want...)
		})
	}
}
