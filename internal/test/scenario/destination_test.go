package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// afterARenamedRecovery has lost a database and a user, and a day later their instance, which came back as orders-2.
func afterARenamedRecovery(t *testing.T, withEmptyReplacement bool) *world {
	w := withShop(t, retained+daily)
	w.drop("/orders/databases/shop")
	w.drop("/orders/users?name=app")
	w.advance(day)
	w.drop("/orders")
	if withEmptyReplacement {
		w.create("orders", daily)
	}
	w.recover(0, orders, "--run", "--yes", "--as", "orders-2")
	return w
}

func TestAChildGoesToWhereItsInstanceWasRecovered(t *testing.T) {
	for name, withEmptyReplacement := range map[string]bool{"beside an empty replacement": true, "with the old name free": false} {
		t.Run(name, func(t *testing.T) {
			w := afterARenamedRecovery(t, withEmptyReplacement)
			preview := w.recover(0, shopDatabase, "--terraform", w.stateOfShop())
			w.wantText(warningsOf(preview), orders+" was recovered as sql/acme-prod/orders-2")
			w.wantText(byHand(preview), "gcloud sql databases create shop --instance=orders-2", "gcloud sql import sql orders-2 ")
			w.wantText(preview.Terraform, "comes back as sql/acme-prod/orders-2/databases/shop", "Put the database back first")

			w.killedAfter("/users", orders+"/users/app")
			w.wantText(w.holdfast(0, "recover", orders+"/users/app", "--run", "--yes"), "is back, in sql/acme-prod/orders-2", "set-password app --instance=orders-2")
			w.killedAfter("/import", shopDatabase, "--via", "gs://dumps")
			w.wantText(w.holdfast(0, "recover", shopDatabase, "--run", "--yes"), shopDatabase+" is back, in sql/acme-prod/orders-2.")
			w.wantDatabases("orders-2", "shop")
			if !slices.Contains(w.names("orders-2/users"), "app") || !w.deletionOf(shopDatabase).Resolved {
				t.Errorf("the users are %q, and the database's alert is %+v", w.names("orders-2/users"), w.deletionOf(shopDatabase))
			}
			if withEmptyReplacement {
				w.wantDatabases("orders")
			}
		})
	}
}

func TestADatabaseIsNotImportedOverOneInTheRecoveredInstance(t *testing.T) {
	w := afterARenamedRecovery(t, true)
	w.sql(person, http.MethodPost, "/orders-2/databases", "{name: shop}")
	w.advance(time.Minute)
	plan := w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.wantText(byHand(plan), "sql/acme-prod/orders-2/databases/shop exists again")
	if plan.Recovered {
		t.Error("it counts as back")
	}
}

func TestADatabaseIsNotImportedIntoAnEmptyReplacementOnceTheRecoveredInstanceIsLostToo(t *testing.T) {
	w := afterARenamedRecovery(t, true)
	w.drop("/orders-2")
	w.wantText(warningsOf(w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps")), "sql/acme-prod/orders-2, which has been deleted")
	w.wantDatabases("orders")
}

func TestAnIncidentImportsNoDatabaseIntoTheReplacementOfAnInstanceThatItRecovers(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders/databases/shop")
	w.backUp()
	// The caller keeps the incident going for so long that the instance's own recovery does not cover that drop.
	for i := range 16 {
		name := fmt.Sprint("filler", i)
		w.addDatabase(name)
		w.drop("/orders/databases/" + name)
	}
	w.drop("/orders")
	w.create("orders", daily)
	args := []string{"recover", "--incident", w.deletionOf(shopDatabase).IncidentKey(), "--run", "--yes", "--via", "gs://dumps"}
	_, first, _ := w.commandLine(t.Context(), unhindered, "", args...)
	w.wantText(first, orders+" is back, in ", shopDatabase+" is not back yet")
	w.wantDatabases("orders")
	_, second, _ := w.commandLine(t.Context(), unhindered, "", args...)
	w.wantText(second, shopDatabase+" is back, in "+orders+"-restored-")
}

func TestASecondCopyDoesNotTakeThePlaceOfTheRecoveredInstance(t *testing.T) {
	for name, c := range map[string]struct{ first, second, want string }{
		"beside the old name":  {"orders", "peek", "orders"},
		"beside another name":  {"orders-2", "peek", "orders-2"},
		"but for the old name": {"orders-2", "orders", "orders"},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.drop("/orders/databases/shop")
			w.advance(day)
			w.drop("/orders")
			w.recover(0, orders, "--run", "--yes", "--as", c.first)
			second := warningsOf(w.recover(0, orders, "--deleted", "--run", "--yes", "--as", c.second))
			if strings.Contains(second, "This is a second copy") != (c.want == c.first) {
				t.Errorf("the warnings are: %s", second)
			}
			w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
			w.wantDatabases(c.want, "shop")
		})
	}
}

