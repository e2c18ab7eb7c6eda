package restore

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/forecast"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// predatesDrops reports whether the source is one that the choice of recovery found to be older than the first loss.
func (j *Job) predatesDrops() bool {
	return j.Loss.Route == cloud.PointInTime || j.Loss.ChosenBackup().Name != ""
}

// lacks reports whether a child that holds data is known not to be in the source.
func (j *Job) lacks(child forecast.Child) bool {
	return cloud.HoldsData(child.Kind) && child.Lineage.AbsentAt(j.Loss.RestoresTo)
}

// mayHaveAnother reports whether the source may have another database under a child's name.
func (j *Job) mayHaveAnother(child forecast.Child) bool {
	return cloud.HoldsData(child.Kind) && child.Lineage.MayBeAnother(j.Loss.RestoresTo)
}

// MayRestoreAnother is mayHaveAnother for the lost database itself.
func (j *Job) MayRestoreAnother() bool {
	return j.IsDatabase() && j.Loss.Lineage.MayBeAnother(j.Loss.RestoresTo)
}

func (j *Job) warnOfMissingDatabases() {
	droppedFirst := j.Ref.IsRoot() && j.Loss.Deleted != nil && !j.Loss.Deleted.Deletion.FirstLoss.IsZero()
	if droppedFirst && !j.predatesDrops() {
		j.Warnf("That backup may lack the database that was dropped first. An alert on that drop stays open unless the copy is known to have it.")
	}
	for _, child := range j.Loss.Children {
		if j.lacks(child) {
			j.Warnf("%s, so it does not come back.", j.whyInDoubt(child.Ref, child.Deleted))
		}
	}
	if j.MayRestoreAnother() {
		j.Warnf("%s. So the copy may have another %s of that name: it is not imported, and the alert stays open.",
			j.whyInDoubt(j.Ref, j.Loss.Deleted), j.Ref.Kind.Definition().Noun)
	}
}

// whyInDoubt says why a database under the lost one's name, in the source, may not be the lost one.
func (j *Job) whyInDoubt(lost resource.Ref, deleted *state.Generation) string {
	switch at := j.Loss.RestoresTo; {
	case at.IsZero():
		return fmt.Sprintf("Holdfast cannot tell when that backup was taken, and another database has had the name %s", lost.Name)
	case at.Before(deleted.Deletion.Latest):
		return fmt.Sprintf("%s was made after %s", lost, state.When(at))
	default:
		return fmt.Sprintf("%s was dropped before %s", lost, state.When(at))
	}
}
