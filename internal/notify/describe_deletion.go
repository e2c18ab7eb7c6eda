package notify

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Deleted says what was deleted and by whom, what went with it, and how to recover.
func (t *text) Deleted(f alert.Deleted) {
	op, lost := f.Operation, Lost{Ref: t.Ref}
	if f.Several {
		lost.Flags = []string{"--alert", t.Key}
	}
	t.Deletion = &state.Deletion{
		Operation: op.ID, Time: op.Time, Outcome: audit.Started, TidyingUp: f.TidyingUp && t.Severity != state.Critical,
		Children: f.Children, MoreChildren: f.MoreChildren, PrecedingEvents: f.PrecedingEvents, Recovery: DescribeRecovery(lost, op.Time, f.Recovery),
	}
	if t.Name == "" {
		t.Deletion.Children, t.Deletion.MoreChildren = nil, 0
	}
	tense := "is being deleted"
	if f.Complete {
		tense, t.Deletion.Outcome = "was deleted", audit.Succeeded
	}
	t.summary("%s %s by %s", subject(t.Ref), tense, who(t.Actor))
	if f.ByRestore {
		t.summary("%s went missing when a backup was restored over its {root}", subject(t.Ref))
	}
	t.deletionImpact(f)
	t.pendingRecovery(lost, f)
	switch {
	case f.Begun != "":
		t.begunRecovery(lost, f)
	case f.Recovery != nil:
		t.recovery(lost, op.Time, *t.Deletion.Recovery, f.Opened)
	}
	if t.Kind.IsWatchOnly() && t.Name != "" {
		t.next("If this was not meant, stop the caller. Then bring it back yourself, since Holdfast only watches it.")
		t.Command = cmp.Or(cmp.Or(t.Deletion.Recovery, &cloud.Recovery{}).Command, command("explain", t.String()))
	}
	t.deletionEvidence(f)
}

func (t *text) deletionImpact(f alert.Deleted) {
	chosen := cmp.Or(f.Recovery, &cloud.Recovery{})
	switch {
	case cloud.IsBackup(t.Kind):
		t.impact("There is one backup fewer to restore from. If its {root} still runs, the caller may delete that next.")
	case chosen.Has(cloud.Replica), chosen.Has(cloud.External):
		t.impact("Its clients can no longer connect. No data is lost.")
	case cloud.HoldsData(t.Kind):
		t.impact("Its clients can no longer connect, and its data is deleted.")
	case t.Kind.Definition().Account:
		t.impact("Clients that sign in as this %s are locked out.", t.Kind.Definition().Noun)
	default:
		t.impact("Whatever ran on it stops.")
	}
	children := state.Map(f.Children[:min(len(f.Children), 20)], func(child string) string { return strings.TrimPrefix(child, f.Operation.Root().String()+"/") })
	named := humantext.ListOutOf(children, len(f.Children)+f.MoreChildren)
	switch {
	case t.Name != "" && len(f.Children) > 0:
		t.Impact += " Deleted with it: " + named + "."
	case len(f.Children) > 0:
		t.Impact += " Google does not say which one it was. If it has been created again since, it may be " + named + "."
	case t.Name == "":
		t.Impact += " Google does not say which one it was."
	}
}

// pendingRecovery is what the alert says until a recovery has been chosen.
func (t *text) pendingRecovery(lost Lost, f alert.Deleted) {
	t.next("If this was not meant, stop the caller, then preview the recovery. The preview changes nothing.")
	switch {
	case cloud.IsBackup(t.Kind):
		t.recoveryNote("None. A deleted backup cannot be restored.")
		t.next("Ask the caller whether this was meant. If it was not, stop the caller, see which backups are left, and back up the {root} if it still runs.")
	case t.Name == "":
		t.recoveryNote("Not known until Holdfast can tell which one it was.")
		t.next("Ask the caller what was deleted, and read the recent operations.")
	case f.RecoveredAs != "":
		t.recoveryNote("It has been recovered, as %s.", f.RecoveredAs)
		t.next("Ask the caller whether the deletion was meant.")
	case f.Complete:
		t.recoveryNote("Not known yet, because Holdfast has not read what is left.")
	default:
		t.recoveryNote("Not known yet. A follow-up will give it when the deletion has ended.")
	}
	if t.Name != "" && t.Kind.HasStatus() {
		// A pager shows the first message most prominently, so this is a command that never goes out of date.
		t.Command = lost.Recover()
	} else if t.Root() != (resource.Ref{}) {
		t.Command = command("explain", t.Root().String())
	}
}

