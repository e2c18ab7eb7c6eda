package notify

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Suspended describes an event that suspends writes to the resource.
func (t *text) Suspended(f alert.Suspended) {
	t.Command = command("release", t.String())
	if f.Overwritten {
		t.overwritten(f)
		return
	}
	t.impact("Its document or policy may no longer suit it, so Holdfast has stopped repairing it.")
	t.recoveryNote("Repairs resume when you release it. Any loss of data has an alert of its own.")
	t.next("Check that its documents still suit it, then release the resource.")
	switch {
	case f.FormerPrimary != "":
		t.summary("%s promoted %s", who(t.Actor), t.Ref)
		t.impact("It no longer replicates from %s. Holdfast has stopped repairing it.", f.FormerPrimary)
		t.recoveryNote("A promotion cannot be undone. If you need a replica, create a new one.")
	case f.Backup != "":
		t.summary("%s restored %s to %s", who(t.Actor), whoseBackup(f.Backup, t.Ref), t.Ref)
	default:
		t.summary("%s %s", t.Ref, f.What)
		if t.Principal != "" {
			t.Summary += ", after a call by " + t.Principal
		}
	}
	t.detail("This was at %s.", state.When(f.At))
}

// overwritten says what data a restore overwrote, and how much of it can be recovered.
func (t *text) overwritten(f alert.Suspended) {
	t.summary("%s overwrote %s with %s", who(t.Actor), t.Ref, whoseBackup(f.Backup, t.Ref))
	t.impact("Every write since that backup is gone from the running {root}.")
	if !f.DataAsOf.IsZero() {
		t.impact("%.1f hours of writes are gone from the running {root}, because the backup is of %s.", f.At.Sub(f.DataAsOf).Hours(), state.When(f.DataAsOf))
	} else if ref, err := resource.ParseRef(f.Backup); err == nil && ref.Root() != t.Ref {
		t.impact("All its own data is gone from the running {root}.")
	}
	before := state.JustBefore(f.At)
	lost := Lost{Ref: t.Ref, Flags: []string{"--to", before.UTC().Format(time.RFC3339)}}
	t.recoveryNote("Not known yet. A follow-up will give it when Holdfast has read the backups.")
	t.next("If this was not meant, stop the writers. Then preview the recovery to a new {root}, and add --run to carry it out.")
	if f.Recovery != nil {
		sentence := EarlierDataSentence(lost, before, *f.Recovery)
		t.Recovery = withInstructions(lost, sentence, *f.Recovery)
		t.recoveryWithCaveats(lost, sentence, *f.Recovery)
		if f.Recovery.Route == cloud.NoRoute || f.Recovery.Has(cloud.NothingNewer) {
			t.next("If this was not meant, stop the caller, and check that nothing better is left. The check changes nothing.")
		}
	}
	t.detail("The restore began at %s. A restore also discards the logs that point-in-time recovery needs.", state.When(f.At))
	if f.Backup == "" {
		t.detail("No audit entry has said which backup it was.")
	}
	t.caller()
	t.detail("Holdfast makes no repairs to it until you run %s. That also closes this alert, and restores no data.", t.Command)
	t.Command = lost.Recover()
}

// whoseBackup says which backup was restored to target, and whose it is, as far as its name shows.
func whoseBackup(backup string, target resource.Ref) string {
	switch ref, err := resource.ParseRef(backup); {
	case backup == "":
		return "a backup"
	case err != nil:
		return "the backup " + backup
	case ref.Root() == target:
		return "its own backup " + ref.Name
	default:
		return "backup " + ref.Name + " of another " + ref.Kind.RootNoun() + ", " + ref.Root().String()
	}
}
