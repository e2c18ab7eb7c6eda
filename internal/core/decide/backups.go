package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// BackupWindow is how long after its start time a daily backup may begin.
	BackupWindow = 4 * time.Hour
	// BackupMissedAfter is a day, a window, and two hours for the backup to run.
	BackupMissedAfter = 30 * time.Hour
)

// LastWindow returns when the daily window that starts at HH:MM UTC last opened.
func LastWindow(start string, now time.Time) (time.Time, bool) {
	clock, err := time.Parse("15:04", start)
	if err != nil {
		return time.Time{}, false
	}
	opens := now.UTC().Truncate(day).Add(time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute)
	if opens.After(now) {
		opens = opens.Add(-day)
	}
	return opens, true
}

// backupInTheWay holds a write back while the daily backup is due and has not run. One that is running
// is an operation, which holds writes back like any other.
func (p *pass) backupInTheWay() obstacle {
	root := p.root()
	opened, scheduled := LastWindow(root.Live.BackupStart, p.now)
	closes := opened.Add(BackupWindow)
	if !scheduled || p.reached(closes) || root.Current().CreateTime.After(opened) || root.Live.BackupsSince.After(opened) {
		return obstacle{}
	}
	if need(p, NeedBackups, p.facts.Backups) && slices.ContainsFunc(p.facts.Backups.Value, func(backup cloud.Backup) bool {
		return backup.Automated && backup.Outcome == audit.Succeeded && !backup.Time.Before(opened)
	}) {
		return obstacle{}
	}
	p.lookAt(p.now.Add(5 * time.Minute))
	p.lookAt(closes)
	return until("the daily backup is due and has not yet run")
}

// watchBackups reports a running primary whose backups have stopped. It judges only when they were listed.
func (p *pass) watchBackups() {
	root, control := p.root(), p.control()
	live := p.reading(root).live
	if root.Tombstone() != nil || live != nil && (live.BackupStart == "" || p.ephemeral(root)) {
		control.BackupDeadline, control.ListBackups = time.Time{}, false
		p.close(root, state.BackupMissed, "no backup is expected any more")
		return
	}
	if live != nil && p.facts.Backups.Tried && need(p, NeedBackups, p.facts.Backups) {
		control.ListBackups = false
		p.judgeBackups(root)
	}
	if control.BackupDeadline.After(p.now) {
		p.lookAt(control.BackupDeadline)
	}
}

func (p *pass) judgeBackups(root *state.Status) {
	var lastGood time.Time
	for _, backup := range p.facts.Backups.Value {
		if backup.Outcome == audit.Succeeded && backup.Time.After(lastGood) {
			lastGood = backup.Time
		}
	}
	// Only time during which Holdfast knew backups to be on is held against an instance.
	since := slices.MaxFunc([]time.Time{lastGood, root.Current().FirstSeen, root.Live.BackupsSince}, time.Time.Compare)
	deadline := since.Add(BackupMissedAfter).Truncate(time.Second)
	p.control().BackupDeadline = time.Time{}
	switch {
	case !p.reached(deadline):
		p.close(root, state.BackupMissed, "a backup succeeded")
		if p.now.Sub(since) > day {
			p.control().BackupDeadline = deadline
		}
	case isOpen(root, state.BackupMissed):
	case !p.facts.Operations.Tried:
		p.Need |= NeedOperations
	default:
		alert := about(root, state.BackupMissed, state.Warning, "%s has had no successful backup since %s", root.Ref, when(since))
		alert.Details = p.windowReport(root)
		alert.Command = "gcloud sql backups create --project=" + quote(root.Project) + " --instance=" + quote(root.Name)
		p.open(root, alert)
	}
}

// windowReport lists what ran in the last window to have closed, since an operation can crowd a backup out.
func (p *pass) windowReport(root *state.Status) []string {
	opened, _ := LastWindow(root.Live.BackupStart, p.now.Add(-BackupWindow))
	if p.facts.Operations.Err != nil {
		return []string{"Its operations could not be listed: " + p.facts.Operations.Err.Error()}
	}
	var lines []string
	for _, op := range slices.Backward(p.facts.Operations.Value) {
		if op.Kind != resource.SQLBackup && op.Time.Before(opened.Add(BackupWindow)) && (!op.Done() || op.End.After(opened)) {
			lines = append(lines, fmt.Sprintf("%s: %s by %s", when(op.Time), op.Method, who(op.Actor)))
		}
	}
	heading := fmt.Sprintf("Operations in the backup window that opened at %s: %d.", when(opened), len(lines))
	return append([]string{heading}, lines[:min(len(lines), 10)]...)
}
