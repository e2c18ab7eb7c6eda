package decide

import (
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// maxWritesADay is how often one value is written to one path before Holdfast stops contending.
	maxWritesADay = 3
	day           = 24 * time.Hour
	// highestCap bounds the fleet's record, whatever maxResourcesPerHour says.
	highestCap = 2500
	// createPath stands for a whole resource among the attempts.
	createPath = "(create)"
)

// findAttempt returns the count for this path and value, or nil.
func findAttempt(m *state.Status, path, desired string) *state.Attempt {
	if i := slices.IndexFunc(m.Attempts, func(a state.Attempt) bool { return a.Path == path && a.Desired == desired }); i >= 0 {
		return &m.Attempts[i]
	}
	return nil
}

// attemptAt returns the count for this path and value. A new value starts afresh.
func attemptAt(m *state.Status, path, desired string) *state.Attempt {
	if attempt := findAttempt(m, path, desired); attempt != nil {
		return attempt
	}
	m.Attempts = slices.DeleteFunc(m.Attempts, func(a state.Attempt) bool { return a.Path == path })
	m.Attempts = append(m.Attempts, state.Attempt{Path: path, Desired: desired})
	return &m.Attempts[len(m.Attempts)-1]
}

func attemptFor(m *state.Status, d state.Difference) state.Attempt {
	if attempt := findAttempt(m, d.Path, state.Canonical(d.Desired)); attempt != nil {
		return *attempt
	}
	return state.Attempt{}
}

// unpark frees the paths that now match or whose desired value was edited. Their recent writes still count.
func (p *pass) unpark(m *state.Status) {
	m.Attempts = slices.DeleteFunc(m.Attempts, func(a state.Attempt) bool {
		return differenceAt(m, a.Path) == nil && !slices.ContainsFunc(a.Writes, func(at time.Time) bool { return p.now.Sub(at) < day })
	})
	for i := range m.Attempts {
		attempt := &m.Attempts[i]
		d := differenceAt(m, attempt.Path)
		if d == nil || state.Canonical(d.Desired) != attempt.Desired {
			attempt.Parked, attempt.Detail, attempt.Alone = "", "", false
			continue
		}
		for _, rival := range d.By {
			if !slices.Contains(attempt.Rivals, rival) {
				attempt.Rivals = latest(append(attempt.Rivals, rival), 5)
			}
		}
	}
}

// exhausted parks a path that has been written as often as a day allows.
func (p *pass) exhausted(m *state.Status, d state.Difference) bool {
	attempt := findAttempt(m, d.Path, state.Canonical(d.Desired))
	if attempt == nil {
		return false
	}
	attempt.Writes = slices.DeleteFunc(attempt.Writes, func(at time.Time) bool { return p.now.Sub(at) >= day })
	if len(attempt.Writes) >= maxWritesADay {
		attempt.Parked = state.Fight
	}
	return attempt.Parked != ""
}

const writeCapKey = string(state.WriteCap)

// capped reports whether the fleet has had all the writes it may this hour, and if not counts one to ref.
func (p *pass) capped(ref resource.Ref) bool {
	fleet := p.facts.Fleet
	maps.DeleteFunc(fleet.Written, func(_ string, at time.Time) bool { return p.reached(at.Add(time.Hour)) })
	limit := min(p.config.MaxResourcesPerHour, highestCap)
	if _, counted := fleet.Written[ref.String()]; counted || len(fleet.Written) < limit {
		if fleet.Written == nil {
			fleet.Written = map[string]time.Time{}
		}
		fleet.Written[ref.String()] = p.now
		return false
	}
	free := p.now.Add(time.Hour)
	for _, at := range fleet.Written {
		if at = at.Add(time.Hour); at.Before(free) {
			free = at
		}
	}
	p.lookAt(free)
	if free = free.Truncate(time.Second); free.After(fleet.CappedUntil) {
		fleet.CappedUntil = free
	}
	p.raise(state.Content{
		Key: writeCapKey, Type: state.WriteCap, Severity: state.Warning,
		Summary: "Holdfast has written to as many resources as maxResourcesPerHour allows (" + show(limit) + "), and is holding back the rest",
		Details: []string{"Writes resume as the hour passes. If this many changes were not meant, set paused: true in the Config."},
		Command: command("status"),
	})
	return true
}
