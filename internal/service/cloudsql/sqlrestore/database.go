package sqlrestore

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

const (
	// anyBucket is the placeholder in a printed command for a bucket that only the reader can choose.
	anyBucket = "gs://BUCKET"
	// emptyFor is how long a database that the recovery created is taken to be empty. No operation shows what clients write to it.
	emptyFor = time.Hour
)

func (j *job) findDatabase(ctx context.Context) error {
	live, err := j.Find(ctx, j.Ref.Under(j.Into))
	if err != nil || live != nil {
		return err
	}
	next := "No other backup is left that may hold it"
	switch {
	case j.best.Route == cloud.Vault:
		next = "Give --backup an earlier one from the vault. To list them, run: " + j.listVaultCommand()
	case j.best.Restores() && j.best.Backup != j.Loss.Backup:
		next = fmt.Sprintf("For the best route, %s, run this again without --backup", j.best.Route)
	case j.best.Lacking != "", slices.ContainsFunc(j.best.Backups, func(b cloud.Backup) bool { return b.Name != j.Loss.Backup }):
		next = "Try another backup, with --backup"
	}
	return fmt.Errorf("%s does not hold %s. Delete that copy if you do not need it, and announce that first with holdfast expect-deletion. %s", j.Into, j.Ref.Name, next)
}

// addDatabaseSteps copies the instance, and then takes the database from that copy if there is a bucket to take it through.
func (j *job) addDatabaseSteps() {
	j.addCopy()
	if len(j.Reverted) > 0 {
		j.Add("Close the copy to whoever the instance was opened to.", j.Reinstate)
	}
	j.Add("Check that it holds the database "+j.Ref.Name+".", j.findDatabase)
	j.occupied = j.Loss.Live != nil && !j.leftEmpty
	if j.InDoubt() {
		j.AddFinish()
		return
	}
	if j.Via == "" {
		return
	}
	if j.Loss.Root == nil {
		j.Warnf("%s", j.WhyNoRoot())
		return
	}
	j.Add("Export it to "+j.dumpFile()+".", j.export)
	if j.occupied {
		// The run may yet find that the database has this very dump, from the steps that an earlier run printed.
		j.Add("Import nothing, since "+j.Destination.String()+" exists again.", func(ctx context.Context) error {
			if err := untilSent(j.importDatabase)(ctx); err != nil {
				return err
			}
			return j.finishIfImported(ctx)
		})
		return
	}
	j.Add("Import it into "+j.Destination.Root().String()+".", untilSent(j.importDatabase))
	j.Add("Resolve the alert.", j.finishIfImported)
}

func (j *job) finishIfImported(ctx context.Context) error {
	if j.occupied {
		return nil
	}
	return j.Finish(ctx)
}

// importsSoFar looks at what was put into the database since it was last created or dropped. It returns this recovery's own import, or nil,
// and whether anyone else has imported into it or restored its instance since. An earlier run may have used another bucket or copy.
func (j *job) importsSoFar(newestFirst []audit.Operation) (own *audit.Operation, other bool) {
	for _, op := range newestFirst {
		// A creation with no name may be another database's, and must not hide an import.
		emptied := restore.MayConcern(op, j.Destination) && (op.Verb == audit.Delete || op.Verb == audit.Create && op.Name != "")
		switch {
		case op.Refused():
		case emptied, op.Time.Before(j.LostAt()), op.Time.Before(j.Checkpoint.CreatedAt.Add(-state.CallWindow)):
			return nil, other
		case op.Hint == audit.HintRestore:
			return nil, true
		case op.File == "" || cmp.Or(op.ImportedInto, j.Ref.Name) != j.Ref.Name:
		case op.File == j.Checkpoint.Exported, !j.Checkpoint.CreatedAt.IsZero() && j.isDump(op.File):
			return &op, other
		default:
			other = true
		}
	}
	return nil, other
}

