package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxEvents is how many rows of history a resource lists. Deletions and churn do not count against this limit.
const maxEvents = 200

// detail is the view of one resource, with its children.
type detail struct {
	subject
	Live        bool
	Parent      *subject
	Differences []state.Difference
	Violations  []state.Violation
	// Earlier is the deletion of an earlier resource with this name, and Losses are what the family has lost and not yet recovered.
	Earlier *summary
	Losses  losses
	// Recovered is set if the present resource is the recovery of the earlier one.
	Recovered bool
	// Remedy is the command that would make a backup outlive the instance, if its settings leave none.
	Remedy string
	Alerts []alertCard
	Rows   []row
	Axis   []label
	// Events come latest first. Omitted counts the operations that had no room among them.
	Events  []event
	Omitted int
}

func (f *fleet) detail(m *member) detail {
	v := detail{subject: f.subject(m), Live: f.live()}
	if parent := f.parent(m); parent != nil {
		v.Parent = new(f.subject(parent))
	}
	if m.status != nil {
		if m.status.State != state.Deleted {
			v.summary = stateSummary(m.status.State, m.status.Why())
			v.Violations, v.Remedy = m.status.Violations, remedy(m.status)
		}
		if last := m.status.LastDeleted(); last != nil {
			v.Recovered = last.Deletion.RecoveredAs == m.ref.String()
		}
		v.Differences = m.status.Differences
	}
	if earlier := m.earlierDeletion(); earlier != nil {
		v.Earlier = new(deleted(earlier))
		if !slices.ContainsFunc(m.alerts, isOpenDeletion) {
			v.Earlier.Tone = calm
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
	v.Alerts, v.Losses = f.cards(alerts), f.losses(slices.DeleteFunc(slices.Clone(alerts), (*state.Alert).DealtWith))
	for i, card := range v.Alerts {
		if card.Ref == m.ref {
			v.Alerts[i].About.Link = ""
		}
	}
	v.Events, v.Omitted = f.events(f.allRuns(family), maxEvents)
	for i, e := range v.Events {
		v.Events[i].About = subject{Name: strings.TrimLeft(strings.TrimPrefix(e.About.Folder+e.About.Leaf, v.Folder+v.Leaf), "/: ")}
	}
	return v
}

// History is the command that lists all of the resource's operations.
func (v detail) History() string {
	return "holdfast history " + shellescape.Quote(v.Name) + " --limit 0"
}

func remedy(status *state.Status) (command string) {
	if live := status.Live; live != nil && live.Route == cloud.NoRoute && live.Retention != nil {
		_, command = cloud.BackupsOf(status.Kind).Remedy(status.Ref, live.Retention)
	}
	return command
}

func changedBy(d state.Difference) string {
	if d.Cause == state.ByDocument {
		return "The document asks for a new value"
	}
	return cmp.Or(strings.Join(d.By, " or "), "Nobody known")
}
