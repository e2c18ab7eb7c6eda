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
	plan := w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
	w.wantText(byHand(plan), "sql/acme-prod/orders-2/databases/shop exists again")
	if plan.Recovered {
		t.Error("it counts as back")
	}
}

func TestADatabaseIsNotImportedIntoAnEmptyReplacementOnceTheRecoveredInstanceIsLostToo(t *testing.T) {
	w := afterARenamedRecovery(t, true)
	w.drop("/orders-2")
	w.wantText(warningsOf(w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")), "sql/acme-prod/orders-2 is gone too")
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
	first := "holdfast recover " + orders + " --deleted"
	w.wantRefused(first, orders+"/users/app", "--run", "--yes")
	w.wantText(warningsOf(w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")), first)
	w.wantDatabases("orders")

	w.holdfast(0, "alerts", "resolve", w.deletionOf(orders).Key, "--only")
	w.recover(0, shopDatabase, "--run", "--yes", "--via", "gs://dumps")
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
