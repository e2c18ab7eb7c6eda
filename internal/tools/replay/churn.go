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

// A log cannot show that a write changed nothing, so a controller is told by its rhythm.
const (
	churnPeriod = 24 * time.Hour
	// programJitter is how far a gap may stray from the pace, as a share of it: 5 to 15 minutes around 10, and a little.
	programJitter = 0.55
	// personJitter is for a principal that may well be typing. A script run under a person's name still keeps to it.
	personJitter = 0.1
	// passGap is the pause that ends a pass. A controller may make several calls in each.
	passGap = 3 * time.Minute
	// maxFields bounds the fields that a pattern names.
	maxFields = 10
)

// likeness is what the writes of one pattern share.
type likeness struct {
	ref               resource.Ref
	principal, method string
	hint              audit.Hint
}

// churn finds the patterns in operations sorted by time: for each principal on each instance or cluster, the largest.
func churn(operations []state.Operation) []alert.Churn {
	finder := newChurnFinder()
	for i := range operations {
		finder.add(&operations[i])
	}
	var patterns []alert.Churn
	for _, group := range finder.groups() {
		patterns = append(patterns, group[0])
	}
	return patterns
}

// churnFinder takes operations oldest first, and keeps only a few of each likeness.
type churnFinder struct {
	alike  map[likeness]*rhythm
	steady []*rhythm
}

// rhythm follows writes that are alike. Its pattern spans from the first steady run to the last, whatever pauses lie between.
type rhythm struct {
	calls, passes beats
	// before counts the writes that came before the pattern, and passesBefore their passes.
	before, passesBefore int
	// byCall is set once single calls have kept a pace, which is then the one to tell.
	byCall  bool
	fields  []string
	pattern alert.Churn
}

// beats are the latest few calls, or starts of passes.
type beats struct {
	count  int
	times  []time.Time
	places []place
}

// place is how many calls, and how many passes, came before a beat's own.
type place struct{ calls, passes int }

func (b *beats) add(at time.Time, p place) {
	b.count++
	if len(b.times) == drift.ChurnWrites {
		b.times, b.places = slices.Delete(b.times, 0, 1), slices.Delete(b.places, 0, 1)
	}
	b.times, b.places = append(b.times, at), append(b.places, p)
}

func newChurnFinder() *churnFinder { return &churnFinder{alike: map[likeness]*rhythm{}} }

func likenessOf(op *state.Operation) (key likeness, counts bool) {
	return likeness{op.Ref, op.Principal, op.Method, op.Hint},
		op.Verb == audit.Update && op.Outcome == audit.Succeeded && (op.Verdict == state.VerdictChange || op.Verdict == state.VerdictRisky)
}

func (f *churnFinder) add(op *state.Operation) {
	key, counts := likenessOf(op)
	if !counts {
		return
	}
	r := f.alike[key]
	if r == nil {
		r = &rhythm{pattern: alert.Churn{Ref: op.Ref, Hint: op.Hint}}
		f.alike[key] = r
	}
	here := place{r.calls.count, r.passes.count}
	if here.calls == 0 || op.Time.Sub(r.calls.times[len(r.calls.times)-1]) >= passGap {
		r.passes.add(op.Time, here)
	}
	r.calls.add(op.Time, here)
	for field := range strings.FieldsSeq(op.Fields) {
		if len(r.fields) < maxFields && !slices.Contains(r.fields, field) {
			r.fields = append(r.fields, field)
			r.pattern.Fields = strings.Join(r.fields, " ")
		}
	}
	run := &r.passes
	if steady(r.calls.times, op.Principal) {
		run, r.byCall = &r.calls, true
	} else if !steady(run.times, op.Principal) {
		return
	}
	if r.pattern.Count == 0 {
		r.pattern.First, r.before, r.passesBefore, f.steady = run.times[0], run.places[0].calls, run.places[0].passes, append(f.steady, r)
	}
	tool := cmp.Or(op.Tool, r.pattern.Actor.Tool)
	r.pattern.Actor, r.pattern.Last = op.Actor, op.Time
	r.pattern.Actor.Tool, r.pattern.Count, r.pattern.Passes = tool, r.calls.count-r.before, r.passes.count-r.passesBefore
	if r.byCall {
		r.pattern.Passes = 0
	}
}

func steady(run []time.Time, principal string) bool {
	if len(run) < drift.ChurnWrites {
		return false
	}
	whole := run[len(run)-1].Sub(run[0])
	shortest, longest := whole, time.Duration(0)
	for i := 1; i < len(run); i++ {
		gap := run[i].Sub(run[i-1])
		shortest, longest = min(shortest, gap), max(longest, gap)
	}
	jitter := personJitter
	if audit.IsServiceAccount(principal) {
		jitter = programJitter
	}
	return shortest > 0 && whole <= churnPeriod && float64(longest-shortest) <= jitter*float64(longest+shortest)
}

// covers reports whether op is one of the writes of a pattern.
func (f *churnFinder) covers(op *state.Operation) bool {
	key, counts := likenessOf(op)
	r := f.alike[key]
	return counts && r != nil && r.pattern.Count > 0 && !op.Time.Before(r.pattern.First) && !op.Time.After(r.pattern.Last)
}

// groups gathers the patterns that share an alert, being one principal's on one instance or cluster, each group's largest first.
func (f *churnFinder) groups() [][]alert.Churn {
	var groups [][]alert.Churn
	places := map[string]int{}
	for _, r := range f.steady {
		key := r.pattern.Alert().Key
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], r.pattern)
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(a, b alert.Churn) int { return cmp.Compare(b.Count, a.Count) })
	}
	return groups
}

// maxAlso bounds the smaller patterns that one alert spells out.
const maxAlso = 5

func churnAlert(group []alert.Churn) state.Content {
	content, others := notify.Describe(group[0].Alert()), group[1:]
	content.Details = append(content.Details, "The last of them was at "+group[0].Last.Format(time.DateTime)+" UTC.")
	for _, pattern := range others[:min(len(others), maxAlso)] {
		other := notify.Describe(pattern.Alert())
		content.Details = append(content.Details, "Also, "+other.Summary+".")
		if !slices.Contains(content.Details, other.Details[0]) {
			content.Details = append(content.Details, other.Details[0])
		}
	}
	if len(others) > maxAlso {
		content.Details = append(content.Details, fmt.Sprintf("There are %d such patterns in all.", len(group)))
	}
	return content
}
