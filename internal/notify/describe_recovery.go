package notify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Worded returns the way back for a resource with its Command and Note.
func Worded(lost resource.Ref, deleted time.Time, way *cloud.Recovery) *cloud.Recovery {
	if way == nil {
		return way
	}
	worded := *way
	worded.Note = strings.Join(append([]string{RouteSentence(lost, deleted, worded)}, Caveats(lost, worded)...), " ")
	if !way.Has(cloud.TargetExists) {
		worded.Command = RestoreCommand(lost, worded)
	}
	return &worded
}

// RestoreCommand is the gcloud command that takes the route or, for a vault, lists its backups. It is empty if there is none.
func RestoreCommand(lost resource.Ref, way cloud.Recovery) string {
	source, target := lost.Root().Name, path.Base(way.Target)
	var args []string
	switch way.Route {
	case cloud.FinalBackup, cloud.FromBackup:
		args = []string{"sql", "backups", "restore", way.Backup, "--restore-instance=" + target}
	case cloud.PointInTime:
		args = []string{"sql", "instances", "clone", source, target, "--point-in-time=" + way.RestoresTo.Format(time.RFC3339)}
		if !way.SourceDeleted.IsZero() {
			args = append(args, "--source-instance-deletion-time="+way.SourceDeleted.Format(time.RFC3339Nano))
		}
	case cloud.Vault:
		args = []string{"backup-dr", "backups", "list", "--format=table(name,consistencyTime)",
			"--filter=cloudSqlInstanceBackupProperties.sourceInstance~/instances/" + source + "$"}
	default:
		return ""
	}
	return "gcloud " + shellescape.QuoteCommand(append(args, "--project="+lost.Project))
}

// RouteSentence says what comes back from a deletion at the given time, and what is lost.
func RouteSentence(lost resource.Ref, deleted time.Time, way cloud.Recovery) string {
	root := lost.Root()
	loses := fmt.Sprintf("as of %s. What was written in the %s from then until the deletion is lost.", state.When(way.RestoresTo), span(deleted.Sub(way.RestoresTo)))
	if way.Has(cloud.Untimed) {
		loses = fmt.Sprintf("as of %s. What was written from then until the deletion is lost: %s at most.", state.When(way.RestoresTo), span(deleted.Sub(way.RestoresTo)))
	} else if deleted.Sub(way.RestoresTo) <= 2*time.Second {
		loses = fmt.Sprintf("as of %s, just before the deletion.", state.When(way.RestoresTo))
	}
	switch way.Route {
	case "":
		return "What is left of it cannot be told yet: " + way.Error + "."
	case cloud.FinalBackup:
		return "The way back is its final backup, " + backupName(root, way, way.Backup) + ", and no write is lost."
	case cloud.FromBackup:
		return "The way back is the backup " + backupName(root, way, way.Backup) + ", with the data " + loses
	case cloud.PointInTime:
		return "The way back is a clone " + loses
	case cloud.Vault:
		if lost.Name == "" {
			return "Its instance's backups are in a Backup and DR vault, which Holdfast does not read."
		}
		return fmt.Sprintf("Its backups are in a Backup and DR vault, which Holdfast does not read. List them in the vault's project, "+
			"and give the newest from before %s to %s.", state.When(cmp.Or(way.FirstLoss, deleted)), command("recover", lost.String(), "--run", "--backup", "NAME"))
	case cloud.Rebuild:
		return "It can be built again from its last configuration. " + NotRebuilt(lost)
	}
	switch {
	case way.Has(cloud.Replica):
		return "It was a replica, with no data of its own. Create it again from its primary."
	case !lost.Kind.Definition().HoldsData:
		return "Holdfast never read its configuration, so cannot build it again. Cloud Asset Inventory keeps one for 35 days."
	}
	return "There is no way back: no backup or log that holds what was lost is left."
}

// NotRebuilt says what a rebuilt resource lacks.
func NotRebuilt(lost resource.Ref) string {
	switch {
	case lost.Kind.Definition().Account:
		return "Its grants must be made anew, and its password too unless its document names a secret."
	case lost.IsRoot():
		return "Its workloads must be deployed again, or restored from Backup for GKE; check Compute Engine for its persistent disks."
	}
	return "Its boot disks and local SSDs are gone; pods that have a controller will be scheduled on the new nodes."
}

