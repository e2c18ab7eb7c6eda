package notify

import (
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
)

func (t *text) Missing(f alert.Missing) {
	t.summary("%s is declared, but does not exist", t.Ref)
	t.impact("Nothing was deleted, as far as Holdfast knows: it has never seen this resource.")
	t.recoveryNote("Holdfast is not creating it: %s.", strings.TrimSuffix(f.Reason, "."))
	t.next("Check the project and the name for a typing error. Then create the resource, or remove its document.")
	t.Command = command("explain", t.String())
}

func (t *text) Unhealthy(f alert.Unhealthy) {
	t.summary("Google reports that %s is unhealthy", t.Ref)
	t.impact("It may not be serving its clients. Google says: %s", f.Message)
	t.recoveryNote("Holdfast cannot repair this, and makes no changes to the resource until it is healthy.")
	t.next("Start from Google's message, and the resource's latest operations.")
	t.Command = command("explain", t.String())
}

func (t *text) BackupMissed(f alert.BackupMissed) {
	t.summary("%s has had no successful backup since %s", t.Ref, state.When(f.Since))
	t.impact("A restore from a backup would lose every write since then.")
	t.recoveryNote("This alert resolves when a backup succeeds.")
	t.next("Take a backup now. Then find out what kept the daily one from running.")
	t.Command = cloud.BackupsOf(t.Ref.Kind).BackUpCommand(t.Ref)
	if f.Error != "" {
		t.detail("Its operations could not be listed: %s", f.Error)
		return
	}
	t.detail("%s ran in the backup window that opened at %s. An operation can keep a backup from starting.",
		humantext.Count(len(f.Operations), "operation", "operations"), state.When(f.WindowOpened))
	for _, op := range f.Operations[:min(len(f.Operations), 10)] {
		t.detail("%s: %s by %s", state.When(op.Time), op.Method, who(op.Actor))
	}
}

// Churn says who is churning, how often, since when, and what to do about it.
func (t *text) Churn(f alert.Churn) {
	what, remedy := "updates", "A controller probably sees a difference that is only a server default or another spelling. "+
		"Run holdfast diff --explain on its manifest to find the field."
	switch {
	case f.Hint == audit.HintLeaseLabels:
		what, remedy = "lease label updates", "Config Connector keeps a lease in the resource's labels. "+
			"Set its annotation cnrm.cloud.google.com/management-conflict-prevention-policy to none."
	case f.Hint == audit.HintPassword:
		what, remedy = "password resets", "A controller probably writes the password on every pass because it cannot read it back. "+
			"Upgrade it, or take the password out of its manifest."
	case f.Hint == audit.HintRoles:
		what = "role grants"
	case f.Fields != "":
		what += " of " + humantext.ListFirst(strings.Fields(f.Fields), 3)
	case f.Hint == audit.HintEmpty || cloud.IsBackedUp(f.Ref.Kind):
		what = "empty updates"
	}
	t.summary("%s has made %d needless writes to %s since %s, about every %s: %s",
		who(f.Actor), f.Count, subject(f.Ref), state.When(f.First), span(f.Pace.Round(time.Second)), what)
	t.impact("The writes change nothing, but other operations must wait for each of them.")
	if cloud.IsBackedUp(f.Ref.Kind) {
		t.Impact += " They can stop daily backups."
	}
	t.recoveryNote("This alert resolves after a day without such writes.")
	t.Next = remedy
}

func (t *text) DrillFailed(f alert.DrillFailed) {
	t.summary("A restore drill of %s failed: %s", t.Ref, f.Error)
	t.impact("A real recovery might fail in the same way. The {root} itself was only read.")
	t.recoveryNote("A later drill that passes resolves this alert.")
	t.next("Fix the cause, and run the drill again. Meanwhile, check what a deletion would leave.")
	t.Command = command("recover", t.String())
	t.detail("The drill began at %s.", state.When(f.Started))
	if f.Backup != "" {
		t.detail("It tried %s, the backup of %s.", f.Backup, state.When(f.RestoresTo))
	}
}

func (t *text) DrillLeftover(f alert.DrillLeftover) {
	t.summary("The drill's copy %s is still there after a day", t.Ref)
	if f.Exposed {
		t.summary("The drill's copy %s has been left open to the internet", t.Ref)
	}
	if f.Unread {
		t.summary("The drill's copy %s has not been removed after a day", t.Ref)
		t.detail("Holdfast cannot read it, and relies on the drill's own record.")
	}
	t.impact("It holds the data of %s, and is billed by the hour.", f.Source)
	t.recoveryNote("This alert resolves once the copy is gone.")
	t.next("Clean up after the drill. That deletes the copy and nothing else.")
	t.Command = command("drill", "--cleanup", "--scratch-project", t.Project)
	t.detail("The drill began at %s.", state.When(f.Started))
	if f.Left != "" {
		t.detail("The last run did not delete it: %s.", f.Left)
	}
}
