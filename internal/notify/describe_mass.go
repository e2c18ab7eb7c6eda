package notify

import (
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// MassDeletion sums up all that a caller has deleted or unprotected.
func (t *text) MassDeletion(f alert.MassDeletion) {
	period := "since " + state.When(f.Since)
	switch {
	case f.Stopped && state.When(f.Since) == state.When(f.Last):
		period = "at " + state.When(f.Since)
	case f.Stopped:
		period = fmt.Sprintf("between %s and %s", state.When(f.Since), state.When(f.Last))
	}
	t.summary("%s has %s %s", who(t.Actor), massActs(f.MassMembers), period)
	affected := max(f.Count, f.Unprotected)
	named := humantext.ListOutOf(f.Resources[:min(len(f.Resources), 3)], affected)
	if f.Count == 0 {
		t.impact("One call can now delete each of %s. This caller has deleted nothing so far.", named)
		t.recoveryNote("Switch deletion protection back on.")
	} else {
		t.impact("This affects %s.", named)
		t.massRecovery(f)
	}
	if !f.Stopped {
		t.Impact += " The caller may not have finished."
	}
	t.massNext(f)
	if affected > 3 {
		t.detail("Affected: %s.", humantext.ListOutOf(f.Resources, affected))
	}
	if f.Others > 0 {
		others := resource.Nouns(func(d *resource.Definition) bool { return !isRoot(d) && !isDataChild(d) })
		t.detail("It also deleted %s.", countAny(f.Others, "critical ", others))
	}
	t.caller()
}

func massActs(members state.MassMembers) string {
	var deleted, acts []string
	whole := min(members.Whole, members.Count)
	if members.DataChildren == 0 {
		whole = members.Count
	}
	if whole > 0 {
		deleted = append(deleted, countAny(whole, "", resource.Nouns(isRoot)))
	}
	if members.DataChildren > 0 {
		deleted = append(deleted, countAny(members.DataChildren, "", resource.Nouns(isDataChild)))
	}
	if len(deleted) > 0 {
		acts = append(acts, "deleted "+strings.Join(deleted, " and "))
	}
	if members.Unprotected > 0 {
		acts = append(acts, "removed deletion protection from "+humantext.Count(members.Unprotected, "critical resource", "critical resources"))
	}
	return strings.Join(acts, " and ")
}

func (t *text) massRecovery(f alert.MassDeletion) {
	if f.Losses == nil {
		t.recoveryNote("Not known yet, because Holdfast has not read the backups.")
		return
	}
	losses := *f.Losses
	t.Losses, t.Deadline = f.Losses, losses.Deadline
	var s humantext.Sentences
	s.Add(onlyTidied(f), "The caller had created each of them less than a day before, so the incident has nothing to recover.")
	s.Add(losses.Unknown == 0 && !onlyTidied(f) && !onlyWatched(f), "%d can be restored and %d cannot.", losses.Restorable, losses.Lost)
	s.Add(losses.Unknown > 0, "%d can be restored, %d cannot, and %s not known yet.", losses.Restorable, losses.Lost, humantext.Count(losses.Unknown, "is", "are"))
	s.Add(!losses.Deadline.IsZero(), "The nearest deadline is %s, for %s.", state.When(losses.Deadline), losses.Nearest)
	s.Add(!losses.SupportDeadline.IsZero(), "For the lost %s, open a case with Google's Customer Care before %s.",
		plurals(cloud.BackedUpNouns(), "and"), state.When(losses.SupportDeadline))
	s.Add(losses.Replicas > 0, "%s can be created again from a running primary.", humantext.Count(losses.Replicas, "replica", "replicas"))
	s.Add(losses.InVault > 0, "%s backups in a Backup and DR vault, which Holdfast does not read.", humantext.Count(losses.InVault, "has", "have"))
	s.Add(losses.WatchOnly > 0, "%s only watched, and must be brought back by hand.", humantext.Count(losses.WatchOnly, "is", "are"))
	s.Add(losses.Closed > 0, "%s already recovered or closed.", humantext.Count(losses.Closed, "is", "are"))
	t.RecoveryNote = strings.Join(s, " ")
	if losses.Lost > 0 {
		t.impact("Lost, with nothing to restore from: %s.", humantext.ListOutOf(losses.LostNames[:min(len(losses.LostNames), 5)], losses.Lost))
	}
	if losses.Expiring > 0 {
		t.Summary += fmt.Sprintf("; less than a day is left to restore %d of them", losses.Expiring)
	}
	if f.Tidied > 0 && !onlyTidied(f) {
		t.detail("The recovery leaves out %d that the caller had created less than a day before.", f.Tidied)
	}
}

// onlyTidied reports whether every deletion was tidying up, which an incident's recovery leaves out.
func onlyTidied(f alert.MassDeletion) bool {
	return f.Tidied == f.Count && state.Canonical(f.Losses) == state.Canonical(state.Losses{})
}

func onlyWatched(f alert.MassDeletion) bool {
	return f.Losses != nil && f.Losses.WatchOnly > 0 && state.Canonical(f.Losses) == state.Canonical(state.Losses{WatchOnly: f.Losses.WatchOnly})
}

func (t *text) massNext(f alert.MassDeletion) {
	preview, disable := command("recover", "--incident", t.Key), ""
	if t.Severity == state.Critical && audit.IsServiceAccount(t.Principal) && !strings.HasPrefix(t.Principal, "-") {
		disable = "gcloud iam service-accounts disable " + shellescape.Quote(t.Principal)
	}
	t.mention(preview, disable)
	switch {
	case disable != "" && (!f.Stopped || f.Count == 0):
		t.next("If this was not meant, disable the service account now. That also stops everything else that uses it.")
		if f.Count > 0 {
			t.Next += " Then preview the recovery with " + preview + ", and add --run to carry it out."
		}
		t.Command = disable
	case f.Count == 0:
		t.next("Ask the caller now. If this was not meant, take away their access. The open alerts name each resource.")
		t.Command = command("alerts", "--open")
	case onlyTidied(f), onlyWatched(f):
		t.next("If this was not meant, take away the caller's access. Each deletion's own alert says how to recover it.")
		t.Command = command("alerts", "--open")
	default:
		t.next("If this was not meant, take away the caller's access. Then preview the recovery, and add --run to carry it out.")
		t.Command = preview
		if disable != "" {
			t.detail("To disable the service account, run: %s", disable)
		}
	}
}

func (t *text) ProjectDeleted(f alert.ProjectDeleted) {
	t.summary("Project %s was deleted by %s", t.Project, who(t.Actor))
	t.impact("Every %s in it is deleted too.", humantext.Join(resource.Nouns(isRoot), "and"))
	t.recoveryNote("A project can be undeleted for 30 days, but some of its data is lost much sooner.")
	t.next("If this was not meant, undelete the project now, then link its billing account again.")
	t.detail("This was at %s.", state.When(f.Time))
	t.caller()
	lost := cloud.Condition{Need: cloud.ProjectNeed(t.Project)}
	t.Command = lost.Words().Command
	if rules := lost.Rules(); rules.Window != nil {
		t.Deadline = f.Time.Add(rules.Window(nil)).Truncate(time.Second)
		t.recoveryNote("The project can be undeleted until about %s, but some of its data is lost much sooner.", state.When(t.Deadline))
		t.Dependency = &state.Dependency{Need: lost.Need, State: rules.LostState, Deadline: t.Deadline, Documented: true, Affects: []string{}}
	}
}
