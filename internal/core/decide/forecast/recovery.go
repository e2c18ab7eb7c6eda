package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/decide/observe"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Assessment is what was lost, and how it could be recovered.
type Assessment struct {
	cloud.Recovery
	// Status is the resource's status, brought up to date.
	Status *state.Status
	// Deleted is the generation to recover. If it is nil, Recovery is what would be possible if the resource were deleted now.
	Deleted *state.Generation
	Lineage deletion.Lineage
	// Live and Root are the resources that now have this resource's name and its root's name. Either may be nil.
	Live, Root *cloud.Resource
	// Children are the children that a deleted root had when the incident began.
	Children []Child
	// DroppedBefore are the root's other databases, which were unexpectedly dropped before that.
	DroppedBefore []Child
	// RootLoss is the deletion of the root that a deleted child belonged to. It is nil for a root with no data, whose replacement is as good.
	RootLoss *state.DeletionRecord
	// Unstored is what the read has shown of deletions, beyond the stored records.
	Unstored deletion.Unstored
}

// Child is a deleted generation of a child.
type Child struct {
	*state.Status
	Deleted *state.Generation
	Lineage deletion.Lineage
}

// Question says which loss to assess. With only a Ref, that is the deletion whose alert is open, or else the resource as it is now.
type Question struct {
	Ref resource.Ref
	// Deleted asks for the last deletion if no alert is open, although another resource has the name now.
	Deleted bool
	// Alert asks for the deletion with this alert key, and Operation for the deletion by this call.
	Alert, Operation string
	// To asks for the live instance as it was at that time.
	To time.Time
	// Resolved has the keys of the alerts that somebody has dealt with.
	Resolved []string
}

// IsOpen reports whether a deletion has an alert that nobody has dealt with.
func (q Question) IsOpen(r *state.DeletionRecord) bool {
	return r.OwesAlert() && !slices.Contains(q.Resolved, r.Alert)
}

// AmbiguousError lists the deletions that a Question may mean.
type AmbiguousError struct{ Open []*state.Generation }

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%d deletions of this name have an alert open, so say which to recover", len(e.Open))
}

// pick returns the generation that is asked for, or nil if the question leaves that to the resource's state.
func (q Question) pick(m *state.Status) (*state.Generation, error) {
	var open []*state.Generation
	for i, generation := range m.Generations {
		r := generation.Deletion
		sameCall := r != nil && q.Operation != "" && r.Operation.ID == q.Operation
		switch {
		case r == nil:
		case q.Alert != "" && (r.Alert == q.Alert || sameCall):
			return &m.Generations[i], nil
		case q.IsOpen(r):
			open = append(open, &m.Generations[i])
		}
	}
	switch {
	case q.Alert != "":
		return nil, fmt.Errorf("no deletion of %s has the alert %s: holdfast alerts resolve, with no key, closes nothing and lists them", m.Ref, q.Alert)
	case len(open) > 1:
		return nil, &AmbiguousError{open}
	case len(open) == 1:
		return open[0], nil
	}
	return state.Find(m.Generations, func(g state.Generation) bool {
		return m.Recovering != nil && g.Deletion != nil && g.Deletion.Latest.Equal(m.Recovering.Deleted)
	}), nil
}

