package restore

import (
	"context"
	"fmt"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// PlanRebuild begins the plan for a resource that is rebuilt from its configuration, under its old name.
// It reports false if that configuration is not known.
func (j *Job) PlanRebuild(ctx context.Context) (possible bool, _ error) {
	if err := j.checkOldName(ctx); err != nil {
		return false, err
	}
	if err := j.ExplainRoute(); err != nil || j.Loss.Route != cloud.Rebuild {
		return false, err
	}
	return true, j.FindLastGood(ctx)
}

// checkOldName fails if the name is in use, unless an earlier run of this recovery created the resource that has the name.
func (j *Job) checkOldName(ctx context.Context) (err error) {
	j.Into = j.Ref
	if !j.Ref.IsRoot() && j.Loss.Root == nil {
		return fmt.Errorf("%s is gone or cannot be read, so nothing can be added to it: run holdfast recover %[1]s", j.Ref.Root())
	}
	if j.Loss.Live == nil {
		return nil
	}
	j.Started, err = j.WasCreated(ctx, j.Ref, j.Checkpoint.At)
	if err == nil && !j.Started {
		err = fmt.Errorf("%s exists again, and recover never writes over anything: holdfast explain shows the old one's configuration%s",
			j.Ref, j.leaveToPerson(j.Loss.Deleted.Deletion.Alert))
	}
	return err
}
