package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/state"
)

const standInSuffix, fleetRecord = "#stand-in", "fleet/fleet"

var (
	badJSON     = object{"body": `{"kind": "SQL`}
	newerFormat = object{"format": 2}
)

// damage is the one record that a run makes unreadable.
type damage struct {
	// record is its collection and id.
	record string
	sound  *firestore.DocumentSnapshot
	// present is set until it is mended or removed, and noticed once it has had a stand-in.
	present, noticed bool
	// reported is when the receiver's alert on it was raised.
	reported time.Time
	// existed is unset for the status of a name that had only been mentioned.
	existed bool
	// began is when it was damaged, and changed the same until it is dealt with.
	began, changed time.Time
	mended         bool
}

func statusOf(ref string) string { return "status/" + strings.ReplaceAll(ref, "/", "|") }

// inFamily reports whether the record is the status of this instance or cluster, or of a child.
func (d *damage) inFamily(name string) bool {
	return d != nil && strings.HasPrefix(d.record+"|", statusOf(refOf(name))+"|")
}

func (d *damage) stopsWrites(name string) bool { return d.inFamily(name) && d.present && d.noticed }

// forgotWrite reports whether the count of a write made then went with the fleet's record. Its intent is up to a lease older.
func (d *damage) forgotWrite(at time.Time) bool {
	return d != nil && d.record == fleetRecord && at.Before(d.changed.Add(time.Minute))
}

// forgotPassword reports whether the user's status was removed, and with it which version of the secret was last written.
func (d *damage) forgotPassword() bool { return d.removedStatus(app) }

func (d *damage) removedStatus(ref string) bool { return d.isStatus(ref) && !d.present && !d.mended }

// isStatus reports whether the record is this resource's status, which alone remembers its intents and the follow-ups that are owed.
func (d *damage) isStatus(ref string) bool { return d != nil && d.record == statusOf(ref) }

// assumed reports whether an alert is on a resource that only its stand-in took to exist.
func (s *sim) assumed(alert state.Alert) bool {
	return s.damage.isStatus(alert.String()) && !s.damage.existed && strings.Contains(alert.Key, "@unreadable-")
}

// lostWithParent reports whether an alert is on a child that went with its parent, whose damaged status could not say so.
func (s *sim) lostWithParent(alert state.Alert) bool {
	root := alert.Root().String()
	return s.damage.isStatus(root) && slices.ContainsFunc(s.deletions, func(d deletion) bool { return d.ref == root })
}

// replacedUnseen reports whether the name was already in use again when the status that knew the old resource was damaged.
func (s *sim) replacedUnseen(d deletion) bool {
	return s.damage.isStatus(d.ref) && s.createdAt[d.ref].After(d.at) && s.createdAt[d.ref].Before(s.damage.began)
}

// resolvable is false for an alert that only the damaged record knew to be open: its own, or its resource's status.
func (s *sim) resolvable(key string) bool {
	d, alert := s.damage, s.alerts[key]
	if d.isStatus(alert.String()) {
		return d.mended || alert.Time.After(d.began)
	}
	return d == nil || d.record != "alerts/"+strings.ReplaceAll(url.PathEscape(key), "%2F", "|")
}

// damageAnyRecord picks a status more often than not, and often deletes its resource at about that time.
func (s *sim) damageAnyRecord() {
	victim := pick(s, slices.Sorted(maps.Keys(deletable))...)
	record := statusOf(victim)
	if collection := pick(s, "", "", "", "", "alerts", "history", "fleet"); collection != "" {
		found := must(s.console.Collection(collection).Select().Documents(context.Background()).GetAll())
		if len(found) == 0 {
			return
		}
		record = collection + "/" + pick(s, found...).Ref.ID
	}
	if s.chance(0.6) {
		s.schedule(s.upTo(3*time.Minute), func() { s.delete(victim) })
	}
	s.schedule(s.upTo(2*time.Minute), func() {
		if s.spoil(record, pick(s, badJSON, newerFormat)) {
			s.schedule(s.upTo(30*time.Minute), pick(s, s.mend, s.removeDamaged, func() {}))
		}
	})
}

