package scenario

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

func TestADeletionThatIsRecoveredBeforeHoldfastHearsOfItEndsResolved(t *testing.T) {
	inShop := func(t *testing.T) *world { return withShop(t, withLogs+", retainBackupsOnDelete: true") }
	deleting := func(paths ...string) func(*world) {
		return func(w *world) {
			for _, path := range paths {
				w.drop(path)
			}
		}
	}
	inGKE := func(url string) func(*world) {
		return func(w *world) { w.gke(robot, http.MethodDelete, url, ""); w.advance(8 * time.Minute) }
	}
	for name, c := range map[string]struct {
		start  func(*testing.T) *world
		delete func(*world)
		args   []string
	}{
		"an instance":        {inShop, deleting("/orders"), []string{orders}},
		"under another name": {inShop, deleting("/orders"), []string{orders, "--as", "orders-2"}},
		"a teardown":         {inShop, deleting("/orders/databases/shop", "/orders"), []string{orders}},
		"a database":         {inShop, deleting("/orders/databases/shop"), []string{shopDatabase, "--via", "gs://dumps"}},
		"a user":             {inShop, deleting("/orders/users?name=app"), []string{orders + "/users/app"}},
		"a cluster":          {withCluster, inGKE(appsURL), []string{apps}},
		"a pool":             {withCluster, inGKE(webURL), []string{web}},
	} {
		for entries, ends := range map[string]func(*world) (end func()){
			"lost": func(w *world) func() {
				w.faults(platform.Faults{DropEvents: 1})
				return func() { w.faults(platform.Faults{}) }
			},
			"late": func(w *world) func() {
				w.PauseSink()
				return func() { w.ResumeSink(nil) }
			},
		} {
			t.Run(name+", with its entries "+entries, func(t *testing.T) {
				w := c.start(t)
				endOutage := ends(w)
				c.delete(w)
				w.wantOpen()
				if plan := w.recover(0, append(c.args, "--run", "--yes")...); !plan.Recovered {
					t.Fatalf("it is not recovered: %+v", plan)
				}
				endOutage()
				w.advance(nextSweep)
				w.wantOpen()
				if alert := w.deletionOf(c.args[0]); alert.Received == 0 {
					t.Errorf("nobody was told: %+v", alert)
				}
				w.wantWrites(0)

				// The same command again must make no second copy.
				sent := len(w.SQL.Journal()) + len(w.GKE.Journal())
				w.commandLine(t.Context(), unhindered, "", append([]string{"recover", "--run", "--yes"}, c.args...)...)
				if more := len(w.SQL.Journal()) + len(w.GKE.Journal()) - sent; more > 0 {
					t.Errorf("a second run sent %d writes", more)
				}
				w.advance(nextDailyCheck)
				w.wantOpen()
			})
		}
	}
}

func TestAReplicaWhoseDeletionIsUnrecordedComesBackWithItsPrimary(t *testing.T) {
	w := withShop(t, withLogs+", retainBackupsOnDelete: true")
	w.addReplica("orders-dr", "orders")
	w.addReplica("promoted", "orders")
	w.losingEntries(func() {
		w.sql(person, http.MethodPost, "/promoted/promoteReplica", "")
		w.advance(3 * time.Minute)
		w.drop("/promoted")
		w.drop("/orders-dr")
		w.drop("/orders")
	})
	w.recover(0, orders, "--run", "--yes")
	w.wantReplica("orders-dr", "orders")
	w.advance(nextSweep)
	if alert := w.deletionOf(orders + "-dr"); !alert.Resolved {
		t.Errorf("the replica's alert is open: %s", alert.Summary)
	}
	if w.deletionOf("sql/acme-prod/promoted").Resolved {
		t.Error("a promoted instance, which had data of its own, came back as a replica")
	}
}

func TestADatabaseThatMayHaveBeenDroppedAheadOfItsInstanceIsRestoredFromBeforeThat(t *testing.T) {
	for name, wait := range map[string]time.Duration{"at once": 0, "after the sweep": nextSweep} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, withLogs+", retainBackupsOnDelete: true")
			w.addDatabase("carts")
			w.advance(20 * time.Minute)
			w.losingEntries(func() { w.drop("/orders/databases/shop"); w.drop("/orders") })
			w.advance(wait)
			// The run fails unless the copy holds the database.
			w.recover(0, shopDatabase, "--run", "--yes")
		})
	}
}

