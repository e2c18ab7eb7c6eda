package restore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// ExplainRoute describes the route and its caveats, once Into is chosen.
func (j *Job) ExplainRoute() error {
	j.DescribeRoute()
	j.Warnings = append(j.Warnings, notify.Caveats(j.Lost(), j.Loss.Recovery)...)
	j.warnOfOtherLosses()
	if j.Loss.Route == "" {
		return fmt.Errorf("cannot tell what is left of %s: %s", j.Ref, j.Loss.Error)
	}
	return nil
}

// checkRoute refuses a route that a failed read leaves in doubt, since clients would reconnect to what it restores, and the alert would close.
func (j *Job) checkRoute() error {
	chosen := j.Loss.Recovery
	if chosen.Unread == "" {
		return nil
	}
	advice := "Run this again once that has passed"
	// Without the operations, the backup may be from after a database was dropped.
	if chosen.Backup != "" && j.To.IsZero() && !chosen.Has(cloud.OperationsUnread) {
		advice += fmt.Sprintf(" or, to settle for its backup of %s, run: %s", state.When(chosen.RestoresTo), j.CommandFor(j.As, chosen.Backup, j.Via))
	}
	return fmt.Errorf("cannot tell which route loses the least of %s: %s. %s", j.Ref, strings.TrimSuffix(chosen.Unread, "."), advice)
}

// DescribeRoute brings the plan up to date with the source and the target.
func (j *Job) DescribeRoute() {
	chosen := &j.Loss.Recovery
	chosen.Target, chosen.Caveats = j.Into.String(), slices.DeleteFunc(chosen.Caveats, func(c cloud.Caveat) bool { return c == cloud.TargetExists })
	j.Route, j.RestoresTo, j.Until = chosen.Route, chosen.RestoresTo, chosen.Until
	switch {
	case chosen.Route == cloud.FromBackup && chosen.RestoresTo.IsZero():
		j.Summary = "It is restored from " + cmp.Or(chosen.Backup, "a backup") + ". Holdfast has not checked what that holds."
	case chosen.Route == cloud.FromBackup && chosen.ChosenBackup().Name == "":
		j.Summary = fmt.Sprintf("It is restored from %s, with the data as of %s.", chosen.Backup, state.When(chosen.RestoresTo))
	case !j.To.IsZero():
		j.Summary = notify.EarlierDataSentence(j.Lost(), j.To, *chosen)
	default:
		j.Summary = notify.RecoverySentence(j.Lost(), j.LostAt(), *chosen)
	}
	if chosen.Restores() || chosen.Route == cloud.Rebuild {
		j.Target = chosen.Target
	}
}

func (j *Job) warnOfOtherLosses() {
	for _, other := range j.Loss.Status.Generations {
		r := other.Deletion
		isOther := r != nil && j.Loss.Deleted != nil && r != j.Loss.Deleted.Deletion
		if isOther && r.OwesAlert() && r.Alert != "" && !slices.Contains(j.Incident, r.Alert) {
			j.Warnf("Another of this name was deleted at %s. For that one, run: %s", state.When(r.Operation.Time), notify.Lost{Ref: j.Ref}.Recover("--alert", r.Alert))
		}
	}
}