// Caveats are what to know before relying on the way back, a sentence or two each.
func Caveats(lost resource.Ref, way cloud.Recovery) (sentences []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			sentences = append(sentences, fmt.Sprintf(format, args...))
		}
	}
	add(!way.FirstLoss.IsZero(), "A database was dropped first, at %s, so nothing later holds everything.", state.When(way.FirstLoss))
	add(way.Lacking != "", "The newer backup lacks it, and has the other databases' later writes: %s.",
		command("recover", lost.String(), "--run", "--backup", way.Lacking))
	add(way.Has(cloud.Ending), "The last way back ends at about %s.", state.When(way.Ends))
	add(!way.Has(cloud.Ending) && !way.Until.IsZero(), "This one lasts until about %s.", state.When(way.Until))
	add(way.Has(cloud.TargetExists), "%s exists now, and a restore to it would overwrite it.", way.Target)
	add(way.Has(cloud.TargetExists) && lost.Name != "", "If it is this recovery, %s finishes that.", command("recover", lost.String(), "--run"))
	add(way.Has(cloud.OtherInstance), "The backups that are left under this name are another instance's.")
	add(way.Has(cloud.MayPredate), "Holdfast did not see the database until later, so check that it is there.")
	add(way.Has(cloud.Untimed) && way.Restores(), "Nothing tells exactly when it was dropped, so check that it is there.")
	add(way.Has(cloud.Untimed) && way.Route == cloud.NoRoute, "Nothing tells exactly when it was dropped, so a later backup may hold it after all.")
	add(way.Has(cloud.BackupsUnread), "Not every backup could be listed, so there may be a newer one.")
	add(way.Has(cloud.LogsUnread), "Its logs could not be asked about, so point-in-time recovery may lose less.")
	add(way.Has(cloud.OperationsUnread) && lost.IsRoot(), "Its operations could not be listed, so a database may have been dropped first.")
	add(way.Has(cloud.OperationsUnread) && !lost.IsRoot(), "Its instance's operations could not be listed, and may yet tell.")
	return sentences
}

// Cure says how to give an instance a way back, in words and as a command.
func Cure(instance resource.Ref, kept *cloud.Retention) (words, gcloud string) {
	args := []string{"sql", "instances", "patch", instance.Name, "--project=" + instance.Project, "--retain-backups-on-delete"}
	switch {
	case kept.Daily == 0:
		args = append(args, "--backup-start-time=03:00")
	case kept.Retained:
		return "Its backups would outlive it, and none has succeeded yet. Take one.", BackUpCommand(instance)
	}
	return cure, "gcloud " + shellescape.QuoteCommand(args)
}

const cure = "To leave a way back, set settings.finalBackupConfig.enabled, or settings.retainBackupsOnDelete with daily backups. " +
	"With point-in-time recovery as well, the second also undoes a teardown that drops the databases first."

// BackUpCommand takes a backup now.
func BackUpCommand(instance resource.Ref) string {
	return "gcloud sql backups create --project=" + shellescape.Quote(instance.Project) + " --instance=" + shellescape.Quote(instance.Name)
}

// backupName is a backup's REF, by which its deletion would be told.
func backupName(root resource.Ref, way cloud.Recovery, name string) string {
	i := slices.IndexFunc(way.Backups, func(b cloud.Backup) bool { return b.Name == name })
	if i < 0 || way.Backups[i].ID == "" {
		return name
	}
	return root.Backup(way.Backups[i].ID).String()
}

// recovery adds the way back to a deletion's alert.
func (t *text) recovery(deleted time.Time, way *cloud.Recovery) {
	t.detail("%s", RouteSentence(t.Ref, deleted, *way))
	t.Details = append(t.Details, Caveats(t.Ref, *way)...)
	if way.Has(cloud.Ending) {
		t.Summary += "; the last way back ends at about " + state.When(way.Ends)
	}
	switch {
	case !way.Restores() || way.Has(cloud.TargetExists):
	case t.Name == "":
		t.detail("The command makes the new instance %s, with every database as it was then.", way.Target)
	default:
		t.detail("The command makes the new instance %s. %s does that too, and also puts back its settings and documents.",
			way.Target, command("recover", t.String(), "--run"))
	}
	if !way.Deadline.IsZero() && way.Route != cloud.FinalBackup {
		t.detail("Google's Customer Care may be able to recover the instance itself, if asked before %s.", state.When(way.Deadline))
	}
	t.Command = cmp.Or(way.Command, t.Command)
}
