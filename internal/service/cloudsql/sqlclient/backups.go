package sqlclient

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/service/kms"
)

const (
	recentBackups = 50
	// largestBackupPage is the most that the API returns at once.
	largestBackupPage = 2000
)

var backupName = regexp.MustCompile(`^projects/([a-z0-9][a-z0-9.:-]*)/backups/[^/]+$`)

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
				ID: backupID(run.Id), Type: run.Type, Outcome: outcome, Began: gcp.ParseTime(run.StartTime),
				Time: gcp.ParseTime(cmp.Or(run.EndTime, run.StartTime, run.EnqueuedTime, run.WindowStartTime)),
			})
		}
	}
	return newestFirst(backups), nil
}

// RetainedBackups returns an instance's retained backups. It lists the whole project, since backups that outlive an instance are found nowhere else.
func (s *Service) RetainedBackups(ctx context.Context, root resource.Ref) (found cloud.RetainedBackups, err error) {
	err = s.api.Backups.ListBackups("projects/"+root.Project).Filter("instance:"+root.Name).Pages(ctx, func(page *sqladmin.ListBackupsResponse) error {
		found.Partial = cmp.Or(whyPartial(page), found.Partial)
		for _, backup := range page.Backups {
			// The filter's colon may also match a longer name.
			if backup.Instance == root.Name {
				found = withRetained(found, backup)
			}
		}
		return nil
	})
	s.markBlocked(ctx, newestFirst(found.Backups), map[cloud.Need]keyRead{})
	return found, gcp.Classify(err)
}

// ProjectBackups is RetainedBackups for every instance of a project, in one list.
func (s *Service) ProjectBackups(ctx context.Context, project string) (cloud.ProjectBackups, error) {
	all := cloud.ProjectBackups{ByRoot: map[resource.Ref]cloud.RetainedBackups{}}
	err := s.api.Backups.ListBackups("projects/"+project).PageSize(largestBackupPage).Pages(ctx, func(page *sqladmin.ListBackupsResponse) error {
		all.Partial = cmp.Or(whyPartial(page), all.Partial)
		for _, backup := range page.Backups {
			root := resource.Ref{Kind: cloudsql.Instance, Project: project, Name: backup.Instance}
			all.ByRoot[root] = withRetained(all.ByRoot[root], backup)
		}
		return nil
	})
	keys := map[cloud.Need]keyRead{}
	for _, found := range all.ByRoot {
		s.markBlocked(ctx, newestFirst(found.Backups), keys)
	}
	return all, gcp.Classify(err)
}

func whyPartial(page *sqladmin.ListBackupsResponse) (reason string) {
	for _, warning := range page.Warnings {
		reason = gcp.Cut("the list is partial: " + cmp.Or(warning.Message, warning.Code))
	}
	return reason
}

// withRetained adds a listed backup if it can be restored.
func withRetained(found cloud.RetainedBackups, backup *sqladmin.Backup) cloud.RetainedBackups {
	if backup.Type == cloud.Final && backupOutcomes[backup.State] == audit.Started {
		found.Partial, found.FinalPending = "its final backup is still being taken", true
	}
	if interval := backup.BackupInterval; backupOutcomes[backup.State] == audit.Succeeded && interval != nil {
		_, run, _ := strings.Cut(backup.BackupRun, "/backupRuns/")
		found.Backups = append(found.Backups, cloud.Backup{
			Name: gcp.Cut(backup.Name), ID: gcp.Cut(run), Type: gcp.Cut(backup.Type), Outcome: audit.Succeeded,
			Began: gcp.ParseTime(cmp.Or(interval.StartTime, interval.EndTime)), Time: gcp.ParseTime(cmp.Or(interval.EndTime, interval.StartTime)),
			Expires: gcp.ParseTime(backup.ExpiryTime), Orphaned: gcp.ParseTime(backup.InstanceDeletionTime), Key: kms.Need(backup.KmsKeyVersion, backup.KmsKey),
		})
	}
	return found
}

// SourceOf returns the instance that a backup was taken from. It lists the project's backups, which needs no permission beyond that of RetainedBackups.
func (s *Service) SourceOf(ctx context.Context, name string) (instance resource.Ref, err error) {
	parts := backupName.FindStringSubmatch(name)
	if parts == nil {
		return instance, nil
	}
	err = s.api.Backups.ListBackups("projects/"+parts[1]).Pages(ctx, func(page *sqladmin.ListBackupsResponse) error {
		for _, backup := range page.Backups {
			if backup.Name == name && backup.Instance != "" && backup.InstanceDeletionTime == "" {
				instance = resource.Ref{Kind: cloudsql.Instance, Project: parts[1], Name: backup.Instance}
			}
		}
		return nil
	})
	return instance, gcp.Classify(err)
}

// Logs returns the times to which an instance can be cloned.
func (s *Service) Logs(ctx context.Context, root resource.Ref, deleted time.Time) (cloud.Span, error) {
	call := s.api.Projects.Instances.GetLatestRecoveryTime(root.Project, root.Name)
	if !deleted.IsZero() {
		call.SourceInstanceDeletionTime(deleted.Format(time.RFC3339Nano))
	}
	reply, err := call.Context(ctx).Do()
	if err != nil {
		return cloud.Span{}, gcp.Classify(err)
	}
	return cloud.Span{Earliest: gcp.ParseTime(reply.EarliestRecoveryTime), Latest: gcp.ParseTime(reply.LatestRecoveryTime)}, nil
}

// retention fills in the service's defaults. It returns nil for a replica.
func retention(instance *sqladmin.DatabaseInstance, settings *sqladmin.Settings) *cloud.Retention {
	const defaultRetention = 7
	if instance.MasterInstanceName != "" {
		return nil
	}
	config := cmp.Or(settings.BackupConfiguration, &sqladmin.BackupConfiguration{})
	kept := &cloud.Retention{
		Retained: settings.RetainBackupsOnDelete, Final: settings.FinalBackupConfig != nil && settings.FinalBackupConfig.Enabled,
		Vault: config.BackupTier == "ENHANCED" || config.BackupTier == "ADVANCED",
	}
	if config.Enabled {
		kept.Daily = cmp.Or(int(cmp.Or(config.BackupRetentionSettings, &sqladmin.BackupRetentionSettings{}).RetainedBackups), defaultRetention)
	}
	if config.Enabled && (config.PointInTimeRecoveryEnabled || config.BinaryLogEnabled) {
		kept.LogDays = cmp.Or(int(config.TransactionLogRetentionDays), defaultRetention)
	}
	return kept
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
