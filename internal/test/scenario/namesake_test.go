package scenario

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

const withVault = "retainBackupsOnDelete: true, backupConfiguration: {enabled: true, startTime: '12:30', backupTier: ENHANCED}"

// replaceShop drops the database as announced, and later creates another of the same name.
func (w *world) replaceShop() {
	w.hold(shopDatabase, time.Hour, "deletion: true")
	w.advance(2 * time.Minute)
	w.drop("/orders/databases/shop")
	w.advance(2 * time.Hour)
	w.addDatabase("shop")
	w.advance(2 * time.Hour)
}

// newestInVault returns the name of the newest backup in the sandbox's vault.
func (w *world) newestInVault() string {
	w.t.Helper()
	list := w.SQLAdmin + "v1/projects/acme-prod/locations/us-central1/backupVaults/sandbox/dataSources/orders/backups"
	found, err := w.Call(w.t.Context(), scene.Caller{Principal: person}, http.MethodGet, list, "")
	w.must(err)
	return found["backups"].([]any)[0].(object)["name"].(string)
}

func warningsOf(plan restore.Plan) string { return strings.Join(plan.Warnings, " ") }

// withBackupOfAnEarlierShop are worlds in which shop has been replaced, each with a backup that has only the earlier one.
var withBackupOfAnEarlierShop = map[string]func(*testing.T) (_ *world, backup string){
	"a listed backup": func(t *testing.T) (*world, string) {
		w := withShop(t, retained+daily)
		backup, _ := w.backUp()
		w.replaceShop()
		return w, backup
	},
	"a backup past the newest ten": func(t *testing.T) (*world, string) {
		w := withShop(t, retained+daily)
		backup, _ := w.backUp()
		w.replaceShop()
		for range 10 {
			w.backUp()
		}
		return w, backup
	},
	"a vault's backup": func(t *testing.T) (*world, string) {
		w := withShop(t, withVault)
		backup := w.newestInVault()
		w.replaceShop()
		return w, backup
	},
}

func TestAnInstanceThatHasOnlyAnEarlierDatabaseLeavesTheLostOnesAlertOpen(t *testing.T) {
	for name, start := range withBackupOfAnEarlierShop {
		t.Run(name, func(t *testing.T) {
			w, backup := start(t)
			w.drop("/orders/databases/shop")
			w.drop("/orders")
			w.wantText(warningsOf(w.recover(0, orders, "--run", "--yes", "--backup", backup)), "another database of that name", "holdfast recover "+shopDatabase+" --deleted")
			w.advance(nextSweep)
			if shop, instance := w.deletionOf(shopDatabase), w.deletionOf(orders); shop.Resolved || !instance.Resolved {
				t.Errorf("the database's alert is resolved: %v, and the instance's: %v", shop.Resolved, instance.Resolved)
			}
		})
	}
}

func TestAnEarlierDatabaseIsNotImportedInPlaceOfTheLostOne(t *testing.T) {
	for name, start := range withBackupOfAnEarlierShop {
		t.Run(name, func(t *testing.T) {
			w, backup := start(t)
			w.drop("/orders/databases/shop")
			// The second run finds the first run's copy.
			for range 2 {
				plan := w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps", "--backup", backup)
				w.wantText(warningsOf(plan), "another database of that name", "not imported")
				w.wantText(byHand(plan), "has the lost data, and take the steps below only if", "gcloud sql import", "alerts resolve")
				if plan.Recovered || strings.Contains(byHand(plan), "Put it back") || strings.Contains(byHand(plan), "--backup") {
					t.Errorf("recovered: %v, with this left to do:\n%s", plan.Recovered, byHand(plan))
				}
			}
			w.advance(nextSweep)
			if w.deletionOf(shopDatabase).Resolved {
				t.Error("the alert is resolved")
			}
		})
	}
}

func TestTheBestRouteIsTakenAfterABackupOfAnEarlierDatabase(t *testing.T) {
	w, backup := withBackupOfAnEarlierShop["a backup past the newest ten"](t)
	w.drop("/orders/databases/shop")
	said := w.holdfast(2, "recover", shopDatabase, "--run", "--yes", "--backup", backup)
	w.wantText(said, "does not count as back", "Or take the best route, backup.")
	wrong := w.recover(0, shopDatabase, "--backup", backup)
	right := w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.wantText(warningsOf(right), wrong.Target+" exists, and is not known to be a copy of this source", "for you to check and delete")
	if !right.Recovered || right.Target == wrong.Target || !right.RestoresTo.After(wrong.RestoresTo) {
		t.Errorf("the second run gave %+v", right)
	}
}

// stateOfShop returns a file with a Terraform state that has the database.
func (w *world) stateOfShop() string {
	stateFile := filepath.Join(w.t.TempDir(), "terraform.tfstate")
	w.must(os.WriteFile(stateFile, []byte(`{"version": 4, "resources": [{"mode": "managed", "type": "google_sql_database", "name": "shop",
		"instances": [{"attributes": {"project": "acme-prod", "instance": "orders", "name": "shop"}}]}]}`), 0o600))
	return stateFile
}

