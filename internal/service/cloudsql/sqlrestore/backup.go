package sqlrestore

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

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

// useNamedBackup makes the backup that the user named the route.
// It also finds out whether the backup is another instance's. Clients must not reconnect to such data.
func (j *job) useNamedBackup(ctx context.Context) error {
	own, err := j.resolveBackup(ctx)
	if err != nil {
		return err
	}
	j.Loss.Recovery = cloud.Recovery{Route: cloud.FromBackup, Backup: j.Backup, Backups: j.Loss.Backups}
	j.Loss.Blocker = j.Loss.ChosenBackup().Blocker
	if own == nil {
		own, err = j.findByName(ctx)
	}
	if own != nil {
		j.Loss.RestoresTo = own.Began.Truncate(time.Second)
	}
	return err
}

// findByName returns the named backup if it is listed under the lost instance's name, and otherwise warns of what it may be.
func (j *job) findByName(ctx context.Context) (*cloud.Backup, error) {
	if !backupName.MatchString(j.Backup) {
		return nil, errors.New("--backup takes a backup's number or REF, or its full name, as in projects/PROJECT/backups/UID or that of one in a vault")
	}
	if strings.Contains(j.Backup, "/backupVaults/") {
		return nil, nil
	}
	listed, err := j.retainedBackups(ctx, j.Ref.Root())
	if own := state.Find(listed.Backups, func(b cloud.Backup) bool { return b.Name == j.Backup }); own != nil {
		return own, nil
	}
	if err != nil || listed.Partial != "" {
		j.Warnf("Its backups could not all be listed, so check that the one that you named is its own.")
		return nil, ctx.Err()
	}
	j.Loss.Caveats = []cloud.Caveat{cloud.Foreign}
	if j.IsDatabase() {
		j.Warnf("%s is not a backup of %s, so the database in it is another instance's.", j.Backup, j.Ref.Root())
	} else {
		j.Warnf("%s is not a backup of %s, so it takes the old name only if --as says so.", j.Backup, j.Ref.Root())
	}
	return nil, nil
}
