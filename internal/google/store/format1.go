package store

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// format1Status has the fields of a status that format 2 keeps differently. The rest, and all other records, are the same in both.
// These types keep format 1's stored names: a life is a generation, an ending is a deletion record, and OnLoan means awaiting its parent.
type format1Status struct {
	Lives   []format1Life
	Control struct {
		Departed []struct {
			state.ChildDeletion
			OperationID, Hold string
			Intact            time.Time
		}
	}
}

type format1Life struct {
	ID                               string
	CreateTime, FirstSeen, NotBefore time.Time
	Inferred                         bool
	Ending                           *format1Ending
}

type format1Ending struct {
	state.Issued
	Operation                                   audit.Operation
	Expected, OnLoan, WithParent, Gone, Replica bool
	Hold                                        string
	Intact                                      time.Time
}

// statusFromFormat1 fills in a blank status from a body that was last written at the given time. A deletion that had ended is closed as it was,
// so that it is never classified again. A deletion that was under way, and the current generation, become evidence.
func statusFromFormat1(body []byte, written time.Time, status *state.Status) error {
	var old format1Status
	if err := cmp.Or(json.Unmarshal(body, status), json.Unmarshal(body, &old)); err != nil {
		return err
	}
	for i, life := range old.Lives {
		last := i == len(old.Lives)-1
		generation := state.Generation{Generation: timeline.Generation{
			Created: life.CreateTime, NotBefore: life.NotBefore, ExistedBy: cmp.Or(life.CreateTime, life.FirstSeen, written),
		}}
		if !life.Inferred {
			generation.FirstSeen = cmp.Or(life.FirstSeen, generation.ExistedBy)
		}
		if life.Ending != nil {
			generation.Deletion = life.record(status, written)
			generation.Deletion.Closed = !last || life.Ending.Gone && !life.Ending.OnLoan
		}
		if !last && life.Ending != nil {
			endBefore(generation.Deletion, old.Lives[i+1])
		}
		if last && (life.Ending == nil || !generation.Deletion.Closed) {
			status.Evidence = evidenceOf(status, generation)
		}
		if last || life.Ending != nil {
			status.Generations = append(status.Generations, generation)
		}
	}
	if status.Control != nil {
		old.convertControl(status, written)
	}
	return nil
}

func (life format1Life) record(status *state.Status, written time.Time) *state.DeletionRecord {
	ending, op := life.Ending, life.Ending.Operation
	r := &state.DeletionRecord{Issued: ending.Issued, Deletion: timeline.Deletion{
		Operation: op, Earliest: op.Time, Latest: op.Time, WithParent: ending.WithParent, Replica: ending.Replica,
	}}
	if status.IsRoot() {
		r.FirstLoss = ending.Intact
	}
	if op.ID == "" {
		r.Earliest = cmp.Or(life.CreateTime, ending.Intact, life.FirstSeen)
	}
	switch {
	case ending.Gone && op.Done():
		r.GoneBy = cmp.Or(op.End, op.Time)
	case ending.Gone:
		r.GoneBy = timeline.Earlier(written, op.Time.Add(time.Hour))
	}
	if ending.Expected {
		r.Excuse = &timeline.Excuse{Basis: basisOf(status.String(), ending.Hold, status.IsRoot()), ID: ending.Hold}
	}
	if ending.OnLoan {
		r.AwaitsParent = op.Time.Add(timeline.ParentWait)
	}
	r.Alert, r.AlertOpen = alert.Key(state.UnexpectedDeletion, status.String()+"@"+life.ID), r.OwesAlert()
	if life.Inferred {
		r.Alert = alert.Key(state.UnexpectedDeletion, op.Key())
	}
	if op.Kind == status.Kind {
		r.AlertOperation = op.ID
	}
	if r.Recovery != nil && r.Recovery.Route == "" && r.Recovery.Error == "" {
		r.Recovery = withMethod(status, op.Time, *r.Recovery)
	}
	return r
}

