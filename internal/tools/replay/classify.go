package replay

import (
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Findings is what a deployment would have recorded. Operations and Alerts come oldest first.
type Findings struct {
	Counts
	// MalformedEntries has the first few malformed entries.
	MalformedEntries []MalformedEntry
	Operations       []state.Operation
	Alerts           []*state.Alert
	// Classified is how many operations there are, and Churned how many of them the churn alerts cover.
	Classified, Churned int
	// Latest has the last few operations that are not churn.
	Latest []state.Operation
}

// maxLatest keeps Findings.Latest to a screenful.
const maxLatest = 20

// Classify passes each operation, in order of time, through the production decision.
func (l *Log) Classify() Findings {
	operations := make([]state.Operation, 0, l.operations.count)
	findings := l.classify(func(op state.Operation) { operations = append(operations, op) })
	findings.Operations = operations
	return findings
}

// Summarise is Classify without Findings.Operations, which takes most of the memory.
func (l *Log) Summarise() Findings { return l.classify(func(state.Operation) {}) }

func (l *Log) classify(keep func(state.Operation)) Findings {
	findings := Findings{Counts: l.tally(), MalformedEntries: l.malformed, Classified: int(l.operations.count)}
	stored, churn := newRecords(l.documents), newChurnFinder()
	numbers := l.operations.oldestFirst()
	classes := make([]*class, len(numbers))
	// repeated has the class of the first plain update with each signature. Most of a long log repeats a few such updates.
	repeated := map[signature]*class{}
	for i, number := range numbers {
		op, signed := state.Operation{Operation: l.operations.operation(number)}, l.operations.row(number).signature
		if op.Copy != (audit.Copy{}) {
			// The next operation on a copy links its family to the source's.
			clear(repeated)
		}
		if earlier := repeated[signed]; earlier != nil {
			op.Verdict, op.Echo, classes[i] = earlier.verdict, earlier.echo, earlier
			churn.extend(earlier.series, &op)
			keep(op)
			continue
		}
		for _, classified := range stored.replay(op.Operation, l.env).History {
			classes[i] = &class{classified.Verdict, classified.Echo, churn.seriesOf(&classified)}
			churn.extend(classes[i].series, &classified)
			keep(classified)
			if isPlainUpdate(op.Operation) {
				repeated[signed] = classes[i]
			}
		}
	}
	for _, patterns := range churn.groups() {
		raised := &state.Alert{}
		raised.Raise(churnAlert(patterns), patterns[0].First)
		stored.raised = append(stored.raised, raised)
		for _, pattern := range patterns {
			findings.Churned += pattern.Count
		}
	}
	findings.Latest = l.latest(numbers, classes)
	findings.Alerts = stored.raised
	slices.SortStableFunc(findings.Alerts, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	return findings
}

// class is how an operation was classified. series is nil if it cannot be churn.
type class struct {
	verdict state.Verdict
	echo    bool
	series  *series
}

// isPlainUpdate reports whether the decision on op raises no alert, changes no status, and depends on nothing but op's signature.
func isPlainUpdate(op audit.Operation) bool {
	plainHints := []audit.Hint{"", audit.HintPassword, audit.HintRoles, audit.HintLeaseLabels, audit.HintEmpty}
	return op.Verb == audit.Update && op.Kind.HasStatus() && slices.Contains(plainHints, op.Hint)
}

// latest returns the last few operations that are not churn. numbers and their classes are in order of time.
func (l *Log) latest(numbers []int32, classes []*class) (found []state.Operation) {
	for i := len(numbers) - 1; i >= 0 && len(found) < maxLatest; i-- {
		if !classes[i].series.covers(l.operations.row(numbers[i]).began.time()) {
			found = append(found, state.Operation{Operation: l.operations.operation(numbers[i]), Verdict: classes[i].verdict})
		}
	}
	slices.Reverse(found)
	return found
}
