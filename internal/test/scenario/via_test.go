package scenario

import (
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

func TestADatabaseIsBackOnlyOnceItIsImported(t *testing.T) {
	for version, logs := range map[string]string{"POSTGRES_15": "pointInTimeRecoveryEnabled", "MYSQL_8_0": "binaryLogEnabled", "SQLSERVER_2022_STANDARD": "pointInTimeRecoveryEnabled"} {
		t.Run(version, func(t *testing.T) {
			w := newWorld(t)
			w.sql(person, http.MethodPost, "", "{name: orders, rootPassword: x, region: europe-west1, databaseVersion: "+version+
				", settings: {tier: db-custom-2-7680, backupConfiguration: {enabled: true, "+logs+": true}}}")
			w.advance(5 * time.Minute)
			w.addDatabase("shop")
			w.advance(20 * time.Minute)
			w.drop("/orders/databases/shop")
			copied := w.recover(0, shopDatabase, "--run", "--yes")
			if w.wantOpen(state.UnexpectedDeletion); copied.Recovered || strings.Contains(byHand(copied), "export bak") != strings.HasPrefix(version, "SQLSERVER") {
				t.Errorf("recovered is %v, with this left to do:\n%s", copied.Recovered, byHand(copied))
			}

			// The bucket lets each account in once it has been refused a few times.
			refused := map[string]int{}
			w.SQL.SetBucketsDenied(func(account string) bool { refused[account]++; return refused[account] <= 2 })
			code, _, said := w.commandLine(t.Context(), unhindered, "", "recover", shopDatabase, "--run", "--yes", "--via", "gs://dumps/today/")
			w.wantText(said, "add-iam-policy-binding gs://dumps --member=serviceAccount:"+w.instance("orders")["serviceAccountEmailAddress"].(string), "Waiting until")
			if from := w.SQL.Imported(project, "orders", "shop"); code != 0 || from != path.Base(copied.Target) {
				t.Fatalf("exit %d, and it was imported from %q:\n%s", code, from, said)
			}
			w.advance(5 * time.Minute)
			w.wantOpen()
		})
	}
}

func TestADatabaseThatSomebodyElseMadeIsNotImportedInto(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	w.killedAfter("/export", shopDatabase, "--via", "gs://dumps")
	w.advance(5 * time.Minute)
	w.addDatabase("shop")
	plan := w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	if w.wantText(byHand(plan), "gcloud sql import sql orders gs://dumps/"); plan.Recovered || w.SQL.Imported(project, "orders", "shop") != "" || w.deletionOf(shopDatabase).Resolved {
		t.Errorf("it went on: %+v", plan)
	}
	w.wantRefused("is for a database", orders, "--via", "gs://dumps")
	w.wantRefused("a bucket of yours", shopDatabase, "--via", "gs://BUCKET")
}

func TestANameNeverLandsInAFlagsPlace(t *testing.T) {
	const name = "--flags-file=x"
	w := withShop(t, withLogs)
	w.sql(person, http.MethodPost, "/orders/databases", "{name: '"+name+"'}")
	w.sql(person, http.MethodPost, "/orders/users", "{name: '"+name+"', password: x}")
	w.advance(10 * time.Minute)
	w.drop("/orders/databases/" + name)
	w.drop("/orders/users?name=" + name)
	for _, ref := range []string{orders + "/databases/" + name, orders + "/users/" + name} {
		if said := byHand(w.recover(0, ref)); strings.Contains(said, " "+name) || !strings.Contains(said, "would misread") {
			t.Errorf("this is left to do:\n%s", said)
		}
	}
}

func TestTheAlertsCommandFinishesAnInterruptedRecoveryAsItWasAsked(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	w.killedAfter("/export", shopDatabase, "--via", "gs://dumps", "--as", "rescue")
	w.advance(5 * time.Minute)
	command := w.deletionOf(shopDatabase).Command
	w.recover(0, append(strings.Fields(command)[2:], "--yes")...)
	if from := w.SQL.Imported(project, "orders", "shop"); from != "rescue" {
		t.Errorf("after %s, the database was imported from %q", command, from)
	}
}

// imports counts the imports that Cloud SQL took.
func (w *world) imports() (count int) {
	for _, write := range w.SQL.Journal() {
		if write.Call == "instances.import" && write.Status == http.StatusOK {
			count++
		}
	}
	return count
}

func TestAfterAnImportARunWithOtherFlagsOnlyResolvesTheAlert(t *testing.T) {
	for _, flags := range []string{"--via gs://other", "", "--via gs://dumps --as rescue"} {
		for _, pause := range []time.Duration{0, 48 * time.Hour} {
			t.Run(flags+" "+pause.String(), func(t *testing.T) {
				w := withShop(t, withLogs)
				w.drop("/orders/databases/shop")
				w.killedAfter("/import", shopDatabase, "--via", "gs://dumps")
				w.advance(pause)
				args, before := append([]string{shopDatabase}, strings.Fields(flags)...), len(w.SQL.Journal())
				if left := byHand(w.recover(0, args...)); strings.Contains(left, "sql import") {
					t.Errorf("the preview asks for a second import:\n%s", left)
				}
				plan := w.recover(0, append(args, "--run", "--yes")...)
				if sent := w.SQL.Journal()[before:]; len(sent) > 0 || !plan.Recovered || !w.deletionOf(shopDatabase).Resolved {
					t.Errorf("it sent %d writes, and ended with %+v", len(sent), plan)
				}
			})
		}
	}
}

func TestAnImportDuringAnotherRunsExportIsNotRepeated(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	w.killedAfter("/orders/databases", shopDatabase, "--via", "gs://theirs")
	w.advance(time.Minute)
	code, said := w.overtaken(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/export") }, func() {
		w.sql(person, http.MethodPost, "/orders/import", "{importContext: {fileType: SQL, database: shop, uri: '"+w.status(shopDatabase).Recovering.Exported+"'}}")
	}, "recover", shopDatabase, "--run", "--yes", "--via", "gs://ours")
	if imports := w.imports(); code != 0 || imports != 1 {
		t.Errorf("exit %d after %d imports: %s", code, imports, said)
	}
}