func TestAChildWaitsForItsInstanceUnlessThatLossIsAccepted(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders/databases/shop")
	w.drop("/orders/users?name=app")
	w.advance(day)
	w.drop("/orders")
	w.create("orders", daily)
	first := "holdfast recover " + orders + " --alert " + w.deletionOf(orders).Key
	w.wantRefused(first, orders+"/users/app", "--run", "--yes")
	w.wantText(warningsOf(w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps")), first)
	w.wantDatabases("orders")

	w.holdfast(0, "alerts", "resolve", w.deletionOf(orders).Key, "--only")
	w.wantText(warningsOf(w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")), "is not the instance that shop was lost from")
	w.wantDatabases("orders", "shop")
}

func TestAChildIsDeclaredWhereItComesBack(t *testing.T) {
	w := afterARenamedRecovery(t, false)
	w.apply("{kind: SQLDatabase, project: acme-prod, instance: orders, name: shop}")
	plan := w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.wantText(byHand(plan), "Add its documents to your files")
	w.advance(nextSweep)
	w.wantState("sql/acme-prod/orders-2/databases/shop", state.InSync)
}

func TestTerraformForgetsADatabaseThatARenamedInstanceCameBackWithout(t *testing.T) {
	w := afterARenamedRecovery(t, true)
	blocks := w.recover(0, orders, "--deleted", "--terraform", w.stateOfShop()).Terraform
	w.wantText(blocks, "removed {", "from = google_sql_database.shop", "destroy = false", "holdfast recover "+shopDatabase)
}

func TestADatabaseWaitsForAnInstanceWhoseDeletionIsUnheardOf(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders/databases/shop")
	w.advance(day)
	w.losingEntries(func() { w.drop("/orders"); w.create("orders", daily) })
	w.wantText(warningsOf(w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps")), "has not been recovered")
	w.wantDatabases("orders")
}

func TestADatabaseFollowsItsInstanceToTheOldName(t *testing.T) {
	w := afterARenamedRecovery(t, false)
	w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.wantText(warningsOf(w.recover(0, orders, "--run", "--yes", "--as", "orders")), shopDatabase+" was dropped earlier", "holdfast recover "+shopDatabase)
	w.wantText(warningsOf(w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")), "since into sql/acme-prod/orders-2/databases/shop")
	w.wantDatabases("orders", "shop")
}

func TestACopyThatIsLeftCanTakeThePlaceOfOneThatWasDeleted(t *testing.T) {
	w := afterARenamedRecovery(t, true)
	w.recover(0, orders, "--deleted", "--run", "--yes", "--as", "real")
	w.drop("/orders-2")
	w.wantText(warningsOf(w.recover(2, shopDatabase, "--run", "--yes", "--via", "gs://dumps")), "holdfast recover "+orders+" --deleted --run --as NAME")
	w.recover(0, orders, "--deleted", "--run", "--yes", "--as", "real")
	w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.wantDatabases("real", "shop")
}

func TestAnInstancesRecoveryAccountsForADatabaseThatWasDroppedLongBefore(t *testing.T) {
	for name, c := range map[string]struct {
		apart  time.Duration
		isBack bool
	}{"the same backup has both": {3 * time.Hour, true}, "a later backup lacks it": {day, false}} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.drop("/orders/databases/shop")
			w.advance(c.apart)
			w.drop("/orders")
			said := w.holdfast(0, "recover", "--incident", w.deletionOf(orders).Key, "--run", "--yes")
			w.advance(time.Minute)
			if isBack := w.deletionOf(shopDatabase).Resolved; isBack != c.isBack || strings.Contains(said, "holdfast recover "+shopDatabase) == isBack {
				t.Errorf("its alert is resolved: %t, after:\n%s", isBack, said)
			}
			w.wantText(said, "Of this incident's losses, all that can be recovered is back")
		})
	}
}

func TestALostReplacementLeavesTheOldNameToWhatItReplaced(t *testing.T) {
	for name, afterTheLoss := range map[string]func(*world){
		"untouched": func(*world) {},
		"whose recovery was given up": func(w *world) {
			w.killedAfter("/backupRuns", orders)
			w.advance(time.Hour)
			w.hold(orders, time.Hour, "deletion: true")
			w.advance(2 * time.Minute)
			w.drop("/orders")
		},
		"that had just been recovered": func(w *world) {
			w.recover(0, orders, "--run", "--yes")
			w.advance(2 * time.Hour)
			w.drop("/orders")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.advance(3 * day)
			w.drop("/orders")
			afterTheLoss(w)
			original := w.deletionOf(orders).Key
			w.create("orders", retained+daily)
			w.advance(2 * day)
			w.drop("/orders")
			replacement := w.recover(0, orders, "--alert", w.deletionOf(orders).Key, "--run", "--yes")
			w.wantText(warningsOf(replacement), "may be only a replacement", "--alert "+original)
			if plan := w.recover(0, orders, "--alert", original, "--run", "--yes"); plan.Target != orders {
				t.Errorf("the original went to %s, and its replacement to %s", plan.Target, replacement.Target)
			}
		})
	}
}

func TestADatabaseThatWasDroppedFromTheRecoveredInstanceIsNotBroughtBackFromItsFirstLoss(t *testing.T) {
	w := afterARenamedRecovery(t, false)
	w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.drop("/orders-2/databases/shop")
	w.advance(day)
	w.drop("/orders-2")
	w.recover(0, "sql/acme-prod/orders-2", "--run", "--yes", "--as", "orders-3")
	for _, extra := range []bool{false, true} {
		if extra {
			w.recover(0, orders, "--run", "--yes", "--as", "peek")
		}
		w.commandLine(t.Context(), unhindered, "", "recover", shopDatabase, "--run", "--yes", "--via", "gs://dumps")
		w.wantDatabases("orders-3")
	}
}

func TestALaterInstanceThatIsNoReplacementTakesTheOldName(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *world{
		"it is a copy of the earlier one": func(t *testing.T) *world {
			w := withShop(t, retained+daily)
			w.advance(3 * day)
			w.drop("/orders")
			w.killedAfter("/restoreBackup", orders)
			w.advance(time.Hour)
			w.patch(person, retained+daily)
			return w
		},
		"the earlier one was a false start": func(t *testing.T) *world {
			w := withShop(t, retained+daily)
			w.drop("/orders")
			w.create("orders", retained+daily)
			return w
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			w.advance(2 * day)
			w.drop("/orders")
			if plan := w.recover(0, orders, "--alert", w.deletionOf(orders).Key); plan.Target != orders {
				t.Errorf("it would go to %s, with the warnings %q", plan.Target, plan.Warnings)
			}
		})
	}
}

func TestALaterDropFromTheFirstCopyIsTheLossToRecover(t *testing.T) {
	w := afterARenamedRecovery(t, false)
	w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.advance(day)
	w.drop("/orders-2/databases/shop")
	newer := "holdfast recover sql/acme-prod/orders-2/databases/shop --deleted"
	w.wantRefused(newer, shopDatabase)
	w.recover(0, orders, "--run", "--yes", "--as", "orders")
	w.wantRefused(newer, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.wantDatabases("orders")
}

func TestAPoolGoesIntoWhicheverClusterHasTheName(t *testing.T) {
	const basePool = "nodePools: [{name: base, initialNodeCount: 1}]"
	w := newWorld(t)
	w.createCluster(strings.Replace(basePool, "]", ", "+webPool+"]", 1))
	deleteAndWait := func(path string) {
		w.advance(2 * day)
		w.gke(robot, http.MethodDelete, path, "")
		w.advance(time.Hour)
	}
	deleteAndWait(webURL)
	deleteAndWait(appsURL)
	w.recover(0, apps, "--run", "--yes")
	deleteAndWait(appsURL)
	w.createCluster(basePool)
	if plan := w.recover(0, web, "--run", "--yes"); !plan.Recovered {
		t.Errorf("it is not recovered: %q", plan.Warnings)
	}
}

func TestAReplicaFollowsItsPrimaryThroughEachOfItsRecoveries(t *testing.T) {
	w := withShop(t, retained+daily)
	w.addReplica("orders-dr", "orders")
	w.drop("/orders-dr")
	key := w.deletionOf(orders + "-dr").Key
	w.advance(day)
	w.drop("/orders")
	w.recover(0, orders, "--run", "--yes")
	w.advance(day)
	w.drop("/orders")
	w.create("orders", daily)
	w.wantText(w.holdfast(2, "recover", "--incident", key), "only once its primary is back")
	w.recover(0, orders, "--deleted", "--run", "--yes", "--as", "orders-2")
	w.recoverIncident(0, key, "--run", "--yes")
	w.wantReplica("orders-dr", "orders-2")
}
