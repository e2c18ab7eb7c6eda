package simulation

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/store"
)

// mischief is one random thing that people do.
func (s *sim) mischief() {
	name, victim := pick(s, orders, orders, billing, cluster), pick(s, slices.Sorted(maps.Keys(deletable))...)
	pick(s,
		func() { s.relabel(pick(s, person, robot), name, pick(s, "x", "y")) },
		func() { s.relabel(pick(s, person, robot), name, pick(s, "x", "y")) },
		func() { s.relabel(manager, pick(s, billing, cluster), managersValue) },
		func() {
			s.call(robot, http.MethodPatch, urlOf(pick(s, orders, billing)), object{"settings": object{"tier": pick(s, smallTier, largeTier)}})
		},
		func() {
			for i := range 6 {
				s.schedule(time.Duration(i)*4*time.Minute, func() { s.relabel(robot, name, "rival") })
			}
		},
		func() {
			d := s.policy.declared[name]
			d.enforce, d.mayRestart, d.team, d.tier = s.chance(0.8), s.chance(0.5), pick(s, "a", "b"), pick(s, smallTier, largeTier)
			s.declare(name, d)
		},
		func() {
			s.declare(newInstance, declaration{enforce: true, mayCreate: s.chance(0.8), team: "a", tier: smallTier})
		},
		func() { s.undeclare(name) },
		func() { s.hold(refOf(name), time.Minute+s.upTo(30*time.Minute)) },
		func() { s.release(name) },
		func() { s.rotate(); s.relabel(robot, orders, "x") },
		func() {
			s.configure(true, s.policy.cap)
			s.schedule(s.upTo(15*time.Minute), func() { s.configure(false, s.policy.cap) })
		},
		s.rewrite,
		func() {
			s.outages[pick(s, "the store", "the API", "Pub/Sub", "the receiver")] = s.clock.peek().Add(s.upTo(20 * time.Minute))
		},
		func() { s.delete(victim) },
		func() {
			s.schedule(s.upTo(2*time.Minute), func() { s.excuseSomehow(victim) })
			s.schedule(s.upTo(3*time.Minute), func() { s.delete(victim) })
		},
		func() { s.recreate(scratch) },
		func() { s.recreate(pick(s, orders, billing)) },
		s.damageAnyRecord,
		s.takeRisk,
		s.takeRisk,
		s.announcedTearDown,
		func() { s.deleteAndRemake(pick(s, shop, carts, app, web)) },
		func() {
			// These cost more than the rest, and so share one turn.
			pick(s,
				func() { s.burst(pick(s, orders, billing)) },
				func() { s.dropAndRemake(time.Minute + s.upTo(5*time.Minute)) },
				func() { s.misspellConfig(s.upTo(15 * time.Minute)) },
				func() { s.namesLost = true; s.delete(shop) },
			)()
		},
	)()
}

// burstEntries is enough to use up a minute's reconciles, and then to count as a burst.
const burstEntries = 55

// burst is a backlog of entries on a user that has no document. They are made up, since the cloud runs one operation at a time.
func (s *sim) burst(name string) {
	s.tracef("== a burst on %s", name)
	s.saw["a burst"]++
	s.bursts++
	user := must(resource.ParseRef(refOf(name) + "/users/reports"))
	for i := range burstEntries {
		s.forward(audit.Operation{
			ID: fmt.Sprint("burst-", s.bursts, "-", i), Ref: user, Verb: audit.Update, Outcome: audit.Succeeded,
			Actor: audit.Actor{Principal: robot}, Time: s.clock.now(), End: s.clock.now(),
		})
	}
}

// deleteAndRemake may make a resource again under its name, and delete that too.
func (s *sim) deleteAndRemake(ref string) {
	var delay time.Duration
	remove, create := func() { s.delete(ref) }, func() { s.create(ref) }
	steps := []func(){remove, create, remove}[:pick(s, 1, 2, 2, 3)]
	if ref == temp {
		steps = append([]func(){create}, steps...)
	}
	for _, step := range steps {
		s.schedule(delay, step)
		delay += 10*time.Second + s.upTo(6*time.Minute)
	}
}

// dropAndRemake makes and drops a database twice. Between the two its status is archived.
func (s *sim) dropAndRemake(gap time.Duration) {
	s.saw["a child made again"]++
	for _, start := range []time.Duration{0, 2 * gap} {
		s.schedule(start, func() { s.create(temp) })
		s.schedule(start+gap, func() { s.delete(temp) })
	}
}

// misspeltConfig has its kind in lower case.
var misspeltConfig = object{"kind": "config", "paused": true}

const misspeltID = "typed"

// misspellConfig types it into the console, and removes it later.
func (s *sim) misspellConfig(length time.Duration) {
	s.tracef("== a misspelt Config is stored")
	s.saw["a misspelt Config"]++
	must(s.console.Collection(store.DesiredCollection).Doc(misspeltID).Set(context.Background(), misspeltConfig))
	s.setMisspelt(true)
	s.schedule(length, s.removeMisspelt)
}

func (s *sim) removeMisspelt() {
	if s.policy.misspelt {
		s.tracef("== the misspelt Config is removed")
		must(s.console.Collection(store.DesiredCollection).Doc(misspeltID).Delete(context.Background()))
		s.setMisspelt(false)
	}
}

func (s *sim) setMisspelt(stored bool) {
	s.policy.misspelt = stored
	s.announceEdits()
}
