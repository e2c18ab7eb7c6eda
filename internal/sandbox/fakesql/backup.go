package fakesql

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

const (
	backupWindow = 4 * time.Hour
	backupRetry  = time.Minute
	day          = 24 * time.Hour

	automated = "AUTOMATED"

	enqueued   = "ENQUEUED"
	running    = "RUNNING"
	successful = "SUCCESSFUL"
	skipped    = "SKIPPED"
)

type backup struct {
	id                        int64
	uid                       string
	project, instance         string
	version                   string
	kind, status, description string

	window, started, ended time.Time
	orphaned, expires      time.Time // once the instance is deleted

	source   json.RawMessage // the instance when the backup began
	contents *contents
	logs     *instance // the deleted instance, if its logs were retained too
	region   string
}

func (s *Server) newBackup(in *instance, kind, description string) *backup {
	s.backupID = max(s.backupID+1, s.Now().UnixMilli())
	b := &backup{
		id: s.backupID, uid: fakeapi.UUID(s.Serial()), project: in.project.id, instance: in.name, version: in.version, region: in.region,
		kind: kind, status: enqueued, description: description, window: s.Now(),
	}
	in.backups = append(in.backups, b)
	return b
}

func (b *backup) begin(in *instance, now time.Time) {
	b.status, b.started, b.source, b.contents = running, now, in.doc, in.snapshot()
}

func (b *backup) end(status string, now time.Time) { b.status, b.ended = status, now }

// scheduleBackup sets the next daily backup, and cancels any that was scheduled before.
func (s *Server) scheduleBackup(in *instance) {
	s.Cancel(in.nextBackup)
	start, err := time.Parse("15:04", in.backupStart)
	if err != nil {
		return // backups are off
	}
	at := time.Date(s.Now().Year(), s.Now().Month(), s.Now().Day(), start.Hour(), start.Minute(), 0, 0, time.UTC)
	if !at.After(s.Now()) {
		at = at.Add(day)
	}
	in.nextBackup = s.Schedule(at, func() {
		s.scheduleBackup(in)
		if in.serving() && in.enhanced {
			b := s.newBackup(in, automated, "")
			b.begin(in, s.Now())
			b.end(successful, s.Now())
			in.backups, in.project.vault = in.backups[:len(in.backups)-1], append(in.project.vault, b)
		} else if in.serving() {
			s.tryBackup(in, s.newBackup(in, automated, ""))
		}
	})
}

// tryBackup starts a daily backup, or postpones it while another operation runs.
func (s *Server) tryBackup(in *instance, b *backup) {
	switch {
	case !in.exists():
	case in.backupStart == "" || !s.Now().Before(b.window.Add(backupWindow)):
		b.end(skipped, s.Now())
		s.logAutomatedBackup(in, b)
	case in.running != nil || !in.serving():
		s.Schedule(s.Now().Add(backupRetry), func() { s.tryBackup(in, b) })
	default:
		b.begin(in, s.Now())
		op := s.begin(in, work{kind: "BACKUP_VOLUME", backupID: b.id})
		status := successful
		if s.backupsFail {
			status = failed
		}
		s.Schedule(s.Now().Add(backupTakes), func() {
			in.running, op.finished, op.failed = nil, s.Now(), status == failed
			b.end(status, s.Now())
			in.pruneBackups()
			s.logAutomatedBackup(in, b)
		})
	}
}

// pruneBackups drops the daily backups that are older than the oldest backup retained.
func (in *instance) pruneBackups() {
	kept := 0
	for i := len(in.backups) - 1; i >= 0; i-- {
		switch b := in.backups[i]; {
		case b.kind != automated:
		case kept >= in.backupsKept:
			in.backups = slices.Delete(in.backups, i, i+1)
		case b.status == successful:
			kept++
		}
	}
}

// finalBackupDays returns how long a deletion's final backup is kept, or 0 for none.
func finalBackupDays(c *call, doc object) (int, error) {
	const byDefault, maxDays = 30, 365
	wanted := tree.IsTrue(doc, "settings.finalBackupConfig.enabled")
	if given := c.Query("enableFinalBackup"); given != "" {
		wanted = strings.EqualFold(given, "true")
	}
	if !wanted || doc["masterInstanceName"] != nil {
		return 0, nil
	}
	given := c.Query("finalBackupTtlDays")
	if given == "" {
		return cmp.Or(tree.Integer(doc, "settings.finalBackupConfig.retentionDays"), byDefault), nil
	}
	days, err := strconv.Atoi(given)
	if err != nil || days < 1 || days > maxDays {
		return 0, invalid("finalBackupTtlDays must be from 1 to %d.", maxDays)
	}
	return days, nil
}

// retainBackups moves the backups that outlive a deleted instance to its project.
func (s *Server) retainBackups(in *instance, retain bool, finalDays int, description string) {
	in.backups = slices.DeleteFunc(in.backups, func(b *backup) bool { return !retain || b.status != successful })
	for _, b := range in.backups {
		if b.kind == automated {
			b.expires = b.ended.Add(time.Duration(in.backupsKept) * day)
		}
	}
	if finalDays > 0 {
		b := s.newBackup(in, "FINAL", description)
		b.begin(in, s.Now())
		b.expires = s.Now().Add(time.Duration(finalDays) * day)
		finish := func() { b.end(successful, s.Now()) }
		if s.finalBackupLag > 0 {
			s.Schedule(s.Now().Add(s.finalBackupLag), finish)
		} else {
			finish()
		}
	}
	for _, b := range in.backups {
		b.orphaned = s.Now()
		if retain {
			b.logs = in
		}
	}
	in.project.retained = append(in.project.retained, in.backups...)
}

// backups returns all of a project's backups that have not expired, oldest first.
func (p *project) backups(now time.Time) []*backup {
	p.retained = slices.DeleteFunc(p.retained, func(b *backup) bool { return !b.expires.IsZero() && !now.Before(b.expires) })
	all := slices.Clone(p.retained)
	for _, in := range p.instances {
		all = append(all, in.backups...)
	}
	slices.SortFunc(all, func(a, b *backup) int { return cmp.Compare(a.id, b.id) })
	return all
}
