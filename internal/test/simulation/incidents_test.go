package simulation

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// paged keeps the receiver's incidents as PagerDuty would.
func (s *sim) paged(alert state.Alert) {
	if _, heard := s.firstHeard[alert.Key]; !heard {
		s.firstHeard[alert.Key] = s.clock.peek()
	}
	if alert.Incident != "" {
		s.saw["an alert that joined an incident"]++
	}
	if !alert.IncidentGoesOn {
		s.incidents[alert.IncidentKey()] = !alert.Resolved
	}
	for _, left := range alert.Ended {
		s.incidents[left] = false
		if alert.IncidentGoesOn && !s.incidents[alert.IncidentKey()] && !s.incidentForgotten(alert.IncidentKey()) {
			s.violate(alertsDeletion, "%s ended before %s, which replaces it, was open", left, alert.IncidentKey())
		}
	}
}

// unsettledIncidents finds a deletion's alert that is open while its incident is not, and the reverse.
func (s *sim) unsettledIncidents() (unsettled []violation) {
	owed := map[string]bool{}
	for _, key := range s.open(func(state.Alert) bool { return true }) {
		alert := s.alerts[key]
		owed[alert.IncidentKey()] = true
		if isDeletionAlert(alert) && !s.incidents[alert.IncidentKey()] && !s.incidentForgotten(alert.IncidentKey()) {
			unsettled = append(unsettled, violation{alertsDeletion, key + " is open, and its incident has ended"})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.incidents)) {
		if s.incidents[key] && !owed[key] && !s.incidentForgotten(key) {
			unsettled = append(unsettled, violation{converges, "the incident " + key + " has outlived its alerts"})
		}
	}
	return unsettled
}

type unreadableTally struct{ state.Tx }

func (unreadableTally) Tally(string) (*state.Tally, error) { return nil, errors.New("outage") }

func TestJoiningAnIncidentNeitherLosesNorDelaysAPage(t *testing.T) {
	for name, prepare := range map[string]func(*sim){
		"in turn":              func(*sim) {},
		"in every order":       func(s *sim) { s.faults.interleave = 1 },
		"with no tally":        eachTx(func(tx state.Tx) state.Tx { return unreadableTally{tx} }),
		"with entries doubled": func(s *sim) { s.faults.interleave, s.faults.double = 1, 0.5 },
	} {
		for seed := range sized[uint64](10, 1) {
			s := newSim(seed)
			s.populate()
			prepare(s)
			for _, ref := range []string{shop, web, refOf(billing), refOf(scratch)} {
				s.call(robot, "DELETE", deletable[ref], nil)
			}
			s.schedule(4*time.Minute, func() { s.call(robot, "DELETE", urlOf(orders), nil); s.call(robot, "DELETE", urlOf(cluster), nil) })
			s.runUntil(epoch.Add(9 * time.Minute))
			report(t, name, s)
			for _, d := range s.deletions {
				keys := s.openOn(d.ref, state.UnexpectedDeletion)
				if len(keys) != 1 || s.firstHeard[keys[0]].Sub(d.at) > time.Second {
					t.Errorf("%s, seed %d: the deletion of %s at %s was heard as %v, and not at once", name, seed, d.ref, d.at, keys)
				}
			}
			if len(s.deletions) != 6 || s.saw["an alert that joined an incident"] == 0 {
				t.Errorf("%s, seed %d: %d deletions, or none joined", name, seed, len(s.deletions))
			}
			s.close()
		}
	}
}

// openIncidents are those that the receiver has open.
func (s *sim) openIncidents() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.incidents)), func(key string) bool { return !s.incidents[key] })
}

// massDeleted deletes a database and then three instances, with the faults that aim arranges, and checks that one incident is left.
func massDeleted(t *testing.T, name string, seed uint64, aim func(*sim)) (steps int) {
	t.Helper()
	s := newSim(seed)
	defer s.close()
	s.populate()
	before := s.steps
	aim(s)
	for _, ref := range []string{shop, refOf(billing), refOf(scratch)} {
		s.call(robot, "DELETE", deletable[ref], nil)
	}
	s.schedule(2*time.Minute, func() { s.call(robot, "DELETE", urlOf(orders), nil) })
	s.runUntil(epoch.Add(time.Minute))
	steps = s.steps - before
	s.runUntil(epoch.Add(20 * time.Minute))
	report(t, name, s)
	open := s.openIncidents()
	if len(open) != 1 || !state.IsMass(open[0]) {
		t.Fatalf("%s leaves the incidents %q open", name, open)
	}
	members := s.open(isDeletionAlert)
	for _, key := range members {
		if s.alerts[key].Incident != open[0] {
			t.Errorf("%s leaves %s in the incident %s", name, key, s.alerts[key].IncidentKey())
		}
	}
	if len(members) != 4 {
		t.Errorf("%s leaves the deletions %q open", name, members)
	}
	return steps
}

func TestAMassDeletionIsLeftAsOneIncidentWhateverRacesOrDies(t *testing.T) {
	for seed := range sized[uint64](20, 1) {
		massDeleted(t, fmt.Sprint("a race with seed ", seed), seed, func(s *sim) { s.faults.interleave, s.faults.double = 1, 0.3 })
	}
	steps := massDeleted(t, "the clean run", 0, func(*sim) {})
	for step := 1; step <= steps; step += sized(1, 60) {
		massDeleted(t, fmt.Sprint("a kill at step ", step), 0, func(s *sim) { s.killAt = s.steps + step })
	}
}
