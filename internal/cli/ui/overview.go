package ui

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// overview is the first view: what is wrong, and then every resource.
type overview struct {
	Live              bool
	Headline          string
	Tone              tone
	Deletions, Alerts []alertCard
	Rows              []row
	Axis              []label
	States            []tally
	Projects, Kinds   []string
}

// subject is a resource as lists name, link and filter it.
type subject struct {
	standing
	Name, Link, Project string
	Kind                resource.Kind
}

// Folder and Leaf split the name, so that its last part can stand out.
func (s subject) Folder() string { return s.Name[:strings.LastIndex(s.Name, "/")+1] }
func (s subject) Leaf() string   { return s.Name[len(s.Folder()):] }

type row struct {
	subject
	Lane lane
}

type tally struct {
	standing
	Count int
}

type alertCard struct {
	*state.Alert
	// About has no Link if the alert is on the whole fleet, or on the resource in view.
	About    subject
	Command  string
	Tone     tone
	Unfolded bool
}

var severityTones = map[state.Severity]tone{state.Critical: grave, state.Warning: warn, state.Info: busy}

func isOpen(alert *state.Alert) bool { return !alert.Resolved }

func tellsOfDeletion(alert *state.Alert) bool {
	return alert.Type == state.UnexpectedDeletion || alert.Type == state.MassDeletion
}

func (f *fleet) overview() overview {
	v := overview{Live: f.live()}
	for _, card := range f.cards(f.alerts) {
		switch {
		case card.Resolved && f.live():
		case tellsOfDeletion(card.Alert) && !card.Resolved:
			v.Deletions = append(v.Deletions, card)
		default:
			v.Alerts = append(v.Alerts, card)
		}
	}
	s := newScale(f.now)
	if n := len(f.operations); n > 0 {
		s = newScale(f.operations[0].Time, f.operations[n-1].Time, f.now)
		v.Axis = s.axis()
	}
	projects, kinds := map[string]bool{}, map[string]bool{}
	for _, m := range f.members {
		v.Rows = append(v.Rows, row{f.subject(m), s.lane(m.runs)})
		projects[m.ref.Project], kinds[string(m.ref.Kind)] = true, true
		i := slices.IndexFunc(v.States, func(t tally) bool { return t.Word == m.standing.Word })
		if i < 0 {
			i, v.States = len(v.States), append(v.States, tally{standing: m.standing})
		}
		v.States[i].Count++
	}
	v.Projects, v.Kinds = slices.Sorted(maps.Keys(projects)), slices.Sorted(maps.Keys(kinds))
	v.Headline, v.Tone = v.headline()
	return v
}

func (v overview) headline() (string, tone) {
	noun := "alert"
	if v.Live {
		noun = "open alert"
	}
	deletions := 0
	for _, card := range v.Deletions {
		if card.Type == state.UnexpectedDeletion {
			deletions++
		}
	}
	switch others := len(v.Deletions) + len(v.Alerts) - deletions; {
	case deletions > 0 && others > 0:
		return count(deletions, "unexpected deletion") + " and " + count(others, "other "+noun), grave
	case deletions > 0:
		return count(deletions, "unexpected deletion"), grave
	case others > 0:
		return count(others, noun), slices.Concat(v.Deletions, v.Alerts)[0].Tone
	}
	return "No " + noun + "s", good
}

func (f *fleet) subject(m *member) subject {
	link := "#resource="
	if f.live() {
		link = "/?resource="
	}
	link += strings.ReplaceAll(url.QueryEscape(m.name), "%2F", "/")
	return subject{m.standing, m.name, link, m.ref.Project, m.ref.Kind}
}

// cards puts open alerts first, among them deletions, then the most severe, then the latest.
func (f *fleet) cards(alerts []*state.Alert) []alertCard {
	cards := make([]alertCard, len(alerts))
	for i, alert := range alerts {
		card := alertCard{Alert: alert, Tone: severityTones[alert.Severity]}
		if m := f.byRef[alert.Ref]; m != nil {
			card.About = f.subject(m)
		}
		if alert.Resolved {
			card.Tone = calm
		} else if f.live() { // In a replay, a command would have no deployment to act on.
			card.Command = alert.Command
		}
		cards[i] = card
	}
	slices.SortStableFunc(cards, func(a, b alertCard) int {
		return cmp.Or(trueFirst(!a.Resolved, !b.Resolved), trueFirst(tellsOfDeletion(a.Alert), tellsOfDeletion(b.Alert)),
			cmp.Compare(a.Tone, b.Tone), b.Time.Compare(a.Time))
	})
	if len(cards) > 0 {
		cards[0].Unfolded = !cards[0].Resolved
	}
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
