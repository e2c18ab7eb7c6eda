package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	incidents "github.com/holdfast/holdfast/internal/core/decide/incident"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// loss is a row of an incident's table. It is made from an alert's fields, and never from its sentences.
type loss struct {
	About subject
	// What says what was lost, at what time and by whom.
	What string
	At   time.Time
	By   string
	prospect
	Due     deadline
	Command string

	alert string
	// holdfast recover does not undo the loss of a dependency.
	isDeletion, isDependency bool
}

type losses []loss

func reportsLoss(alert *state.Alert) bool {
	return alert.Type == state.UnexpectedDeletion || alert.Recovery != nil || alert.Dependency != nil
}

// losses lists what the alerts say was lost. The soonest deadline comes first. As in holdfast recover --incident,
// a child that comes back with its parent has no row of its own.
func (f *fleet) losses(alerts []*state.Alert) (all losses) {
	deletedRoots := map[resource.Ref][]*state.Alert{}
	for _, alert := range alerts {
		if alert.IsRoot() && alert.Deletion != nil {
			deletedRoots[alert.Ref] = append(deletedRoots[alert.Ref], alert)
		}
	}
	for _, alert := range alerts {
		covered := slices.ContainsFunc(deletedRoots[alert.Root()], func(root *state.Alert) bool { return incidents.IsRecoveredWith(alert, root) })
		if reportsLoss(alert) && !covered && !alert.Superseded {
			all = append(all, f.loss(alert))
		}
	}
	never := time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
	slices.SortStableFunc(all, func(a, b loss) int {
		return cmp.Or(cmp.Or(a.Due.At, never).Compare(cmp.Or(b.Due.At, never)), cmp.Compare(a.Outlook, b.Outlook), strings.Compare(a.About.Name, b.About.Name))
	})
	return all
}

func (f *fleet) loss(alert *state.Alert) loss {
	l := loss{About: f.naming(alert.Ref), At: alert.Time, By: alert.Principal, alert: alert.Key}
	deletion := cmp.Or(alert.Deletion, &state.Deletion{Time: alert.Time})
	switch {
	case alert.Dependency != nil:
		l.What, l.prospect, l.isDependency = dependencyLoss(alert.Dependency), f.dependencyProspect(alert.Dependency), true
		l.About.Folder, l.About.Leaf = "", humantext.Visible(alert.Dependency.Name)
	case alert.Recovery != nil:
		l.What, l.prospect = "The data that a restore overwrote", f.prospect(alert.Kind, alert.Recovery, time.Time{})
	default:
		l.At, l.isDeletion = deletion.Time, true
		l.What, l.prospect = deletionLoss(alert.Kind, deletion), f.prospect(alert.Kind, deletion.Recovery, l.At)
		if deletion.TidyingUp {
			l.prospect = prospect{Outlook: tidied, How: "The same caller had only just created it."}
		}
	}
	switch {
	case alert.ResolvedBy != "":
		l.prospect = prospect{Outlook: dismissed, How: "It was " + alert.Resolution + ". At that time: " + l.Outlook.String() + "."}
	case alert.DealtWith():
		l.prospect = prospect{Outlook: closed, How: alert.Resolution}
	case f.live():
		l.Command = bestCommand(alert)
	}
	l.Due = f.deadline(l.until)
	return l
}

// bestCommand prefers Holdfast's own recovery to gcloud's, which leaves a copy under another name and the alert open.
func bestCommand(alert *state.Alert) string {
	own := slices.IndexFunc(alert.Mentioned, func(command string) bool {
		return strings.HasPrefix(command, "holdfast recover ") && strings.HasSuffix(command, " --run")
	})
	if own >= 0 && alert.Deletion != nil && alert.Deletion.Recovery != nil && !alert.Deletion.Recovery.Blocked() {
		return alert.Mentioned[own]
	}
	return alert.Command
}

func deletionLoss(kind resource.Kind, deletion *state.Deletion) string {
	what := "The " + nounOf(kind)
	noun := func(child string) string {
		ref, _ := resource.ParseRef(child) // A child of an unknown kind counts as a resource.
		return nounOf(ref.Kind)
	}
	children := state.Map(state.Group(deletion.Children, noun), func(alike []string) string { return count(len(alike), noun(alike[0])) })
	if deletion.MoreChildren > 0 {
		children = append(children, thousands(deletion.MoreChildren)+" more")
	}
	if len(children) > 0 {
		what += " with " + humantext.Join(children, "and")
	}
	return what
}

func dependencyLoss(lost *state.Dependency) string {
	const named = 3
	affected := slices.Clone(lost.Affects[:min(len(lost.Affects), named)])
	if more := len(lost.Affects) + lost.MoreAffected - len(affected); more > 0 {
		affected = append(affected, count(more, "other"))
	}
	if len(affected) == 0 {
		return "Everything that depends on it"
	}
	return "The use of " + humantext.Join(affected, "and")
}

// figure counts the losses with one outlook.
type figure struct {
	Outlook outlook
	Count   int
}

func (f figure) String() string {
	switch f.Outlook {
	case backupGone:
		return count(f.Count, "backup") + " lost"
	case undecided:
		return thousands(f.Count) + " with no known recovery yet"
	case noData:
		return thousands(f.Count) + " with no data lost"
	}
	return thousands(f.Count) + " " + f.Outlook.String()
}

// Figures counts the losses by outlook, the worst first.
func (all losses) Figures() (figures []figure) {
	for o := lost; o <= closed; o++ {
		if n := countOf(all, func(l loss) bool { return l.Outlook == o }); n > 0 {
			figures = append(figures, figure{o, n})
		}
	}
	return figures
}
