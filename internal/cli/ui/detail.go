package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/core/spelling"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxEvents is how many rows of history a resource lists. Its deletions and churn come on top of these.
const maxEvents = 200

// detail is the view of one resource, with its children.
type detail struct {
	subject
	Live        bool
	Parent      *subject
	Differences []difference
	Alerts      []alertCard
	Rows        []row
	Axis        []label
	// Events come latest first. Omitted counts the operations that had no room among them.
	Events  []event
	Omitted int
}

type difference struct {
	state.Difference
	Who string
}

type event struct {
	Time                              time.Time
	Child, What, Detail, Who, Verdict string
	// Shape is set for a deletion and for churn.
	Shape string
}

func (f *fleet) detail(m *member) detail {
	v := detail{subject: f.subject(m), Live: f.live()}
	if parent := f.parent(m); parent != nil {
		v.Parent = new(f.subject(parent))
	}
	if m.status != nil {
		if m.status.State != state.Deleted {
			v.Note = m.status.Reason
		}
		for _, d := range m.status.Differences {
			v.Differences = append(v.Differences, difference{d, blame(d)})
		}
	}
	family := append([]*member{m}, m.children...)
	var alerts []*state.Alert
	var runs []*run
	moments := []time.Time{f.now}
	for _, one := range family {
		alerts, runs = append(alerts, one.alerts...), append(runs, one.runs...)
		for _, r := range one.runs {
			moments = append(moments, r.Time, r.last())
		}
	}
	s := newScale(moments...)
	for _, one := range family {
		v.Rows = append(v.Rows, row{f.subject(one), s.lane(one.runs)})
	}
	if len(runs) > 0 {
		v.Axis = s.axis()
	}
	v.Alerts = f.cards(alerts)
	for i, card := range v.Alerts {
		if card.Ref == m.ref {
			v.Alerts[i].About.Link = ""
		}
	}
	// A parent's deletion is on each child's lane, but it is one operation.
	v.list(slices.DeleteFunc(runs, func(r *run) bool { return r.Ref != m.ref && isDeletion(r.Operation) && m.has(r.ID) }))
	return v
}

func blame(d state.Difference) string {
	if d.Cause == state.ByDocument {
		return "The document asks for a new value"
	}
	return cmp.Or(strings.Join(d.By, " or "), "Nobody known")
}

func (v *detail) list(runs []*run) {
	slices.SortStableFunc(runs, func(a, b *run) int { return a.Time.Compare(b.Time) })
	for _, r := range slices.Backward(runs) {
		if len(v.Events) >= maxEvents && !isDeletion(r.Operation) && !r.churn {
			v.Omitted += len(r.times)
			continue
		}
		e := event{
			Time: r.Time, What: r.what(), Detail: r.detail(), Who: report.Actor(r.Actor), Verdict: string(r.Verdict), Shape: deletionMarks[r.Verdict],
			Child: strings.TrimPrefix(strings.TrimPrefix(spelling.Visible(report.Name(r.Ref)), v.Name), "/"),
		}
		if r.churn {
			e.Shape, e.Verdict = "churn", "churn"
		}
		v.Events = append(v.Events, e)
	}
}
