package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// settlesWithin allows for the daily list of children, and for an operation that never ends to be reported.
const settlesWithin = 27 * time.Hour

// calm stops the faults, waits for Holdfast to settle, and checks that it then stays quiet.
func (s *sim) calm(patience time.Duration) {
	s.faults, s.outages = faults{}, nil
	s.tracef("== faults stop")
	deadline := s.clock.peek().Add(patience)
	for len(s.violations) == 0 {
		s.runUntil(s.clock.peek().Add(time.Hour))
		unsettled := slices.Concat(s.unsettledDeletions(), s.unsettledIncidents(), s.untrueWaysBack(), s.unsettledDamage(), s.unsettledResources(), s.unsettledPolicies())
		inGrace := s.open(func(alert state.Alert) bool {
			return alert.Type == state.Drift && s.clock.peek().Sub(alert.Updated) < 20*time.Minute
		})
		if len(unsettled)+len(inGrace)+len(s.queue)+len(s.running)+len(s.script) == 0 {
			break
		}
		if s.clock.peek().After(deadline) {
			unsettled = append(unsettled, violation{converges, "events are still waiting"})
			s.violate(unsettled[0].broken, "%s", unsettled[0].how)
		}
	}
	writes := s.ourWrites
	s.runUntil(s.clock.peek().Add(time.Hour))
	if s.ourWrites > writes {
		s.violate(converges, "a settled fleet was written to")
	}
}

func (s *sim) open(match func(state.Alert) bool) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(s.alerts)) {
		if alert := s.alerts[key]; !alert.Resolved && match(alert) {
			keys = append(keys, key)
		}
	}
	return keys
}

// unsettledDeletions holds the open deletion alerts against the deletions that the cloud carried out.
func (s *sim) unsettledDeletions() (unsettled []violation) {
	for _, ref := range slices.Sorted(maps.Keys(deletable)) {
		least, most := s.alertsOwed(ref)
		keys := s.open(func(alert state.Alert) bool {
			if alert.Type != state.UnexpectedDeletion || !covers(alert, deletion{ref: ref}) || s.assumed(alert) {
				return false
			}
			return s.resolvable(alert.Key) || s.outcome(alert.Deletion.Operation) != "failed"
		})
		if len(keys) < least || len(keys) > most {
			unsettled = append(unsettled, violation{alertsDeletion, fmt.Sprintf("%s has the open alerts %v, want %d to %d", ref, keys, least, most)})
		}
		for _, key := range keys {
			if alert := s.alerts[key]; alert.Name != "" && alert.Deletion.Recovery == nil && !s.damage.isStatus(ref) {
				unsettled = append(unsettled, violation{followsUp, key + " does not say how to recover"})
			}
		}
	}
	return unsettled
}

// alertsOwed gives a range, since lost entries can leave an announcement unproven, or a short-lived incarnation unseen.
func (s *sim) alertsOwed(ref string) (least, most int) {
	covered := 1
	first := true
	parentWent := slices.ContainsFunc(s.deletions, func(parent deletion) bool {
		return strings.HasPrefix(ref, parent.ref+"/") && s.outcome(parent.operation) == "succeeded"
	})
	for _, d := range s.deletions {
		if d.ref != ref {
			continue
		}
		if s.outcome(d.operation) != "succeeded" {
			if s.isAnnounced(d) {
				// Until its failure is known, it holds the announcement that a second try would need.
				covered = 0
			}
			if parentWent && !s.toldFailed[d.operation] {
				// It is gone after all, and nothing says that this was not the cause.
				most++
			}
			continue
		}
		announced := s.isAnnounced(d)
		if !announced || covered == 0 || !s.told[d.operation] {
			most++
		}
		if announced {
			covered = 0
		} else if s.told[d.operation] && (first || s.told[s.firstDeletion(ref)]) || first && ref != temp && !s.replacedUnseen(d) && !parentWent && !s.deletedAgain(d) {
			least++
		}
		first = false
	}
	if most == 0 && parentWent && s.damage.isStatus(must(resource.ParseRef(ref)).Root().String()) {
		// It alerts in its parent's place.
		most++
	}
	if most > 0 && s.damage.isStatus(ref) && s.createdAt[ref].Before(s.damage.began) && !s.createdAt[ref].IsZero() {
		// A late entry on its creation is news to the stand-in, which then finds it gone.
		most++
	}
	return least, most
}

