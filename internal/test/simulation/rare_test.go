package simulation

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"
)

// rareOrders are orders of events that about one seed in a thousand reaches.
var rareOrders = map[string]func(*sim){
	"a halted instance is replaced as announced": func(s *sim) {
		s.recreate(orders)
		s.schedule(7*time.Minute, func() { s.announce(refOf(orders), 10*time.Minute) })
		s.schedule(8*time.Minute, func() { s.recreate(orders) })
		s.schedule(15*time.Minute, func() { s.relabel(robot, orders, "x") })
	},
	"two deletions of one name are told the wrong way round": func(s *sim) {
		s.backUp()
		s.schedule(2*time.Minute, func() { s.delete(shop) })
		s.schedule(5*time.Minute, func() { s.faults.lateBy = 15 * time.Minute; s.recreate(orders) })
		s.schedule(11*time.Minute, s.backUp)
		s.schedule(13*time.Minute, func() { s.faults.lateBy = 0; s.delete(refOf(orders)) })
	},
	"a failed deletion is told after the next one": func(s *sim) {
		s.backUp()
		s.schedule(2*time.Minute, func() { s.faults.lateBy = 15 * time.Minute; s.delete(shop) })
		s.schedule(3*time.Minute, func() {
			s.faults = faults{failedOperation: 1, lateBy: 8*time.Minute + 10*time.Second}
			s.delete(refOf(orders))
			s.faults = faults{lateBy: 10 * time.Minute}
		})
		s.schedule(5*time.Minute, func() { s.faults.lateBy = 6*time.Minute + 11*time.Second; s.delete(refOf(orders)) })
		s.schedule(7*time.Minute, func() { s.createInstance(orders) })
	},
	"a database is found gone while operations cannot be listed": func(s *sim) {
		s.faults.drop = 1
		s.backUp()
		s.schedule(3*time.Minute, func() { s.delete(shop) })
		s.schedule(5*time.Minute, func() {
			s.faults.drop = 0
			s.when("", "before GET /operations", 0, func() { s.outages["the API"] = s.clock.peek().Add(time.Second) })
			s.release(orders)
		})
		s.schedule(10*time.Minute, func() { s.delete(refOf(orders)) })
	},
	"a deletion's end goes untold, and the next instance leaves a final backup": func(s *sim) {
		s.deleteWithEndUntold()
		s.schedule(12*time.Minute, func() {
			s.faults.drop = 0
			s.call(robot, http.MethodDelete, urlOf(orders)+"?enableFinalBackup=true", nil)
		})
	},
	"a teardown's end goes untold, and the next instance is backed up": func(s *sim) {
		s.delete(shop)
		s.schedule(time.Minute, s.deleteWithEndUntold)
		s.schedule(11*time.Minute, s.backUp)
		s.schedule(14*time.Minute, func() { s.faults.drop = 0; s.delete(refOf(orders)) })
	},
	"a failed drop is told after its instance was replaced": func(s *sim) {
		s.faults = faults{failedOperation: 1, lateBy: 12 * time.Minute}
		s.delete(shop)
		s.schedule(time.Minute, func() { s.faults = faults{}; s.recreate(orders) })
	},
	"a database is dropped under a long announcement of its instance, which stays": func(s *sim) {
		s.announce(refOf(orders), outlastsTheRun)
		s.delete(shop)
	},
	"a routine drop comes before its instance's unannounced deletion": func(s *sim) {
		s.addRule(routine, anyOfKind(shop), person, robot)
		s.backUp()
		s.schedule(3*time.Minute, s.tearDown)
	},
	"a manager changes a replacement unseen, and the operations cannot be listed at first": func(s *sim) {
		s.faults.drop = 1
		s.recreate(billing)
		s.schedule(8*time.Minute, func() { s.relabel(manager, billing, managersValue) })
		s.schedule(10*time.Minute, func() {
			s.faults.drop = 0
			s.when("", "before GET /operations", 0, func() { s.outages["the API"] = s.clock.peek().Add(time.Second) })
			s.release(billing)
		})
		s.schedule(12*time.Minute, func() { s.release(billing) })
	},
	"a manager changes a replacement that was last read as it was being created": func(s *sim) {
		s.recreate(billing)
		s.schedule(4*time.Minute+30*time.Second, func() { s.outages["the API"] = s.clock.peek().Add(4 * time.Minute) })
		s.schedule(6*time.Minute, func() { s.relabel(manager, billing, managersValue) })
		s.schedule(16*time.Minute, func() { s.release(billing) })
	},
	"a database whose status is of a newer format is dropped before its instance": func(s *sim) {
		s.schedule(time.Minute, s.backUp)
		s.schedule(3*time.Minute, func() { s.spoil(statusOf(carts), newerFormat); s.delete(carts) })
		s.schedule(5*time.Minute, func() { s.relabel(robot, orders, "x") })
		s.schedule(8*time.Minute, func() { s.delete(refOf(orders)) })
	},
	"a deletion waits for its name when the instance's status is damaged": func(s *sim) {
		s.sweepWithEntriesLost()
		s.delete(app)
		s.schedule(time.Minute, func() { s.create(app) })
		s.schedule(9*time.Minute, func() { s.delete(app) })
		s.schedule(10*time.Minute, func() { s.announce(app, 5*time.Minute) })
		s.schedule(12*time.Minute, func() { s.faults.drop = 0; s.delete(refOf(orders)) })
		s.schedule(13*time.Minute, func() { s.spoil(statusOf(refOf(orders)), badJSON) })
	},
	"a name is used again after a drop, and its status is damaged as it is deleted": func(s *sim) {
		s.delete(shop)
		s.schedule(2*time.Minute, func() { s.recreate(orders) })
		s.schedule(12*time.Minute, func() {
			s.faults.lateBy = 3 * time.Minute
			s.call(robot, http.MethodDelete, urlOf(orders)+"?enableFinalBackup=true", nil)
		})
		s.schedule(14*time.Minute, func() { s.spoil(statusOf(refOf(orders)), badJSON) })
	},
	"a database is created in a replacement that cannot be read": func(s *sim) {
		s.relabel(robot, scratch, "x")
		s.schedule(2*time.Minute, func() { s.faults.drop = 1; s.recreate(scratch) })
		s.schedule(9*time.Minute, func() {
			s.faults.drop, s.outages["the API"] = 0, s.clock.peek().Add(3*time.Minute)
			s.create(notes)
		})
	},
	"a pool's deletion waits for its caller when its status is damaged": func(s *sim) {
		s.waitForCallerOf(web, func() { s.spoil(statusOf(web), badJSON) })
	},
	"a pool's deletion waits for its caller when its cluster's status is damaged": func(s *sim) {
		s.waitForCallerOf(web, func() { s.spoil(statusOf(refOf(cluster)), badJSON) })
	},
	"a cluster's deletion waits for its caller when its status is damaged": func(s *sim) {
		s.waitForCallerOf(refOf(cluster), func() { s.spoil(statusOf(refOf(cluster)), badJSON) })
	},
	"a policy is edited and put back before either edit is rolled out": func(s *sim) {
		s.configure(false, 1)
		s.undeclare(orders)
		s.relabel(robot, scratch, "x")
		s.schedule(2*time.Minute, func() { s.rule("first", fleetRule{"b", true}) })
		s.schedule(6*time.Minute, func() { s.rule("first", fleetRule{"a", true}); s.rule("first", fleetRule{"b", true}) })
	},
	"a dropped database is created again during a slow read": func(s *sim) {
		s.sweepWithEntriesLost()
		s.schedule(time.Minute, func() { s.delete(carts) })
		s.schedule(6*time.Minute+10*time.Second, func() {
			s.when("", "after GET /instances/orders", 30*time.Second, func() { s.schedule(15*time.Second, func() { s.create(carts) }) })
			s.announce(app, outlastsTheRun)
		})
	},
	"one database comes and goes unseen, and then an announced one is replaced unseen": func(s *sim) {
		s.sweepWithEntriesLost()
		s.delete(shop)
		s.schedule(time.Minute, func() { s.announce(app, outlastsTheRun) })
		s.schedule(2*time.Minute, func() { s.create(shop) })
		s.schedule(3*time.Minute, func() { s.delete(shop) })
		s.schedule(4*time.Minute, func() { s.announce(carts, outlastsTheRun) })
		s.schedule(6*time.Minute, func() { s.delete(carts) })
		s.schedule(7*time.Minute, func() { s.create(carts) })
		s.schedule(9*time.Minute, func() { s.announce(app, outlastsTheRun) })
	},
	"a rival relabels a cluster as a worker stalls before its call": func(s *sim) {
		s.when("", "after intent", 5*time.Minute, func() { s.relabel(robot, cluster, "rival") })
		s.relabel(robot, cluster, "x")
	},
	"a write is slow to be sent, and neither its answer nor its entries arrive": func(s *sim) {
		s.when("", "after intent", 37*time.Second, func() { s.faults.drop = 1 })
		s.when("", "after POST /locations/europe-west1-b/clusters/apps:setResourceLabels", 5*time.Minute, func() {
			s.schedule(time.Minute, func() { s.faults.drop = 0 })
		})
		for i := range 4 {
			s.schedule(time.Duration(i)*5*time.Minute, func() { s.relabel(robot, cluster, "x") })
		}
	},
	"a rival repeats its change between a read and the write, and reads then lag": func(s *sim) {
		s.sql.SetPatchChecksVersion(false)
		s.when("audit", "after reading the fleet", 35*time.Second, func() { s.faults.drop = 1; s.relabel(robot, orders, "x") })
		s.when("", "after PATCH /instances/orders", 0, func() {
			s.faults.drop, s.faults.stale = 0, 1
			s.schedule(3*time.Minute, func() { s.faults.stale = 0; s.relabel(robot, orders, "x") })
		})
		s.schedule(40*time.Second, func() { s.relabel(robot, orders, "x") })
	},
}

