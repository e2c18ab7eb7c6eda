package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/drift"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// longestPause is how long similar operations may stop and still be one run.
const longestPause = 24 * time.Hour

// run is one operation, or the first of many similar operations. A deletion is always a run of its own.
type run struct {
	*state.Operation
	times []time.Time
	churn bool
	// partial is set if the run may have begun before the history that was read.
	partial bool
	// position orders the rows of the changes, and tells the next page where to go on.
	position string
}

// runKey is what the operations of a run share.
type runKey struct {
	principal, method, paths, failure string
	hint                              audit.Hint
	outcome                           audit.Outcome
	verdict                           state.Verdict
}

// churner is a principal that a churn alert names, on an instance or cluster.
type churner struct {
	root      resource.Ref
	principal string
}

var deletionMarks = map[state.Verdict]string{
	state.VerdictUnexpectedDeletion: "deleted", state.VerdictExpectedDeletion: "expected", state.VerdictAttemptedDeletion: "attempted",
}

func isDeletion(op *state.Operation) bool {
	return op.Verb == audit.Delete || deletionMarks[op.Verdict] != ""
}

// collapse turns one resource's operations into runs, oldest first. Similar operations that are too few to be churn stay separate.
func collapse(operations []*state.Operation, churners map[churner]bool, cut time.Time) (runs []*run) {
	for _, group := range groupSimilar(operations) {
		if len(group) < drift.ChurnWrites {
			for _, op := range group {
				runs = append(runs, &run{Operation: op, times: []time.Time{op.Time}})
			}
			continue
		}
		r := &run{Operation: group[0], partial: !cut.IsZero() && group[0].Time.Sub(cut) <= longestPause}
		r.times = state.Map(group, func(op *state.Operation) time.Time { return op.Time })
		mayBeChurn := slices.Contains([]state.Verdict{state.VerdictChange, state.VerdictNoop, state.VerdictRisky}, r.Verdict) || r.Hint == audit.HintPassword
		r.churn = r.Verb == audit.Update && mayBeChurn && churners[churner{r.Root(), r.Principal}]
		runs = append(runs, r)
	}
	slices.SortStableFunc(runs, func(a, b *run) int { return a.Time.Compare(b.Time) })
	return runs
}

// groupSimilar groups similar operations, whatever others come between them, but never across a deletion.
func groupSimilar(operations []*state.Operation) (groups [][]*state.Operation) {
	current := map[runKey]int{}
	for _, op := range operations {
		key := runKey{op.Principal, op.Method, strings.Join(op.Paths, " "), op.Error, op.Hint, op.Outcome, op.Verdict}
		if key.verdict == state.VerdictNoop {
			// No read follows an operation in a burst, so the same churn has both verdicts.
			key.verdict = state.VerdictChange
		}
		hasValues := len(op.Changes) > 0 || op.Document != ""
		switch i, found := current[key]; {
		case isDeletion(op):
			clear(current)
		case hasValues, op.Verdict == state.VerdictSelf, op.Verdict == state.VerdictDrift:
			// Each such operation is listed alone, to show its values, and to show drift beside its repair.
		case found && op.Time.Sub(groups[i][len(groups[i])-1].Time) <= longestPause:
			groups[i] = append(groups[i], op)
			continue
		default:
			current[key] = len(groups)
		}
		groups = append(groups, []*state.Operation{op})
	}
	return groups
}

// isRisky reports whether the operation took a safeguard away.
func isRisky(op *state.Operation) bool {
	return op.Verdict == state.VerdictRisky || op.Hint == audit.HintProtectionOff && !op.Refused()
}

func (r *run) last() time.Time { return r.times[len(r.times)-1] }

var hintWords = map[audit.Hint]string{
	audit.HintPassword: "password reset", audit.HintLeaseLabels: "lease label update", audit.HintEmpty: "empty update",
	audit.HintProtectionOff: "deletion protection switched off", audit.HintRestore: "restore", audit.HintRoles: "role grant",
}

func (r *run) what() string {
	what := cmp.Or(r.Method, string(r.Verb), "found gone")
	if r.Verb != audit.Create && r.Verb != audit.Delete {
		what = cmp.Or(hintWords[r.Hint], what)
	}
	if len(r.times) == 1 {
		return what
	}
	if r.partial {
		return fmt.Sprintf("at least %s × %s", thousands(len(r.times)), what)
	}
	return fmt.Sprintf("%s × %s", thousands(len(r.times)), what)
}

// detail is what a row of history adds in small print.
func (r *run) detail() string {
	var parts []string
	if n := len(r.times); n > 1 {
		since := moment(r.Time)
		if r.partial {
			since += " or earlier"
		}
		parts = append(parts, "about every "+interval(r.last().Sub(r.Time)/time.Duration(n-1))+", since "+since)
	}
	if r.Outcome != audit.Succeeded {
		parts = append(parts, string(r.Outcome))
	}
	unvalued := slices.DeleteFunc(slices.Clone(r.Paths), func(path string) bool {
		return slices.ContainsFunc(r.Changes, func(c state.Change) bool { return c.Path == path })
	})
	parts = append(parts, r.Error, strings.Join(unvalued, ", "))
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
