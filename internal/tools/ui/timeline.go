package ui

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

const (
	day = 24 * time.Hour
	// margin is the percentage left free at each end of a lane, so that a mark there is drawn whole.
	margin = 2.5
	// narrowestBand keeps an hour's churn visible in a year's log.
	narrowestBand = 1.0
	maxLabels     = 5
)

// scale places moments along a lane, in percent.
type scale struct{ from, to time.Time }

// newScale spans the moments, and at least ten minutes. It skips the zero time.
func newScale(moments ...time.Time) (s scale) {
	for _, at := range moments {
		s.from, s.to = state.Sooner(s.from, at), timeline.Later(s.to, at)
	}
	s.from = timeline.Earlier(s.from, s.to.Add(-10*time.Minute))
	return s
}

func (s scale) place(at time.Time) float64 {
	share := float64(at.Sub(s.from)) / float64(s.to.Sub(s.from))
	return tenths(margin + share*(100-2*margin))
}

func tenths(x float64) float64 { return math.Round(x*10) / 10 }

type label struct {
	X    float64
	Text string
}

var steps = []time.Duration{
	5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 4 * day, 7 * day,
}

// axis names a few round moments.
func (s scale) axis() (labels []label) {
	least := s.to.Sub(s.from) / maxLabels
	step := steps[0]
	for i := 1; step <= least; i++ {
		step *= 2
		if i < len(steps) {
			step = steps[i]
		}
	}
	for at := s.from.UTC().Truncate(step); !at.After(s.to); at = at.Add(step) {
		layout := "15:04"
		if step > 60*day {
			layout = "Jan 2006"
		} else if at.Equal(at.Truncate(day)) {
			layout = "Jan 2"
		}
		if !at.Before(s.from) {
			labels = append(labels, label{s.place(at), at.Format(layout)})
		}
	}
	return labels
}

// lane is one resource's operations in time: churn as bands, each deletion as a mark, and the rest as ticks.
type lane struct {
	Bands []band
	Marks []mark
	// Ticks and Own are SVG paths; Own has Holdfast's writes.
	Ticks, Own string
	Summary    string
}

type band struct {
	X, Width float64
	Title    string
}

type mark struct {
	X            float64
	Shape, Title string
}

func (s scale) lane(runs []*run) lane {
	var l lane
	var ticks, own []time.Time
	total := 0
	for _, r := range runs {
		total += len(r.times)
		switch shape := deletionMarks[r.Verdict]; {
		case r.last().Before(s.from):
		case shape != "":
			l.Marks = append(l.Marks, mark{s.place(r.Time), shape, inWords(verdictWords, r.Verdict) + ": " + r.title()})
		case r.churn:
			x := s.place(r.Time)
			l.Bands = append(l.Bands, band{x, max(tenths(s.place(r.last())-x), narrowestBand), r.title()})
		case r.Verdict == state.VerdictSelf:
			own = append(own, r.times...)
		default:
			ticks = append(ticks, r.times...)
		}
	}
	// A repair follows its change too closely to be drawn beside it, so it is drawn below.
	l.Ticks, l.Own = s.path(ticks, 3), s.path(own, 13)
	l.Summary = fmt.Sprintf("%s, %s of churn, %s", count(total, "operation"), count(len(l.Bands), "band"), count(len(l.Marks), "deletion"))
	return l
}

func (r *run) title() string {
	return fmt.Sprintf("%s by %s, %s", r.what(), terminal.Actor(r.Actor), moment(r.Time))
}

// path draws one stroke for all the moments that fall in one place.
func (s scale) path(moments []time.Time, top int) string {
	var path strings.Builder
	drawn := map[float64]bool{}
	for _, at := range moments {
		if x := s.place(at); !drawn[x] {
			drawn[x] = true
			fmt.Fprintf(&path, "M%g %dv9", x, top)
		}
	}
	return path.String()
}
