package decide

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/observe"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Drilled stores a drill's result in its source's status. A failure raises a warning, and a pass resolves that warning.
func Drilled(family *state.Family, result state.DrillResult, now time.Time) Result {
	d := draft.New(family, now)
	root := d.Root()
	if root.LastDrill != nil && root.LastDrill.Started.After(result.Started) {
		return d.Result
	}
	root.LastDrill = &result
	failed := alert.On(root.Ref, state.DrillFailed, alert.DrillFailed(result))
	if result.Outcome == state.DrillOutcomeFailed {
		d.Open(root, failed)
		return d.Result
	}
	// The alert is resolved by its key, since the status that remembered it may have been lost.
	delete(root.Open, failed.Key)
	d.Alerts = append(d.Alerts, alert.Resolve(failed.Key, "a later drill passed"))
	return d.Result
}

// DrillProgress stores a drill's record in its copy's status. deleted is the drill's deletion of the copy, once that has ended, or nil.
func DrillProgress(family *state.Family, record state.DrillCopy, deleted *audit.Operation, now time.Time) Result {
	d := draft.New(family, now)
	root := d.Root()
	root.Drill = &record
	if root.Current() != nil {
		// The record may excuse a deletion whose audit entry came first, and the drill's own report makes up for an entry that is lost.
		deletion.Compact(d)
		observe.Documents(d)
		if deleted != nil {
			deletion.AddCall(d, *deleted)
		} else {
			deletion.Derive(d)
		}
		deletion.Report(d, false)
	}
	if record.Open() {
		d.ReconcileAt(leftoverAt(&record))
	} else {
		d.Close(root, "the copy is gone", state.DrillLeftover)
	}
	return d.Result
}

func leftoverAt(record *state.DrillCopy) time.Time { return record.Started.Add(state.Day) }

// watchDrillCopy warns of a copy that is still there after a day, or that is left open to the internet.
// If the copy cannot be read, as in a project that is not watched, the record alone decides.
func watchDrillCopy(d *draft.Draft) {
	root, record := d.Root(), d.DrillRecord()
	if !record.Open() {
		return
	}
	found := d.Reading(root)
	replaced := found.Live != nil && !record.MayBe(found.Live.CreateTime)
	due, exposed := leftoverAt(record), found.Live != nil && len(root.DiffTarget().Exposures(found.Live.Raw)) > 0
	if exposed && record.Lease.Expires.Before(due) {
		// No run is left to close the copy.
		due = record.Lease.Expires
	}
	switch {
	case !d.Reached(due):
		d.Deadline(due)
	case found.Absent || replaced || root.LastDeleted() != nil:
		d.Close(root, "the copy is gone", state.DrillLeftover)
	default:
		finding := alert.DrillLeftover{Source: record.Source, Started: record.Started, Left: record.Left, Unread: found.Live == nil, Exposed: exposed}
		d.OpenCurrent(root, alert.On(root.Ref, state.DrillLeftover, finding), record.Started)
	}
}
