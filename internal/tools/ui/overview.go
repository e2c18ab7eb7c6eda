package ui

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// The front page lists this many of each until it is asked for more.
const (
	incidentsListed = 5
	alertsListed    = 8
	resourcesListed = 200
	eventsListed    = 10
	// changesListed is how many changed fields a row of the latest operations shows.
	changesListed = 3
)

// overview is the first view: what happened, and then every resource.
type overview struct {
	Live     bool
	Headline string
	Tone     tone
	// Others counts the alerts in the incidents that the headline leaves out, and Critical those of them that are critical.
	Others, Critical int
	// Large is set if the server has applied Filter, since the fleet does not fit in one page.
	Large  bool
	Filter filter
	// Size counts the fleet's resources.
	Size              int
	Incidents, Alerts listing[incident]
	Rows              listing[row]
	Latest            []event
	Axis              []label
	Chips             chips
	Projects, Kinds   []string
}

type row struct {
	subject
	Lane lane
}

func (f *fleet) overview(wanted filter, read extent) overview {
	v := overview{Live: f.live(), Large: read.large}
	if v.Large {
		v.Filter = wanted
	}
	v.addIncidents(f)
	v.addResources(f, read)
	if f.live() {
		v.addLatest(f)
	}
	if v.Large {
		v.Size = read.total
		v.Incidents.keepFirst(incidentsListed + wanted.More)
		v.Alerts.keepFirst(alertsListed + wanted.More)
		v.Rows.keepFirst(resourcesListed + wanted.More)
		v.Latest = v.Latest[:min(len(v.Latest), eventsListed)]
	}
	return v
}

func (v *overview) addIncidents(f *fleet) {
	alerts := f.alerts
	if f.live() {
		alerts = slices.DeleteFunc(slices.Clone(alerts), func(alert *state.Alert) bool { return alert.Resolved })
	}
	all := f.incidents(alerts)
	v.setHeadline(all)
	for _, in := range all {
		if !v.Filter.keeps(in.Facets, in.texts...) {
			continue
		}
		if v.Large {
			in.Facets = facets{} // They name every member, and only the script needs them.
		}
		if in.isGrave() {
			v.Incidents.add(in)
		} else {
			v.Alerts.add(in)
		}
	}
}

func (v *overview) addResources(f *fleet, read extent) {
	s := newScale(f.now)
	if n := len(f.operations); n > 0 {
		s = newScale(f.operations[0].Time, f.operations[n-1].Time, f.now)
		v.Axis = s.axis()
	}
	anyState := v.Filter
	anyState.State = ""
	projects, kinds := append([]string{v.Filter.Project}, read.projects...), []string{v.Filter.Kind}
	for _, m := range f.members {
		if !m.isListed() {
			continue
		}
		r := row{subject: f.subject(m)}
		r.Facets.Words = m.people()
		v.Size++
		projects, kinds = append(projects, m.ref.Project), append(kinds, string(m.ref.Kind))
		if !anyState.keeps(r.Facets, r.Label(), r.Folder+r.Leaf, r.Note) {
			continue
		}
		v.Chips.add(m.summary, r.Facets.State, 1)
		if hasWord(r.Facets.State, v.Filter.State) {
			r.Lane = s.lane(m.runs)
			v.Rows.add(r)
		}
	}
	for _, in := range statesByAttention {
		if n := read.unread[in]; n > 0 {
			v.Chips.add(summary{Word: string(in), Tone: unreadTone(in)}, stateFacet(in), n)
			if hasWord(stateFacet(in), v.Filter.State) {
				v.Rows.Total += n
			}
		}
	}
	v.Chips.settle(v.Filter.State, v.Rows.Total)
	if v.Large {
		kinds = append(kinds, resource.KindNames(resource.Declarable()...)...)
	}
	v.Projects, v.Kinds = choices(projects), choices(kinds)
}

// unreadTone is calm for a deleted resource, since those with an open alert have been read.
func unreadTone(in state.State) tone {
	if in == state.Deleted {
		return calm
	}
	return stateTones[in]
}

func choices(found []string) []string {
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(one string) bool { return one == "" })
}

func (v *overview) addLatest(f *fleet) {
	events, _ := f.events(f.allRuns(f.members), latestListed)
	for _, e := range events[:min(len(events), latestListed)] {
		if v.Filter.keeps(e.About.Facets, e.About.Name, e.Verdict, e.What, e.Detail, e.Who) {
			e.MoreChanges = max(len(e.Changes)-changesListed, 0)
			e.Changes = e.Changes[:len(e.Changes)-e.MoreChanges]
			v.Latest = append(v.Latest, e)
		}
	}
}

// setHeadline says what was lost and how much of it can be restored or, if nothing was, how many alerts there are.
func (v *overview) setHeadline(all []incident) {
	var open losses
	for _, in := range all {
		own := slices.DeleteFunc(slices.Clone(in.Losses), func(l loss) bool { return !l.Outlook.isOpen() })
		open = append(open, own...)
		if len(own) == 0 {
			v.Others, v.Critical = v.Others+in.Alerts, v.Critical+in.critical
		}
	}
	noun := "alert"
	if v.Live {
		noun = "open alert"
	}
	switch {
	case len(open) > 0:
		v.Headline, v.Tone = lossesHeadline(open), grave
	case v.Others > 0:
		v.Headline, v.Tone, v.Others = count(v.Others, noun), all[0].Tone, 0
	default:
		v.Headline, v.Tone = "No "+noun+"s", good
	}
}

func lossesHeadline(open losses) string {
	var happened []string
	deletions := countOf(open, func(l loss) bool { return l.isDeletion })
	if deletions > 0 {
		happened = append(happened, count(deletions, "unexpected deletion"))
	}
	if others := len(open) - deletions; others > 0 {
		happened = append(happened, count(others, "resource")+" overwritten or cut off")
	}
	figures := open.Figures()
	if len(figures) == 1 && figures[0].Outlook == undecided {
		return humantext.Join(happened, "and")
	}
	return humantext.Join(happened, "and") + ": " + strings.Join(state.Map(figures, figure.String), ", ")
}
