package state

import "github.com/holdfast/holdfast/internal/core/spelling"

const (
	maxPaths = 200
	// MaxChildren is how many children a deletion names. The rest are counted.
	MaxChildren = 100
	maxDetails  = 50
	maxLine     = 2000
)

func (c Content) bounded() Content {
	details := c.Details[:min(len(c.Details), maxDetails)]
	c.Summary, c.Details = spelling.Cut(c.Summary, maxLine), nil
	for _, line := range details {
		c.Details = append(c.Details, spelling.Cut(line, maxLine))
	}
	return c
}

// Shed drops the least valuable of a status's large parts until it fits. Every list in a status has a bound, but the
// values that Google returns have none that Holdfast can rely on. What keeps the promises is small, and always stays.
func (s *Status) Shed(fits func() bool) {
	eachTombstone := func(incarnations []Incarnation, drop func(*Tombstone)) {
		for _, incarnation := range incarnations {
			if incarnation.Tombstone != nil {
				drop(incarnation.Tombstone)
			}
		}
	}
	earlier := s.Incarnations[:max(len(s.Incarnations)-1, 0)]
	for _, step := range []func(){
		func() { eachTombstone(s.Incarnations, func(e *Tombstone) { e.KeepChildren(MaxChildren) }) },
		func() { eachTombstone(earlier, func(e *Tombstone) { e.KeepChildren(0); e.Config = nil }) },
		func() {
			for i := range s.Differences {
				s.Differences[i].Live = "too large to keep"
			}
			for i := range s.Violations {
				s.Violations[i].Live, s.Violations[i].Must = "too large to keep", "do as the rule says"
			}
		},
		func() { eachTombstone(s.Incarnations, func(e *Tombstone) { e.Config = nil }) },
		func() {
			if s.Live != nil {
				s.Live.Config = nil
			}
		},
	} {
		if step(); fits() {
			return
		}
	}
}

// KeepChildren names only the first n children, and counts the rest.
func (t *Tombstone) KeepChildren(n int) {
	if len(t.Children) > n {
		t.Children, t.MoreChildren = t.Children[:n:n], t.MoreChildren+len(t.Children)-n
	}
}
