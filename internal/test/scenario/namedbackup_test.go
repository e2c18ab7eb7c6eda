package scenario

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

// addOtherShop creates another instance with a database named shop, and waits for its daily backup.
func (w *world) addOtherShop(settings string) {
	w.create("other", settings)
	w.sql(person, http.MethodPost, "/other/databases", "{name: shop}")
	w.advance(day)
}

func (w *world) refuseToShowTheVault() {
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		if strings.Contains(r.URL.Path, "/backupVaults/") {
			return &fakeapi.Fault{Status: http.StatusForbidden}
		}
		return nil
	})
}

// withUnverifiedBackup are worlds in which orders has a backup of its own, each with a backup that is not known to be one of them.
var withUnverifiedBackup = map[string]func(*testing.T) (_ *world, backup, why string){
	"another instance's": func(t *testing.T) (*world, string, string) {
		w := withShop(t, retained+daily)
		w.addOtherShop(retained + daily)
		listed, err := w.Call(t.Context(), scene.Caller{Principal: person}, http.MethodGet, w.SQLAdmin+"v1/projects/acme-prod/instances/other/backupRuns", "")
		w.must(err)
		return w, "sql/acme-prod/other/backups/" + listed["items"].([]any)[0].(object)["id"].(string), "is a backup of sql/acme-prod/other"
	},
	"in another instance's vault": func(t *testing.T) (*world, string, string) {
		w := withShop(t, retained+daily)
		w.addOtherShop(withVault)
		return w, w.newestInVault(), "is a backup of sql/acme-prod/other"
	},
	"in a vault that cannot be read": func(t *testing.T) (*world, string, string) {
		w := withShop(t, retained+daily)
		w.addOtherShop(withVault)
		backup := w.newestInVault()
		w.refuseToShowTheVault()
		return w, backup, "roles/backupdr.restoreUser"
	},
	"an earlier instance's": func(t *testing.T) (*world, string, string) {
		w := withShop(t, retained+daily)
		backup, _ := w.backUp()
		w.hold(orders, time.Hour, "deletion: true")
		w.advance(2 * time.Minute)
		w.drop("/orders")
		w.advance(2 * time.Hour)
		w.create("orders", retained+daily)
		w.addDatabase("shop")
		w.backUp()
		return w, backup, "was made after"
	},
}

func TestAnUnverifiedBackupDoesNotStandInForTheLostInstance(t *testing.T) {
	for name, start := range withUnverifiedBackup {
		t.Run(name, func(t *testing.T) {
			w, backup, why := start(t)
			w.sql(person, http.MethodPost, "", "{name: reader, masterInstanceName: orders, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680}}")
			w.advance(2 * day)
			w.drop("/orders/databases/shop")
			w.drop("/reader")
			w.drop("/orders")
			args := []string{orders, "--backup", backup, "--terraform", w.stateOfShop()}
			w.wantText(w.killedAfter("/restoreBackup", args...), why)
			// The first run finishes the interrupted one, and the second finds that copy.
			var copies []string
			for range 2 {
				plan := w.recover(2, append(args, "--run", "--yes")...)
				w.wantText(warningsOf(plan), why, "the alert stays open")
				w.wantText(byHand(plan), "Or take the best route", "alerts resolve")
				w.wantText(plan.Terraform, "may not have the lost data")
				if copies = append(copies, plan.Target); plan.Recovered || plan.Target == orders || plan.Target != copies[0] {
					t.Errorf("recovered: %v, in %q", plan.Recovered, copies)
				}
			}
			w.advance(nextSweep)
			for _, ref := range []string{orders, shopDatabase, "sql/acme-prod/reader"} {
				if w.deletionOf(ref).Resolved {
					t.Errorf("the alert on %s is resolved", ref)
				}
			}
			if next := w.deletionOf(orders).Command; strings.Contains(next, "--backup") {
				t.Errorf("the alert leads to that backup: %s", next)
			}
			if plan := w.recover(0, orders, "--run", "--yes"); !plan.Recovered || plan.Target != orders {
				t.Errorf("the best route gave %+v", plan)
			}
			w.advance(nextSweep)
			w.wantOpen()
		})
	}
}

