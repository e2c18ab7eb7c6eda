package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// callWindow is how long after a run was noted an instance may appear, and still be taken for its work.
	callWindow = 10 * time.Minute
	// maxNames is how many names are tried for a new instance.
	maxNames = 9
)

// pickTarget finds a name that is free, or that an earlier run of this recovery has used.
func (j *job) pickTarget(ctx context.Context) error {
	noted := cmp.Or(j.way.Status.Recovering, &state.Recovering{})
	if !j.Ref.Kind.Definition().HoldsData {
		j.target, j.started = j.Ref, j.way.Live != nil
		switch {
		case j.started && (noted.Target != j.Ref || j.way.Live.CreateTime.After(noted.At.Add(callWindow))):
			return fmt.Errorf("%s exists again, and recover never writes over anything: holdfast explain shows the old one's configuration", j.Ref)
		case !j.Ref.IsRoot() && j.way.Root == nil:
			return fmt.Errorf("%s is gone or cannot be read, so nothing can be added to it: run holdfast recover %[1]s", j.Ref.Root())
		}
		return nil
	}
	usual := recovery.Target(j.Ref, j.way.Deleted.Deletion.Operation.Time)
	for n := 1; n <= maxNames; n++ {
		j.target = usual
		if n == 1 {
			j.target.Name = cmp.Or(j.As, noted.Target.Name, usual.Name)
		} else {
			j.target.Name = fmt.Sprintf("%s-%d", usual.Name[:min(len(usual.Name), 95-len(usual.Project))], n)
		}
		if err := j.target.Check(); err != nil {
			return fmt.Errorf("--as takes the new instance's name alone: %w", err)
		}
		live, err := j.Services[j.target.Kind].Get(ctx, j.target)
		if cloud.FaultOf(err) == cloud.NotFound {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot tell whether %s exists: %w", j.target, err)
		}
		j.started = noted.Target == j.target && !live.CreateTime.After(noted.At.Add(callWindow))
		if !j.started && j.As == "" && j.Backup == "" && j.target == usual {
			// Somebody may have run the alert's own command.
			if j.started, err = j.wasRestored(ctx, live); err != nil {
				return err
			}
		}
		switch {
		case j.started:
			return nil
		case j.As != "":
			return fmt.Errorf("%s exists, and a restore would overwrite it: give --as another name", j.target)
		}
	}
	return fmt.Errorf("%s and the names after it all exist: give --as another", usual)
}

// wasRestored reports whether a restore or a clone has made the instance since the deletion.
func (j *job) wasRestored(ctx context.Context, live cloud.Resource) (bool, error) {
	operations, err := j.Services[live.Ref.Kind].Operations(ctx, live.Ref)
	if err != nil {
		return false, fmt.Errorf("cannot tell how %s came to exist: %w", live.Ref, err)
	}
	return live.CreateTime.After(j.way.Deleted.Deletion.Operation.Time) && slices.ContainsFunc(operations, func(op audit.Operation) bool {
		return isCopy(op) && op.Time.Sub(live.CreateTime).Abs() < callWindow
	}), nil
}

func isCopy(op audit.Operation) bool { return op.Method == restoreMethod || op.Method == cloneMethod }
