package sqlrestore

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// adopt continues with an existing instance, if Google's operations show that it was restored from the requested source.
func (j *job) adopt(ctx context.Context, live cloud.Resource) error {
	operations, err := cloud.Operations(ctx, j.Services[live.Ref.Kind], live.Ref)
	if err != nil {
		return fmt.Errorf("cannot tell how %s came to exist: %w", live.Ref, err)
	}
	op := lastCopy(operations, live)
	if op == nil || op.Time.Before(j.LostAt()) {
		return nil
	}
	source, err := j.sourceOf(ctx, *op, live.Ref)
	if err != nil {
		return err
	}
	switch outdone, err := j.isOutdone(ctx, *op, live.Ref, source); {
	case err != nil:
		return err
	case op.Refused() && j.As != "":
		return restore.FailedToStart(live.Ref)
	case op.Refused():
		j.Warnf("%s is an earlier copy that failed. It is left as it is, for you to delete.", live.Ref)
	case source == nil && j.isNumbered(live.Ref):
		j.Warnf("%s exists, and is not known to be a copy of this source. It is left as it is, for you to check and delete.", live.Ref)
	case source == nil:
		j.Warnf("%s exists, and is not known to be a copy of this source, so it is left as it is.", live.Ref)
	case outdone:
		j.Warnf("%s is an earlier copy that may not have the lost data. It is left as it is, for you to delete.", live.Ref)
	default:
		j.Into, j.Started, j.Created, j.Loss.Recovery = live.Ref, true, live.CreateTime, *source
		if j.Checkpoint.Target != live.Ref || cmp.Or(j.Checkpoint.Operation, op.ID) != op.ID {
			j.Checkpoint = state.Recovering{Target: live.Ref, At: op.Time, Source: source, CreatedAt: j.Checkpoint.CreatedAt}
		}
		j.Checkpoint.Operation = op.ID
	}
	return nil
}

// isOutdone reports whether a copy that an earlier --backup made may lack the lost data, while the best route may have it.
func (j *job) isOutdone(ctx context.Context, op audit.Operation, copied resource.Ref, source *cloud.Recovery) (bool, error) {
	hasBetter := j.Backup == "" && source != nil && j.best.Restores() && source.Backup != "" && source.Backup != j.best.Backup
	if !hasBetter || j.MayLackData(*source) {
		return hasBetter, nil
	}
	if !j.IsDatabase() || op.Outcome != audit.Succeeded {
		return false, nil
	}
	held, err := j.Find(ctx, j.Ref.Under(copied))
	return held == nil, err
}

// lastCopy returns the restore or clone that an instance's data last came from, or nil.
func lastCopy(newestFirst []audit.Operation, live cloud.Resource) *audit.Operation {
	return state.Find(newestFirst, func(op audit.Operation) bool {
		copies := op.Method == restoreMethod || op.Method == cloneMethod && op.Time.Sub(live.CreateTime) < state.CallWindow
		return copies && live.CreateTime.Sub(op.Time) < state.CallWindow
	})
}

// sourceOf returns the source that op copied into the instance, or nil if that source does not suit this recovery.
func (j *job) sourceOf(ctx context.Context, op audit.Operation, copied resource.Ref) (*cloud.Recovery, error) {
	rows, err := j.History(ctx, copied, op.Time.Add(-state.CallWindow))
	if err != nil {
		return nil, err
	}
	// The list may give only the backup's number, where the audit entry has its name.
	reported := []string{op.Backup}
	for _, row := range rows {
		if row.ID == op.ID {
			reported = append(reported, row.Backup)
		}
	}
	reported = slices.DeleteFunc(reported, func(backup string) bool { return backup == "" })

	source, isOurs := &j.Loss.Recovery, false
	run := j.Checkpoint
	sameCall := run.Operation == op.ID || run.Operation == "" && op.Time.Sub(run.At).Abs() <= state.CallWindow
	if run.Target == copied && sameCall {
		// A checkpoint of format 1 has no source, but its clone was always of the best route.
		isOurs = run.Source != nil || op.Method == cloneMethod
		// This run may know more of a backup that the earlier one could not verify.
		if run.Source != nil && (!run.Source.Has(cloud.Unverified) || run.Source.Backup != source.Backup) {
			source = run.Source
		}
	}
	sameRoute := source.Restores() && (op.Method == cloneMethod) == (source.Route == cloud.PointInTime)
	switch {
	case !sameRoute || j.Backup != "" && j.Backup != source.Backup:
		return nil, nil
	case isOurs && j.Checkpoint.Operation == op.ID, slices.ContainsFunc(reported, func(backup string) bool { return isBackupOf(*source, backup) }):
		return source, nil
	case op.Method == cloneMethod:
		return j.cloneSource(ctx, op, copied, *source, isOurs)
	case isOurs && !slices.ContainsFunc(reported, func(backup string) bool { return isOtherBackup(*source, backup) }):
		return source, nil
	}
	return nil, nil
}

// logsLag is how much older than the best point in time a clone may be. An alert's first offer is made while the logs still catch up.
const logsLag = 15 * time.Minute

// cloneSource checks the clone's audit entry, since the operation does not name its source. isOurs is used only if no entry arrived.
func (j *job) cloneSource(ctx context.Context, op audit.Operation, copied resource.Ref, source cloud.Recovery, isOurs bool) (*cloud.Recovery, error) {
	roots, err := j.Roots(ctx)
	for _, root := range roots {
		if reported := root.Copied; root.Ref == copied && reported != nil && reported.At.Sub(op.Time).Abs() <= state.CallWindow {
			isOurs = reported.Source == j.Ref.Root() && j.isCloseEnough(reported.AsOf, source.RestoresTo)
			source.RestoresTo = reported.AsOf
		}
	}
	if err != nil || !isOurs {
		return nil, err
	}
	return &source, nil
}

// isCloseEnough reports whether a clone as of one time may stand for a clone as of the best time. A time that the user gave is exact.
func (j *job) isCloseEnough(asOf, best time.Time) bool {
	behind := best.Sub(asOf)
	if behind == 0 || j.Loss.Deleted == nil {
		return behind == 0
	}
	return behind > 0 && behind <= logsLag && !asOf.Before(j.Loss.Deleted.NotBefore)
}

// isBackupOf and isOtherBackup take a backup's full name, its REF or its number. Both return false if they cannot tell.
func isBackupOf(chosen cloud.Recovery, backup string) bool {
	return backup == chosen.Backup || path.Base(backup) == chosen.ChosenBackup().ID
}

func isOtherBackup(chosen cloud.Recovery, backup string) bool {
	return !isBackupOf(chosen, backup) && (backupName.MatchString(backup) || chosen.ChosenBackup().ID != "")
}