func (s *sim) firstDeletion(ref string) string {
	return s.deletions[slices.IndexFunc(s.deletions, func(d deletion) bool { return d.ref == ref && s.outcome(d.operation) == "succeeded" })].operation
}

func (s *sim) deletedAgain(d deletion) bool {
	return slices.ContainsFunc(s.deletions, func(later deletion) bool { return later.ref == d.ref && later.at.After(d.at) && s.isAnnounced(later) })
}

func (s *sim) isAnnounced(d deletion) bool {
	for ref, at := range s.announced {
		parentFollowed := strings.HasPrefix(d.ref, ref+"/") && slices.ContainsFunc(s.deletions, func(parent deletion) bool {
			return parent.ref == ref && !parent.at.Before(d.at) && s.outcome(parent.operation) == "succeeded"
		})
		if (ref == d.ref || parentFollowed) && at.Before(d.at) && d.at.Before(at.Add(announcedFor)) {
			return true
		}
	}
	return false
}

// unsettledResources finds what neither matches its document nor has a reason, told in an alert, not to.
func (s *sim) unsettledResources() (unsettled []violation) {
	for _, name := range slices.Sorted(maps.Keys(s.policy.declared)) {
		if why := s.unsettledRoot(name, s.policy.declared[name]); why != "" {
			unsettled = append(unsettled, violation{converges, name + " " + why})
		}
	}
	if password := s.sql.Password(project, orders, "app", ""); password != "" && password != s.password && !s.exempt(orders, app, false) &&
		!s.exempt(orders, refOf(orders), false) && !s.contested[orders] && !s.damage.forgotPassword() {
		unsettled = append(unsettled, violation{converges, "the password is not the latest version"})
	}
	if keys := s.open(func(alert state.Alert) bool {
		return alert.Type == state.InvalidDesired && alert.Kind != resource.KindPolicy && s.resolvable(alert.Key)
	}); len(keys) > 0 {
		unsettled = append(unsettled, violation{converges, "every document is valid, yet " + keys[0] + " is open"})
	}
	if slices.ContainsFunc(s.openOn("", state.WriteCap), s.resolvable) {
		unsettled = append(unsettled, violation{converges, "writes are still capped"})
	}
	for _, until := range s.policy.heldUntil {
		if s.clock.peek().Before(until) {
			unsettled = append(unsettled, violation{converges, "a hold has not run out"})
		}
	}
	return unsettled
}

func (s *sim) unsettledRoot(name string, d declaration) string {
	live := s.live(name)
	if live == nil {
		if s.existed[refOf(name)] && name != newInstance || s.isOpen(refOf(name), state.MissingResource) && (!d.mayCreate || s.contested[name] || s.damage.stopsWrites(name)) {
			return ""
		}
		return "does not exist"
	}
	teamDiffers, tierDiffers := live[teamField] != d.team, live[tierField] != d.tier
	if !teamDiffers && !tierDiffers {
		if slices.ContainsFunc(s.openOn(refOf(name), state.Drift, state.Fight), s.resolvable) {
			return "matches, yet its alert is open"
		}
		return ""
	}
	// A difference may stay under a warning of drift only where the document says so.
	leftAlone := !d.enforce || d.managed || !teamDiffers && !d.mayRestart
	if s.exempt(name, refOf(name), leftAlone) || s.outcome(s.ourLastOp[name]) == "running" {
		return ""
	}
	return fmt.Sprintf("has team %s and tier %s, and no alert says why", live[teamField], live[tierField])
}

func (s *sim) exempt(name, ref string, byDrift bool) bool {
	return s.damage.stopsWrites(name) || s.isOpen(ref, state.Restored, state.UnhealthyResource) || byDrift && s.isOpen(ref, state.Drift) ||
		s.isOpen(ref, state.Fight) && !s.foreignAt[name].IsZero() ||
		s.isOpen(ref, state.NotConverging) && (s.rewriting || s.contested[name])
}

func (s *sim) openOn(ref string, kinds ...state.AlertType) []string {
	return s.open(func(alert state.Alert) bool { return alert.String() == ref && slices.Contains(kinds, alert.Type) })
}

func (s *sim) isOpen(ref string, kinds ...state.AlertType) bool {
	return len(s.openOn(ref, kinds...)) > 0
}