// begunRecovery leaves out the restore command. It would make one more instance with production's data, and with its last settings.
func (t *text) begunRecovery(lost Lost, f alert.Deleted) {
	t.recoveryNote("A recovery has begun, in %s. Until it finishes, that copy may be as exposed as the deleted one was.", f.Begun)
	t.next("If the recovery was interrupted, run it again to finish it.")
	t.Command = lost.Recover(append([]string{"--run"}, f.BegunWith...)...)
	if !t.IsRoot() && cloud.HoldsData(t.Kind) && !slices.Contains(f.BegunWith, "--via") {
		t.Next += t.sprintf(" That only makes the copy. To put the {child} back in its {root}, add --via with a bucket of yours.")
	}
	if f.Recovery == nil {
		return
	}
	t.Deletion.Recovery.Command = ""
	if f.Recovery.Has(cloud.Replica) {
		t.Command = command("recover", "--incident", t.Key, "--run")
	}
}

const openCopy = "The {root} had been opened to the internet, and a copy may be open in the same way."

// recovery says what can be restored, and how.
func (t *text) recovery(lost Lost, deleted time.Time, chosen cloud.Recovery, opened bool) {
	t.recoveryWithCaveats(lost, RecoverySentence(lost, deleted, chosen), chosen)
	t.Command = cmp.Or(chosen.Command, t.Command)
	t.mention(lost.Recover("--run", "--via", "gs://BUCKET"), command("recover", "--incident", t.Key, "--run"))
	switch {
	case chosen.Restores() && !chosen.Has(cloud.TargetExists):
		t.restoreStep(lost, chosen, opened)
	case t.Name == "", chosen.Route == "":
	case chosen.Route == cloud.Vault:
		t.next("List the backups in the vault's project, and choose one.")
	case chosen.Has(cloud.Replica):
		t.next("If this was not meant, create it again with %s.", command("recover", "--incident", t.Key, "--run"))
	case chosen.Route == cloud.Rebuild:
		t.next("If this was not meant, preview the recovery, then add --run to carry it out.")
	case chosen.Route == cloud.NoRoute:
		t.next("Check that nothing is left. The check changes nothing.")
	}
	if chosen.Deadline.IsZero() || chosen.Route == cloud.FinalBackup {
		return
	}
	care := t.sprintf("Google's Customer Care may be able to recover the {root} itself, if asked before %s.", state.When(chosen.Deadline))
	if chosen.Route != cloud.NoRoute {
		t.detail("%s", care)
		return
	}
	t.RecoveryNote, t.Deadline = t.RecoveryNote+" "+care, chosen.Deadline
	t.next("If this was not meant, open a case with Customer Care now. Then check again what is left.")
}

// restoreStep gives gcloud's command, unless the instance had been opened. gcloud would then leave a second open instance with the same data.
func (t *text) restoreStep(lost Lost, chosen cloud.Recovery, opened bool) {
	switch {
	case t.Name == "":
		t.next("Restore every {child} as it was then to the new {root} %s, and look there for the one that is missing.", chosen.Target)
		if opened {
			t.Next += t.sprintf(" " + openCopy)
		}
	case opened:
		t.next("Restore it with Holdfast, which closes the copy to the internet.")
		t.detail(openCopy+" Without Holdfast, run this and close the copy yourself: %s", chosen.Command)
		t.Command = lost.Recover("--run")
		if chosen.Blocked() {
			t.Command = chosen.Blocker.Words().Command + " && " + t.Command
		}
	case !t.IsRoot():
		t.next("Run %s, with a bucket of yours, to put the {child} back in its {root}. Or use gcloud, which only restores it to the new {root} %s.",
			lost.Recover("--run", "--via", "gs://BUCKET"), chosen.Target)
	default:
		t.next("Run %s to restore it with its last good settings, under its old name if that is free. Or use gcloud, which restores it as %s.",
			lost.Recover("--run"), chosen.Target)
	}
}

func (t *text) deletionEvidence(f alert.Deleted) {
	switch op := f.Operation; {
	case op.ID == "" && f.OneOf > 1:
		t.detail("It may be any of %d deletions whose operations give no name. Data Access logs would tell them apart.", f.OneOf)
	case op.ID == "":
		t.detail("It was found gone at %s. No audit entry has reported its deletion.", state.When(op.Time))
	case op.Time.Equal(op.End):
		t.detail("The deletion ended at %s (operation %s).", state.When(op.End), op.ID)
	default:
		t.detail("The deletion began at %s (operation %s).", state.When(op.Time), op.ID)
	}
	t.caller()
	if t.Name == "" && t.Kind.HasStatus() && f.OneOf <= 1 {
		t.detail("No list has shown one missing. Data Access logs would name it.")
	}
	for _, event := range f.PrecedingEvents {
		t.detail("Before that, at %s, %s%s.", state.When(event.At), event.What, By(event.By))
	}
	if f.HasConfig {
		t.detail("%s prints its last configuration.", command("explain", t.String()))
	}
}
