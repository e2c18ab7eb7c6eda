package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
)

// safeguard is one that people take from an instance. It is gone while the field has that text in it.
type safeguard struct {
	field, gone   string
	take, putBack object
	instances     []string
}

var safeguards = []safeguard{
	{
		field: "settings.ipConfiguration.authorizedNetworks", gone: "0.0.0.0/0", instances: []string{orders, billing, scratch},
		take:    object{"ipConfiguration": object{"ipv4Enabled": true, "authorizedNetworks": []any{object{"value": "0.0.0.0/0"}}}},
		putBack: object{"ipConfiguration": object{"authorizedNetworks": []any{}}},
	},
	{
		field: "settings.backupConfiguration.enabled", gone: "false", instances: []string{orders},
		take:    object{"backupConfiguration": object{"enabled": false}},
		putBack: object{"backupConfiguration": object{"enabled": true}},
	},
}

func (g safeguard) goneFrom(fields map[string]string) bool {
	return strings.Contains(fields[g.field], g.gone)
}

// takeRisk takes a safeguard away, and may put it back and take it again.
func (s *sim) takeRisk() {
	g := pick(s, safeguards...)
	name, delay := pick(s, g.instances...), time.Duration(0)
	for _, settings := range []object{g.take, g.putBack, g.take}[:pick(s, 1, 1, 2, 2, 3)] {
		s.schedule(delay, func() { s.call(pick(s, person, robot), http.MethodPatch, urlOf(name), object{"settings": settings}) })
		delay += time.Minute + s.upTo(8*time.Minute)
	}
}

// unsettledRisks finds a safeguard that is gone with no alert, and an alert on safeguards that are back.
func (s *sim) unsettledRisks() (unsettled []violation) {
	for _, name := range []string{orders, billing, scratch} {
		live, keys := s.live(name), s.openOn(refOf(name), state.RiskyChange)
		standing := map[string]bool{}
		for _, g := range safeguards {
			if !slices.Contains(g.instances, name) || !g.goneFrom(live) {
				continue
			}
			reported := false
			for _, key := range keys {
				if slices.ContainsFunc(s.alerts[key].Changes, func(move diff.Move) bool { return move.Path == g.field }) {
					standing[key], reported = true, true
					s.saw["a risky change that stands: "+g.field] = 1
				}
			}
			if change, safeSince := s.takingOf(g, name); !reported && s.owesAlert(change) && !s.neverReadSafe(name, safeSince, change.at) {
				how := fmt.Sprintf("%s changed %s of %s at %s, and no alert says so", change.principal, g.field, name, shown(change.at))
				unsettled = append(unsettled, violation{alertsRisk, how + s.account(s.verdicts(), nil)})
			}
		}
		for _, key := range keys {
			if !standing[key] && !s.leftBehind(s.alerts[key]) {
				unsettled = append(unsettled, violation{alertsRisk, key + " is open, and the safeguard is back or the instance gone"})
			}
		}
	}
	return unsettled
}

// takingOf returns the call that took a safeguard which is gone now, and since when the instance had had it.
func (s *sim) takingOf(g safeguard, name string) (change request, safeSince time.Time) {
	safeSince = s.endOf(s.creationOf(refOf(name), forever).operation)
	for _, r := range s.updates {
		sent := fieldsOf(r.body)
		if _, names := sent[g.field]; !names || r.root != name || r.at.Before(safeSince) || s.outcome(r.operation) != "succeeded" {
			continue
		}
		switch taken := change.operation != ""; {
		case g.goneFrom(sent) && !taken:
			change = r
		case !g.goneFrom(sent) && taken:
			change, safeSince = request{}, s.endOf(r.operation)
		}
	}
	return change, safeSince
}

// owesAlert is false for a change that a release has since accepted, that ran on an ephemeral instance, or whose caller a hold named and still names.
func (s *sim) owesAlert(change request) bool {
	end := s.endOf(change.operation)
	stood := func(e *excuse) bool { return e.stored.Before(end) && change.at.Before(e.ends) }
	names := func(e *excuse) bool { return e.pattern == change.ref && slices.Contains(e.by, change.principal) }
	held := slices.ContainsFunc(s.holds, func(e *excuse) bool { return names(e) && stood(e) }) &&
		slices.ContainsFunc(s.holds, func(e *excuse) bool { return names(e) && e.standsAt(s.clock.peek()) })
	covered := held || slices.ContainsFunc(s.excuses, func(e *excuse) bool { return stood(e) && s.makesEphemeral(e, change.root, change.ref) })
	return change.operation != "" && !covered && s.releasedAt[change.root].Before(end)
}
