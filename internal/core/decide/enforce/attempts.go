package enforce

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	// maxWritesADay is how often one value is written to one path before Holdfast stops competing for it.
	maxWritesADay = 3
	// CreatePath is the path under which attempts to create a whole resource are counted.
	CreatePath = "(create)"
)

// findAttempt returns the attempt for this path and value, or nil.
func findAttempt(m *state.Status, path, desired string) *state.Attempt {
	return state.Find(m.Attempts, func(a state.Attempt) bool { return a.Path == path && a.Desired == desired })
}

// ensureAttempt returns the attempt for this path and value, adding it if need be.
func ensureAttempt(m *state.Status, path, desired string) *state.Attempt {
	if attempt := findAttempt(m, path, desired); attempt != nil {
		return attempt
	}
	m.Attempts = append(m.Attempts, state.Attempt{Path: path, Desired: desired})
	return &m.Attempts[len(m.Attempts)-1]
}

// countAttempt counts a write of this value, and forgets the path's other values if an edit has replaced them.
func countAttempt(d *draft.Draft, m *state.Status, path, desired string) {
	m.Attempts = slices.DeleteFunc(m.Attempts, func(a state.Attempt) bool { return a.Path == path && a.Desired != desired && isEditedSince(d, m, a) })
	attempt := ensureAttempt(m, path, desired)
	attempt.Writes = append(attempt.Writes, d.Now)
	if f := m.Difference(path); f != nil && attempt.Competitors == nil {
		attempt.Competitors = f.By
	}
}

// isEditedSince reports whether a person has changed what is wanted since the attempt's last write. Policies can ask for another value
// with no edit, as when two undo each other, and may then come back to this one.
func isEditedSince(d *draft.Draft, m *state.Status, earlier state.Attempt) bool {
	f := m.Difference(earlier.Path)
	if f == nil || len(f.Policies) == 0 || len(earlier.Writes) == 0 {
		return true
	}
	written := earlier.Writes[len(earlier.Writes)-1]
	// A document may set the labels by which the policies select.
	return slices.ContainsFunc(slices.Concat(d.Declaring(m), d.Declaring(d.Root())), func(doc resource.Document) bool { return doc.StoredAt.After(written) }) ||
		slices.ContainsFunc(d.Policies.Policies, func(p *resource.Policy) bool { return slices.Contains(f.Policies, p.Name) && p.StoredAt.After(written) })
}

// alternates reports whether policies have asked for other values of f's path too, with nobody else known to be changing it.
func alternates(m *state.Status, f state.Difference) bool {
	isOtherValue := func(a state.Attempt) bool { return a.Path == f.Path && a.Desired != f.DesiredKey() }
	return len(attemptFor(m, f).Competitors) == 0 && slices.ContainsFunc(m.Attempts, isOtherValue)
}

func attemptFor(m *state.Status, f state.Difference) state.Attempt {
	return *cmp.Or(findAttempt(m, f.Path, f.DesiredKey()), &state.Attempt{})
}

// Unpark frees the paths that now match or whose desired value was edited. Their recent writes still count.
func Unpark(m *state.Status, now time.Time) {
	m.Attempts = slices.DeleteFunc(m.Attempts, func(a state.Attempt) bool {
		return m.Difference(a.Path) == nil && !slices.ContainsFunc(a.Writes, func(at time.Time) bool { return now.Sub(at) < state.Day })
	})
	for i := range m.Attempts {
		attempt := &m.Attempts[i]
		f := m.Difference(attempt.Path)
		if f == nil || f.DesiredKey() != attempt.Desired {
			attempt.Parked, attempt.Detail, attempt.Alone = "", "", false
			continue
		}
		for _, competitor := range f.By {
			if !slices.Contains(attempt.Competitors, competitor) {
				attempt.Competitors = state.Latest(append(attempt.Competitors, competitor), 5)
			}
		}
	}
}

// parkIfExhausted parks a path that has reached its daily write limit, and reports whether the path is parked.
func parkIfExhausted(m *state.Status, f state.Difference, now time.Time) bool {
	attempt := findAttempt(m, f.Path, f.DesiredKey())
	if attempt == nil {
		return false
	}
	attempt.Writes = slices.DeleteFunc(attempt.Writes, func(at time.Time) bool { return now.Sub(at) >= state.Day })
	if len(attempt.Writes) >= maxWritesADay {
		attempt.Parked = state.Fight
	}
	return attempt.Parked != ""
}
