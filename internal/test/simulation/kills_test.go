package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

var incidents = map[string]func(*sim){
	"a repair":           func(s *sim) { s.relabel(robot, orders, "x") },
	"a cluster's repair": func(s *sim) { s.relabel(robot, cluster, "x") },
	"a rotation":         func(s *sim) { s.rotate(); s.relabel(robot, orders, "a") },
	"a creation": func(s *sim) {
		s.declare(newInstance, declaration{enforce: true, mayCreate: true, team: "a", tier: smallTier})
	},
	"a value that does not stick": func(s *sim) {
		s.rewrite()
		s.declare(billing, declaration{enforce: true, team: "b", tier: smallTier})
	},
	"a deletion":                     func(s *sim) { s.delete(refOf(orders)) },
	"a child's deletion":             func(s *sim) { s.delete(shop) },
	"an expected deletion":           func(s *sim) { s.announce(refOf(billing), 3*time.Hour); s.delete(refOf(billing)) },
	"a deletion past damage":         deletedPastDamage,
	"a deletion past a newer format": deletedPastNewerFormat,
	"a deletion with no entries": func(s *sim) {
		s.faults.drop = 1
		s.delete(refOf(billing))
	},
}

// enact runs an incident with no fault but what aim arranges, given the number of the step before its first.
func enact(incident func(*sim), aim func(s *sim, start int)) (s *sim, steps int) {
	s = newSim(0)
	defer s.close()
	s.populate()
	before := s.steps
	aim(s, before)
	incident(s)
	s.runUntil(epoch.Add(65 * time.Minute))
	steps = s.steps - before
	s.calm(settlesWithin)
	return s, steps
}

// result is how a run came out, apart from ids and times.
func (s *sim) result() string {
	var lines []string
	for _, name := range []string{orders, billing, scratch, newInstance, cluster} {
		lines = append(lines, name+" "+s.live(name)[teamField])
	}
	for _, key := range s.open(func(state.Alert) bool { return true }) {
		alert := s.alerts[key]
		followedUp := alert.Deletion != nil && (alert.Deletion.Recovery != nil || s.leftBehind(alert))
		lines = append(lines, fmt.Sprint(alert.Type, " ", alert.Ref, " ", followedUp))
	}
	return fmt.Sprintf("%d writes; %s", s.ourWrites, strings.Join(lines, "; "))
}

func TestAKillOrAPauseAtAnyStepChangesNothing(t *testing.T) {
	for _, name := range sized(slices.Sorted(maps.Keys(incidents)), []string{"a deletion"}) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clean, steps := enact(incidents[name], func(*sim, int) {})
			report(t, "the clean run", clean)
			t.Logf("%d steps, ending with %s", steps, clean.result())
			for step := 1; step <= steps; step += sized(1, 60) {
				for fault, aim := range map[string]func(*sim, int){
					"a kill":                 func(s *sim, start int) { s.killAt = start + step },
					"a pause past the lease": func(s *sim, start int) { s.pauseAt = start + step },
				} {
					disturbed, _ := enact(incidents[name], aim)
					report(t, fmt.Sprint(fault, " at step ", step), disturbed)
					if disturbed.saw[fault] != 1 || disturbed.result() != clean.result() {
						t.Fatalf("%s at step %d ends with %s\n%s", fault, step, disturbed.result(), strings.Join(disturbed.trace, "\n"))
					}
				}
			}
		})
	}
}
