package sqlrestore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// maxNames is how many names with -restored- are tried for a new instance.
const maxNames = 9

// pickTarget finds the instance that an earlier run of this recovery created, or else the names that are free.
func (j *job) pickTarget(ctx context.Context) error {
	if j.As != "" {
		if err := j.candidates()[0].Check(); err != nil {
			return fmt.Errorf("--as takes the new instance's name alone: %w", err)
		}
	}
	earlier := j.Checkpoint.Target
	for _, name := range j.candidates() {
		live, err := j.Services[name.Kind].Get(ctx, name)
		if cloud.FaultOf(err) == cloud.NotFound {
			j.names = append(j.names, name)
			givenEarlier := name == j.Checkpoint.Target && j.As == "" && !j.isNumbered(name)
			if name == j.Ref || givenEarlier {
				continue
			}
			break
		}
		if err != nil {
			return fmt.Errorf("cannot tell whether %s exists: %w", name, err)
		}
		if err := j.adopt(ctx, live); err != nil {
			return err
		}
		if j.Started {
			return j.warnOfOtherCopies(ctx, earlier)
		}
		if j.As != "" {
			return fmt.Errorf("%s exists, and a restore would overwrite it: give --as another name", name)
		}
	}
	if j.As == "" {
		// This run must not take a name that an earlier run was given with --as and never used.
		j.names = slices.DeleteFunc(j.names, func(name resource.Ref) bool { return name != j.Ref && !j.isNumbered(name) })
	}
	if len(j.names) == 0 {
		return fmt.Errorf("%s and the names after it all exist: give --as another", j.numbered()[0])
	}
	j.Into, j.Checkpoint.Users = j.names[0], nil
	if chosen := j.Loss.Recovery; chosen.Route == cloud.PointInTime && len(chosen.Backups) > 0 {
		j.fallback = &cloud.Recovery{Route: cloud.FromBackup, Backup: chosen.Backups[0].Name, RestoresTo: cmp.Or(chosen.Backups[0].Began, chosen.Backups[0].Time), Backups: chosen.Backups}
	}
	if j.As == "" {
		// Every earlier copy was among the candidates.
		return nil
	}
	return j.warnOfOtherCopies(ctx, earlier)
}

// warnOfOtherCopies warns of an earlier run's copy, and of the copy that the alert's gcloud command creates if someone runs it as well.
func (j *job) warnOfOtherCopies(ctx context.Context, earlier resource.Ref) error {
	for _, name := range slices.Compact([]resource.Ref{earlier, j.numbered()[0]}) {
		inUse := j.Loss.Deleted != nil && j.Loss.Deleted.Deletion.RecoveredAs == name.String()
		if name == (resource.Ref{}) || name == j.Into || inUse {
			continue
		}
		live, err := j.Find(ctx, name)
		if err != nil {
			return err
		}
		if live != nil {
			j.Warnf("%s exists too, and may be another copy with the lost one's last settings. It is left as it is, for you to check and delete.", name)
		}
	}
	return nil
}

// candidates returns the names to check for an earlier copy, and to try for a new one.
func (j *job) candidates() (names []resource.Ref) {
	if named := j.Ref.Root(); j.As != "" {
		named.Name = j.As
		return []resource.Ref{named}
	}
	if j.mayTakeOldName() {
		names = append(names, j.Ref)
	}
	names = append(names, j.numbered()...)
	if noted := j.Checkpoint.Target; noted != (resource.Ref{}) && !slices.Contains(names, noted) {
		names = slices.Insert(names, 0, noted)
	}
	return names
}

// mayTakeOldName reports whether clients may reconnect to the copy without anyone's say.
func (j *job) mayTakeOldName() bool {
	return j.Ref.IsRoot() && j.To.IsZero() && !j.InDoubt() && !j.MayBeReplacement()
}

// numbered returns the name in the alert's command, and then that name with each number from 2 to maxNames added.
func (j *job) numbered() []resource.Ref {
	names := slices.Repeat([]resource.Ref{recovery.Target(j.Ref, j.LostAt())}, maxNames)
	stem := names[0].Name[:min(len(names[0].Name), 95-len(names[0].Project))]
	for i := 1; i < maxNames; i++ {
		names[i].Name = fmt.Sprintf("%s-%d", stem, i+1)
	}
	return names
}

func (j *job) isNumbered(name resource.Ref) bool { return slices.Contains(j.numbered(), name) }