func TestThePrintedCommandClosesOnlyTheRecoveredDatabasesAlert(t *testing.T) {
	for entries, lost := range map[string]float64{"heard": 0, "lost": 1} {
		t.Run(entries, func(t *testing.T) {
			w := withShop(t, withLogs)
			w.addDatabase("carts")
			w.advance(20 * time.Minute)
			w.faults(platform.Faults{DropEvents: lost})
			w.drop("/orders/databases/shop")
			w.drop("/orders/databases/carts")
			if preview := byHand(w.recover(0, shopDatabase)); strings.Contains(preview, "not been raised yet") != (lost > 0) {
				t.Errorf("the preview leaves this to do:\n%s", preview)
			}
			steps := w.recover(0, shopDatabase, "--run", "--yes").ByHand
			closing := steps[slices.IndexFunc(steps, func(step restore.Step) bool { return strings.Contains(step.Command, "alerts resolve") })]
			w.holdfast(0, strings.Fields(closing.Command)[1:]...)
			if shop, carts := w.deletionOf(shopDatabase), w.deletionOf(orders+"/databases/carts"); !shop.Resolved || carts.Resolved {
				t.Errorf("after %s, shop's alert is resolved: %v, and carts': %v", closing.Command, shop.Resolved, carts.Resolved)
			}
		})
	}
}

func TestAnUnnamedDropHidesNoFinalBackupFromTheOtherDatabases(t *testing.T) {
	w := withShop(t, finalBackup+daily+", retainBackupsOnDelete: true")
	w.addDatabase("new")
	w.advance(2 * time.Hour)
	w.losingEntries(func() { w.drop("/orders/databases/shop"); w.drop("/orders") })

	older := w.recover(0, shopDatabase)
	w.wantText(warningsOf(older), "which one is unknown", "If it was another, a newer backup has this one's later writes", "--backup")
	if older.Route != cloud.FromBackup {
		t.Errorf("a database that the daily backup has gets the route %s", older.Route)
	}
	if newer := w.recover(0, orders+"/databases/new", "--run", "--yes"); newer.Route != cloud.FinalBackup {
		t.Errorf("a database that only the final backup has gets the route %s", newer.Route)
	}
}

// afterAnUnnamedDrop has lost a database and then its instance, and no audit entry has said which database it was.
func afterAnUnnamedDrop(t *testing.T, settings string) *world {
	w := withShop(t, settings)
	w.addDatabase("carts")
	w.advance(day)
	w.losingEntries(func() { w.drop("/orders/databases/shop"); w.drop("/orders") })
	return w
}

func TestAFinalBackupIsNotSaidToHaveADatabaseThatMayHaveBeenDropped(t *testing.T) {
	w := afterAnUnnamedDrop(t, finalBackup)
	w.wantText(w.recover(0, shopDatabase).Summary, "has all its data, unless it was dropped first")
	w.wantText(w.holdfast(1, "recover", shopDatabase, "--run", "--yes"), "does not hold shop", "No other backup is left", "Delete")
}

func TestAnUnnamedDropIsResolvedOnlyByACopyFromBeforeIt(t *testing.T) {
	for name, open := range map[string]int{"the chosen backup": 0, "that backup by name": 0, "the final backup": 1} {
		t.Run(name, func(t *testing.T) {
			w := afterAnUnnamedDrop(t, finalBackup+daily+", retainBackupsOnDelete: true")
			w.advance(nextSweep)
			w.wantDeletions(2)
			args, offered := []string{orders, "--run", "--yes"}, w.deletionOf(orders).Deletion.Recovery
			if backup := map[string]string{"that backup by name": offered.Backup, "the final backup": offered.Lacking}[name]; backup != "" {
				args = append(args, "--backup", backup)
			}
			if warnings := warningsOf(w.recover(0, args...)); strings.Contains(warnings, "stays open") != (open > 0) {
				t.Errorf("the warnings are: %s", warnings)
			}
			w.advance(nextSweep)
			if got := slices.DeleteFunc(w.alertsOf(state.UnexpectedDeletion), (*state.Alert).DealtWith); len(got) != open {
				t.Errorf("%d alerts are open, want %d", len(got), open)
			}
		})
	}
}

