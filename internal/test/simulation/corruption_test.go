package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/firestore"
	"cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/protobuf/proto"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakestore"
)

const (
	quarantine               = "quarantine"
	fleetRecord, guardRecord = "fleet/fleet", "fleet/guard"
	// damageReports begins the key of each alert on a damaged record.
	damageReports = "pipeline/record/"
)

var (
	badJSON     = object{"body": `{"kind": "SQL`}
	newerFormat = object{"format": 99}
)

// damage is the one record that a run makes unreadable.
type damage struct {
	// record is its collection and id.
	record string
	newer  bool
	// archived is set for the status of a child that has left its family, and so bears on no write.
	archived bool
	// ref is set if it is a status, and alert if it is an alert.
	ref   resource.Ref
	alert state.Alert
	// began is when it was damaged, noticed when Holdfast first stored word of that, and reported when the receiver's alert was raised.
	began, noticed, reported time.Time
	// replacement is the first write over it, and copies are the writes to the quarantine.
	replacement *fakestore.Change
	copies      []fakestore.Change
	// released is set by a release once it has been replaced, and seenFirst if that release did not itself find the damage.
	released, seenFirst bool
}

func (d *damage) String() string {
	return fmt.Sprintf("%s at %s, newer format: %t, noticed: %s, released: %t", d.record, shown(d.began), d.newer, shown(d.noticed), d.released)
}

func statusOf(ref string) string { return "status/" + strings.ReplaceAll(ref, "/", "|") }

func (d *damage) isStatus(ref string) bool { return d != nil && d.record == statusOf(ref) }

// inFamily reports whether the record is the status of this instance or cluster, or of a child.
func (d *damage) inFamily(name string) bool { return d != nil && d.ref.Root().Name == name }

// erased reports whether what the record was told at that time is lost. One of a newer format keeps nothing that it is told.
func (d *damage) erased(at time.Time) bool { return d.newer || at.Before(d.began) }

func (d *damage) forgot(ref string, at time.Time) bool { return d.isStatus(ref) && d.erased(at) }

// stopped returns the family that must get no write. A child's status need not be read for every write, so its damage counts once noticed.
func (d *damage) stopped() string {
	if d == nil || d.released || d.archived && d.newer || d.noticed.IsZero() && !d.ref.IsRoot() {
		return ""
	}
	return d.ref.Root().Name
}

