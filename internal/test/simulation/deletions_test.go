package simulation

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func isDeletionAlert(alert state.Alert) bool { return alert.Type == state.UnexpectedDeletion }

// isOn reports whether an alert is on a deletion's resource. One that names no child may be on any of its kind.
func (s *sim) isOn(alert state.Alert, d deletion) bool {
	switch {
	case alert.Kind != d.kind:
		return false
	case d.kind == cloudsql.Backup:
		// A backup has two ids, and can outlive its instance.
		id := path.Base(d.ref)
		return slices.Contains([]string{"", d.root}, alert.Instance) && slices.Contains([]string{"", id, s.backupNames[id]}, alert.Name)
	case alert.Name == "":
		return alert.Root().String() == refOf(d.root)
	}
	return alert.String() == d.ref
}

// tellsOf reports whether all that an alert says is true of this deletion.
func (s *sim) tellsOf(alert state.Alert, d deletion) bool {
	if !s.isOn(alert, d) || alert.Principal != "" && alert.Principal != d.principal {
		return false
	}
	if alert.Name == "" && d.kind != cloudsql.Backup && !s.unnamed(d) && !s.leftBehind(alert) {
		return false
	}
	if alert.Deletion.Operation != "" {
		return alert.Deletion.Operation == d.operation
	}
	return alert.Time.After(d.at)
}

// unsettledDeletions pairs the open alerts with the deletions that are owed one.
// If one pairing serves every such deletion and another every alert, then a single pairing serves both, so each side is tried alone.
func (s *sim) unsettledDeletions() (unsettled []violation) {
	verdicts, keys := s.verdicts(), s.open(isDeletionAlert)
	fail := func(broken promise, what string) {
		unsettled = append(unsettled, violation{broken, what + s.account(verdicts, keys)})
	}
	owed := slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return !v.owed() || s.neverShown(v.deletion) })
	for _, v := range unpaired(owed, keys, func(v verdict, key string) bool { return s.tellsOf(s.alerts[key], v.deletion) }) {
		fail(alertsDeletion, fmt.Sprintf("no alert is open for the deletion of %s at %s", v.ref, shown(v.at)))
	}
	mayAlert := func(key string, v verdict) bool {
		return s.tellsOf(s.alerts[key], v.deletion) && (v.owed() || s.unprovable(v, verdicts))
	}
	keptUp := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return s.leftBehind(s.alerts[key]) })
	for _, key := range unpaired(keptUp, verdicts, mayAlert) {
		fail(alertsDeletion, "no deletion is owed the alert "+key)
	}
	for _, key := range keys {
		// No damage to a status hides an alert that can be found by its operation.
		repeats := func(other string) bool {
			return other != key && s.alerts[other].Deletion.Operation == s.raisedOn[key] && !s.sentBeside(key, other)
		}
		if s.raisedOn[key] != "" && slices.ContainsFunc(keys, repeats) {
			fail(alertsDeletion, "another open alert has the operation of "+key)
		}
	}
	for _, key := range keptUp {
		// Nothing brings a backup back.
		if alert := s.alerts[key]; alert.Name != "" && alert.Kind != cloudsql.Backup && alert.Deletion.Recovery == nil {
			fail(followsUp, key+" does not say how to recover")
		}
	}
	return unsettled
}

// unpaired gives as many on the left as it can a partner of their own on the right, and returns the rest.
func unpaired[L, R any](left []L, right []R, fits func(L, R) bool) (rest []L) {
	partners := map[int]L{}
	var place func(L, map[int]bool) bool
	place = func(l L, tried map[int]bool) bool {
		for i, r := range right {
			if tried[i] || !fits(l, r) {
				continue
			}
			tried[i] = true
			if other, taken := partners[i]; !taken || place(other, tried) {
				partners[i] = l
				return true
			}
		}
		return false
	}
	for _, l := range left {
		if !place(l, map[int]bool{}) {
			rest = append(rest, l)
		}
	}
	return rest
}

// account lists all that a verdict on the deletions rests on.
func (s *sim) account(verdicts []verdict, keys []string) string {
	lines := []string{"", "deletions:"}
	for _, d := range s.deletions {
		standing := s.outcome(d.operation)
		if i := slices.IndexFunc(verdicts, func(v verdict) bool { return v.operation == d.operation }); i >= 0 && verdicts[i].owed() {
			standing = "owed an alert"
		} else if i >= 0 {
			standing = fmt.Sprint("excused by ", verdicts[i].excuses)
		}
		entry := s.entries[d.operation]
		lines = append(lines, fmt.Sprintf("  %s %s by %s, operation %s: %s (entries gave the name: %s, the caller: %s)",
			shown(d.at), d.ref, d.principal, d.operation, standing, shown(entry.name), shown(entry.caller)))
	}
	lines = append(lines, "open alerts:")
	for _, key := range keys {
		alert := s.alerts[key]
		lines = append(lines, fmt.Sprintf("  %s %s by %q, operation %q: %s", shown(alert.Time), alert.Ref, alert.Principal, alert.Deletion.Operation, key))
	}
	for _, e := range s.excuses {
		lines = append(lines, fmt.Sprintf("stored: %s, removed: %s", e, shown(e.removed)))
	}
	if s.damage != nil {
		lines = append(lines, "damaged: "+s.damage.String())
	}
	return strings.Join(lines, "\n")
}

func shown(at time.Time) string {
	if at.IsZero() || at.Equal(forever) {
		return "never"
	}
	return at.Format("02 15:04:05")
}

// countVerdicts shows that the seeds reach each way of being owed an alert, and of being excused.
func (s *sim) countVerdicts() {
	for _, v := range s.verdicts() {
		_, told := s.entries[v.operation]
		switch {
		case v.parent != nil:
			s.saw["excused by its parent's announcement"]++
		case !v.owed():
			s.saw["excused by "+string(v.excuses[0].kind)]++
		case !told && s.coveredUpBy(v.deletion).creates():
			s.saw["owed with no entry, and made again: "+string(v.kind)]++
		default:
			s.saw["owed: "+string(v.kind)]++
		}
		for _, e := range s.excuses {
			if v.owed() && matches(e.pattern, v.ref) {
				s.saw["owed, though "+s.whyNot(e, v.deletion)]++
			}
		}
	}
}

func (s *sim) whyNot(e *excuse, d deletion) string {
	switch {
	case d.at.Before(e.stored):
		return "an excuse came later"
	case !e.standsAt(d.at):
		return "an excuse had ended"
	case !e.admits(d):
		return "another caller was excused"
	case e.kind == announcement:
		return "announced once"
	}
	return "a pattern fits"
}
