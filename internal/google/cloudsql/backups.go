package cloudsql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"al.essio.dev/pkg/shellescape"
	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
)

const (
	recentBackups   = 50
	recoveryBackups = 10
	// recoveryPeriod is how long after an instance's deletion Customer Care takes a request to recover it.
	recoveryPeriod = 4 * 24 * time.Hour
	// finalBackupDelay is how long after a deletion began its final backup may start.
	finalBackupDelay = time.Hour
	// maxConnectionName is the API's limit on the length of "project:instance".
	maxConnectionName = 98
)

// backupOutcomes leaves out the backups that are deleted, or about to be.
var backupOutcomes = map[string]audit.Outcome{
	"ENQUEUED": audit.Started, "OVERDUE": audit.Started, "RUNNING": audit.Started,
	"SUCCESSFUL": audit.Succeeded, "DELETION_FAILED": audit.Succeeded,
	"FAILED": audit.Failed, "SKIPPED": audit.Failed,
}

// Backups returns an instance's recent backup runs, newest first.
func (s *Service) Backups(ctx context.Context, root resource.Ref) ([]cloud.Backup, error) {
	list, err := s.api.BackupRuns.List(root.Project, root.Name).MaxResults(recentBackups).Context(ctx).Do()
	if err != nil {
		return nil, gcp.Classify(err)
	}
	var backups []cloud.Backup
	for _, run := range list.Items {
		if outcome, exists := backupOutcomes[run.Status]; exists {
			backups = append(backups, cloud.Backup{
				Name: backupID(run.Id), Type: run.Type, Automated: run.Type == "AUTOMATED", Outcome: outcome,
				Time: gcp.ParseTime(cmp.Or(run.EndTime, run.StartTime, run.EnqueuedTime, run.WindowStartTime)),
			})
		}
	}
	return newestFirst(backups), nil
}

// Recovery says what can bring back a deleted instance or database, and what is left after a backup's deletion.
func (s *Service) Recovery(ctx context.Context, deleted resource.Ref, at time.Time) (cloud.Recovery, error) {
	root := deleted.Root()
	if deleted.Kind == resource.SQLUser {
		return cloud.Recovery{Note: "A user can be created again, but its password and grants must be set anew."}, nil
	}
	if root.Name == "" {
		return cloud.Recovery{Note: backupNote}, nil
	}
	backups, err := s.survivors(ctx, root, at)
	if err != nil {
		return cloud.Recovery{}, err
	}
	recovery := cloud.Recovery{Backups: backups, Note: recoveryNote(deleted.Kind, len(backups) > 0)}
	if deleted.Kind == resource.SQLInstance {
		recovery.Deadline = at.Add(recoveryPeriod)
	}
	if len(backups) > 0 && deleted.Kind != resource.SQLBackup {
		recovery.Command = restoreCommand(root, backups[0].Name, at)
	}
	return recovery, nil
}

// survivors lists by project, since backups that outlive an instance are found nowhere else.
func (s *Service) survivors(ctx context.Context, root resource.Ref, deleted time.Time) ([]cloud.Backup, error) {
	var backups []cloud.Backup
	call := s.api.Backups.ListBackups("projects/" + root.Project).Filter("instance:" + root.Name)
	err := call.Pages(ctx, func(page *sqladmin.ListBackupsResponse) error {
		for _, backup := range page.Backups {
			// The filter's colon may also match a longer name.
			if backup.Instance == root.Name && backupOutcomes[backup.State] == audit.Succeeded && predates(backup, deleted) {
				backups = append(backups, cloud.Backup{
					Name: gcp.Cut(backup.Name), Type: gcp.Cut(backup.Type), Automated: backup.Type == "AUTOMATED", Outcome: audit.Succeeded,
					Time: gcp.ParseTime(cmp.Or(backup.BackupInterval.EndTime, backup.BackupInterval.StartTime)), Expires: gcp.ParseTime(backup.ExpiryTime),
				})
			}
		}
		return nil
	})
	return newestFirst(backups)[:min(len(backups), recoveryBackups)], gcp.Classify(err)
}

// predates leaves out later backups: they lack what was deleted, or are of a new instance under the old name.
func predates(backup *sqladmin.Backup, deleted time.Time) bool {
	if backup.Type == "FINAL" {
		deleted = deleted.Add(finalBackupDelay)
	}
	interval := backup.BackupInterval
	return interval != nil && !gcp.ParseTime(cmp.Or(interval.StartTime, interval.EndTime)).After(deleted)
}

const backupNote = "A deleted backup cannot be brought back."

func recoveryNote(kind resource.Kind, hasBackup bool) string {
	switch {
	case kind == resource.SQLBackup:
		return backupNote
	case kind == resource.SQLDatabase && hasBackup:
		return "Restore the backup to a new instance and copy the database from there. " +
			"Point-in-time recovery, if it is on, can also bring back later writes."
	case kind == resource.SQLDatabase:
		return "No backup from before the deletion was found. Point-in-time recovery, if it is on, can clone the instance as it was."
	case hasBackup:
		return "The command restores to a new instance, which will have a new address. Writes made after the backup are not in it."
	}
	return "No backup outlived the instance. Ask Cloud Customer Care before the deadline; recovery is not guaranteed."
}

// restoreCommand names a new instance, since a restore overwrites one that exists and the old name may be in use again.
func restoreCommand(root resource.Ref, backup string, deleted time.Time) string {
	suffix := deleted.UTC().Format("-restored-20060102-1504")
	room := max(maxConnectionName-len(root.Project+":"+suffix), 1)
	target := root.Name[:min(len(root.Name), room)] + suffix
	return fmt.Sprintf("gcloud sql backups restore %s --restore-instance=%s --project=%s",
		shellescape.Quote(backup), shellescape.Quote(target), shellescape.Quote(root.Project))
}

func newestFirst(backups []cloud.Backup) []cloud.Backup {
	slices.SortStableFunc(backups, func(a, b cloud.Backup) int { return b.Time.Compare(a.Time) })
	return backups
}

func backupID(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}