func TestTerraformIsNotToldThatAnEarlierDatabaseIsTheLostOne(t *testing.T) {
	w, backup := withBackupOfAnEarlierShop["a listed backup"](t)
	w.drop("/orders")
	stateFile := w.stateOfShop()
	for _, flags := range [][]string{{"--backup", backup}, {"--backup", backup, "--run", "--yes"}, nil, {"--deleted"}} {
		blocks := w.recover(0, append([]string{orders, "--terraform", stateFile}, flags...)...).Terraform
		if !strings.Contains(blocks, "may not have the lost data") || !strings.Contains(blocks, "to = google_sql_database.shop") {
			t.Errorf("with %q, the blocks are:\n%s", flags, blocks)
		}
	}
}

func TestALaterDatabaseIsNotImportedInPlaceOfTheLostOne(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders/databases/shop")
	w.addDatabase("shop")
	w.advance(5 * time.Minute)
	later, _ := w.backUp()
	w.hold(shopDatabase, time.Hour, "deletion: true")
	w.advance(2 * time.Minute)
	w.drop("/orders/databases/shop")
	plan := w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps", "--backup", later)
	w.wantText(warningsOf(plan), "was deleted before", "not imported")
	w.advance(nextSweep)
	w.wantOpen(state.UnexpectedDeletion)
}

func TestAVaultsBackupResolvesADatabaseWhoseNameWasUsedOnce(t *testing.T) {
	w := withShop(t, withVault)
	backup := w.newestInVault()
	w.drop("/orders/databases/shop")
	w.drop("/orders")
	w.recover(0, orders, "--run", "--yes", "--backup", backup)
	w.advance(nextSweep)
	w.wantOpen()
}

func TestAVaultsBackupOfAnEmptyReplacementResolvesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		drop, recover string
		code          int
	}{
		"with its instance": {"/orders", orders, 0},
		"by itself":         {"/orders/databases/shop", shopDatabase + " --via gs://dumps", 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, withVault)
			// The next daily backup falls between the replacement and the second deletion.
			w.advance(day - 35*time.Minute)
			w.drop("/orders/databases/shop")
			lost := w.deletionOf(shopDatabase).Key
			w.addDatabase("shop")
			w.advance(25 * time.Minute)
			backup := w.newestInVault()
			w.hold(shopDatabase, time.Hour, "deletion: true")
			w.advance(2 * time.Minute)
			w.drop(c.drop)
			w.wantText(warningsOf(w.recover(c.code, append(strings.Fields(c.recover), "--run", "--yes", "--backup", backup)...)), "another database of that name")
			w.advance(nextSweep)
			if open := w.wantOpen(state.UnexpectedDeletion); open.Key != lost {
				t.Errorf("the open alert is: %s", open.Summary)
			}
		})
	}
}

func TestADatabaseThatWasBroughtBackIsStillInTheBackupThatItCameFrom(t *testing.T) {
	restoreOver := func(w *world, restore string) {
		w.sql(person, http.MethodPost, "/orders/restoreBackup", restore)
		w.advance(30 * time.Minute)
		w.holdfast(0, "alerts", "resolve", w.deletionOf(shopDatabase).Key, "--only")
	}
	for name, bringBack := range map[string]func(w *world, restore string){
		"by an import": func(w *world, _ string) { w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps") },
		"by a restore": restoreOver,
		"by a restore over an empty one": func(w *world, restore string) {
			w.addDatabase("shop")
			w.advance(5 * time.Minute)
			restoreOver(w, restore)
		},
		"by a restore that is repeated": func(w *world, restore string) {
			w.sql(person, http.MethodPost, "/orders/restoreBackup", restore)
			w.advance(30 * time.Minute)
			restoreOver(w, restore)
		},
	} {
		start := func(t *testing.T) *world {
			w := withShop(t, retained+daily)
			_, restore := w.backUp()
			w.drop("/orders/databases/shop")
			bringBack(w, restore)
			w.advance(2 * time.Hour)
			if plan := w.recover(0, shopDatabase); plan.Route != cloud.FromBackup {
				t.Errorf("the preview says: %s", plan.Summary)
			}
			w.drop("/orders/databases/shop")
			w.wantRoute(shopDatabase, cloud.FromBackup)
			return w
		}
		t.Run(name+", and lost again", func(t *testing.T) {
			w := start(t)
			if plan := w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps"); !plan.Recovered || !w.deletionOf(shopDatabase).Resolved {
				t.Errorf("it is not recovered: %q", plan.Warnings)
			}
		})
		t.Run(name+", and lost with its instance", func(t *testing.T) {
			w := start(t)
			w.drop("/orders")
			plan := w.recover(0, orders, "--run", "--yes")
			if slices.ContainsFunc(plan.Warnings, func(warning string) bool { return strings.Contains(warning, "shop") }) || !w.deletionOf(shopDatabase).Resolved {
				t.Errorf("its alert is resolved: %v, with the warnings %q", w.deletionOf(shopDatabase).Resolved, plan.Warnings)
			}
		})
	}
}

