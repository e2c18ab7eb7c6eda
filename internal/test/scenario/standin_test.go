package scenario

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

func TestAStandInDoesNotTakeANewInstanceForTheDeletedOne(t *testing.T) {
	w := settled(t)
	w.faults(platform.Faults{DropEvents: 1})
	w.damage(statusPath(orders), badJSON)
	w.delete(robot, "/orders")
	w.advance(2 * time.Minute)
	w.create("orders", teamA)
	w.advance(2 * time.Hour)
	w.wantSays(w.wantTold(state.UnexpectedDeletion, 1), orders+" was deleted by "+robot)
}

func TestChildrenGoWithAParentWhoseStatusIsDamagedAsItIsDeleted(t *testing.T) {
	w := withChildren(t)
	w.delete(robot, "/orders")
	w.faults(platform.Faults{DropEvents: 1})
	w.damage(statusPath(orders), badJSON)
	w.advance(10 * time.Minute)
	w.faults(platform.Faults{})
	w.create("orders", teamA)
	w.sql(person, http.MethodPost, "/orders/databases", "{name: other}") // Its entry has the children listed.
	w.advance(10 * time.Minute)
	w.wantTold(state.UnexpectedDeletion, 1)
}

func TestTheWriteCapsAlertEndsThoughTheFleetsRecordIsDamaged(t *testing.T) {
	w := newWorld(t)
	w.apply("{kind: Config, maxResourcesPerHour: 1}")
	for i := range 2 {
		w.create(fmt.Sprint("db", i), "")
		w.apply(instanceDoc(fmt.Sprint("db", i), "mode: enforce, spec: {settings: {"+teamA+"}}"))
	}
	w.advance(5 * time.Minute)
	w.wantOpen(state.WriteCap)
	w.damage("fleet/fleet", badJSON)
	w.advance(3 * time.Hour)
	w.wantWrites(2)
	w.wantOpen(state.Pipeline)
}

func TestMendingAChildsStatusRepeatsNoDeletionOnceItsStandInIsArchived(t *testing.T) {
	w := settled(t)
	w.sql(person, http.MethodPost, "/orders/databases", "{name: shop}")
	w.advance(time.Minute)
	record := w.damage(statusPath(shop), badJSON)
	w.delete(robot, "/orders/databases/shop")
	w.advance(5 * time.Minute)
	record.mend()
	w.sql(person, http.MethodPost, "/orders/databases", "{name: other}") // Its entry has the children listed.
	w.advance(2 * time.Hour)
	w.wantTold(state.UnexpectedDeletion, 1)
}

func TestRemovingADamagedStatusRevertsNothingThatManagedByChanged(t *testing.T) {
	w := settled(t, "managedBy: ["+robot+"]")
	w.patch(robot, teamB)
	w.advance(5 * time.Minute)
	record := w.damage(statusPath(orders), badJSON)
	w.advance(time.Hour)
	record.remove()
	w.advance(2 * time.Hour)
	w.wantWrites(0)
	w.wantOpen(state.Drift)
}
