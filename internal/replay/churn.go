package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/audit"
	"github.com/holdfast/holdfast/internal/decide"
	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/state"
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

// churn finds the patterns in operations sorted by time. One principal's patterns on one instance or cluster
// share an alert, so only the largest of them is returned.
func churn(operations []state.Operation) []decide.Pattern {
	var order []likeness
	alike := map[likeness][]*audit.Operation{}
	for i, op := range operations {
		if op.Verb != audit.Update || op.Outcome != audit.Succeeded || op.Verdict != state.VerdictChange {
			continue
		}
		key := likeness{op.Ref, op.Principal, op.Method, op.Hint}
		if alike[key] == nil {
			order = append(order, key)
		}
		alike[key] = append(alike[key], &operations[i].Operation)
	}
	var patterns []decide.Pattern
	places := map[string]int{}
	for _, key := range order {
		pattern, found := steadyPattern(alike[key])
		if !found {
			continue
		}
		alert := decide.ChurnAlert(pattern).Key
		if at, known := places[alert]; !known {
			places[alert], patterns = len(patterns), append(patterns, pattern)
		} else if pattern.Count > patterns[at].Count {
			patterns[at] = pattern
		}
	}
	return patterns
}

// steadyPattern spans from the first steady run of writes to the last, whatever pauses lie between.
func steadyPattern(writes []*audit.Operation) (decide.Pattern, bool) {
	first, last := -1, -1
	for end := decide.ChurnWrites; end <= len(writes); end++ {
		if start := end - decide.ChurnWrites; steady(writes[start:end]) {
			if last = end - 1; first < 0 {
				first = start
			}
		}
	}
	if first < 0 {
		return decide.Pattern{}, false
	}
	latest := writes[last]
	actor := latest.Actor
	actor.Tool = cmp.Or(actor.Tool, writes[first].Tool)
	return decide.Pattern{
		Ref: latest.Ref, Actor: actor, Hint: latest.Hint, Count: last - first + 1, First: writes[first].Time, Last: latest.Time,
	}, true
}

func steady(run []*audit.Operation) bool {
	gaps := make([]time.Duration, len(run)-1)
	for i := range gaps {
		gaps[i] = run[i+1].Time.Sub(run[i].Time)
	}
	jitter := personJitter
	if audit.IsServiceAccount(run[0].Principal) {
		jitter = programJitter
	}
	shortest, longest := slices.Min(gaps), slices.Max(gaps)
	return shortest > 0 && run[len(run)-1].Time.Sub(run[0].Time) <= churnPeriod &&
		float64(longest-shortest) <= jitter*float64(longest+shortest)
}
