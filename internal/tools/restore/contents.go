package restore

import (
	"cmp"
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
	return cloud.HoldsData(child.Kind) && child.Lineage.AbsentAt(j.Loss.ContentsAsOf())
}

// MayLackData reports whether a copy from this source may not have the lost data. Such a copy never counts as a recovery.
func (j *Job) MayLackData(source cloud.Recovery) bool {
	return source.Has(cloud.Unverified) || j.IsDatabase() && j.Loss.Lineage.AbsentAt(source.ContentsAsOf())
}

// InDoubt is MayLackData for the source that the plan restores.
func (p *Plan) InDoubt() bool { return p.job.MayLackData(p.job.Loss.Recovery) }

func (j *Job) warnOfMissingData() {
	if j.InDoubt() {
		j.warnOfDoubt()
		return
	}
	droppedFirst := j.Ref.IsRoot() && j.Loss.Deleted != nil && !j.Loss.Deleted.Deletion.FirstLoss.IsZero()
	if droppedFirst && !j.predatesDrops() {
		j.Warnf("That backup may lack the database that was dropped first. An alert on that drop stays open unless the copy is known to have it.")
	}
	for _, child := range j.Loss.Children {
		if j.lacks(child) {
			j.Warnf("%s, so it does not come back.", j.WhyAbsent(child.Ref, child.Deleted))
		}
	}
}

func (j *Job) warnOfDoubt() {
	why := j.WhyAbsent(j.Ref, j.Loss.Deleted)
	if j.Loss.Has(cloud.Unverified) {
		why = cmp.Or(j.WhyUnverified, fmt.Sprintf("An earlier run could not verify that %s is a backup of %s", j.Loss.Backup, j.Ref.Root()))
	}
	if j.IsDatabase() {
		j.Warnf("%s. So the copy lacks it, or may have another %s of that name: it is not imported, and the alert stays open.", why, j.Ref.Kind.Definition().Noun)
	} else {
		j.Warnf("%s. So the copy may not have the lost data: it takes the old name only if --as says so, it gets no replicas, and the alert stays open.", why)
	}
}

// WhyAbsent says why the source cannot have a lost generation.
func (j *Job) WhyAbsent(lost resource.Ref, deleted *state.Generation) string {
	at := j.Loss.ContentsAsOf()
	if at.Before(deleted.Deletion.Latest) {
		return fmt.Sprintf("%s was made after %s", lost, state.When(at))
	}
	return fmt.Sprintf("%s was deleted before %s", lost, state.When(at))
}