func TestAPlainRunDoesNotFinishTheInterruptedRestoreOfAnUnverifiedBackup(t *testing.T) {
	w, backup, _ := withUnverifiedBackup["another instance's"](t)
	w.drop("/orders")
	w.killedAfter("/restoreBackup", orders, "--backup", backup)
	plan := w.recover(0, orders, "--run", "--yes")
	w.wantText(warningsOf(plan), "is an earlier copy that may not have the lost data")
	if !plan.Recovered || plan.Target != orders || plan.RestoresTo.IsZero() {
		t.Errorf("the plain run gave %+v", plan)
	}
}

func TestADatabaseInAnUnverifiedBackupIsNotImported(t *testing.T) {
	for name, start := range withUnverifiedBackup {
		t.Run(name, func(t *testing.T) {
			w, backup, why := start(t)
			w.drop("/orders/databases/shop")
			plan := w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps", "--backup", backup, "--terraform", w.stateOfShop())
			w.wantText(warningsOf(plan), why, "not imported")
			w.wantText(byHand(plan), "holdfast recover "+shopDatabase+" --run --via gs://dumps")
			w.wantText(plan.Terraform, "Put the database back first")
			w.advance(nextSweep)
			w.wantDatabases("orders")
			if alert := w.deletionOf(shopDatabase); plan.Recovered || alert.Resolved || strings.Contains(alert.Command, "--backup") {
				t.Errorf("recovered: %v, and the alert is %+v", plan.Recovered, alert)
			}
		})
	}
}

func TestARunFinishesTheCopyOfABackupThatCanNowBeVerified(t *testing.T) {
	w := withShop(t, withVault)
	backup := w.newestInVault()
	w.drop("/orders")
	w.refuseToShowTheVault()
	w.killedAfter("/restoreBackup", orders, "--backup", backup)
	w.SQL.SetFault(nil)
	if plan := w.recover(0, orders, "--run", "--yes", "--backup", backup); !plan.Recovered || plan.Target == orders {
		t.Errorf("recovered: %v, in %s", plan.Recovered, plan.Target)
	}
}

func TestAVaultsBackupOfTheLostDatabaseIsImportedAlthoughItsNameWasUsedBefore(t *testing.T) {
	w := withShop(t, withVault)
	w.replaceShop()
	w.advance(day)
	backup := w.newestInVault()
	w.drop("/orders/databases/shop")
	if plan := w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps", "--backup", backup); !plan.Recovered || plan.RestoresTo.IsZero() {
		t.Errorf("it is not recovered: %q", plan.Warnings)
	}
}

func TestAMistypedBackupIsNotCalledAnotherInstances(t *testing.T) {
	w := withShop(t, withVault+", finalBackupConfig: {enabled: true}")
	inVault := w.newestInVault()
	w.drop("/orders")
	w.wantRefused("its vault has no backup named", orders, "--backup", inVault+"x", "--run", "--yes")
	said := w.holdfast(1, "recover", orders, "--run", "--yes", "--backup", w.wantRoute(orders, cloud.FinalBackup).Backup+"x")
	w.wantText(said, "is not among the backups that Google lists for "+orders)
}

func TestAnInstanceThatWasBroughtBackIsStillInTheBackupThatItCameFrom(t *testing.T) {
	w := withShop(t, withVault)
	backup := w.newestInVault()
	for range 2 {
		w.drop("/orders")
		if plan := w.recover(0, orders, "--run", "--yes", "--backup", backup); !plan.Recovered || plan.Target != orders {
			t.Fatalf("it went to %s, with the warnings %q", plan.Target, plan.Warnings)
		}
		w.advance(2 * time.Hour)
	}
	w.wantOpen()
}

