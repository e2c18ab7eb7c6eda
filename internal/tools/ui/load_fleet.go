package ui

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// A page may hold this many resources and alerts for its script to filter. The server filters a larger fleet.
	largestWholeFleet, mostWholeAlerts = 400, 120
	// latestListed is how many rows of history the front page lists, and the fewest that it reads.
	latestListed = 100
)

// statesByAttention is the order in which a large fleet's page is filled. Deleted resources pile up for ever, so they come last,
// and those with an open alert are read by name.
var statesByAttention = []state.State{
	state.Missing, state.Unknown, state.Invalid, state.Unhealthy, state.Parked, state.Blocked, state.Waiting, state.Drifted,
	state.Updating, state.Held, state.InSync, state.Unmanaged, state.Deleted,
}

var statesThatMayDiffer = []state.State{state.Unknown, state.Invalid, state.Unhealthy, state.Updating, state.Held}

// extent says how much of the fleet the front page has read.
type extent struct {
	// large is set if the fleet does not fit in one page. It then has total resources, in these projects.
	large    bool
	total    int
	projects []string
	// unread counts, by state, the resources that fit the search but were not read.
	unread map[state.State]int
}

// loadFleet reads the front page. Unless it must search by text or kind, it reads no more of a large fleet than of a small one.
func (l *loader) loadFleet(ctx context.Context, wanted filter) (e extent, _ error) {
	counts, err := l.store.CountStates(ctx)
	if err != nil {
		return e, err
	}
	for _, n := range counts {
		e.total += n
	}
	if err := l.addAlerts(l.store.CurrentAlerts(ctx, alertsRead)); err != nil {
		return e, err
	}
	e.large = e.total > largestWholeFleet || len(l.alerts) > mostWholeAlerts
	if !e.large {
		if err := l.addStatuses(l.store.Statuses(ctx, resource.Ref{})); err != nil {
			return e, err
		}
		// Reading one operation for each listed resource keeps the cost in step with the page.
		return e, l.loadHistory(ctx, state.Search{Limit: max(len(l.statuses), latestListed)})
	}
	if err := l.loadHistory(ctx, state.Search{Project: wanted.Project, Limit: resourcesListed}); err != nil {
		return e, err
	}
	switch {
	case wanted.Project != "":
		err = l.addStatuses(l.store.InProject(ctx, wanted.Project))
	case wanted.Text != "" || wanted.Kind != "":
		err = l.addStatuses(l.store.Statuses(ctx, resource.Ref{}))
	default:
		e.unread, err = l.loadFirst(ctx, wanted, counts)
	}
	if err != nil {
		return e, err
	}
	record, err := l.store.Begin(ctx).Fleet()
	if err == nil {
		e.projects = record.Watched(l.statuses)
	}
	return e, err
}

// loadFirst reads the resources that alerts and the latest operations name, and one page of those that most need attention.
// It returns the counts less what it has read.
func (l *loader) loadFirst(ctx context.Context, wanted filter, counts map[state.State]int) (map[state.State]int, error) {
	room := resourcesListed + wanted.More
	for _, in := range statesByAttention {
		fits := hasWord(stateFacet(in), wanted.State)
		// A resource in one of these states may differ too, which only its status can tell.
		mayFit := fits || slices.Contains(statesThatMayDiffer, in) && hasWord(differsFacet, wanted.State)
		if room <= 0 || counts[in] == 0 || !mayFit {
			continue
		}
		before := len(l.statuses)
		if err := l.addStatuses(l.store.FirstInState(ctx, in, room)); err != nil {
			return nil, err
		}
		read := len(l.statuses) - before
		if counts[in] <= room {
			// The stored count includes names that were only ever mentioned, which are not listed.
			counts[in] = read
		}
		if fits {
			room -= read
		}
	}
	if err := l.addStatuses(l.store.StatusesOf(ctx, l.namedWithoutStatus())); err != nil {
		return nil, err
	}
	for _, status := range l.statuses {
		counts[status.State] = max(counts[status.State]-1, 0)
	}
	return counts, nil
}

// namedWithoutStatus lists the resources that an alert or an operation names, and whose statuses have not been read.
func (r records) namedWithoutStatus() (refs []resource.Ref) {
	for _, alert := range r.alerts {
		refs = append(refs, alert.Ref)
	}
	for _, op := range r.operations {
		refs = append(refs, op.Ref)
	}
	known := map[resource.Ref]bool{}
	for _, status := range r.statuses {
		known[status.Ref] = true
	}
	return slices.DeleteFunc(refs, func(ref resource.Ref) bool {
		skip := known[ref] || !ref.Kind.HasStatus() || ref.Name == ""
		known[ref] = true
		return skip
	})
}