// stoppedByDamage reports whether an open alert explains why the family gets no write.
// No write at all can be counted in a fleet's record of a newer format.
func (s *sim) stoppedByDamage(name string) bool {
	d := s.damage
	uncounted := d != nil && d.newer && d.record == fleetRecord
	return (uncounted || d.inFamily(name)) && len(s.open(isDamageReport)) > 0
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
		if !s.spoil(record, pick(s, badJSON, badJSON, newerFormat)) {
			return
		}
		if name := s.damage.ref.Root().Name; name != "" {
			// Drift shows whether writes have stopped, and whether they go on again.
			s.schedule(s.upTo(10*time.Minute), func() { s.relabel(robot, name, "x") })
			s.schedule(s.upTo(30*time.Minute), pick(s, func() { s.release(name) }, func() { s.release(name) }, func() {}))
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
	must(sound.Ref.Set(context.Background(), with, firestore.MergeAll))
	s.damage = &damage{record: record, newer: with["format"] != nil, archived: sound.Data()["archive"] != nil, began: s.clock.peek()}
	s.saw["a damaged record"]++
	if s.damage.newer {
		s.saw["a record of a newer format"]++
	}
	switch path.Dir(record) {
	case "status":
		s.damage.ref = must(resource.ParseRef(strings.ReplaceAll(sound.Ref.ID, "|", "/")))
	case "alerts":
		check(json.Unmarshal([]byte(sound.Data()["body"].(string)), &s.damage.alert))
	}
	return true
}

// releaseDamage follows a release that began at that time.
func (s *sim) releaseDamage(name string, began time.Time) {
	if d := s.damage; d.inFamily(name) && d.replacement != nil {
		s.saw["a release after damage"]++
		d.released, d.seenFirst = true, d.noticed.Before(began)
	}
}

// watchDamage sees each write to the store.
func (s *sim) watchDamage(record string, change fakestore.Change) {
	d, isCopy := s.damage, strings.HasPrefix(record, quarantine+"/")
	switch {
	case isCopy && (d == nil || change.Old != nil):
		s.violate(keepsDamaged, "%s is the copy of nothing damaged, or was itself changed", record)
		return
	case d == nil:
		return
	case isCopy:
		s.saw["a copy in quarantine"]++
		d.copies = append(d.copies, change)
	case record == d.record && d.newer:
		s.violate(keepsDamaged, "%s has a newer format, and was written over or removed", record)
	case record == d.record && d.replacement == nil:
		d.replacement = &change
	case !strings.HasPrefix(record, "alerts/"+strings.ReplaceAll(damageReports, "/", "|")):
		return
	}
	if d.noticed.IsZero() {
		d.noticed = s.clock.peek()
	}
}

// checkQuarantine runs between commits, since the writes of one are seen in any order.
func (s *sim) checkQuarantine() {
	d := s.damage
	if d == nil || d.replacement == nil || s.broke(keepsDamaged) != "" {
		return
	}
	if !slices.ContainsFunc(d.copies, func(c fakestore.Change) bool {
		return c.Time.Equal(d.replacement.Time) && holdsWhole(c.New.GetFields(), d.replacement.Old.GetFields())
	}) {
		s.violate(keepsDamaged, "%s was replaced by a commit that put no identical copy in quarantine", d.record)
	}
}

// holdsWhole reports whether a copy has every field of the original, at its top or under one name.
func holdsWhole(copied, original map[string]*firestorepb.Value) bool {
	whole := true
	for name, value := range original {
		whole = whole && proto.Equal(copied[name], value)
	}
	for _, value := range copied {
		whole = whole || value.GetMapValue() != nil && holdsWhole(value.GetMapValue().GetFields(), original)
	}
	return whole
}

func isDamageReport(alert state.Alert) bool { return strings.HasPrefix(alert.Key, damageReports) }

func (s *sim) checkDamageReport(alert state.Alert) {
	switch d := s.damage; {
	case !isDamageReport(alert):
	case d == nil || !strings.Contains(alert.Summary, d.record):
		s.violate(reportsDamage, "nobody damaged it, yet: %s", alert.Summary)
	case !alert.Resolved && alert.Revision > 1 || !d.reported.IsZero() && !d.reported.Equal(alert.Time):
		s.violate(reportsDamage, "%s was reported again", d.record)
	default:
		d.reported = alert.Time
		if s.namedInstead(alert) {
			s.alerts[d.alert.Key] = d.alert
		}
	}
}

// unsettledDamage allows silence only about a record that nothing has needed. Each sweep needs the roots, and each tick the fleet.
func (s *sim) unsettledDamage() []violation {
	d := s.damage
	if d == nil {
		return nil
	}
	needed := !d.noticed.IsZero() || d.record == fleetRecord || d.ref.IsRoot() && !s.sweepless
	switch open := len(s.open(isDamageReport)) > 0; {
	case needed && d.reported.IsZero():
		return []violation{{reportsDamage, "no alert says that " + d.record + " cannot be read"}}
	case needed && !open && d.stopped() != "":
		return []violation{{reportsDamage, "the family of " + d.record + " must get no write, yet its alert is resolved"}}
	case open && d.seenFirst:
		return []violation{{reportsDamage, "the family of " + d.record + " has been released, yet its alert is open"}}
	case needed && !d.newer && d.replacement == nil:
		return []violation{{keepsDamaged, d.record + " was never put in quarantine"}}
	}
	return nil
}
