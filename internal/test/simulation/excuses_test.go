package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// outlastsTheRun is the length of an announcement whose end nobody waits for.
const outlastsTheRun = 10 * 24 * time.Hour

// excuseDeletions has people delete a few resources again and again, while rules and announcements come and go.
func (s *sim) excuseDeletions() {
	victims := pick(s,
		[]string{shop, carts, app}, []string{app}, []string{shop, carts, refOf(orders)}, []string{web, web, refOf(cluster)},
		[]string{refOf(scratch), notes}, []string{temp, refOf(billing)},
	)
	if s.chance(0.2) {
		s.critical = []string{pick(s, refOf(scratch), carts, "gke/*/*/*")}
	}
	// Both come before anything is deleted, so that no verdict depends on when Holdfast learned of them.
	if s.chance(0.2) {
		s.declareNotes(s.upTo(20 * time.Minute))
	}
	for range 2 + s.random.IntN(2) {
		victim, start := pick(s, victims...), s.upTo(20*time.Minute)
		s.schedule(start+pick(s, 0, 0, s.upTo(6*time.Minute)), func() { s.excuseSomehow(victim) })
		s.schedule(start+s.upTo(3*time.Minute), func() { s.deleteAndRemake(victim) })
	}
}

func (s *sim) declareNotes(length time.Duration) {
	fields := object{"kind": "SQLDatabase", "project": project, "instance": scratch, "name": "notes"}
	s.everDeclared[notes] = true
	s.edit(s.records.Apply, fields)
	s.schedule(length, func() { s.edit(s.records.Remove, fields) })
}

// excuseSomehow stores something that looks as if it covered the resource, and may well not.
func (s *sim) excuseSomehow(ref string) {
	parent := must(resource.ParseRef(ref)).Root().String()
	pattern := pick(s, ref, anyOfKind(ref), anyOfKind(ref), anyOfKind(parent))
	pick(s,
		func() { s.announceSomehow(ref) },
		func() { s.announceSomehow(ref) },
		func() { s.announceSomehow(parent) },
		func() { s.ruleForAWhile(ephemeral, pattern) },
		func() { s.ruleForAWhile(ephemeral, pattern) },
		func() { s.ruleForAWhile(routine, pattern, pick(s, robot, robot, person)) },
	)()
}

// anyOfKind returns the pattern for every resource of this one's kind.
func anyOfKind(ref string) string {
	parts := strings.Split(ref, "/")
	for i, part := range parts {
		if !slices.Contains([]string{"sql", "gke", "databases", "users", "pools", "backups"}, part) {
			parts[i] = "*"
		}
	}
	return strings.Join(parts, "/")
}

func (s *sim) announceSomehow(ref string) {
	length := pick(s, 5*time.Minute, 30*time.Minute, 30*time.Minute, 3*time.Hour, outlastsTheRun)
	s.announce(ref, length, pick(s, nil, nil, []string{robot}, []string{person})...)
	if s.chance(0.4) {
		s.schedule(s.upTo(15*time.Minute), pick(s,
			func() { s.withdraw(ref) },
			func() { s.withdraw(ref) },
			func() { s.removeAnnouncement(ref) },
			func() { s.announce(ref, 10*time.Minute) },
		))
	}
}

// announcedTearDown announces only the parent, which goes soon after its child, too late, or never.
func (s *sim) announcedTearDown() {
	child := pick(s, shop, carts, app, notes, web)
	parent := must(resource.ParseRef(child)).Root().String()
	s.announceSomehow(parent)
	s.schedule(s.upTo(time.Minute), func() { s.deleteAndRemake(child) })
	if s.chance(0.8) {
		s.schedule(pick(s, 2*time.Minute, 4*time.Minute, 50*time.Minute, 70*time.Minute), func() { s.delete(parent) })
	}
}

func announcementFields(ref string, until time.Time, by []string) object {
	fields := object{"kind": "Hold", "resource": ref, "until": until.Format(time.RFC3339), "deletion": true}
	if len(by) > 0 {
		fields["by"] = by
	}
	return fields
}

