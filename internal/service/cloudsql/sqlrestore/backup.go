package sqlrestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

var backupName = regexp.MustCompile(`^projects/[\w.:-]+/(locations/[\w-]+/backupVaults/[\w-]+/dataSources/[\w-]+/)?backups/[\w-]+$`)

// resolveBackup turns a backup's REF or number, which is how alerts name it, into its full name.
// It returns the backup if a list showed it under the lost instance's name.
func (j *job) resolveBackup(ctx context.Context) (own *cloud.Backup, _ error) {
	ref, err := resource.ParseRef(j.Backup)
	if strings.Trim(j.Backup, "0123456789") == "" {
		ref, err = cloud.BackupRef(j.Ref.Root(), j.Backup), nil
	}
	if isRef := err == nil && ref.Kind == cloudsql.Backup; !isRef {
		return nil, nil
	}
	found, err := j.retainedBackups(ctx, ref.Root())
	if err != nil {
		return nil, fmt.Errorf("cannot list the backups of %s: %w", ref.Root(), err)
	}
	backup := state.Find(found.Backups, func(b cloud.Backup) bool { return b.ID == ref.Name })
	if backup == nil {
		return nil, fmt.Errorf("%s is not among the backups that Google lists for %s", ref, ref.Root())
	}
	j.Backup = backup.Name
	if ref.Root() != j.Ref.Root() {
		return nil, nil
	}
	return backup, nil
}

func (j *job) retainedBackups(ctx context.Context, root resource.Ref) (cloud.RetainedBackups, error) {
	return cloud.Ask(j.Service(), func(s cloud.BackupReader) (cloud.RetainedBackups, error) { return s.RetainedBackups(ctx, root) })
}

// checkBackup returns the backup that the user named, or zero if it is not listed under the lost instance's name.
// It also finds out whether the backup is another instance's. Clients must not reconnect to such data.
func (j *job) checkBackup(ctx context.Context) (none cloud.Backup, _ error) {
	if own, err := j.resolveBackup(ctx); own != nil || err != nil {
		return *cmp.Or(own, &none), err
	}
	if !backupName.MatchString(j.Backup) {
		return none, errors.New("--backup takes a backup's number or REF, or its full name, as in projects/PROJECT/backups/UID or that of one in a vault")
	}
	if strings.Contains(j.Backup, "/backupVaults/") {
		return none, nil
	}
	listed, err := j.retainedBackups(ctx, j.Ref.Root())
	if own := state.Find(listed.Backups, func(b cloud.Backup) bool { return b.Name == j.Backup }); own != nil {
		return *own, nil
	}
	j.foreign = err == nil && listed.Partial == ""
	switch {
	case !j.foreign:
		j.Warnf("Its backups could not all be listed, so check that the one that you named is its own.")
	case j.IsDatabase():
		j.Warnf("%s is not a backup of %s, so the database in it is another instance's.", j.Backup, j.Ref.Root())
	default:
		j.Warnf("%s is not a backup of %s, so it takes the old name only if --as says so.", j.Backup, j.Ref.Root())
	}
	return none, ctx.Err()
}
