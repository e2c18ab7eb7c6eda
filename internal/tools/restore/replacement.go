package restore

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// MayBeReplacement reports whether the lost root may have been only the empty replacement of an earlier one that is still to be recovered.
// It is not if an unfinished recovery of that one created it, or if it lived longer.
func (j *Job) MayBeReplacement() bool {
	lost, run := j.Loss.Deleted, j.Loss.Status.Recovering
	if !j.Ref.IsRoot() || lost == nil {
		return false
	}
	if run != nil && run.Target == j.Ref && lost.Began().Sub(run.At).Abs() <= state.CallWindow {
		return false
	}
	age := lost.Deletion.Latest.Sub(lost.Began())
	// An earlier root that was itself a recovery is as old as what it brought back.
	var inheritedAge time.Duration
	for _, g := range j.Loss.Status.Generations {
		if g.Deletion == nil || !g.Deletion.Latest.Before(lost.Deletion.Latest) {
			break
		}
		earlierAge := inheritedAge + g.Deletion.Latest.Sub(g.Began())
		if j.isStillToRecover(g.Deletion) && earlierAge > age {
			return true
		}
		inheritedAge = 0
		if g.Deletion.RecoveredAs == j.Ref.String() {
			inheritedAge = earlierAge
		}
	}
	return false
}
