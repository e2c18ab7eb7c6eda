package scenario

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

func TestAValueThatDoesNotStickIsWrittenOnce(t *testing.T) {
	w := settled(t)
	w.faults(platform.Faults{Rewrite: map[string]any{"settings.userLabels.team": "x"}})
	w.enforce(teamB)
	w.advance(26 * time.Hour)
	w.wantWrites(1)
	w.wantState(orders, state.Parked)
	w.wantSays(w.wantOpen(state.NotConverging), `"x"`, `"b"`)
	if alerts := w.alerts(); len(alerts) != 1 {
		t.Errorf("%d alerts, want 1", len(alerts))
	}

	w.enforce("userLabels: {team: c}")
	w.wantWrites(2)
	w.faults(platform.Faults{})
	w.release(orders)
	w.wantWrites(3)
	w.wantState(orders, state.InSync)
	w.wantOpen()
}

func TestACompetitorGetsThreeWrites(t *testing.T) {
	skipIfShort(t, "long simulated waits")
	w := settled(t)
	for range 6 * 26 {
		w.patch(robot, teamB)
		w.advance(9 * time.Minute)
	}
	w.wantWrites(3)
	w.wantState(orders, state.Parked)
	w.wantSays(w.wantOpen(state.Fight), robot, "settings.userLabels.team")
	w.release(orders)
	w.wantWrites(4)
	w.wantOpen()
}

func TestACompetitorThatRevertsBeforeWeReconcileIsStillACompetitor(t *testing.T) {
	w := settled(t)
	w.faults(platform.Faults{DropEvents: 1})
	// Both operations fit in before the tick that checks ours.
	w.advance(55 * time.Second)
	w.apply(instanceDoc("orders", "mode: enforce, spec: {settings: {"+teamB+"}}"))
	w.advance(31 * time.Second)
	w.patch(robot, teamA)
	w.advance(5 * time.Minute)
	w.wantWrites(2)
	w.wantOpen()
	w.wantSays(w.alertsOf(state.Drift)[0], robot)
}

func TestARefusedFieldIsParkedAndHoldsBackNoOther(t *testing.T) {
	w := settled(t)
	w.enforce(teamB+", tier: nonsense", "allow: [restart]")
	w.advance(3 * time.Hour)
	w.wantWrites(3)
	w.wantSays(w.wantOpen(state.NotConverging), "settings.tier", "Google refused it", "nonsense")
	if differences := w.status(orders).Differences; len(differences) != 1 {
		t.Errorf("what differs: %v", differences)
	}
	w.enforce(teamB+", tier: db-custom-4-15360", "allow: [restart]")
	w.wantWrites(4)
	w.wantOpen()
}

func TestAnOperationThatFailsOrHangsIsReported(t *testing.T) {
	for name, fault := range map[string]fakeapi.Fault{"fails": {FailOperation: true}, "hangs": {HangOperation: true}} {
		t.Run(name, func(t *testing.T) {
			w := settled(t)
			w.failing("PATCH", fault)
			w.enforce(teamB)
			w.advance(8 * time.Hour)
			w.wantWrites(1)
			w.wantOpen(state.NotConverging)
		})
	}
}

func TestTheFleetCap(t *testing.T) {
	w := newWorld(t)
	w.apply("{kind: Config, maxResourcesPerHour: 2}")
	for i := range 5 {
		w.create(fmt.Sprint("db", i), "")
	}
	for i := range 5 {
		w.apply(instanceDoc(fmt.Sprint("db", i), "mode: enforce, spec: {settings: {"+teamA+"}}"))
	}
	w.advance(55 * time.Minute)
	w.wantWrites(2)
	w.wantState("sql/acme-prod/db4", state.Parked)
	w.wantOpen(state.WriteCap)
	w.advance(time.Hour)
	w.wantWrites(4)
	w.advance(time.Hour)
	w.wantWrites(5)
	w.wantOpen()
}

func TestChurnIsNamedOnce(t *testing.T) {
	for cause, write := range map[string]func(*world, int){
		"empty updates": func(w *world, _ int) { w.patch(robot, "") },
		"lease label":   func(w *world, i int) { w.patch(robot, fmt.Sprintf("userLabels: {cnrm-lease-expiration: '%d'}", i)) },
		"password resets": func(w *world, _ int) {
			w.sql(robot, http.MethodPut, "/orders/users?name=postgres", "{password: the-same-as-ever}")
			w.advance(time.Minute)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			w.create("orders", "")
			for i := range 12 {
				if i == 5 {
					w.wantOpen()
				}
				write(w, i)
				w.advance(9 * time.Minute)
			}
			alert := w.wantOpen(state.ChurnFound)
			w.wantSays(alert, robot, cause, "every 10 minutes", "since 2027-01-04 12:")
			if alert.Revision != 1 {
				t.Errorf("it was sent %d times", alert.Revision)
			}
			if cause == "password resets" {
				w.wantVerdicts(state.VerdictConforming) // No read can tell that a password is the same.
			} else {
				w.wantVerdicts(state.VerdictNoop)
			}
			w.advance(day)
			w.wantOpen()
		})
	}
}

func TestRealChangesAreNotChurn(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	for i := range 8 {
		w.patch(robot, fmt.Sprintf("userLabels: {build: b%d}", i))
	}
	w.wantOpen()
}
