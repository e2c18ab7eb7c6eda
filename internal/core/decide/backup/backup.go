// Package backup knows the daily backup's window. It tells when a write would get in a backup's way, and reports backups that have stopped.
package backup

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// window is how long after its start time a daily backup may begin.
	window = 4 * time.Hour
	// MissedAfter is a day, a window, and two hours for the backup to run.
	MissedAfter = 30 * time.Hour
)

// LastWindow returns when the daily window that starts at HH:MM UTC last opened.
func LastWindow(start string, now time.Time) (time.Time, bool) {
	clock, err := time.Parse("15:04", start)
	if err != nil {
		return time.Time{}, false
	}
	opens := now.UTC().Truncate(state.Day).Add(time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute)
	if opens.After(now) {
		opens = opens.Add(-state.Day)
	}
	return opens, true
}

// OpenWindow returns the daily window that is open now, if root is to take a backup in it.
func OpenWindow(root *state.Status, now time.Time) (opened, closes time.Time, due bool) {
	opened, scheduled := LastWindow(root.Live.BackupStart, now)
	closes = opened.Add(window)
	beganLater := root.Current().Created.After(opened) || root.Live.BackupsSince.After(opened)
	return opened, closes, scheduled && now.Before(closes) && !beganLater
}

// RanSince reports whether a daily backup has succeeded since its window opened.
func RanSince(backups []cloud.Backup, opened time.Time) bool {
	return slices.ContainsFunc(backups, func(b cloud.Backup) bool {
		return b.Type == cloud.Automated && b.Outcome == audit.Succeeded && !b.Time.Before(opened)
	})
}

// Watch reports a running primary whose backups have stopped. It decides only if this read listed the backups.
func Watch(d *draft.Draft) {
	root, control := d.Root(), d.Control()
	live := d.Reading(root).Live
	if root.Deletion() != nil || live != nil && !expectsBackups(d, live) {
		control.BackupDeadline, control.ListBackups = time.Time{}, false
		d.Supersede(root, "no backup is expected any more", state.BackupMissed)
		return
	}
	if live != nil && d.Facts.Backups.Tried && draft.Require(d, facts.NeedBackups, d.Facts.Backups) {
		control.ListBackups = false
		checkMissed(d, root)
	}
	if control.BackupDeadline.After(d.Now) {
		d.ReconcileAt(control.BackupDeadline)
	}
}

// Taken handles the audit entry of a successful backup. If backups were reported missed, they are listed again at once.
func Taken(d *draft.Draft) {
	if d.Known() && d.Root().IsOpen(state.BackupMissed) {
		d.Control().ListBackups, d.Reconcile = true, true
		d.Control().MarkDirty(d.Now)
	}
}

func expectsBackups(d *draft.Draft, live *cloud.Resource) bool {
	return live.BackupStart != "" && !d.Ephemeral(d.Root()) && !d.MayBeDrillCopy()
}

func checkMissed(d *draft.Draft, root *state.Status) {
	// Only the time during which Holdfast knew backups to be on counts towards a missed backup.
	since := timeline.Later(root.Current().FirstSeen, root.Live.BackupsSince)
	for _, b := range d.Facts.Backups.Value {
		if b.Outcome == audit.Succeeded {
			since = timeline.Later(since, b.Time)
		}
	}
	deadline := since.Add(MissedAfter).Truncate(time.Second)
	d.Control().BackupDeadline = time.Time{}
	switch {
	case !d.Reached(deadline):
		d.Close(root, "a backup succeeded", state.BackupMissed)
		if d.Now.Sub(since) > state.Day {
			d.Control().BackupDeadline = deadline
		}
	case !root.IsOpen(state.BackupMissed):
		d.WantOperations()
		d.Open(root, alert.On(root.Ref, state.BackupMissed, missed(root.Live.BackupStart, d.Facts.Operations, since, d.Now)))
	}
}

// missed lists the operations that ran in the last closed window, since an operation can keep a backup from starting.
func missed(start string, operations facts.Fetched[[]audit.Operation], since, now time.Time) alert.BackupMissed {
	opened, _ := LastWindow(start, now.Add(-window))
	finding := alert.BackupMissed{Since: since, WindowOpened: opened}
	if operations.Err != nil {
		finding.Error = operations.Err.Error()
	}
	for _, op := range slices.Backward(operations.Value) {
		inWindow := op.Time.Before(opened.Add(window)) && (!op.Done() || op.End.After(opened))
		if !cloud.IsBackup(op.Kind) && inWindow {
			finding.Operations = append(finding.Operations, op)
		}
	}
	return finding
}
