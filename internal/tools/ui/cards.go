package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

type alertCard struct {
	state.Alert
	// About has no Link if the alert is on the whole fleet, a project or a document.
	About subject
	Tone  tone
	// Link leads to the alert's incident.
	Link string
	// Due is when the recovery stops being possible.
	Due deadline
}

// deadline is a time by which to act. Left is empty in a replay, which has no present.
type deadline struct {
	At   time.Time
	Left string
}

func (r records) deadline(at time.Time) deadline {
	if at.IsZero() || !r.live() {
		return deadline{At: at}
	}
	return deadline{at, countdown(at.Sub(r.now))}
}

var severityTones = map[state.Severity]tone{state.Critical: grave, state.Warning: warn, state.Info: busy}

func isOpen(alert *state.Alert) bool { return !alert.Resolved }

func (f *fleet) card(alert *state.Alert) alertCard {
	card := alertCard{Alert: *alert, Tone: severityTones[alert.Severity], Link: f.link("incident", alert.IncidentKey())}
	card.Content = notify.Current(alert.Content)
	if m := f.byRef[alert.Ref]; m != nil {
		card.About = f.subject(m)
		if !m.isListed() {
			card.About.Link, card.About.Facets = "", facets{Project: m.ref.Project}
		}
	}
	due := alert.Deadline
	if alert.Dependency != nil {
		due = cmp.Or(due, alert.Dependency.Deadline)
	}
	if alert.Resolved {
		card.Tone, card.Next, card.Command = calm, "", ""
	} else {
		card.Due = f.deadline(due)
	}
	if !f.live() { // A log shows no backups, and a command would have no deployment to act on.
		card.RecoveryNote, card.Next, card.Command, card.Mentioned = "", "", "", nil
	}
	return card
}

// cards puts open alerts first, then the most severe, and then the latest.
func (f *fleet) cards(alerts []*state.Alert) []alertCard {
	cards := state.Map(alerts, f.card)
	slices.SortStableFunc(cards, func(a, b alertCard) int { return cmp.Or(cmp.Compare(a.Tone, b.Tone), b.Time.Compare(a.Time)) })
	return cards
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// phrase is a stretch of a sentence, which is either text or a command.
type phrase struct{ Text, Command string }

// Phrases splits one of the alert's sentences at the commands that the alert says it quotes. Of two that start together, the longer is meant.
func (c alertCard) Phrases(sentence string) (phrases []phrase) {
	for sentence != "" {
		start, command := len(sentence), ""
		for _, known := range c.Mentioned {
			at := strings.Index(sentence, known)
			comesFirst := at < start || at == start && len(known) > len(command)
			if known != "" && at >= 0 && comesFirst {
				start, command = at, known
			}
		}
		phrases, sentence = append(phrases, phrase{sentence[:start], command}), sentence[start+len(command):]
	}
	return phrases
}