// Assess reconciles the family, and chooses the recovery. There is no answer while the Result has a Need.
func Assess(family *state.Family, read *facts.Facts, asked Question, now time.Time) (Assessment, decide.Result, error) {
	result := decide.Reconcile(family, read, facts.Env{}, now)
	if result.Need != 0 {
		return Assessment{}, result, nil
	}
	ref, deleted := asked.Ref, asked.Deleted
	d := draft.AfterRead(result.Family, read, facts.Env{}, now)
	d.Member(ref)
	observe.Read(d)
	m := d.Member(ref)
	found := d.Reading(m)
	loss := Assessment{Status: m, Live: found.Live, Root: d.Reading(d.Root()).Live, Unstored: deletion.FindUnstored(family, result.Family)}
	if !asked.To.IsZero() {
		if found.Live == nil || found.Live.Retention == nil {
			return loss, d.Result, fmt.Errorf("--to copies a primary %s that exists and can be read, and %s is none", humantext.Join(cloud.BackedUpNouns(), "or"), ref)
		}
		loss.Recovery = deletion.RecoveryAsOf(d, asked.To)
		return loss, d.Result, nil
	}
	picked, err := asked.pick(m)
	if err != nil {
		return loss, d.Result, err
	}
	loss.Deleted = picked
	undoingDeletion := m.Recovering != nil && m.Recovering.To.IsZero()
	meansDeletion := deleted || m.Deletion() != nil || undoingDeletion || found.Absent
	if loss.Deleted == nil && meansDeletion {
		if m.LastDeleted() == nil {
			inferDeletion(d, m)
		}
		loss.Deleted = deletion.LastLoss(m)
	}
	switch {
	case loss.Deleted != nil && loss.Deleted.Deletion.Gone():
		loss.Recovery, loss.Lineage = deletion.ChooseRecovery(d, m, loss.Deleted), deletion.LineageOf(d, m, loss.Deleted)
		if m.IsRoot() {
			loss.Children, loss.DroppedBefore = childrenOf(d, loss.Deleted)
		} else if cloud.HoldsData(m.Kind.Root()) {
			loss.RootLoss = deletion.RootLossOf(d.Root(), loss.Deleted)
		}
	case loss.Deleted != nil && found.Live == nil:
		return loss, d.Result, fmt.Errorf("%s is being deleted, and cannot be read: %s", ref, found.Unknown)
	case found.Live != nil && (!deleted || loss.Deleted != nil):
		loss.Recovery = deletion.PredictRecovery(d, m)
	case found.Absent || deleted:
		return loss, d.Result, fmt.Errorf("no deletion of %s is known: check the name against holdfast status", ref)
	default:
		return loss, d.Result, fmt.Errorf("%s cannot be read: %s", ref, cmp.Or(found.Unknown, "its parent is not ready"))
	}
	return loss, d.Result, nil
}

// inferDeletion finds a deletion in Google's operations or backups, for a resource that Holdfast never saw.
func inferDeletion(d *draft.Draft, m *state.Status) {
	d.WantOperations()
	// The drops that preceded the deletion count only once the deletion itself is known.
	defer func() {
		deletion.AddOperations(d)
		deletion.Derive(d)
	}()
	for _, op := range d.Operations() {
		if op.Verb == audit.Delete && !op.Refused() && op.Ref == m.Ref {
			deletion.Classify(d, op)
			return
		}
	}
	if !cloud.IsBackedUp(m.Kind) {
		return
	}
	at := state.First(deletion.RetainedBackups(d).Backups, func(b cloud.Backup) bool { return !b.Orphaned.IsZero() }).Orphaned
	if !at.IsZero() {
		deletion.Classify(d, audit.Operation{ID: "unknown", Ref: m.Ref, Verb: audit.Delete, Outcome: audit.Succeeded, Time: at, End: at.Add(time.Hour)})
	}
}

func childrenOf(d *draft.Draft, parent *state.Generation) (children, droppedBefore []Child) {
	for _, child := range d.Children() {
		if lost := deletion.LostWith(child, parent); lost != nil {
			children = append(children, Child{child, lost, deletion.LineageOf(d, child, lost)})
			continue
		}
		last := child.LastDeleted()
		isDrop := last != nil && cloud.HoldsData(child.Kind) && !last.Deletion.Expected()
		if isDrop && deletion.RootLossOf(d.Root(), last) == parent.Deletion {
			droppedBefore = append(droppedBefore, Child{Status: child, Deleted: last})
		}
	}
	return children, droppedBefore
}
