package scenario

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

func TestAFreshStatusDoesNotTakeANewInstanceForTheDeletedOne(t *testing.T) {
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

func TestTheWriteCapHoldsForAnHourAndItsAlertEndsThoughTheFleetsRecordIsDamaged(t *testing.T) {
	w := newWorld(t)
	w.apply("{kind: Config, maxResourcesPerHour: 1}")
	for i := range 2 {
		w.create(fmt.Sprint("db", i), "")
		w.apply(instanceDoc(fmt.Sprint("db", i), "mode: enforce, spec: {settings: {"+teamA+"}}"))
	}
	w.advance(5 * time.Minute)
	w.wantOpen(state.WriteCap)
	w.damage("fleet/fleet", badJSON)
	w.advance(58 * time.Minute)
	w.wantWrites(1)
	w.advance(2 * time.Hour)
	w.wantWrites(2)
	w.wantOpen(state.Pipeline)
}

func TestAReleaseRevertsNothingThatManagedByChanged(t *testing.T) {
	for when, wait := range map[string]time.Duration{"before the first read": 0, "after it": time.Hour} {
		t.Run(when, func(t *testing.T) {
			w := settled(t, "managedBy: ["+robot+"]")
			w.patch(robot, teamB)
			w.advance(5 * time.Minute)
			w.damage(statusPath(orders), badJSON)
			w.advance(wait)
			w.holdfast(0, "release", orders)
			w.advance(2 * time.Hour)
			w.wantWrites(0)
			w.wantOpen(state.Drift)
		})
	}
}

func TestADocumentAddedAfterAQuarantineIsAnEdit(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.damage(statusPath(orders), badJSON)
	w.advance(2 * time.Hour)
	w.holdfast(0, "release", orders)
	w.apply(instanceDoc("orders", "mode: enforce, managedBy: ["+robot+"], spec: {settings: {"+teamA+"}}"))
	w.advance(5 * time.Minute)
	w.wantWrites(1)
}

func TestAQuarantineOutlastsAnAnnouncedReplacement(t *testing.T) {
	w := settled(t)
	w.damage(statusPath(orders), badJSON)
	w.holdfast(0, "expect-deletion", orders, "--for", "1h")
	w.delete(robot, "/orders")
	w.advance(5 * time.Minute)
	w.create("orders", teamB)
	w.advance(2 * time.Hour)
	w.wantWrites(0)
	w.holdfast(0, "release", orders)
	w.advance(30 * time.Minute)
	w.wantWrites(1)
}

func TestNothingIsWrittenPastARecordOfANewerFormat(t *testing.T) {
	for _, path := range []string{statusPath(orders), statusPath(shop), "fleet/fleet"} {
		t.Run(path, func(t *testing.T) {
			w := withChildren(t)
			w.enforce(teamA)
			record := w.damage(path, newer)
			w.patch(robot, teamB)
			w.advance(2 * time.Hour)
			record.wantKeptAndReportedOnce()
			w.holdfast(0, "release", orders)
			w.advance(2 * time.Hour)
			w.wantWrites(1)
			w.wantAllAcknowledged()
		})
	}
}

func TestTheSweepMissesNoneOfManyWhoseStatusesAreNewer(t *testing.T) {
	const gone = 30
	w := settled(t)
	w.seed("status", gone, func(i int) (string, object) {
		ref := fmt.Sprintf("sql/%s/later-%d", project, i)
		return ref, object{"format": newer["format"], "family": ref, "rootOf": project, "exists": true}
	})
	w.advance(time.Hour + 5*time.Minute)
	w.wantTold(state.UnexpectedDeletion, gone)
	w.wantTold(state.Pipeline, 1)
	w.wantSilenceFor(3 * time.Hour)
}

// Such a status could not store that the announcement has been used, so it would excuse every deletion of that name.
func TestAnAnnouncementExcusesNothingWhoseStatusIsNewer(t *testing.T) {
	w := anInstance.start(t)
	w.hold(orders, day, "deletion: true")
	w.advance(2 * time.Minute)
	w.damage(statusPath(orders), newer)
	w.drop("/orders")
	w.wantTold(state.UnexpectedDeletion, 1)
}

func TestAWaitingDeletionAlertsIfItsStatusBecomesNewer(t *testing.T) {
	for child, path := range map[string]string{shop: "/orders/databases/shop", orders + "/users/app": "/orders/users?name=app"} {
		t.Run(child, func(t *testing.T) {
			w := withShop(t, daily)
			w.hold(orders, day, "deletion: true")
			w.advance(2 * time.Minute)
			w.drop(path)
			w.wantDeletions(0)
			w.damage(statusPath(child), newer)
			w.advance(2 * time.Hour)
			w.wantSays(w.wantTold(state.UnexpectedDeletion, 1), child, robot)
		})
	}
}

func TestAChildWhoseStatusIsNewerAlertsOnce(t *testing.T) {
	w := withBackup(t)
	w.faults(platform.Faults{DropEvents: 1})
	w.damage(statusPath(shop), newer)
	w.delete(robot, "/orders/databases/shop")
	w.faults(platform.Faults{})
	w.advance(day + time.Hour)
	w.wantSays(w.wantTold(state.UnexpectedDeletion, 1), shop)
	if reads := w.readsOf(func() { w.wantSilenceFor(day) }); reads > 10_000 {
		t.Errorf("a day took %d reads", reads)
	}
}