// spoil writes these fields over a record's, unless it does not exist or another has been damaged.
func (s *sim) spoil(record string, with object) bool {
	sound := must(s.console.GetAll(context.Background(), []*firestore.DocumentRef{s.console.Doc(record)}))[0]
	if s.damage != nil || !sound.Exists() {
		return false
	}
	s.tracef("== %s is damaged: %v", record, with)
	s.saw["a damaged record"]++
	must(sound.Ref.Set(context.Background(), with, firestore.MergeAll))
	s.damage = &damage{record: record, sound: sound, present: true, began: s.clock.peek(), changed: s.clock.peek(), existed: record != statusOf(temp) || s.existed[temp]}
	return true
}

func (s *sim) mend() {
	s.tracef("== the record is mended")
	s.saw["a mended record"]++
	s.damage.mended = true
	s.damage.present, s.damage.changed = false, s.clock.peek()
	must(s.damage.sound.Ref.Set(context.Background(), s.damage.sound.Data()))
}

// removeDamaged follows the alert's advice, and so does nothing until there is one.
func (s *sim) removeDamaged() {
	if s.damage.reported.IsZero() {
		return
	}
	s.tracef("== the record is removed")
	s.saw["a removed record"]++
	s.damage.present, s.damage.changed = false, s.clock.peek()
	for name := range s.counted {
		if s.damage.isStatus(refOf(name)) {
			s.resetBounds(name)
		}
	}
	must(s.damage.sound.Ref.Delete(context.Background()))
}

// unreported reports whether a list met an unreadable record that has no stand-in yet.
func unreported(err error) bool {
	if unreadable, ok := errors.AsType[*state.UnreadableError](err); ok {
		return len(unreadable.Unreported) > 0
	}
	check(err)
	return false
}

func (s *sim) checkDamageKept(written string) {
	switch d := s.damage; {
	case d == nil:
	case written == d.record && d.present:
		s.violate(keepsDamaged, "%s was written over", written)
	case written == d.record+standInSuffix:
		d.noticed = true
	}
}

func isDamageReport(alert state.Alert) bool { return strings.HasPrefix(alert.Key, "pipeline/record/") }

func (s *sim) checkDamageReport(alert state.Alert) {
	switch d := s.damage; {
	case !isDamageReport(alert):
	case d == nil || !strings.Contains(alert.Summary, d.record):
		s.violate(reportsDamage, "nobody damaged it, yet: %s", alert.Summary)
	case !alert.Resolved && alert.Revision > 1 || !d.reported.IsZero() && !d.reported.Equal(alert.Time):
		s.violate(reportsDamage, "%s was reported again", d.record)
	default:
		d.reported = alert.Time
		if alert.Severity == state.Critical {
			s.receivedByName()
		}
	}
}

// receivedByName counts an alert that was damaged before it was delivered as told, since the critical report names it.
func (s *sim) receivedByName() {
	var lost state.Alert
	check(json.Unmarshal([]byte(s.damage.sound.Data()["body"].(string)), &lost))
	if lost.Updated.After(s.alerts[lost.Key].Updated) {
		s.alerts[lost.Key] = lost
	}
}

// unsettledDamage allows silence only about a record that nothing has needed. Each sweep needs the roots, and each tick the fleet.
func (s *sim) unsettledDamage() []violation {
	d := s.damage
	if d == nil {
		return nil
	}
	needed := d.noticed || d.record == fleetRecord || d.sound.Data()["rootOf"] != nil
	switch open := len(s.open(isDamageReport)) > 0; {
	case d.present && needed && !open:
		return []violation{{reportsDamage, "no alert says that " + d.record + " cannot be read"}}
	case !d.present && open:
		return []violation{{reportsDamage, d.record + " has been dealt with, yet its alert is open"}}
	}
	return nil
}