// sweepWithEntriesLost leaves only reads and the sweep to find what happens.
func (s *sim) sweepWithEntriesLost() {
	s.engine.Projects = func(context.Context) ([]string, error) { return []string{project}, nil }
	s.faults.drop, s.sweepless = 1, false
}

// waitForCallerOf has the wrong caller make an announced deletion, and loses the entry that says who it was.
func (s *sim) waitForCallerOf(ref string, meanwhile func()) {
	s.announce(ref, outlastsTheRun, robot)
	s.schedule(time.Minute, func() {
		s.sweepWithEntriesLost()
		s.call(person, http.MethodDelete, deletable[ref], nil)
		s.faults.drop = 0
	})
	s.schedule(8*time.Minute, meanwhile)
}

// deleteWithEndUntold has a read find orders gone while the poll of its deletion is refused. No later entry comes, and the name is used again.
func (s *sim) deleteWithEndUntold() {
	s.delete(refOf(orders))
	s.schedule(10*time.Second, func() { s.faults.drop = 1 })
	s.schedule(100*time.Second, func() {
		poll := "GET /operations/" + s.deletions[len(s.deletions)-1].operation
		s.when("", "before "+poll, 0, func() { s.outages["the API"] = s.clock.peek().Add(time.Second) })
		s.when("", "after "+poll, 0, func() { delete(s.outages, "the API") })
	})
	s.schedule(6*time.Minute, func() { s.createInstance(orders) })
}

func TestThePromisesHoldInRareOrders(t *testing.T) {
	for name, scenario := range rareOrders {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := runScenario(func(s *sim) { s.keeps = object{"retainBackupsOnDelete": true} }, scenario)
			if len(s.violations)+len(s.triggers) > 0 {
				t.Errorf("%v, and %d points were not reached\n%s", s.violations, len(s.triggers), strings.Join(s.trace, "\n"))
			}
		})
	}
}
