package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// DescribeRecovery returns a copy of a resource's recovery with its Command and Note filled in.
func DescribeRecovery(lost Lost, deleted time.Time, recovery *cloud.Recovery) *cloud.Recovery {
	if recovery == nil {
		return recovery
	}
	return withInstructions(lost, RecoverySentence(lost, deleted, *recovery), *recovery)
}

func withInstructions(lost Lost, sentence string, recovery cloud.Recovery) *cloud.Recovery {
	recovery.Note = strings.Join(append([]string{sentence}, Caveats(lost, recovery)...), " ")
	if commands := cloud.BackupsOf(lost.Kind); commands != nil && !recovery.Has(cloud.TargetExists) {
		recovery.Command = commands.RestoreCommand(lost.Ref, recovery)
	}
	if recovery.Blocked() && recovery.Command != "" {
		recovery.Command = recovery.Blocker.Words().Command + " && " + recovery.Command
	}
	return &recovery
}

// Lost is a resource to recover, with the flags that tell holdfast recover which of its losses is meant.
type Lost struct {
	resource.Ref
	Flags []string
}

// Recover returns the command that recovers the resource.
func (l Lost) Recover(flags ...string) string {
	return command(slices.Concat([]string{"recover", l.String()}, l.Flags, flags)...)
}

// adder returns s.Add for sentences that have the nouns of the lost resource's service.
func (l Lost) adder(s *humantext.Sentences) func(applies bool, format string, args ...any) {
	return func(applies bool, format string, args ...any) { s.Add(applies, withNouns(l.Kind, format), args...) }
}

// EarlierDataSentence says how near to the given time a live instance's data can be restored.
func EarlierDataSentence(lost Lost, at time.Time, recovery cloud.Recovery) string {
	switch recovery.Route {
	case cloud.PointInTime, cloud.FromBackup:
		sentence := restoresTo(recovery) + "."
		if gap := at.Sub(recovery.RestoresTo); gap > 2*time.Second {
			sentence += fmt.Sprintf(" The %s of writes from then until %s cannot be restored.", span(gap), state.When(at))
		}
		return sentence
	case cloud.NoRoute:
		return "The data cannot be restored: no backup or log from before " + state.When(at) + " is left."
	}
	return RecoverySentence(lost, at, recovery)
}

// restoresTo names a backup as its restore command does.
func restoresTo(recovery cloud.Recovery) string {
	if recovery.Route == cloud.PointInTime {
		return "Point-in-time recovery can restore the data as of " + state.When(recovery.RestoresTo)
	}
	return "The backup " + recovery.Backup + " has the data as of " + state.When(recovery.RestoresTo)
}

// RecoverySentence says which recovery method applies to a deletion at the given time, and what data is lost.
func RecoverySentence(lost Lost, deleted time.Time, recovery cloud.Recovery) string {
	switch recovery.Route {
	case "":
		return "It is not known yet what can be restored: " + recovery.Error + "."
	case cloud.FinalBackup:
		if recovery.Has(cloud.PerhapsDropped) {
			return "Its " + lost.Kind.RootNoun() + "'s final backup, " + recovery.Backup + ", has all its data, unless it was dropped first."
		}
		return "Its final backup, " + recovery.Backup + ", has all its data."
	case cloud.FromBackup, cloud.PointInTime:
		return restoresTo(recovery) + lostWrites(deleted.Sub(recovery.RestoresTo), recovery)
	case cloud.Vault:
		if lost.Name == "" {
			return "Its " + lost.Kind.RootNoun() + "'s backups are in a Backup and DR vault, which Holdfast does not read."
		}
		return fmt.Sprintf("Its backups are in a Backup and DR vault, which Holdfast does not read. List them in the vault's project, "+
			"and give the newest from before %s to %s.", state.When(cmp.Or(recovery.FirstLoss, deleted)), lost.Recover("--run", "--backup", "NAME"))
	case cloud.Rebuild:
		return "It can be created again from its last configuration. " + lost.Ref.Kind.Definition().NotRebuilt
	}
	switch {
	case recovery.Has(cloud.Replica):
		return "It was a replica, with no data of its own. Create it again from its primary."
	case recovery.Has(cloud.External):
		return "It only stood for an external server, which still has the data. Create it again if a replica must follow that server."
	case recovery.Blocker != nil:
		return "It cannot be restored: the key that encrypted its backups has been destroyed."
	case !cloud.HoldsData(lost.Kind):
		return "Holdfast cannot create it again, because it never read its configuration. Cloud Asset Inventory keeps that for 35 days."
	}
	return "It cannot be restored: no backup or log with the lost data is left."
}

func lostWrites(gap time.Duration, recovery cloud.Recovery) string {
	switch {
	case recovery.Has(cloud.Untimed):
		return ". The writes from then until the deletion are lost: " + span(gap) + " at most."
	case gap <= 2*time.Second:
		return ", just before the deletion."
	}
	return ". The last " + span(gap) + " of writes are lost."
}

// Caveats returns what to know before relying on the recovery, a sentence or two each.
func Caveats(lost Lost, recovery cloud.Recovery) []string {
	return append(conditions(lost, recovery), explanations(lost, recovery)...)
}

