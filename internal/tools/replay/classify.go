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

// Unseen is what a count of pages leaves out.
const Unseen = "A log does not show settings as they were, so no risky change is counted, such as an opening to the internet."

// Pages counts the incidents that have a critical alert.
func (f Findings) Pages() int {
	incidents := map[string]bool{}
	for _, alert := range f.Alerts {
		if alert.Severity == state.Critical {
			incidents[alert.IncidentKey()] = true
		}
	}
	return len(incidents)
}

// maxLatest keeps Findings.Latest to a screenful.
const maxLatest = 20

// Classify passes each operation, in order of time, through the production decision.
func (l *Log) Classify() Findings {
	operations := make([]state.Operation, 0, l.operations.count)
	findings := l.classify(func(op *state.Operation) { operations = append(operations, *op) })
	findings.Operations = operations
	return findings
}

// Summarise is Classify without Findings.Operations, which takes most of the memory.
func (l *Log) Summarise() Findings { return l.classify(func(*state.Operation) {}) }

func (l *Log) classify(keep func(*state.Operation)) Findings {
	findings := Findings{MalformedEntries: l.malformed, Classified: int(l.operations.count)}
	// Counting the duplicates sorts every entry, so it gets a core of its own.
	counts := make(chan Counts, 1)
	go func() { counts <- l.tally() }()
	stored, churn := newRecords(l.documents), newChurnFinder()
	numbers := l.operations.oldestFirst()
	classes := make([]*class, len(numbers))
	// repeated has the class of the first plain update with each signature. Most of a long log repeats a few such updates.
	repeated := map[signature]*repetition{}
	for i, number := range numbers {
		row := l.operations.row(number)
		if _, copies := l.operations.copies[number]; copies {
			// The next operation on a copy links its family to the source's.
			clear(repeated)
		}
		if earlier := repeated[row.signature]; earlier != nil {
			op := &earlier.latest
			op.ID, op.Time, op.End, classes[i] = l.operations.id(number), row.began.time(), row.end.time(), &earlier.class
			churn.extend(earlier.series, op)
			keep(op)
			continue
		}
		op := l.operations.operation(number)
		for _, classified := range stored.replay(op, l.env).History {
			classes[i] = &class{classified.Verdict, churn.seriesOf(&classified)}
			churn.extend(classes[i].series, &classified)
			keep(&classified)
			if isPlainUpdate(op) {
				repeated[row.signature] = &repetition{*classes[i], state.Operation{Operation: op, Verdict: classified.Verdict, Echo: classified.Echo}}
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
	findings.Counts, findings.Latest = <-counts, l.latest(numbers, classes)
	findings.Alerts = stored.raised
	slices.SortStableFunc(findings.Alerts, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	return findings
}

// class is how an operation was classified. series is nil if it cannot be churn.
type class struct {
	verdict state.Verdict
	series  *series
}

// repetition is a plain update that the log repeats, each time with another id and times.
type repetition struct {
	class
	latest state.Operation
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
