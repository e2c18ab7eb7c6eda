package state

import "strings"

const (
	maxPaths = 200
	// MaxChildren is how many children a deletion names. The rest are counted.
	MaxChildren = 100
	maxDetails  = 50
	maxLine     = 2000
)

func (c Content) bounded() Content {
	details := c.Details[:min(len(c.Details), maxDetails)]
	c.Summary, c.Details = cut(c.Summary), nil
	for _, line := range details {
		c.Details = append(c.Details, cut(line))
	}
	return c
}

func cut(line string) string {
	if len(line) <= maxLine {
		return line
	}
	return strings.ToValidUTF8(line[:maxLine], "") + "…"
}

// Shed drops the least valuable of a status's large parts until it fits. Every list in a status has a bound, but the
// values that Google returns have none that Holdfast can rely on. What keeps the promises is small, and always stays.
func (s *Status) Shed(fits func() bool) {
	eachEnding := func(lives []Incarnation, drop func(*Tombstone)) {
		for _, life := range lives {
			if life.Tombstone != nil {
				drop(life.Tombstone)
			}
		}
	}
	earlier := s.Incarnations[:max(len(s.Incarnations)-1, 0)]
	for _, step := range []func(){
		func() { eachEnding(s.Incarnations, func(e *Tombstone) { e.KeepChildren(MaxChildren) }) },
		func() { eachEnding(earlier, func(e *Tombstone) { e.KeepChildren(0); e.Config = nil }) },
		func() {
			for i := range s.Differences {
				s.Differences[i].Live = "too large to keep"
			}
		},
		func() { eachEnding(s.Incarnations, func(e *Tombstone) { e.Config = nil }) },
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
func (e *Tombstone) KeepChildren(n int) {
	if len(e.Children) > n {
		e.Children, e.MoreChildren = e.Children[:n:n], e.MoreChildren+len(e.Children)-n
	}
}
