package restore

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/state"
)

// predict describes what could be recovered if the resource, which still exists, were deleted now.
func (j *Job) predict(ctx context.Context, now time.Time) error {
	loss, lost := j.Loss, j.lostDependencies(ctx)
	if len(lost) > 0 && j.holdsData() {
		if left := recovery.IfDeleted(*loss.Root, cloud.RetainedBackups{}, now, lost...); left.Blocker != nil {
			j.Route, j.Summary = left.Route, left.Blocker.Words().Event+". "+left.Blocker.Words().Gone
			return nil
		}
	}
	for _, c := range lost {
		j.AddManualStep(c.Words().Event+", and nothing can be restored until that is undone.", c.Words().Command)
	}
	if loss.Route == "" {
		return fmt.Errorf("cannot tell what would be left of %s: %s", j.Ref, loss.Error)
	}
	j.Route, j.RestoresTo = loss.Route, loss.RestoresTo
	j.Summary = "If it were deleted now, " + map[cloud.Route]string{
		cloud.FinalBackup: "a final backup would keep everything.",
		cloud.PointInTime: "a clone could bring back all but the last few minutes.",
		cloud.FromBackup:  fmt.Sprintf("a backup would bring back its data as of %s, and nothing later.", state.When(loss.RestoresTo)),
		cloud.Vault:       "the backups in its Backup and DR vault would be left. Holdfast does not read them.",
		cloud.Rebuild:     "it could be built again from its configuration. " + j.Ref.Kind.Definition().NotRebuilt,
		cloud.NoRoute:     "nothing would be left of it.",
	}[loss.Route]
	switch kept := loss.Root.Retention; {
	case loss.Has(cloud.Replica):
		j.Summary = "It is a replica, with no data of its own, and could be created again from its primary."
	case loss.Has(cloud.External):
		j.Summary = "It only stands for an external server, and has no data of its own."
	case loss.Route == cloud.NoRoute && j.Ref.IsRoot():
		words, command := cloud.BackupsOf(j.Ref.Kind).Remedy(j.Ref, kept)
		j.AddManualStep(words, command)
	case loss.Route == cloud.NoRoute:
		j.AddManualStep("Take a backup, and see that daily backups and point-in-time recovery are on.", cloud.BackupsOf(j.Ref.Kind).BackUpCommand(j.Ref.Root()))
	case loss.Route == cloud.FinalBackup && !kept.Retained:
		cure, _ := cloud.BackupsOf(j.Ref.Kind).Remedy(j.Ref, kept)
		j.Warnf("A final backup lacks any database that is dropped first, as Terraform does. %s", cure)
	}
	if j.Ref.Kind.IsWatchOnly() {
		j.Warnf("Holdfast only watches it, so you would have to bring it back by hand.")
	}
	if loss.Root.Suspension != nil {
		j.Warnf("Google says %s. Nothing can be restored until that ends: holdfast alerts --open has the deadline.", loss.Root.Suspension.Reason)
	}
	if loss.Deleted != nil {
		j.Deleting, j.Deleted = true, true
		j.Summary = strings.Replace(j.Summary, "If it were deleted now,", "It is still being deleted. By its settings,", 1)
		j.ByHand = j.ByHand[:0]
	} else if earlier := loss.Status.LastDeleted(); earlier != nil && earlier.Deletion.RecoveredAs == "" {
		j.Warnf("An earlier one of this name was deleted %s ago, at %s. For that one, pass --deleted.",
			now.Sub(earlier.Deletion.Operation.Time).Round(time.Minute), state.When(earlier.Deletion.Operation.Time))
	} else if earlier != nil && earlier.Deletion.RecoveredAs != j.Ref.String() {
		j.Warnf("An earlier one of this name was recovered as %s. For that one, pass --deleted.", earlier.Deletion.RecoveredAs)
	}
	return nil
}
