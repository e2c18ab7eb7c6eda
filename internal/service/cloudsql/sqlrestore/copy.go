package sqlrestore

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// makeCopy tries each free name and then, if Google refuses a clone, the best backup.
func (j *job) makeCopy(ctx context.Context) (err error) {
	for {
		for _, name := range j.names {
			j.Into = name
			j.DescribeRoute()
			write := j.copyCall()
			j.Steps[0].Request, j.Steps[0].What = &write.Call, j.copyDescription()
			refusal := err
			err = j.Create(ctx, write)
			refused := restore.IsNotMade(err)
			if refusal != nil && !refused {
				j.Warnf("It went to %s, after a first attempt failed: %v.", name, refusal)
			}
			switch {
			case !refused && cloud.FaultOf(err) == cloud.Refused && j.fallback != nil:
				return fmt.Errorf("%w. Run this again for another clone or, to restore a backup instead: %s", err, j.CommandFor(j.As, j.fallback.Backup, j.Via))
			case !refused:
				return err
			}
		}
		// A lack of permission is no reason to give up the writes since the backup.
		if j.fallback == nil || cloud.FaultOf(err) != cloud.Refused {
			return err
		}
		j.Loss.Recovery, j.fallback = *j.fallback, nil
	}
}

const (
	restoreMethod = "instances.restoreBackup"
	cloneMethod   = "instances.clone"
)

func (j *job) addCopy() {
	j.AddCreation(j.copyDescription(), j.copyCall(), j.makeCopy)
	if j.Started {
		return
	}
	// A pasted gcloud command does not check that the name is free, so it never uses the old name.
	if pasted := j.Loss.Recovery; j.names[len(j.names)-1] != j.Ref {
		pasted.Target = j.names[len(j.names)-1].String()
		j.Steps[0].Command = cloud.BackupsOf(j.Ref.Kind).RestoreCommand(j.Ref, pasted)
	}
	switch {
	case j.Into == j.Ref:
		j.Warnf("It takes its old name, so clients that connect by that name will reconnect at once. For another name, recover it by its REF with --as.")
	case j.As != "":
	case j.mayTakeOldName():
		j.Warnf("Another instance has its old name now, and is left as it is.")
	case j.MayBeReplacement():
		j.Warnf("It may be only a replacement for an earlier instance that has not been recovered, so it takes the old name only if --as says so.")
	}
	if j.fallback != nil {
		j.Warnf("If Google refuses the clone, the backup of %s is restored instead.", state.When(j.fallback.RestoresTo))
	}
}

func (j *job) copyDescription() string {
	if j.Loss.Route == cloud.PointInTime {
		return fmt.Sprintf("Clone %s as of %s to the new instance %s.", j.Ref.Root(), state.When(j.Loss.RestoresTo), j.Into)
	}
	return "Restore the backup to the new instance " + j.Into.String() + "."
}

// copyCall returns the call that creates the target from the route's source.
func (j *job) copyCall() cloud.Write {
	chosen := j.Loss.Recovery
	if chosen.Route != cloud.PointInTime {
		return RestoreCall(j.Into, chosen.Backup, j.overrides())
	}
	clone := map[string]any{"destinationInstanceName": j.Into.Name, "pointInTime": chosen.RestoresTo.Format(time.RFC3339)}
	if !chosen.SourceDeleted.IsZero() {
		clone["sourceInstanceDeletionTime"] = chosen.SourceDeleted.Format(time.RFC3339Nano)
	}
	return cloud.Write{Ref: j.Ref.Root(), Call: diff.Call{Method: cloneMethod, Body: map[string]any{"cloneContext": clone}, Paths: []string{}}}
}

// RestoreCall returns the call that restores a backup to the new instance into.
func RestoreCall(into resource.Ref, backup string, overrides map[string]any) cloud.Write {
	field := "backup"
	if isInVault(backup) {
		field = "backupdrBackup"
	}
	body := map[string]any{field: backup, "restoreInstanceSettings": overrides}
	return cloud.Write{Ref: into, Call: diff.Call{Method: restoreMethod, Body: body, Paths: []string{}}}
}

// overrides keeps a restored instance from starting with a public exposure. Google's guide sends it even when empty, to ask for a new instance.
func (j *job) overrides() map[string]any {
	overrides := map[string]any{}
	for _, change := range j.Reverted {
		if change.Path == connectivity+"authorizedNetworks" && (change.Resource == "" || j.IsDatabase()) {
			schema.Set(overrides, diff.Keys(change.Path), j.Into.DiffTarget().NetworksOnlyIn(change.Path, change.Before, nil))
			// With any setting given, the tier is no longer taken from the backup.
			schema.Set(overrides, []string{"settings", "tier"}, schema.Get(j.Configs[j.Ref.Root()], "settings.tier"))
		}
	}
	return overrides
}