// resumeImport plans only the end of the recovery if an earlier run has sent the import, whatever flags this run has.
func (j *job) resumeImport(ctx context.Context) (resumed bool, _ error) {
	if j.Checkpoint.CreatedAt.IsZero() {
		return false, nil
	}
	operations, err := j.Service().Operations(ctx, j.Destination.Root())
	if err != nil {
		return false, fmt.Errorf("cannot tell whether %s has been imported: %w", j.Ref, err)
	}
	sent, other := j.importsSoFar(operations)
	if sent == nil || sent.Done() && j.Loss.Live == nil {
		j.leftEmpty, err = j.isLeftEmpty(ctx, other)
		return false, err
	}
	if other {
		j.Warnf("Somebody has imported into it since this recovery did. Check what it holds before you delete the copy.")
	}
	j.Into, j.Loss.Recovery = j.Checkpoint.Target, *cmp.Or(j.Checkpoint.Source, &j.Loss.Recovery)
	otherName := j.As != "" && j.As != j.Into.Name
	otherBackup := j.Backup != "" && j.Backup != j.Loss.Backup
	if otherName || otherBackup {
		j.Warnf("It is imported only once, so --as and --backup are not used. For another copy afterwards, pass them with --deleted.")
	}
	j.As, j.Backup, j.Via = "", "", strings.TrimSuffix(sent.File, "/"+path.Base(sent.File))
	j.DescribeRoute()
	j.Add("Wait for the import of "+sent.File+", which has been started.", func(ctx context.Context) error {
		_, err := j.Follow(ctx, *sent)
		return err
	})
	j.AddFinish()
	return true, nil
}

// isLeftEmpty reports whether this recovery created the database a short while ago. filled says that somebody has put data into it since.
func (j *job) isLeftEmpty(ctx context.Context, filled bool) (bool, error) {
	now, err := j.Now(ctx)
	if err != nil || filled || now.Sub(j.Checkpoint.CreatedAt) > emptyFor {
		return false, err
	}
	return j.WasCreated(ctx, j.Destination, j.Checkpoint.CreatedAt)
}

// importDatabase imports only if the database is absent, or this recovery has left it empty.
func (j *job) importDatabase(ctx context.Context) error {
	root, format := j.Destination.Root(), j.dumpFormat()
	if err := j.Await(ctx, root); err != nil {
		return err
	}
	operations, err := j.Service().Operations(ctx, root)
	if err != nil {
		return fmt.Errorf("cannot tell whether %s has been imported: %w", j.Ref, err)
	}
	live, err := j.Find(ctx, j.Destination)
	if err != nil {
		return err
	}
	own, other := j.importsSoFar(operations)
	j.occupied = false
	if live != nil && own != nil {
		return nil
	}
	if live != nil {
		// Storing the checkpoint again fails if the database is another run's.
		if err := j.SaveCheckpoint(ctx); err != nil {
			return err
		}
		empty, err := j.isLeftEmpty(ctx, other)
		j.occupied = !empty
		if err != nil || j.occupied {
			return err
		}
	}
	switch {
	case format.createsDatabase:
		err = j.noteAttempt(ctx)
	case live == nil:
		err = j.createDatabase(ctx)
	}
	if err != nil {
		return err
	}
	body := map[string]any{"importContext": map[string]any{"uri": j.Checkpoint.Exported, "fileType": strings.ToUpper(format.word), "database": j.Ref.Name}}
	return j.transfer(ctx, cloud.Write{Ref: root, Call: diff.Call{Method: "instances.import", Body: body}})
}

// noteAttempt is for an import that creates the database itself.
func (j *job) noteAttempt(ctx context.Context) error {
	now, err := j.Now(ctx)
	if err != nil {
		return err
	}
	return j.noteCreation(ctx, now)
}

// noteCreation records that the database is about to be created again. A zero time records that it was not created.
func (j *job) noteCreation(ctx context.Context, at time.Time) error {
	j.Checkpoint.CreatedAt = at
	return j.SaveCheckpoint(ctx)
}

// createDatabase creates the database again, empty, with the character set and collation that it had.
func (j *job) createDatabase(ctx context.Context) error {
	write := restore.Creation(j.Destination, j.Destination.DiffTarget().Rebuilt(j.Loss.Status.LastConfig(j.Loss.Deleted)), j.Loss.Root)
	_, err := j.Make(ctx, j.Destination, write, func(at time.Time, _ string) error { return j.noteCreation(ctx, at) })
	return err
}
