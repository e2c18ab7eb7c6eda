package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/drift"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// A log cannot show that a write changed nothing, so a controller is detected by the regular pace of its writes.
const (
	churnPeriod = 24 * time.Hour
	// programJitter is how far a gap may stray from the pace, as a share of it: a little more than 5 to 15 minutes around 10.
	programJitter = 0.55
	// personJitter is for a principal that may be a person typing. A script run under a person's name is still this regular.
	personJitter = 0.1
	// maxFields bounds the fields that a pattern names.
	maxFields = 10
)

// passGaps are the pauses that may end a pass. A controller may make several calls in each, and wait many minutes for every one.
var passGaps = [...]time.Duration{3 * time.Minute, 6 * time.Minute, 12 * time.Minute, 24 * time.Minute, 48 * time.Minute}

// seriesKey is what the writes of one pattern share.
type seriesKey struct {
	ref               resource.Ref
	principal, method string
	hint              audit.Hint
}

// ListedChurn finds churn in a service's own list of operations, in any order. It returns each principal's largest pattern on each root.
func ListedChurn(listed []audit.Operation) []alert.Churn {
	finder := newChurnFinder()
	for _, op := range slices.SortedStableFunc(slices.Values(listed), func(a, b audit.Operation) int { return a.Time.Compare(b.Time) }) {
		if !op.System {
			change := &state.Operation{Operation: op, Verdict: state.VerdictChange}
			finder.extend(finder.seriesOf(change), change)
		}
	}
	return state.Map(finder.groups(), func(group []alert.Churn) alert.Churn { return group[0] })
}

// churnFinder takes operations oldest first, and keeps only a few of each series.
type churnFinder struct {
	byKey  map[seriesKey]*series
	steady []*series
}

// series tracks the writes with one seriesKey. Its pattern spans from the first steady run to the last, whatever pauses lie between.
type series struct {
	calls window
	// passes has a window for each of passGaps.
	passes [len(passGaps)]window
	// before counts the writes that came before the pattern.
	before int
	// byCall is set once single calls have kept a pace, which is then the pace to report.
	byCall bool
	// paces has the pace of each steady run. The median is reported, since a pause would distort a mean.
	paces   []time.Duration
	fields  []string
	pattern alert.Churn
	// repeats is set once a call has set the same fields as an earlier call. Until then, distinct has each call's fields.
	repeats  bool
	distinct map[string]bool
}

// window holds the latest few calls, or starts of passes.
type window struct {
	count int
	// last is the time of the newest event.
	last time.Time
	// ring holds the events by their count, and is not in order of time.
	ring [drift.ChurnWrites]event
}

// event is a call, or the start of a pass. gap is the time since the window's previous event. calls counts the calls before it.
type event struct {
	at    time.Time
	gap   time.Duration
	calls int
}

func (w *window) add(at time.Time, calls int) {
	w.ring[w.count%len(w.ring)] = event{at, at.Sub(w.last), calls}
	w.count, w.last = w.count+1, at
}

// event returns one of a full window's events. The oldest is 0.
func (w *window) event(i int) *event { return &w.ring[(w.count+i)%len(w.ring)] }

func newChurnFinder() *churnFinder { return &churnFinder{byKey: map[seriesKey]*series{}} }

// seriesOf returns nil for an operation that cannot be churn.
func (f *churnFinder) seriesOf(op *state.Operation) *series {
	isChange := op.Verdict == state.VerdictChange || op.Verdict == state.VerdictRisky
	if !isChange || op.Verb != audit.Update || op.Outcome != audit.Succeeded {
		return nil
	}
	key := seriesKey{op.Ref, op.Principal, op.Method, op.Hint}
	if f.byKey[key] == nil {
		f.byKey[key] = &series{pattern: alert.Churn{Ref: op.Ref, Hint: op.Hint}, distinct: map[string]bool{}}
	}
	return f.byKey[key]
}