func TestADatabaseThatARunLeftEmptyIsFilledFromAnotherCopy(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	w.killedAfter("/orders/databases", shopDatabase, "--via", "gs://dumps")
	w.advance(time.Minute)
	plan := w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps", "--as", "rescue")
	if from := w.SQL.Imported(project, "orders", "shop"); from != "rescue" || !plan.Recovered {
		t.Errorf("it was imported from %q: %+v", from, plan)
	}
}

func TestABackupIsRefusedForWhatHasNotBeenDeleted(t *testing.T) {
	w := withShop(t, withLogs)
	w.wantRefused("pass --to", orders, "--backup", "123")
	w.wantRefused("pass --to", orders, "--backup", "123", "--run", "--yes")
}

func TestAnImportDoesNotCountOnceItsDatabaseHasBeenDroppedAgain(t *testing.T) {
	for name, ownDatabase := range map[string]bool{"somebody makes it again": false, "a run makes it again": true} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, withLogs)
			w.drop("/orders/databases/shop")
			args := []string{shopDatabase, "--via", "gs://dumps", "--alert", w.deletionOf(shopDatabase).Key}
			w.killedAfter("/import", args...)
			w.advance(10 * time.Minute)
			w.drop("/orders/databases/shop")
			imports, code := 1, 2
			if ownDatabase {
				imports, code = 2, 0
				w.killedAfter("/orders/databases", args...)
			} else {
				w.addDatabase("shop")
			}
			w.advance(time.Minute)
			if plan := w.recover(code, append(args, "--run", "--yes")...); plan.Recovered != ownDatabase || w.imports() != imports {
				t.Errorf("after %d imports, recovered is %v", w.imports(), plan.Recovered)
			}
		})
	}
}

func TestSomebodyElsesImportIsNeitherOverwrittenNorTakenForTheRecovery(t *testing.T) {
	w := withShop(t, withLogs)
	w.sql(person, http.MethodPost, "/orders/export", "{exportContext: {fileType: SQL, databases: [shop], uri: 'gs://mine/roles.sql'}}")
	w.advance(10 * time.Minute)
	w.drop("/orders/databases/shop")
	w.killedAfter("/orders/databases", shopDatabase, "--via", "gs://dumps")
	w.advance(time.Minute)
	w.sql(person, http.MethodPost, "/orders/import", "{importContext: {fileType: SQL, database: shop, uri: 'gs://mine/roles.sql'}}")
	plan := w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	if w.wantText(byHand(plan), "may hold data"); plan.Recovered || w.imports() != 1 || w.deletionOf(shopDatabase).Resolved {
		t.Errorf("it went on: %+v", plan)
	}
}