func TestAnIncidentsFirstRunReportsADatabaseThatItsInstanceCameBackWithout(t *testing.T) {
	for name, c := range map[string]struct {
		lose func(*world)
		code int
		says string
	}{
		"no backup has it": {func(w *world) {
			w.replaceShop()
			w.drop("/orders/databases/shop")
			w.drop("/orders")
		}, 2, shopDatabase + " cannot be restored"},
		"a later backup has it": {func(w *world) {
			w.drop("/orders/databases/shop")
			w.addDatabase("new")
			w.backUp()
			w.drop("/orders/databases/new")
			w.drop("/orders")
		}, 1, "databases/new is not back: it did not come back with its instance"},
		"its drop has no name": {func(w *world) {
			w.addDatabase("new")
			w.advance(2 * time.Hour)
			w.losingEntries(func() { w.drop("/orders/databases/new"); w.drop("/orders") })
		}, 1, "no audit entry or list has said which one it was"},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			c.lose(w)
			w.advance(nextSweep)
			code, stdout, _ := w.commandLine(t.Context(), unhindered, "", "recover", "--incident", w.deletionOf(orders).Key, "--run", "--yes")
			w.wantText(stdout, orders+" is back", c.says)
			if code != c.code {
				t.Errorf("the exit code is %d, want %d", code, c.code)
			}
		})
	}
}

// afterAnEmptyReplacement has lost a database, got an empty one in its place, and lost the instance. final has only the empty one.
func afterAnEmptyReplacement(t *testing.T) (w *world, final string) {
	w = withShop(t, finalBackup+withLogs+", retainBackupsOnDelete: true")
	w.drop("/orders/databases/shop")
	w.addDatabase("shop")
	w.advance(5 * time.Minute)
	w.drop("/orders")
	return w, w.deletionOf(orders).Deletion.Recovery.Lacking
}

func TestAnInstanceBringsBackTheDatabaseThatAnEmptyOneHadReplaced(t *testing.T) {
	for name, wantBack := range map[string]bool{"the best route": true, "the final backup": false} {
		t.Run(name, func(t *testing.T) {
			w, final := afterAnEmptyReplacement(t)
			args := []string{orders, "--terraform", w.stateOfShop()}
			if !wantBack {
				args = append(args, "--backup", final)
			}
			preview, plan := w.recover(0, args...), w.recover(0, append(args, "--run", "--yes")...)
			w.advance(nextSweep)
			if isBack := w.deletionOf(shopDatabase).Resolved; isBack != wantBack || strings.Contains(warningsOf(plan), "does not count as back") == wantBack {
				t.Errorf("its alert is resolved: %v, with the warnings %q", isBack, plan.Warnings)
			}
			for _, blocks := range []string{preview.Terraform, plan.Terraform} {
				if strings.Contains(blocks, "may not have the lost data") == wantBack {
					t.Errorf("the blocks are:\n%s", blocks)
				}
			}
			if again := w.recover(0, shopDatabase, "--deleted"); again.Recovered != wantBack {
				t.Errorf("of the database, recover says: %s", again.Summary)
			}
		})
	}
}

func TestTheFinalBackupOfAnEmptyReplacementIsNotImportedAfterTheNextLoss(t *testing.T) {
	w, final := afterAnEmptyReplacement(t)
	w.recover(0, orders, "--run", "--yes")
	w.advance(2 * time.Hour)
	w.drop("/orders/databases/shop")
	w.wantText(warningsOf(w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps", "--backup", final)), "was made after", "not imported")
	w.wantOpen(state.UnexpectedDeletion)
}

func TestQuietingAnIncidentHidesNoDatabaseThatItsInstanceCameBackWithout(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders/databases/shop")
	w.addDatabase("new")
	w.backUp()
	w.drop("/orders/databases/new")
	w.drop("/orders")
	key := w.deletionOf(orders).IncidentKey()
	w.holdfast(0, "alerts", "resolve", key)
	w.wantOpen()
	args := []string{"recover", "--incident", key, "--run", "--yes", "--via", "gs://dumps"}
	w.wantText(w.holdfast(1, args...), "1 of the 2 could not be recovered")
	if said := w.holdfast(0, args[:len(args)-2]...); !strings.Contains(said, "Not all is back.") {
		t.Errorf("without --via, it says:\n%s", said)
	}
	w.wantText(w.holdfast(0, args...), "databases/new is back", "Of this incident's losses, all that can be recovered is back")
}