// announce replaces the resource's last announcement, as expect-deletion does.
func (s *sim) announce(ref string, length time.Duration, by ...string) {
	until := s.clock.peek().Add(length).Truncate(time.Second)
	if last := s.policy.announced[ref]; last != nil && last.ends.Equal(until) && slices.Equal(last.by, by) {
		// Storing the same text again changes nothing.
		return
	}
	s.edit(s.records.Apply, announcementFields(ref, until, by))
	at := s.clock.peek()
	s.endAnnouncement(ref, at, at)
	s.policy.announced[ref] = &excuse{kind: announcement, pattern: ref, by: by, stored: at, ends: until, removed: forever}
	s.excuses = append(s.excuses, s.policy.announced[ref])
}

func (s *sim) endAnnouncement(ref string, at, removed time.Time) {
	if e := s.policy.announced[ref]; e != nil {
		e.ends, e.removed = sooner(e.ends, at), removed
		delete(s.policy.announced, ref)
	}
}

func (s *sim) removeAnnouncement(ref string) {
	s.edit(s.records.Remove, announcementFields(ref, forever, nil))
	at := s.clock.peek()
	s.endAnnouncement(ref, at, at)
}

// withdraw releases the holds as the command does, which keeps a note of an announcement that still stands.
func (s *sim) withdraw(ref string) {
	s.tracef("== the holds on %s are released", ref)
	s.saw["a released announcement"]++
	target := must(resource.ParseRef(ref))
	s.command(target, s.commands().RevokeAnnouncements)
	must(s.records.RemoveHolds(context.Background(), target))
	s.announceEdits()
	at := s.clock.peek()
	removed := at
	if e := s.policy.announced[ref]; e != nil && e.standsAt(at) {
		removed = forever
	}
	s.endAnnouncement(ref, at, removed)
	s.endHold(ref)
	if target.IsRoot() {
		s.release(target.Name)
	}
}

func (s *sim) ruleForAWhile(kind excuseKind, pattern string, by ...string) {
	rule := s.addRule(kind, pattern, by...)
	if s.chance(0.4) {
		s.schedule(s.upTo(20*time.Minute), func() { s.removeRule(rule) })
	}
	if s.chance(0.4) {
		s.schedule(s.upTo(20*time.Minute), s.editConfigElsewhere)
	}
}

func (s *sim) addRule(kind excuseKind, pattern string, by ...string) *excuse {
	for _, e := range s.standingRules(kind) {
		if e.pattern == pattern && slices.Equal(e.by, by) {
			return e
		}
	}
	rule := &excuse{kind: kind, pattern: pattern, by: by, ends: forever, removed: forever}
	s.excuses = append(s.excuses, rule)
	s.storeConfig()
	rule.stored = s.clock.peek()
	return rule
}

func (s *sim) removeRule(rule *excuse) {
	if rule.ends.Equal(forever) {
		s.saw["a removed rule"]++
		rule.ends = s.clock.now()
		s.storeConfig()
		rule.removed = s.clock.peek()
	}
}

// editConfigElsewhere stores the Config anew with the same rules.
func (s *sim) editConfigElsewhere() {
	s.saw["an edit beside a rule"]++
	s.configure(s.policy.paused, s.policy.cap+1)
}

func (s *sim) standingRules(kind excuseKind) []*excuse {
	return slices.DeleteFunc(slices.Clone(s.excuses), func(e *excuse) bool { return e.kind != kind || e.ends.Before(forever) })
}

// withRules adds to a Config's fields.
func (s *sim) withRules(fields object) object {
	lists := map[string][]any{}
	for _, pattern := range s.critical {
		lists["critical"] = append(lists["critical"], pattern)
	}
	for _, e := range s.standingRules(ephemeral) {
		lists["ephemeral"] = append(lists["ephemeral"], e.pattern)
	}
	for _, e := range s.standingRules(routine) {
		lists["routine"] = append(lists["routine"], object{"resources": []string{e.pattern}, "by": e.by})
	}
	for name, list := range lists {
		fields[name] = list
	}
	return fields
}
