package scenario

import (
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"testing"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

var (
	badJSON = object{"body": `{"kind": "SQL`}
	newer   = object{"format": store.Format + 1}
	damages = map[string]object{
		"bad JSON": badJSON, "empty object": {"body": "{}"}, "null": {"body": "null"}, "newer format": newer,
		"no fields": nil,
	}
)

// damaged is a record as it was, and as it was left.
type damaged struct {
	w    *world
	path string
	left *firestore.DocumentSnapshot
}

// damage writes these fields over a record's. Nil takes every field away.
func (w *world) damage(path string, with object) damaged {
	w.t.Helper()
	sound, fields := w.record(path), object{}
	if with != nil {
		fields = sound.Data()
		maps.Copy(fields, with)
	}
	_, err := sound.Ref.Set(w.t.Context(), fields)
	w.must(err)
	return damaged{w, path, w.record(path)}
}

// wantKeptAndReportedOnce expects a record of a newer format to be as it was, and any other to have one copy in quarantine.
func (d damaged) wantKeptAndReportedOnce() {
	d.w.t.Helper()
	copies, err := d.w.client().Collection("quarantine").Documents(d.w.t.Context()).GetAll()
	d.w.must(err)
	if d.left.Data()["format"] == int64(store.Format+1) {
		if now := d.w.record(d.path); !now.UpdateTime.Equal(d.left.UpdateTime) || len(copies) > 0 {
			d.w.t.Errorf("%s has %d copies, and is now %.200v", d.path, len(copies), now.Data())
		}
	} else if len(copies) != 1 || copies[0].Data()["origin"] != d.path || !reflect.DeepEqual(copies[0].Data()["fields"], d.left.Data()) {
		d.w.t.Errorf("quarantine has %d copies, want a whole one of %s", len(copies), d.path)
	}
	d.w.wantSays(d.w.wantTold(state.Pipeline, 1), d.path)
	if messages := d.w.told(state.Pipeline); len(messages) != 1 {
		d.w.t.Errorf("the damage was reported %d times", len(messages))
	}
}

// withBackup returns a world in which orders has a backup that would outlive it.
func withBackup(t *testing.T) *world {
	t.Helper()
	w := withChildren(t)
	w.patch(person, "retainBackupsOnDelete: true")
	w.sql(person, http.MethodPost, "/orders/backupRuns", "{}")
	w.advance(5 * time.Minute)
	return w
}

func (w *world) wantDeletionAndFollowUp() {
	w.t.Helper()
	w.wantSays(w.wantTold(state.UnexpectedDeletion, 1), "critical", orders+" was deleted by "+robot, "gcloud sql backups restore")
}

func TestADeletionAlertsPastAnUnreadableStatus(t *testing.T) {
	for name, damage := range damages {
		for whose, ref := range map[string]string{"root": orders, "child": shop} {
			t.Run(whose+" "+name, func(t *testing.T) {
				w := withBackup(t)
				record := w.damage(statusPath(ref), damage)
				w.delete(robot, "/orders")
				w.wantTold(state.UnexpectedDeletion, 1)
				w.advance(10 * time.Minute)
				w.wantDeletionAndFollowUp()
				w.wantAllAcknowledged()
				// A query cannot find a child's record once it has lost its family.
				if damage != nil || ref == orders {
					record.wantKeptAndReportedOnce()
				}
			})
		}
	}
}

func TestAChildsDeletionAlertsPastItsOwnUnreadableStatus(t *testing.T) {
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			w := withBackup(t)
			record := w.damage(statusPath(shop), damage)
			w.delete(robot, "/orders/databases/shop")
			w.advance(10 * time.Minute)
			w.wantSays(w.wantTold(state.UnexpectedDeletion, 1), "critical", shop+" was deleted by "+robot)
			record.wantKeptAndReportedOnce()
			w.wantWrites(0)
		})
	}
}

func TestTheSweepFindsADeletionPastAnUnreadableStatusAndSaysSoOnce(t *testing.T) {
	for name, damage := range map[string]object{"bad JSON": badJSON, "newer format": newer} {
		for whose, ref := range map[string]string{"root": orders, "child": shop} {
			t.Run(whose+" "+name, func(t *testing.T) {
				w := withBackup(t)
				w.faults(platform.Faults{DropEvents: 1})
				record := w.damage(statusPath(ref), damage)
				w.delete(robot, "/orders")
				w.advance(2 * time.Hour)
				w.wantDeletionAndFollowUp()
				record.wantKeptAndReportedOnce()
				w.wantSilenceFor(5 * time.Hour)
				w.wantWrites(0)
			})
		}
	}
}

