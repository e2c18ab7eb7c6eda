package observe

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// noticeChanges compares what was just observed of m with the read before.
func noticeChanges(d *draft.Draft, m *state.Status, before *state.Observed) {
	now := m.Live
	moved := diff.Moved(before.Config, now.Config)
	if before.Phase != cloud.Creating {
		d.Readings[m].Moved = moved
	}
	now.LeaseMovedAt, now.BackupsSince, now.Moves = before.LeaseMovedAt, before.BackupsSince, before.Moves
	now.PreviousRetentions, now.Unprotected = before.PreviousRetentions, before.Unprotected
	if slices.ContainsFunc(moved, isLeaseLabel) {
		now.LeaseMovedAt = d.Now
	}
	if !slices.ContainsFunc(moved, func(field string) bool { return !isLeaseLabel(field) }) {
		now.ChangedAt = before.ChangedAt
	}
	if before.Phase == now.Phase {
		now.PhaseSince = before.PhaseSince
	}
	if before.BackupStart == "" && now.BackupStart != "" {
		now.BackupsSince = d.Now
	}
	if before.Protected && !now.Protected {
		onProtectionOff(d, m)
	}
	if before.Role != now.Role && before.Phase != cloud.Creating && !d.Ephemeral(m) {
		op := d.Causes(m, "")[0]
		event := alert.Suspended{What: "changed its replica role", At: op.Time}
		if now.Role == "" {
			event.FormerPrimary = before.Role
		}
		d.Suspend(m, op.Actor, event)
	}
}

func isLeaseLabel(field string) bool {
	return audit.IsLeaseLabel(strings.TrimPrefix(path.Ext(field), "."))
}

// Created marks the resource of an accepted create call as seen, so that Holdfast never creates it.
func Created(d *draft.Draft, op audit.Operation) {
	m := d.Member(op.Ref)
	m.Seen = true
	current := m.Current()
	isThisCreation := current == nil || m.Deletion() != nil || op.Time.Sub(current.Began()).Abs() < time.Hour
	if m.IsRoot() && isThisCreation {
		d.Control().IsNew = true
	}
}

// SuspendIfOutgrown suspends writes to a child, such as a pool, that differs at its first comparison from a document that was written for
// an earlier one. A user is left out, since it needs its password, and so is a database, whose few fields do no harm.
func SuspendIfOutgrown(d *draft.Draft, m *state.Status) {
	earlier := m.LastDeleted()
	if m.IsRoot() || m.Kind.Definition().Account || cloud.HoldsData(m.Kind) || earlier == nil {
		return
	}
	isStale := func(doc resource.Document) bool {
		return doc.Desired != nil && doc.Desired.Mode == resource.Enforce && !doc.StoredAt.IsZero() && doc.StoredAt.Before(m.Current().Began())
	}
	// A child that went with its root is judged with the root's replacement.
	parent := d.Root().LastDeleted()
	wentWithRoot := parent != nil && deletion.WentWith(m, earlier, parent)
	differs := slices.ContainsFunc(m.Differences, func(f state.Difference) bool { return f.Policies == nil })
	if !wentWithRoot && differs && slices.ContainsFunc(d.Declaring(m), isStale) {
		suspendIfReused(d, m)
	}
}

// suspendIfReused suspends writes to a resource that has taken the name of a deleted one, unless that was expected.
func suspendIfReused(d *draft.Draft, m *state.Status) {
	if len(m.Generations) < 2 || d.Ephemeral(m) {
		return
	}
	earlier, began := m.Generations[len(m.Generations)-2].Deletion, m.Current().Began()
	if m.Recovering.MayHaveCreated(m.Ref, began) && m.Recovering.Contested {
		d.Suspend(m, audit.Actor{}, alert.Suspended{What: draft.WasContested, At: began})
		return
	}
	recovered := m.Recovering.MayHaveCreated(m.Ref, began) || earlier.RecoveredAs == m.String()
	replaced := earlier.Expected() && began.Sub(earlier.Latest) < state.Day
	if !recovered && !replaced {
		d.Suspend(m, d.Creator(m).Actor, alert.Suspended{What: "was created anew under the name of a deleted one", At: began})
	}
}

// Restore suspends writes when op restores a backup, and resumes them if the restore then fails.
func Restore(d *draft.Draft, op audit.Operation) {
	if op.Refused() && !d.Known() {
		return
	}
	root, control := d.Root(), d.Control()
	// A backup that is named by its instance and id can only be restored to an instance that exists.
	_, notRef := resource.ParseRef(op.Backup)
	overwritten := RestoresOver(d, op) || notRef == nil
	// A restore removes the databases and users that the backup lacks.
	control.ListChildren = control.ListChildren || op.Outcome == audit.Succeeded && op.End.After(control.ListedAt)
	last := control.Restore
	isLast := last != nil && last.OperationID == op.ID
	isNewer := !isLast && (last == nil || !op.Time.Before(last.At))
	suspended := root.Suspended == "it "+draft.WasRestored
	switch {
	case !op.Refused() && isNewer:
		control.Restore = &state.Restore{OperationID: op.ID, At: op.Time, By: op.Actor, Backup: op.Backup, SuspendedWrites: root.Suspended == "", Overwritten: overwritten}
		root.Suspended = "it " + draft.WasRestored
		root.AddEvent(state.Event{At: op.Time, What: root.Suspended, By: op.Principal})
		d.ReportRestore()
	case !isLast || !suspended:
	case !op.Refused() && last.Backup == "" && op.Backup != "":
		// Only the operation's first audit entry names the backup, and that entry may arrive last.
		named := *last
		named.Backup, named.By, named.Overwritten, named.Recheck = op.Backup, op.Actor, last.Overwritten || overwritten, d.Now
		control.Restore = &named
		d.ReportRestore()
	case op.Refused() && last.SuspendedWrites:
		root.Suspended = ""
		d.Close(root, "the restore failed", state.Restored)
		control.MarkDirty(d.Now)
	}
}

// RestoresOver reports whether op restores a backup over an instance that is known to have existed, rather than to a new instance.
func RestoresOver(d *draft.Draft, op audit.Operation) bool {
	if op.Hint != audit.HintRestore || !d.Known() || d.Root().Current() == nil || d.Root().Deletion() != nil {
		return false
	}
	began, drill := d.Root().Current().Began(), d.DrillRecord()
	if drill != nil && drill.IsRestore(op, d.Root().Labels()) {
		// An audit entry may date a drill's restore later than the copy's creation, but the drill's record does not.
		from, _ := drill.Period(drill.Calls[0])
		return began.Before(from)
	}
	return began.Before(op.Time.Add(-state.ClockSkew))
}

// Restores handles the restores that only a read shows to have overwritten an instance, and listed restores whose audit entries were lost.
func Restores(d *draft.Draft) {
	for _, op := range d.Operations() {
		if !RestoresOver(d, op) || op.Refused() {
			continue
		}
		if d.HasAuditEntry(op.ID) || op.Time.After(d.Root().Current().FirstSeen) && d.Now.Sub(op.Time) < 30*state.Day {
			Restore(d, op)
		}
	}
}