func TestABackupThatTheLostInstanceWasRestoredFromCountsAsItsOwn(t *testing.T) {
	for name, restoreTo := range map[string]func(w *world, backup string) string{
		"by hand, under the old name": func(w *world, backup string) string {
			w.sql(person, http.MethodPost, "/orders/restoreBackup", "{backup: "+backup+", restoreInstanceSettings: {}}")
			w.advance(time.Hour)
			w.holdfast(0, "alerts", "resolve", w.deletionOf(orders).Key)
			return "orders"
		},
		"by recover, under another name": func(w *world, _ string) string {
			w.recover(0, orders, "--run", "--yes", "--as", "orders-2")
			w.advance(time.Hour)
			return "orders-2"
		},
	} {
		start := func(t *testing.T) (_ *world, instance, backup string) {
			w := withShop(t, retained+daily)
			w.drop("/orders")
			backup = w.wantRoute(orders, cloud.FromBackup).Backup
			return w, restoreTo(w, backup), backup
		}
		t.Run(name+", and lost again", func(t *testing.T) {
			w, instance, backup := start(t)
			w.drop("/" + instance + "/databases/shop")
			w.drop("/" + instance)
			plan := w.recover(0, "sql/acme-prod/"+instance, "--run", "--yes", "--backup", backup)
			if !plan.Recovered || plan.Target != plan.Resource || !w.deletionOf(plan.Resource+"/databases/shop").Resolved {
				t.Errorf("it went to %s, with the warnings %q", plan.Target, plan.Warnings)
			}
		})
		t.Run(name+", and its database lost", func(t *testing.T) {
			w, instance, backup := start(t)
			w.drop("/" + instance + "/databases/shop")
			shop := "sql/acme-prod/" + instance + "/databases/shop"
			w.killedAfter("/import", shop, "--via", "gs://dumps", "--backup", backup)
			if plan := w.recover(0, shop, "--run", "--yes"); !plan.Recovered {
				t.Errorf("it is not recovered: %q", plan.Warnings)
			}
		})
		t.Run(name+", and a later database lost", func(t *testing.T) {
			w, instance, backup := start(t)
			shop := "sql/acme-prod/" + instance + "/databases/shop"
			w.hold(shop, time.Hour, "deletion: true")
			w.advance(2 * time.Minute)
			w.drop("/" + instance + "/databases/shop")
			w.sql(person, http.MethodPost, "/"+instance+"/databases", "{name: shop}")
			w.advance(2 * time.Hour)
			w.drop("/" + instance + "/databases/shop")
			w.wantText(warningsOf(w.recover(2, shop, "--run", "--yes", "--via", "gs://dumps", "--backup", backup)), "not imported")
		})
	}
}

func TestASecondRunGivesTheSameTarget(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	for range 2 {
		if plan := w.recover(0, orders, "--run", "--yes"); !plan.Recovered || plan.Target != orders {
			t.Errorf("recovered: %t, with the target %q", plan.Recovered, plan.Target)
		}
	}
}

func TestAVaultThatGivesTheProjectsNumberIsCheckedByTheTimeOfCreation(t *testing.T) {
	for name, later := range map[string]time.Duration{"the lost instance": 0, "another project's of the same name": time.Minute} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, withVault)
			backup, created := w.newestInVault(), w.status(orders).Current().Created
			w.drop("/orders")
			reply := fmt.Sprintf(`{"consistencyTime": %q, "cloudSqlInstanceBackupProperties": {"sourceInstance": "projects/123456789012/instances/orders", "instanceCreateTime": %q}}`,
				created.Add(30*time.Minute).Format(time.RFC3339), created.Add(later).Format(time.RFC3339))
			upstream, err := url.Parse(w.SQLAdmin)
			w.must(err)
			upstream.Path = ""
			server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.Path, "/backupVaults/") {
					fmt.Fprint(out, reply)
					return
				}
				httputil.NewSingleHostReverseProxy(upstream).ServeHTTP(out, r)
			}))
			defer server.Close()
			w.SQLAdmin = server.URL + "/"
			if plan := w.recover(0, orders, "--backup", backup); (plan.Target == orders) != (later == 0) {
				t.Errorf("it would go to %s, with the warnings %q", plan.Target, plan.Warnings)
			}
		})
	}
}

func TestABackupThatOverwroteTheLostInstanceIsNotItsOwn(t *testing.T) {
	w := withShop(t, retained+daily)
	w.addOtherShop(retained + daily)
	w.drop("/other")
	foreign := w.wantRoute("sql/acme-prod/other", cloud.FromBackup).Backup
	w.sql(robot, http.MethodPost, "/orders/restoreBackup", "{backup: "+foreign+"}")
	w.advance(time.Hour)
	w.drop("/orders")
	if plan := w.recover(2, orders, "--run", "--yes", "--backup", foreign); plan.Recovered || plan.Target == orders {
		t.Errorf("recovered: %t, in %s", plan.Recovered, plan.Target)
	}
}