func (w *world) wantSilenceFor(wait time.Duration) {
	w.t.Helper()
	before := len(w.told(state.UnexpectedDeletion))
	w.advance(wait)
	if more := w.told(state.UnexpectedDeletion)[before:]; len(more) > 0 {
		w.t.Errorf("%d more messages, the first: %s", len(more), more[0].Summary)
	}
}

func TestADamagedStatusStopsItsFamilysWritesUntilTheRootIsReleased(t *testing.T) {
	for whose, ref := range map[string]string{"root": orders, "child": shop} {
		t.Run(whose, func(t *testing.T) {
			w := withChildren(t)
			w.enforce(teamA)
			w.wantWrites(1)
			record := w.damage(statusPath(ref), badJSON)
			w.patch(robot, teamB)
			w.holdfast(0, "release", shop)
			w.advance(2 * time.Hour)
			w.wantWrites(1)
			record.wantKeptAndReportedOnce()
			w.wantSays(w.wantTold(state.Pipeline, 1), "holdfast release "+orders, "quarantine/")
			w.holdfast(0, "release", orders)
			w.advance(30 * time.Minute)
			if !w.wantTold(state.Pipeline, 1).Resolved {
				t.Error("the damage is still reported")
			}
			w.wantWrites(2)
			w.wantState(orders, state.InSync)
		})
	}
}

func TestTheFollowUpGetsPastAnUnreadableRowOrAlert(t *testing.T) {
	for name, damage := range damages {
		for _, collection := range []string{"history", "alerts"} {
			t.Run(collection+" "+name, func(t *testing.T) {
				w := withBackup(t)
				w.delete(robot, "/orders")
				alert := w.wantTold(state.UnexpectedDeletion, 1)
				key := map[string]string{"history": orders + "/" + alert.Deletion.Operation, "alerts": alert.Key}[collection]
				record := w.damage(collection+"/"+recordID(key), damage)
				w.advance(10 * time.Minute)
				if collection == "alerts" && name == "newer format" {
					followUp := w.wantTold(state.UnexpectedDeletion, 2)
					w.wantSays(followUp, "gcloud sql backups restore")
					if followUp.IncidentKey() != alert.IncidentKey() {
						t.Errorf("the follow-up is in the incident %s", followUp.IncidentKey())
					}
				} else {
					w.wantDeletionAndFollowUp()
				}
				w.wantAllAcknowledged()
				record.wantKeptAndReportedOnce()
			})
		}
	}
}

func TestTheSweepGoesOnPastAnUnreadableFleet(t *testing.T) {
	for name, damage := range map[string]object{"bad JSON": badJSON, "null": {"body": "null"}, "newer format": newer} {
		t.Run(name, func(t *testing.T) {
			w := withBackup(t)
			w.faults(platform.Faults{DropEvents: 1})
			record := w.damage("fleet/fleet", damage)
			w.delete(robot, "/orders")
			w.advance(2 * time.Hour)
			w.wantDeletionAndFollowUp()
			w.wantAllAcknowledged()
			record.wantKeptAndReportedOnce()
		})
	}
}

func TestAnUnreadableDueRecordFailsNoTick(t *testing.T) {
	for _, collection := range []string{"status", "alerts"} {
		t.Run(collection, func(t *testing.T) {
			w := settled(t)
			w.create("spare", "")
			path := statusPath("sql/acme-prod/spare")
			if collection == "alerts" {
				w.delete(robot, "/spare")
				w.advance(5 * time.Minute)
				path = "alerts/" + recordID(w.wantTold(state.UnexpectedDeletion, 1).Key)
			}
			record := w.damage(path, object{"body": "{", "due": w.Now()})
			w.patch(person, teamB) // Only a tick repairs this, once the grace has passed.
			w.advance(30 * time.Minute)
			w.wantWrites(1)
			w.wantAllAcknowledged()
			record.wantKeptAndReportedOnce()
			if critical := w.wantTold(state.Pipeline, 1).Severity == state.Critical; critical != (collection == "alerts") {
				t.Error("want only an undelivered alert's damage to be critical")
			}
		})
	}
}

func TestManyUnreadableDueRecordsHoldUpNoOther(t *testing.T) {
	skipIfShort(t, "large numbers of records")
	w := settled(t)
	w.seed("status", 120, func(i int) (string, object) {
		ref := fmt.Sprintf("sql/%s/later-%d", project, i)
		return ref, object{"format": store.Format + 1, "body": "{}", "family": ref, "due": w.Now()}
	})
	w.patch(person, teamB)
	w.advance(20 * time.Minute)
	w.wantWrites(1)
	w.wantAllAcknowledged()
}
