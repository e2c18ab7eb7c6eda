package sqlrestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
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
	named.Name = cmp.Or(named.Name, j.Backup)
	j.Backup = named.Name
	j.Loss.Recovery = cloud.Recovery{Route: cloud.FromBackup, Backup: j.Backup, RestoresTo: named.Began.Truncate(time.Second), Backups: j.Loss.Backups}
	j.Loss.Blocker = j.Loss.ChosenBackup().Blocker
	switch {
	case named.unknown != "":
		j.WhyUnverified = named.unknown
	case named.of != j.Ref.Root():
		j.WhyUnverified = fmt.Sprintf("%s is a backup of %s", j.Backup, named.of)
	case j.Ref.IsRoot() && j.Loss.Lineage.AbsentAt(j.Loss.RestoresTo):
		j.WhyUnverified = j.WhyAbsent(j.Ref, j.Loss.Deleted)
	}
	if j.WhyUnverified == "" && !j.InDoubt() {
		return nil
	}
	j.Loss.RestoredAt, err = j.whenRestoredFrom(ctx, named)
	if j.WhyUnverified != "" && j.Loss.RestoredAt.IsZero() {
		j.Loss.Caveats = []cloud.Caveat{cloud.Unverified}
	}
	return err
}

// restoresWithin is how long before a loss the history is searched for a restore of the named backup.
const restoresWithin = 30 * state.Day

// whenRestoredFrom returns when the lost instance was created from the named backup, whoever restored it. It is zero if it was not.
// A restore over a running instance does not count, since it may have been a mistake, or the loss itself.
func (j *job) whenRestoredFrom(ctx context.Context, named namedBackup) (at time.Time, _ error) {
	rows, err := j.History(ctx, j.Ref.Root(), j.LostAt().Add(-restoresWithin))
	for _, op := range rows {
		isRestore := op.Hint == audit.HintRestore && op.Outcome == audit.Succeeded && op.Backup != "" && j.wasCreatedAt(op.Time, state.ClockSkew)
		if isRestore && (state.Restore{Backup: op.Backup}).UsedBackup(named.of, named.Backup) && !j.Loss.Lineage.AbsentAt(op.End) {
			at = timeline.Later(at, op.End)
		}
	}
	return at, err
}

// findNamedBackup takes a backup's number or REF, which is how alerts name it, or its full name.
func (j *job) findNamedBackup(ctx context.Context) (namedBackup, error) {
	ref, err := resource.ParseRef(j.Backup)
	switch {
	case strings.Trim(j.Backup, "0123456789") == "":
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
	// The vault may give the project by its number. Other projects may use the same name, so the time of creation must match too.
	if root := j.Ref.Root(); diff.IsProjectNumber(of.Ref.Project) && of.Ref.Name == root.Name && j.wasCreatedAt(of.CreateTime, time.Second) {
		of.Ref = root
	}
	return namedBackup{Backup: backup, of: of.Ref}, nil
}

// wasCreatedAt reports whether an instance of the lost one's name is known to have been created at about that time.
func (j *job) wasCreatedAt(at time.Time, within time.Duration) bool {
	root := j.Family.Member(j.Ref.Root())
	return root != nil && slices.ContainsFunc(root.Generations, func(g state.Generation) bool {
		return !g.Created.IsZero() && g.Created.Sub(at).Abs() < within
	})
}

func (j *job) listVaultCommand() string {
	return cloudsql.Backups{}.RestoreCommand(j.Ref, cloud.Recovery{Route: cloud.Vault})
}

func (j *job) retainedBackups(ctx context.Context, root resource.Ref) (cloud.RetainedBackups, error) {
	return cloud.Ask(j.Service(), func(s cloud.BackupReader) (cloud.RetainedBackups, error) { return s.RetainedBackups(ctx, root) })
}
