package sqlrestore

import (
	"cmp"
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

func isInVault(backup string) bool { return strings.Contains(backup, "/backupVaults/") }

// namedBackup is what Google says of the backup that the user named.
type namedBackup struct {
	cloud.Backup
	// of is the instance that the backup was taken from. If that is zero, unknown says why.
	of      resource.Ref
	unknown string
}

// useNamedBackup makes the backup that the user named the route, and checks that it is a backup of the lost instance.
func (j *job) useNamedBackup(ctx context.Context) error {
	named, err := j.findNamedBackup(ctx)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	j.Backup = cmp.Or(named.Name, j.Backup)
	j.Loss.Recovery = cloud.Recovery{Route: cloud.FromBackup, Backup: j.Backup, RestoresTo: named.Began.Truncate(time.Second), Backups: j.Loss.Backups}
	j.Loss.Blocker = j.Loss.ChosenBackup().Blocker
	switch {
	case named.unknown != "":
		j.WhyUnverified = named.unknown
	case !isSameInstance(named.of, j.Ref.Root()):
		j.WhyUnverified = fmt.Sprintf("%s is a backup of %s", j.Backup, named.of)
	case j.Ref.IsRoot() && j.Loss.Lineage.AbsentAt(j.Loss.RestoresTo):
		j.WhyUnverified = j.WhyAbsent(j.Ref, j.Loss.Deleted)
	default:
		return nil
	}
	j.Loss.Caveats = []cloud.Caveat{cloud.Unverified}
	return nil
}

// isSameInstance allows for a vault that gives the project by its number.
func isSameInstance(named, lost resource.Ref) bool {
	return named == lost || named.Name == lost.Name && isNumber(named.Project)
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// findNamedBackup takes a backup's number or REF, which is how alerts name it, or its full name.
func (j *job) findNamedBackup(ctx context.Context) (namedBackup, error) {
	ref, err := resource.ParseRef(j.Backup)
	switch {
	case isNumber(j.Backup):
		return j.findByRef(ctx, cloud.BackupRef(j.Ref.Root(), j.Backup))
	case err == nil && ref.Kind == cloudsql.Backup:
		return j.findByRef(ctx, ref)
	case !backupName.MatchString(j.Backup):
		return namedBackup{}, errors.New("--backup takes a backup's number or REF, or its full name, as in projects/PROJECT/backups/UID or that of one in a vault")
	case isInVault(j.Backup):
		return j.findInVault(ctx)
	}
	return j.findByName(ctx), nil
}

func (j *job) findByRef(ctx context.Context, ref resource.Ref) (namedBackup, error) {
	listed, err := j.retainedBackups(ctx, ref.Root())
	if err != nil {
		return namedBackup{}, fmt.Errorf("cannot list the backups of %s: %w", ref.Root(), err)
	}
	backup := state.Find(listed.Backups, func(b cloud.Backup) bool { return b.ID == ref.Name })
	if backup == nil {
		return namedBackup{}, fmt.Errorf("%s is not among the backups that Google lists for %s", ref, ref.Root())
	}
	return namedBackup{Backup: *backup, of: ref.Root()}, nil
}

// findByName refuses no backup, since a restore may work while the list does not.
func (j *job) findByName(ctx context.Context) namedBackup {
	root := j.Ref.Root()
	listed, err := j.retainedBackups(ctx, root)
	switch own := state.Find(listed.Backups, func(b cloud.Backup) bool { return b.Name == j.Backup }); {
	case own != nil:
		return namedBackup{Backup: *own, of: root}
	case err != nil || listed.Partial != "":
		return namedBackup{unknown: fmt.Sprintf("The backups of %s could not all be listed, and %s was not among the rest", root, j.Backup)}
	}
	return namedBackup{unknown: fmt.Sprintf("%s is not among the backups that Google lists for %s", j.Backup, root)}
}

func (j *job) findInVault(ctx context.Context) (namedBackup, error) {
	of, backup, err := j.Service().(cloud.VaultReader).VaultBackup(ctx, j.Backup)
	switch {
	case cloud.FaultOf(err) == cloud.NotFound:
		return namedBackup{}, fmt.Errorf("its vault has no backup named %s. To list them, run: %s", j.Backup, j.listVaultCommand())
	case err != nil:
		return namedBackup{unknown: fmt.Sprintf("%s cannot be read (%v). That takes roles/backupdr.restoreUser in the vault's project", j.Backup, err)}, nil
	}
	return namedBackup{Backup: backup, of: of}, nil
}

func (j *job) listVaultCommand() string {
	return cloudsql.Backups{}.RestoreCommand(j.Ref, cloud.Recovery{Route: cloud.Vault})
}

func (j *job) retainedBackups(ctx context.Context, root resource.Ref) (cloud.RetainedBackups, error) {
	return cloud.Ask(j.Service(), func(s cloud.BackupReader) (cloud.RetainedBackups, error) { return s.RetainedBackups(ctx, root) })
}