// extend adds an operation to its series, which may be nil.
func (f *churnFinder) extend(s *series, op *state.Operation) {
	if s == nil {
		return
	}
	s.add(op.Time)
	for field := range strings.FieldsSeq(op.Fields) {
		if len(s.fields) < maxFields && !slices.Contains(s.fields, field) {
			s.fields = append(s.fields, field)
			s.pattern.Fields = strings.Join(s.fields, " ")
		}
	}
	if !s.repeats {
		s.repeats, s.distinct[op.Fields] = s.distinct[op.Fields], true
	}
	run := s.steadyRun(op.Principal)
	if run == nil || !s.repeats {
		return
	}
	first := run.event(0)
	if s.pattern.Count == 0 {
		s.pattern.First, s.before, f.steady = first.at, first.calls, append(f.steady, s)
	}
	if run == &s.calls && !s.byCall {
		s.byCall, s.paces = true, nil
	}
	if run == &s.calls || !s.byCall {
		s.paces = append(s.paces, run.last.Sub(first.at)/time.Duration(len(run.ring)-1))
	}
	tool := cmp.Or(op.Tool, s.pattern.Actor.Tool)
	s.pattern.Actor, s.pattern.Last = op.Actor, op.Time
	s.pattern.Actor.Tool, s.pattern.Count = tool, s.calls.count-s.before
}

func (s *series) add(at time.Time) {
	pause := at.Sub(s.calls.last)
	for i, gap := range passGaps {
		if pause >= gap {
			s.passes[i].add(at, s.calls.count)
		}
	}
	s.calls.add(at, s.calls.count)
}

// steadyRun returns the finest window that keeps a pace, or nil.
// A long enough pause cuts any activity into fairly even passes, so passes of slow calls must also be alike in length.
func (s *series) steadyRun(principal string) *window {
	if s.calls.steady(principal) {
		return &s.calls
	}
	for i := range s.passes {
		if s.passes[i].steady(principal) && (i == 0 || s.passes[i].alike()) {
			return &s.passes[i]
		}
	}
	return nil
}

// alike reports whether the passes that have ended had the same number of calls, but for one that may have failed.
func (w *window) alike() bool {
	var lengths []int
	for i := 1; i < len(w.ring); i++ {
		lengths = append(lengths, w.event(i).calls-w.event(i-1).calls)
	}
	return slices.Min(lengths) > 1 && slices.Max(lengths)-slices.Min(lengths) <= 1
}

func (w *window) steady(principal string) bool {
	if w.count < len(w.ring) {
		return false
	}
	whole := w.last.Sub(w.event(0).at)
	shortest, longest := whole, time.Duration(0)
	for i := 1; i < len(w.ring); i++ {
		shortest, longest = min(shortest, w.event(i).gap), max(longest, w.event(i).gap)
	}
	jitter := personJitter
	if audit.IsServiceAccount(principal) {
		jitter = programJitter
	}
	return shortest > 0 && whole <= churnPeriod && float64(longest-shortest) <= jitter*float64(longest+shortest)
}

// covers reports whether a write at this time is part of the pattern. s may be nil.
func (s *series) covers(at time.Time) bool {
	hasPattern := s != nil && s.pattern.Count > 0
	return hasPattern && !at.Before(s.pattern.First) && !at.After(s.pattern.Last)
}

// groups gathers one principal's patterns on one root, which share an alert. Each group starts with its largest pattern.
func (f *churnFinder) groups() [][]alert.Churn {
	patterns := state.Map(f.steady, func(s *series) alert.Churn {
		slices.Sort(s.paces)
		s.pattern.Pace = s.paces[len(s.paces)/2]
		return s.pattern
	})
	groups := state.Group(patterns, func(pattern alert.Churn) string { return pattern.Alert().Key })
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b alert.Churn) int { return cmp.Compare(b.Count, a.Count) })
	}
	return groups
}

// maxOtherPatterns bounds the smaller patterns that one alert describes.
const maxOtherPatterns = 5

func churnAlert(group []alert.Churn) state.Content {
	content, others := notify.Describe(group[0].Alert()), group[1:]
	content.Details = append(content.Details, "The last of them was at "+group[0].Last.Format(time.DateTime)+" UTC.")
	for _, pattern := range others[:min(len(others), maxOtherPatterns)] {
		other := notify.Describe(pattern.Alert())
		content.Details = append(content.Details, "Also, "+other.Summary+".")
		if other.Next != content.Next && !slices.Contains(content.Details, other.Next) {
			content.Details = append(content.Details, other.Next)
		}
	}
	if len(others) > maxOtherPatterns {
		content.Details = append(content.Details, fmt.Sprintf("There are %d such patterns in all.", len(group)))
	}
	return content
}