// conditions are the caveats that decide whether the recovery works, and until when.
func conditions(lost Lost, recovery cloud.Recovery) (s humantext.Sentences) {
	add := lost.adder(&s)
	if recovery.Blocker != nil {
		s = append(s, blockerSentence(recovery))
	}
	add(recovery.Has(cloud.NothingNewer), "That is the very backup that was restored. Nothing newer is left, so a copy would gain nothing.")
	add(recovery.Has(cloud.ExpiresSoon), "The last chance to restore it ends at about %s.", state.When(recovery.Ends))
	add(!recovery.Has(cloud.ExpiresSoon) && !recovery.Until.IsZero(), "This recovery expires at about %s.", state.When(recovery.Until))
	add(recovery.Has(cloud.TargetExists), "%s exists now, and a restore to it would overwrite it.", recovery.Target)
	add(recovery.Has(cloud.TargetExists) && lost.Name != "", "If that {root} is this recovery, %s finishes it.", lost.Recover("--run"))
	add(recovery.Has(cloud.MayPredate), "Holdfast first saw the {child} after that time, so check that the copy has it.")
	add(recovery.Has(cloud.PerhapsDropped), "A {child} was dropped just before its {root}, and which one is unknown. If it was this one, only an earlier backup or log has it.")
	add(recovery.Has(cloud.Untimed) && recovery.Restores(), "The exact time of the drop is unknown, so check that the copy has the {child}.")
	add(recovery.Has(cloud.Untimed) && recovery.Route == cloud.NoRoute, "The exact time of the drop is unknown, so a later backup may have the {child} after all.")
	return s
}

// explanations are the caveats that say why this recovery was chosen, and what else there may be.
func explanations(lost Lost, recovery cloud.Recovery) (s humantext.Sentences) {
	add := lost.adder(&s)
	add(!recovery.FirstLoss.IsZero(), "A {child} was dropped first, at %s, so no later backup or log has all the data.", state.When(recovery.FirstLoss))
	newer := "A newer backup exists, but it does not contain the dropped {child}. For the other {child}s' later writes"
	if recovery.Has(cloud.PerhapsDropped) {
		newer = "If it was another, a newer backup has this one's later writes. For those"
	}
	add(recovery.Lacking != "", newer+", run: %s.", lost.Recover("--run", "--backup", recovery.Lacking))
	const userFirst = "The same caller had just dropped a user, so the recovery is from before that."
	add(recovery.Has(cloud.UserFirst) && lost.IsRoot(), userFirst+" It keeps the user's password and grants.")
	add(recovery.Has(cloud.UserFirst) && !lost.IsRoot(), userFirst+" Only the new {root} has its password: recover the user before you import the {child}.")
	add(recovery.Has(cloud.OtherGeneration), "The backups that are left under this name belong to another {root}.")
	add(recovery.Has(cloud.BackupsUnread), "Not every backup could be listed, so there may be a newer one.")
	add(recovery.Has(cloud.LogsUnread), "Reading its transaction logs' range failed, so point-in-time recovery may lose less.")
	add(recovery.Has(cloud.OperationsUnread) && lost.IsRoot(), "Listing its operations failed, so a {child} may have been dropped first.")
	add(recovery.Has(cloud.OperationsUnread) && !lost.IsRoot(), "Listing the {root}'s operations failed. They may show the time of the drop, so Holdfast will retry.")
	return s
}

// blockerSentence says how a key blocks a recovery.
func blockerSentence(recovery cloud.Recovery) string {
	words := recovery.Blocker.Words()
	if recovery.Blocker.Final {
		return words.Event + ", so the backups that it encrypted cannot be restored."
	}
	sentence := fmt.Sprintf("%s, and the restore needs it. First run: %s", words.Event, words.Command)
	if deadline := recovery.Blocker.Deadline; !deadline.IsZero() {
		sentence += fmt.Sprintf(" (before %s, when the key is lost for good)", state.When(deadline))
	}
	return sentence + "."
}

// recoveryWithCaveats puts the recovery and its deadline first, and its explanations among the details.
func (t *text) recoveryWithCaveats(lost Lost, sentence string, recovery cloud.Recovery) {
	t.RecoveryNote = strings.Join(append([]string{sentence}, conditions(lost, recovery)...), " ")
	t.mention(recovery.Command, lost.Recover("--run"), lost.Recover("--run", "--backup", cmp.Or(recovery.Lacking, "NAME")))
	if recovery.Blocked() {
		t.mention(recovery.Blocker.Words().Command)
	}
	t.Deadline, t.Details = alert.Deadline(recovery), append(t.Details, explanations(lost, recovery)...)
	if recovery.Has(cloud.ExpiresSoon) {
		t.Summary += "; the last chance to restore it ends at about " + state.When(recovery.Ends)
	}
	backup := recovery.ChosenBackup()
	if !strings.HasSuffix(backup.Name, backup.ID) {
		// An alert on the backup's own deletion has only its id.
		t.detail("That backup's id is %s.", backup.ID)
	}
}
