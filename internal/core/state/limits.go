package state

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/core/humantext"
)

const (
	maxPaths = 200
	// MaxChildren is how many children a deletion names. The rest are counted.
	MaxChildren = 100
	maxDetails  = 50
	maxLine     = 2000
)

func (c Content) bounded() Content {
	for _, line := range []*string{&c.Summary, &c.NotPaged, &c.Impact, &c.RecoveryNote, &c.Next} {
		*line = humantext.Cut(*line, maxLine)
	}
	c.Details = Map(c.Details[:min(len(c.Details), maxDetails)], func(line string) string { return humantext.Cut(line, maxLine) })
	return c
}

// Past maxScopeBytes, a mass deletion keeps only the projects of further members.
const (
	maxScopes     = 1000
	maxScopeBytes = 100_000
)

// WithScopes returns the union of two lists of scopes, within the limits above.
func WithScopes(scopes, more []Scope) []Scope {
	scopes = slices.Clone(scopes)
	for _, scope := range more {
		if len(scope.Labels)+len(scope.FormerLabels) > 0 && len(Canonical(scopes)) > maxScopeBytes {
			scope.Labels, scope.FormerLabels = nil, nil
		}
		same := func(other Scope) bool {
			return other.Project == scope.Project && Canonical(other) == Canonical(scope)
		}
		if len(scopes) < maxScopes && !slices.ContainsFunc(scopes, same) {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// Shed drops the least valuable of a status's large parts until the status fits. Every list in a status has a limit, but the values
// that Google returns have none that Holdfast can rely on. The parts that alerts and write limits depend on are small, and always stay.
func (s *Status) Shed(fits func() bool) {
	eachDeletion := func(generations []Generation, drop func(*DeletionRecord)) {
		for _, generation := range generations {
			if generation.Deletion != nil {
				drop(generation.Deletion)
			}
		}
	}
	earlier := s.Generations[:max(len(s.Generations)-1, 0)]
	for _, step := range []func(){
		func() { eachDeletion(s.Generations, func(r *DeletionRecord) { r.KeepChildren(MaxChildren) }) },
		func() {
			eachDeletion(earlier, func(r *DeletionRecord) { r.KeepChildren(0); r.Config, r.Risks = nil, nil })
		},
		func() {
			for _, r := range cmp.Or(s.Control, &Control{}).Unnamed {
				r.KeepChildren(0)
			}
		},
		func() {
			for i := range s.Differences {
				s.Differences[i].Live = "too large to keep"
			}
			for i := range s.Violations {
				s.Violations[i].Live, s.Violations[i].Must = "too large to keep", "do as the rule says"
			}
		},
		func() { eachDeletion(s.Generations, func(r *DeletionRecord) { r.Config, r.Risks = nil, nil }) },
		func() {
			if s.Live != nil {
				s.Live.Config = nil
			}
		},
	} {
		step()
		if fits() {
			return
		}
	}
}

// KeepChildren names only the first n children, and counts the rest.
func (t *Issued) KeepChildren(n int) {
	if len(t.Children) > n {
		t.Children, t.MoreChildren = t.Children[:n:n], t.MoreChildren+len(t.Children)-n
	}
}