func TestAnotherCopyOfARecoveredDatabaseIsOnlyACopy(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	run := []string{"recover", shopDatabase, "--run", "--yes", "--via", "gs://dumps"}
	w.holdfast(0, run...)
	said := w.holdfast(2, append(run, "--deleted", "--as", "again")...)
	if w.wantText(said, "Another copy of"); strings.Contains(said, "stays open") || w.imports() != 1 {
		t.Errorf("after %d imports it said:\n%s", w.imports(), said)
	}
}

func TestADatabaseThatMayHaveBeenFilledSinceARunLeftItIsNotImportedInto(t *testing.T) {
	for name, c := range map[string]struct {
		killedAfter string
		restored    bool
		pause       time.Duration
		imports     int
	}{
		"its instance is restored":                  {"/orders/databases", true, 0, 0},
		"its instance is restored after the import": {"/import", true, 0, 1},
		"clients have had hours to write to it":     {"/orders/databases", false, 3 * time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, withLogs)
			_, restore := w.backUp()
			w.drop("/orders/databases/shop")
			args := []string{shopDatabase, "--via", "gs://dumps"}
			w.wantText(w.killedAfter(c.killedAfter, args...), "Keep clients from writing to it")
			w.advance(10*time.Minute + c.pause)
			if c.restored {
				w.sql(person, http.MethodPost, "/orders/restoreBackup", restore)
				w.advance(10 * time.Minute)
			}
			w.wantText(w.holdfast(0, append([]string{"recover"}, args...)...), "Import nothing")
			plan := w.recover(2, append(args, "--run", "--yes")...)
			if w.wantText(byHand(plan), "may hold data", "alerts resolve"); plan.Recovered || w.imports() != c.imports || w.deletionOf(shopDatabase).Resolved {
				t.Errorf("after %d imports: %+v", w.imports(), plan)
			}
		})
	}
}

func TestTheDumpOfAnEarlierCopyIsNotTakenForThisOnes(t *testing.T) {
	for name, killedAfter := range map[string]string{"its answer was lost": "/export", "it was noted": "/orders/databases"} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, withLogs)
			old, _ := w.newestBackup("AUTOMATED")
			w.drop("/orders/databases/shop")
			w.killedAfter(killedAfter, shopDatabase, "--via", "gs://dumps", "--as", "rescue", "--backup", old)
			w.advance(5 * time.Minute)
			w.drop("/rescue")
			run := []string{"recover", shopDatabase, "--run", "--yes", "--as", "rescue", "--via"}
			if w.wantText(w.holdfast(1, append(run, "gs://dumps")...), "give --via another folder"); w.imports() != 0 {
				t.Fatal("the old dump was imported")
			}
			if w.holdfast(0, append(run, "gs://dumps/new")...); w.imports() != 1 {
				t.Errorf("%d imports", w.imports())
			}
		})
	}
}

func TestARunFinishesWhatWasImportedByItsPrintedSteps(t *testing.T) {
	w := withShop(t, withLogs)
	w.drop("/orders/databases/shop")
	copied := path.Base(w.recover(0, shopDatabase, "--run", "--yes").Target)
	file := "uri: 'gs://dumps/" + copied + ".sql.gz'"
	w.sql(person, http.MethodPost, "/"+copied+"/export", "{exportContext: {fileType: SQL, databases: [shop], "+file+"}}")
	w.advance(10 * time.Minute)
	w.addDatabase("shop")
	w.sql(person, http.MethodPost, "/orders/import", "{importContext: {fileType: SQL, database: shop, "+file+"}}")
	w.advance(10 * time.Minute)
	if plan := w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps"); !plan.Recovered || w.imports() != 1 || !w.deletionOf(shopDatabase).Resolved {
		t.Errorf("after %d imports: %+v", w.imports(), plan)
	}
}

func TestALaterImportBySomebodyElseIsPointedOut(t *testing.T) {
	w := withShop(t, withLogs)
	w.sql(person, http.MethodPost, "/orders/export", "{exportContext: {fileType: SQL, databases: [shop], uri: 'gs://mine/old.sql'}}")
	w.advance(10 * time.Minute)
	w.drop("/orders/databases/shop")
	w.killedAfter("/import", shopDatabase, "--via", "gs://dumps")
	w.advance(10 * time.Minute)
	w.sql(person, http.MethodPost, "/orders/import", "{importContext: {fileType: SQL, database: shop, uri: 'gs://mine/old.sql'}}")
	w.advance(10 * time.Minute)
	plan := w.recover(0, shopDatabase, "--run", "--yes")
	if w.wantText(strings.Join(plan.Warnings, "\n"), "imported into it since"); !plan.Recovered {
		t.Errorf("it ended with %+v", plan)
	}
}
