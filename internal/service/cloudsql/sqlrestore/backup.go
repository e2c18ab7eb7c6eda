package sqlrestore

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

var backupName = regexp.MustCompile(`^projects/[\w.:-]+/(locations/[\w-]+/backupVaults/[\w-]+/dataSources/[\w-]+/)?backups/[\w-]+$`)

// resolveBackup turns a backup's REF or number, which is how alerts name it, into its full name.
// It reports whether a complete list showed the backup to be the lost instance's own.
func (j *job) resolveBackup(ctx context.Context) (isOwn bool, _ error) {
	ref, err := resource.ParseRef(j.Backup)
	if strings.Trim(j.Backup, "0123456789") == "" {
		ref, err = cloud.BackupRef(j.Ref.Root(), j.Backup), nil
	}
	if isRef := err == nil && ref.Kind == cloudsql.Backup; !isRef {
		return false, nil
	}
	found, err := j.retainedBackups(ctx, ref.Root())
	if err != nil {
		return false, fmt.Errorf("cannot list the backups of %s: %w", ref.Root(), err)
	}
	backup := state.Find(found.Backups, func(b cloud.Backup) bool { return b.ID == ref.Name })
	if backup == nil {
		return false, fmt.Errorf("%s is not among the backups that Google lists for %s", ref, ref.Root())
	}
	j.Backup = backup.Name
	return ref.Root() == j.Ref.Root() && found.Partial == "", nil
}

func (j *job) retainedBackups(ctx context.Context, root resource.Ref) (cloud.RetainedBackups, error) {
	return cloud.Ask(j.Service(), func(s cloud.BackupReader) (cloud.RetainedBackups, error) { return s.RetainedBackups(ctx, root) })
}

// checkBackup finds out whether a backup that the user named is another instance's. Clients must not reconnect to such data.
func (j *job) checkBackup(ctx context.Context) error {
	if isOwn, err := j.resolveBackup(ctx); isOwn || err != nil {
		return err
	}
	if !backupName.MatchString(j.Backup) {
		return errors.New("--backup takes a backup's number or REF, or its full name, as in projects/PROJECT/backups/UID or that of one in a vault")
	}
	if strings.Contains(j.Backup, "/backupVaults/") {
		return nil
	}
	own, err := j.retainedBackups(ctx, j.Ref.Root())
	if err != nil || own.Partial != "" {
		j.Warnf("Its backups could not all be listed, so check that the one that you named is its own.")
		return ctx.Err()
	}
	j.foreign = !slices.ContainsFunc(own.Backups, func(b cloud.Backup) bool { return b.Name == j.Backup })
	if j.foreign && j.IsDatabase() {
		j.Warnf("%s is not a backup of %s, so the database in it is another instance's.", j.Backup, j.Ref.Root())
	} else if j.foreign {
		j.Warnf("%s is not a backup of %s, so it takes the old name only if --as says so.", j.Backup, j.Ref.Root())
	}
	return nil
}
