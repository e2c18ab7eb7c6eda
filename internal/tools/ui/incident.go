package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// incident is a group of alerts, with what they say was lost.
type incident struct {
	// Leader is the alert that speaks for the incident, and Others are the rest, except those that Losses has.
	Leader alertCard
	Others []alertCard
	Losses losses
	Alerts int
	Tone   tone
	Facets facets
	// Recover is the command that plans the recovery of all the losses, if there are several and the leader does not give it.
	Recover string

	latest time.Time
	// critical counts the open alerts that paged.
	critical int
	// texts are what a search by text looks through.
	texts []string
}

// isGrave reports whether the incident has lost something, and so gets a card of its own.
func (in incident) isGrave() bool {
	return !in.Leader.Resolved && (len(in.Losses) > 0 || in.Leader.Type == state.MassDeletion)
}

// Brief is the leader as the front page shows it. The table fills in what the alert does not say.
func (in incident) Brief() alertCard {
	brief := in.Leader
	if len(in.Losses) == 0 {
		return brief
	}
	first := in.Losses[0]
	if len(in.Losses) == 1 && brief.Impact == "" && brief.RecoveryNote == "" {
		brief.Impact, brief.RecoveryNote = first.What+" is gone.", first.How
	}
	brief.Due = cmp.Or(brief.Due, first.Due)
	return brief
}

// incidents groups the alerts. Those that have lost something come first, the latest first, and then the others by severity and time.
func (f *fleet) incidents(alerts []*state.Alert) []incident {
	all := state.Map(state.Group(alerts, (*state.Alert).IncidentKey), f.incident)
	slices.SortStableFunc(all, func(a, b incident) int {
		bySeverity := cmp.Compare(a.Tone, b.Tone)
		if a.isGrave() {
			bySeverity = 0
		}
		return cmp.Or(trueFirst(a.isGrave(), b.isGrave()), bySeverity, b.latest.Compare(a.latest))
	})
	return all
}

func (f *fleet) incident(alerts []*state.Alert) incident {
	alerts = slices.SortedStableFunc(slices.Values(alerts), leaderFirst)
	in := incident{Leader: f.card(alerts[0]), Losses: f.losses(alerts), Alerts: len(alerts), Tone: calm}
	inTable := map[string]bool{}
	for i, l := range in.Losses {
		inTable[l.alert] = true
		if l.By == in.Leader.Principal { // The heading names that caller.
			in.Losses[i].By = ""
		}
	}
	var states, projects, kinds, words []string
	for i, alert := range alerts {
		card := f.card(alert)
		if i > 0 && !inTable[alert.Key] {
			card.Link = cmp.Or(card.About.Link, card.Link)
			in.Others = append(in.Others, card)
		}
		if card.Tone == grave {
			in.critical++
		}
		in.latest = timeline.Later(in.latest, alert.Time)
		in.Tone, in.texts = min(in.Tone, card.Tone), append(in.texts, card.Summary, inWords(alertWords, card.Type))
		about := card.About.Facets
		states, projects, kinds = append(states, about.State), append(projects, about.Project), append(kinds, about.Kind)
		words = append(words, alert.Principal, card.About.Name, string(alert.Type))
	}
	// A filter for any of the alerts finds the incident.
	in.Facets = facets{wordSet(states...), wordSet(projects...), wordSet(kinds...), wordSet(words...)}
	if in.Leader.Type == state.MassDeletion {
		// It leads the single deletions around it.
		in.latest = in.latest.Add(day)
	}
	command := "holdfast recover --incident " + shellescape.Quote(alerts[0].IncidentKey())
	given := strings.Contains(in.Leader.Command, command) || slices.Contains(in.Leader.Mentioned, command)
	needsRecover := slices.ContainsFunc(in.Losses, func(l loss) bool { return l.Outlook.isOpen() && !l.isDependency })
	if f.live() && len(in.Losses) > 1 && needsRecover && !given {
		in.Recover = command
	}
	return in
}

// leaderFirst sorts first the alert that represents an incident. In a teardown it is the instance's alert, which has the recovery.
func leaderFirst(a, b *state.Alert) int {
	return cmp.Or(
		trueFirst(isOpen(a), isOpen(b)),
		trueFirst(a.Type == state.MassDeletion, b.Type == state.MassDeletion),
		trueFirst(a.Type == state.UnexpectedDeletion, b.Type == state.UnexpectedDeletion),
		trueFirst(reportsLoss(a), reportsLoss(b)), trueFirst(a.IsRoot(), b.IsRoot()), a.Time.Compare(b.Time))
}
