package notify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

func (t *text) IdentityMisused(f alert.IdentityMisused) {
	t.summary("Someone used Holdfast's service account to call %s on %s", f.Method, t.Ref)
	t.impact("Holdfast did not make this call, so the account may be compromised.")
	t.recoveryNote("Holdfast does not undo the call, unless it changed a field that is enforced.")
	t.next("Read what was changed. Unless a colleague did it, remove the account's write roles and delete its keys.")
	t.Command = command("history")
	if t.Root() != (resource.Ref{}) {
		t.Command = command("history", t.Root().String())
	}
	t.detail("The call began at %s.", state.When(f.Time))
	t.caller()
}

func (t *text) SinkChanged(f alert.SinkChanged) {
	t.summary("The log sink %s was %sd by %s", t.Name, f.Verb, who(t.Actor))
	t.impact("If it no longer delivers audit entries, Holdfast finds a deletion only within about an hour.")
	t.recoveryNote("Deploy Holdfast again to put the sink back.")
	t.next("Ask the caller whether this was meant, and check the deployment.")
	t.Command = command("doctor")
}

func (t *text) UnreadableProject(f alert.UnreadableProject) {
	t.summary("Holdfast has been unable to read resources in %s for an hour", t.Project)
	t.impact("It may miss changes there, and cannot repair drift or say how to recover from a deletion.")
	t.recoveryNote("This alert resolves once the project can be read.")
	t.next("Fix the error below. It is often a lost role, a disabled API or a quota. Then check the deployment.")
	for _, failure := range f {
		if failure.Ref.Kind == "" {
			t.detail("Listing the project has failed since %s: %s", state.When(failure.Since), failure.Reason)
		} else {
			t.detail("%s has not been read in full since %s. %s", failure.Ref, state.When(failure.Since), failure.Reason)
		}
	}
	t.Command = command("doctor")
}

func (t *text) QuietProject(f alert.QuietProject) {
	const probe = "Holdfast tests this with a harmless call, the probe, whose audit entry should reach it."
	if f.ReceivedAt.IsZero() {
		t.summary("Holdfast cannot confirm that audit entries from %s reach it", t.Project)
		t.detail(probe+" No probe has ever arrived. The first was sent at %s.", state.When(f.Since))
	} else {
		t.summary("Audit entries from %s have stopped reaching Holdfast", t.Project)
		t.detail(probe+" The last arrived at %s. None sent since %s has arrived.", state.When(f.ReceivedAt), state.When(f.Since))
	}
	children := resource.Nouns(func(d *resource.Definition) bool { return isDataChild(d) || d.Account })
	t.impact("Without them, a deletion is found only within about an hour, and other changes to a %s within a day.", humantext.Join(children, "or"))
	t.recoveryNote("This alert resolves once audit entries are seen to arrive.")
	t.next("Test the path from the project's audit log to Holdfast.")
	t.Command = command("doctor", "--live", t.Project)
}

func (t *text) FirstSweep(f alert.FirstSweep) {
	roots := resource.Nouns(isRoot)
	t.summary("Holdfast is now watching %s in %s", humantext.Count(f.Resources, humantext.Join(roots, "or"), plurals(roots, "and")), humantext.Count(f.Projects, "project", "projects"))
	var found humantext.Sentences
	found.Add(f.Exposed > 0, "%s open to the internet.", humantext.Count(f.Exposed, "is", "are"))
	found.Add(f.Unrecoverable > 0, "%s would lose every backup if deleted.", countAny(f.Unrecoverable, "running ", cloud.BackedUpNouns()))
	found.Add(f.Unprotected > 0, "%s no deletion protection.", humantext.Count(f.Unprotected, "has", "have"))
	found.Add(f.Unhealthy > 0, "%s unhealthy.", humantext.Count(f.Unhealthy, "is", "are"))
	found.Add(f.Violating > 0, "%s a policy.", humantext.Count(f.Violating, "already breaks", "already break"))
	t.Impact = cmp.Or(strings.Join(found, " "), "None is open to the internet, unprotected or unhealthy.")
	if f.Unrecoverable > 0 {
		var fixes []string
		for _, kind := range slices.DeleteFunc(resource.Roots(), func(kind resource.Kind) bool { return !cloud.IsBackedUp(kind) }) {
			fix, _ := cloud.BackupsOf(kind).Remedy(resource.Ref{Kind: kind}, &cloud.Retention{})
			fixes = append(fixes, fix)
		}
		t.RecoveryNote = strings.Join(fixes, " ")
	}
	t.next("Run holdfast scan to name the resources at risk. The status lists all that are watched.")
	t.Command, t.Resolved, t.Notice = command("status"), true, true
}

func (t *text) Test(alert.Test) {
	t.summary("This is a test of Holdfast's alerts, and nothing is wrong")
	t.impact("None. Someone ran holdfast alerts test.")
	t.next("Nothing. If this alert stays open, holdfast alerts test --resolve closes it.")
}

func (t *text) WriteCap(f alert.WriteCap) {
	if len(f.Stopped) == 0 {
		t.summary("Holdfast has changed %s in an hour, which is the limit (maxResourcesPerHour)", humantext.Count(f.Limit, "resource", "resources"))
		t.impact("Repairs to other resources are delayed.")
		t.recoveryNote("Repairs resume as the hour passes.")
		t.next("If this many changes were not meant, set paused: true in the Config. Then review the resources.")
		t.Command = command("status")
		return
	}
	t.summary("Holdfast has stopped rolling out the policy %s, after changing %s (maxResourcesPerHour)", humantext.ListFirst(f.Stopped, 5), humantext.Count(f.Limit, "resource", "resources"))
	t.impact("The other resources that already broke the policy are not repaired. New violations still are, within the hourly limit.")
	t.recoveryNote("The rollout resumes when you release the policy. To abandon it, edit or remove the policy.")
	t.next("Check the changes so far with holdfast history. If they were meant, release the policy.")
	t.detail("holdfast status --state parked lists the resources that are waiting.")
	t.Command = command("release", "policy/"+f.Stopped[0])
}

func (t *text) Unreadable(f alert.Unreadable) {
	t.summary("Holdfast's record %s cannot be read", f.Record)
	t.impact("Holdfast goes on without it. " + stillWatched)
	t.recoveryNote("Holdfast has replaced the corrupt record.")
	t.next("Check the deployment, then resolve this alert.")
	t.Command = command("doctor")
	t.detail("The error was: %v.", f.Err)
	if f.Copy != "" {
		t.RecoveryNote += " The original was copied to " + f.Copy + " in Firestore."
	}
	switch {
	case f.Newer:
		t.impact("Holdfast makes no repairs to a resource with such a record, nor to any resource if the fleet's record is one. " + stillWatched)
		t.recoveryNote("A newer release wrote the record, and it is left as it is. There may be others like it.")
		t.next("Deploy the release that wrote the record, then check the deployment.")
	case f.Ref.Kind != "":
		t.impact("Holdfast makes no repairs to %s or its children until you release it. "+stillWatched, f.Ref.Root())
		t.next("Plan its documents to see what would be repaired, then release the resource.")
		t.Command = command("release", f.Ref.Root().String())
	case f.Record == state.FleetRecord:
		t.impact("It had the count of recent repairs, so Holdfast makes none for an hour. " + stillWatched)
	}
	if f.Undelivered {
		t.Impact = "It is an alert that not every receiver had been sent, so you may have missed that alert. " + t.Impact
	}
}
