package replay

import (
	"cmp"
	"fmt"
	"slices"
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
	recent  []time.Time
	pending int // writes since the pattern's last
	pattern alert.Churn
}

func newChurnFinder() *churnFinder { return &churnFinder{alike: map[likeness]*rhythm{}} }

func likenessOf(op *state.Operation) (key likeness, counts bool) {
	return likeness{op.Ref, op.Principal, op.Method, op.Hint},
		op.Verb == audit.Update && op.Outcome == audit.Succeeded && op.Verdict == state.VerdictChange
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
	if len(r.recent) == drift.ChurnWrites {
		r.recent = slices.Delete(r.recent, 0, 1)
	}
	r.recent, r.pending = append(r.recent, op.Time), r.pending+1
	if len(r.recent) < drift.ChurnWrites || !steady(r.recent, op.Principal) {
		return
	}
	if r.pattern.Count == 0 {
		r.pattern.First, r.pending, f.steady = r.recent[0], len(r.recent), append(f.steady, r)
	}
	tool := cmp.Or(op.Tool, r.pattern.Actor.Tool)
	r.pattern.Actor, r.pattern.Last = op.Actor, op.Time
	r.pattern.Actor.Tool, r.pattern.Count, r.pending = tool, r.pattern.Count+r.pending, 0
}

func steady(run []time.Time, principal string) bool {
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