// basisOf recognises a child's own announcement by the id that commands give it. Any other announcement may have been its parent's.
func basisOf(ref, hold string, isRoot bool) timeline.Basis {
	switch {
	case hold == "":
		return timeline.Ephemeral
	case isRoot || strings.HasPrefix(hold, documentID("expect-deletion/"+ref)+"@"):
		return timeline.Announced
	}
	return timeline.ParentAnnounced
}

// withMethod gives a recovery method to a recovery that was stored with only its backups and text.
func withMethod(status *state.Status, deleted time.Time, stored cloud.Recovery) *cloud.Recovery {
	stored.Route, stored.Command, stored.Note = cloud.NoRoute, "", ""
	if !cloud.HoldsData(status.Kind) {
		stored.Route = cloud.Rebuild
	} else if len(stored.Backups) > 0 {
		newest := stored.Backups[0]
		stored.Route, stored.Backup, stored.RestoresTo, stored.Target = cloud.FromBackup, newest.Name, newest.Time, recovery.Target(status.Ref, deleted).String()
	}
	return &stored
}

// endBefore keeps a deletion that was noticed late from seeming to end the generation after it.
func endBefore(r *state.DeletionRecord, next format1Life) {
	began := cmp.Or(next.CreateTime, next.FirstSeen.Add(-2*timeline.ClockSkew))
	if next.FirstSeen.IsZero() && next.CreateTime.IsZero() {
		began = r.Latest
	}
	r.GoneBy = timeline.Earlier(cmp.Or(r.GoneBy, began), began)
	r.Latest = timeline.Earlier(r.Latest, r.GoneBy)
	if !r.AwaitsParent.IsZero() {
		r.Excuse, r.AwaitsParent = nil, time.Time{}
	}
}

func evidenceOf(status *state.Status, generation state.Generation) (evidence timeline.Evidence) {
	r := generation.Deletion
	if at := generation.FirstSeen; !at.IsZero() {
		run := timeline.Sighting{First: at, FirstEnded: at, Last: at, NotBefore: generation.NotBefore, Ongoing: r == nil || !r.Gone()}
		run.Created = generation.Created
		if live := status.Live; live != nil {
			run.Creating, run.Replica, run.Managed, run.ManagesChildren = live.Phase == cloud.Creating, live.Role != "", live.Transient, live.Role != ""
		}
		if r != nil && r.Earliest.After(at) {
			run.Last = r.Earliest
		}
		evidence.Sightings = append(evidence.Sightings, run)
	}
	if r != nil && r.Operation.ID != "" {
		call := timeline.Call{Operation: r.Operation}
		call.Ref = status.Ref
		evidence.Add(call)
	}
	if r != nil && r.Gone() {
		evidence.Sightings = append(evidence.Sightings, timeline.Sighting{Seen: timeline.Seen{Absent: true}, First: r.GoneBy, FirstEnded: r.GoneBy, Last: r.GoneBy})
	}
	return evidence
}

func (old format1Status) convertControl(root *state.Status, written time.Time) {
	control := root.Control
	// Format 1's verdicts on earlier operations are kept.
	control.OperationsSince = written
	control.Unclassified = slices.DeleteFunc(control.Unclassified, func(op audit.Operation) bool {
		if op.Verb == audit.Delete && !op.Refused() {
			root.Evidence.Add(timeline.Call{Operation: op})
		}
		return op.Verb == audit.Delete
	})
	for _, departed := range old.Control.Departed {
		child := departed.ChildDeletion
		child.LastGoodAt = cmp.Or(departed.Intact, child.At)
		child.Announced = child.Expected && basisOf(child.Ref.String(), departed.Hold, false) == timeline.Announced
		if departed.OperationID != "" {
			child.Operations = []string{departed.OperationID}
		}
		control.ChildDeletions = append(control.ChildDeletions, child)
	}
	for i, life := range old.Lives {
		if ending := life.Ending; ending != nil && ending.Recovery != nil {
			// The deletion's alert may offer a backup that has since expired, so a reconcile checks it again.
			control.ReconcileAt(written)
			operationsListed := ending.Recovery.Route != "" && !ending.Recovery.Has(cloud.OperationsUnread)
			if i == len(old.Lives)-1 && operationsListed {
				control.OperationsListedAt = written
			}
		}
	}
}