func TestADatabaseThatMayHaveBeenTheUnnamedDropLeadsToThatAlert(t *testing.T) {
	w := afterAnUnnamedDrop(t, finalBackup+daily+", retainBackupsOnDelete: true")
	w.advance(nextSweep)
	w.recover(0, orders, "--run", "--yes", "--backup", w.deletionOf(orders).Deletion.Recovery.Lacking)
	steps := w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps").ByHand
	closing := state.Find(steps, func(step restore.Step) bool { return strings.Contains(step.Command, "alerts resolve") })
	if closing == nil {
		t.Fatalf("no step closes the alert: %+v", steps)
	}
	w.holdfast(0, strings.Fields(closing.Command)[1:]...)
	w.advance(nextSweep)
	w.wantOpen()
}

func TestAnUnnamedDropStaysOpenIfTheCopyLacksAKnownDatabase(t *testing.T) {
	w := withShop(t, daily+", retainBackupsOnDelete: true")
	w.addDatabase("new")
	w.advance(2 * time.Hour)
	w.losingEntries(func() { w.drop("/orders/databases/new"); w.drop("/orders") })
	w.advance(nextSweep)
	w.wantText(warningsOf(w.recover(0, orders, "--run", "--yes")), "new is not in", "holdfast recover "+orders+"/databases/new")
	w.advance(nextSweep)
	w.wantSays(w.wantOpen(state.UnexpectedDeletion), "one of the databases")
}

func TestACopyThatLacksTheDatabaseLeadsBackToTheBestRoute(t *testing.T) {
	w := afterAnUnnamedDrop(t, finalBackup+withLogs+", retainBackupsOnDelete: true")
	w.advance(nextSweep)
	final := w.deletionOf(orders).Deletion.Recovery.Lacking
	w.wantText(warningsOf(w.recover(0, orders, "--backup", final)), "may lack the database")
	w.wantText(w.holdfast(1, "recover", shopDatabase, "--run", "--yes", "--backup", final), "does not hold shop", "point-in-time", "without --backup")
	if plan := w.recover(0, shopDatabase, "--run", "--yes"); plan.Route != cloud.PointInTime {
		t.Errorf("the route is %s", plan.Route)
	}
}

func TestAnEarlierDatabaseOfTheSameNameIsNotTheOneThatWasLost(t *testing.T) {
	for name, lost := range map[string]float64{"with the entries": 0, "without them": 1} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.replaceShop()
			w.faults(platform.Faults{DropEvents: lost})
			w.drop("/orders/databases/shop")
			w.drop("/orders")
			w.faults(platform.Faults{})
			w.advance(nextSweep)
			backup := w.deletionOf(orders).Deletion.Recovery.Backup
			warnings := warningsOf(w.recover(0, orders, "--run", "--yes", "--backup", backup))
			w.wantText(warnings, "shop was made after", "holdfast recover "+shopDatabase+" --deleted")
			w.advance(nextSweep)
			if open := w.wantOpen(state.UnexpectedDeletion); open.IsRoot() {
				t.Errorf("the open alert is: %s", open.Summary)
			}
			if plan := w.recover(2, shopDatabase, "--deleted"); strings.Contains(warningsOf(plan), "another instance") {
				t.Errorf("the instance's own backup is taken for another's: %q", plan.Warnings)
			}
		})
	}
}

func TestACopyThatLacksTheDatabaseLeadsToTheVault(t *testing.T) {
	w := withShop(t, "backupConfiguration: {enabled: true, startTime: '12:30', backupTier: ENHANCED}")
	w.drop("/orders/databases/shop")
	later, _ := w.backUp()
	w.wantText(w.holdfast(1, "recover", shopDatabase, "--run", "--yes", "--backup", later), "does not hold shop", "gcloud backup-dr backups list")
}
