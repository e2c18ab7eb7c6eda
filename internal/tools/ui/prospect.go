package ui

import (
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// outlook is whether a loss can be undone, the worst first.
type outlook int

const (
	lost outlook = iota
	backupGone
	undecided
	restorable
	noData
	tidied
	// dismissed is closed by a person, which says nothing of whether it came back.
	dismissed
	closed
)

func (o outlook) String() string {
	return [...]string{"lost", "backup lost", "recovery not known", "can be restored", "no data lost", "tidied up", "closed by hand", "resolved"}[o]
}

// Tone says how much attention the outlook needs.
func (o outlook) Tone() tone { return [...]tone{grave, grave, warn, good, calm, calm, warn, calm}[o] }

func (o outlook) isOpen() bool { return o < dismissed }

// CanWait reports whether the lack of a deadline means that there is no hurry.
func (o outlook) CanWait() bool { return o == restorable }

// prospect is an outlook, how to recover or why that cannot be done, and until when.
type prospect struct {
	Outlook outlook
	How     string
	until   time.Time
}

// prospect describes the recovery of a resource that was deleted at the given time, which is zero if it was overwritten.
func (r records) prospect(kind resource.Kind, recovery *cloud.Recovery, deleted time.Time) prospect {
	switch {
	case cloud.IsBackup(kind):
		return prospect{Outlook: backupGone, How: "A deleted backup cannot be restored."}
	case !r.live():
		return prospect{Outlook: undecided, How: "A log does not say which backups are left."}
	case recovery == nil:
		return prospect{Outlook: undecided, How: "No recovery has been chosen yet."}
	case recovery.Route == "":
		return prospect{Outlook: undecided, How: "Its backups could not be read: " + recovery.Error}
	case recovery.Route == cloud.Vault:
		return prospect{Outlook: undecided, How: "Its backups are in a Backup and DR vault, which Holdfast does not read."}
	case kind.IsWatchOnly() && recovery.Route != cloud.NoRoute:
		return prospect{Outlook: undecided, How: "Holdfast only watches it, so bring it back by hand. " + kind.Definition().NotRebuilt}
	case recovery.Route == cloud.Rebuild:
		return prospect{Outlook: restorable, How: "Rebuild it from its last configuration. " + kind.Definition().NotRebuilt}
	case recovery.Has(cloud.Replica):
		return prospect{Outlook: noData, How: "It was a replica. Create it again from its primary."}
	case recovery.Has(cloud.External):
		return prospect{Outlook: noData, How: "It stood for an external server, which still has the data."}
	case recovery.Has(cloud.NothingNewer):
		return prospect{Outlook: lost, How: "No backup is newer than the one that was restored."}
	case !recovery.Restores():
		return r.whyLost(kind, recovery)
	case !recovery.Ends.IsZero() && !r.now.Before(recovery.Ends):
		return prospect{Outlook: lost, How: "Its last backup expired at about " + minute(recovery.Ends) + "."}
	}
	return prospect{restorable, howToRestore(recovery, deleted), recovery.Until}
}

func (r records) whyLost(kind resource.Kind, recovery *cloud.Recovery) prospect {
	switch {
	case recovery.Blocker != nil:
		return prospect{Outlook: lost, How: "The key of its backups has been destroyed."}
	case !cloud.HoldsData(kind):
		return prospect{Outlook: lost, How: "Holdfast never read its configuration."}
	case recovery.Deadline.After(r.now):
		return prospect{lost, "No backup is left. Google's Customer Care may be able to help, if asked before the deadline.", recovery.Deadline}
	}
	return prospect{Outlook: lost, How: "No backup is left."}
}

func howToRestore(recovery *cloud.Recovery, deleted time.Time) string {
	how := []string{"From the backup of " + minute(recovery.RestoresTo) + "."}
	switch recovery.Route {
	case cloud.FinalBackup:
		how[0] = "From its final backup, with every write."
	case cloud.PointInTime:
		how[0] = "By point-in-time recovery, to " + moment(recovery.RestoresTo) + "."
	}
	if gap := deleted.Sub(recovery.RestoresTo); recovery.Route != cloud.FinalBackup && gap > 2*time.Second {
		how = append(how, "That lacks the last "+interval(gap)+" of writes.")
	}
	if recovery.Blocked() {
		how = append(how, "Its key must be made usable first.")
	}
	if recovery.Has(cloud.TargetExists) {
		how = append(how, recovery.Target+" exists already.")
	}
	return strings.Join(how, " ")
}

func (r records) dependencyProspect(dependency *state.Dependency) prospect {
	words := cloud.Condition{Need: dependency.Need, State: dependency.State}.Words()
	passed := r.live() && !dependency.Deadline.IsZero() && !r.now.Before(dependency.Deadline)
	switch {
	case passed, words.Command == "" && words.Gone != "":
		return prospect{Outlook: lost, How: words.Gone}
	case words.Command == "":
		return prospect{undecided, "The cause of the suspension is not known.", dependency.Deadline}
	}
	return prospect{restorable, "The change can still be undone.", dependency.Deadline}
}
