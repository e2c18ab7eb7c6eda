package replay

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Findings is what a deployment would have recorded. Operations and Alerts come oldest first.
type Findings struct {
	Counts
	// Damage has the first few malformed entries.
	Damage     []Damage
	Operations []state.Operation
	Alerts     []*state.Alert
	// Judged is how many operations there are, and Churned how many of them the churn alerts stand for.
	Judged, Churned int
	// Latest has the last few operations that are not churn.
	Latest []state.Operation
}

// maxLatest keeps Findings.Latest to a screenful.
const maxLatest = 20

// Judge passes each operation, in order of time, through the production decision.
func (l *Log) Judge() Findings {
	operations := make([]state.Operation, 0, l.operations.count)
	findings := l.judge(func(op state.Operation) { operations = append(operations, op) })
	findings.Operations = operations
	return findings
}

// Summarise is Judge without Findings.Operations, which take most of the memory.
func (l *Log) Summarise() Findings { return l.judge(func(state.Operation) {}) }

func (l *Log) judge(keep func(state.Operation)) Findings {
	findings := Findings{Counts: l.tally(), Damage: l.damage, Judged: int(l.operations.count)}
	stored, churn := newRecords(l.documents), newChurnFinder()
	numbers := l.operations.oldestFirst()
	verdicts, words := make([]int32, len(numbers)), pool[state.Verdict]{}
	for i, number := range numbers {
		op := l.operations.operation(number)
		result := decide.Entry(stored.family(op.Root()), state.Operation{}, op, l.env, op.Time)
		stored.apply(result, op.Time)
		for _, judged := range result.History {
			verdicts[i] = words.number(judged.Verdict)
			churn.add(&judged)
			keep(judged)
		}
	}
	for _, patterns := range churn.groups() {
		content := churnAlert(patterns)
		stored.change(decide.AlertChange{Key: content.Key, Content: &content}, patterns[0].First)
		for _, pattern := range patterns {
			findings.Churned += pattern.Count
		}
	}
	findings.Latest = l.latest(numbers, func(i int) state.Verdict { return words.values[verdicts[i]] }, churn)
	findings.Alerts = stored.raised
	slices.SortStableFunc(findings.Alerts, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	return findings
}

// latest takes the operations' numbers in order of time, and the verdict on each.
func (l *Log) latest(numbers []int32, verdict func(int) state.Verdict, churn *churnFinder) []state.Operation {
	var found []state.Operation
	for i := len(numbers) - 1; i >= 0 && len(found) < maxLatest; i-- {
		if op := (state.Operation{Operation: l.operations.operation(numbers[i]), Verdict: verdict(i)}); !churn.covers(&op) {
			found = append(found, op)
		}
	}
	slices.Reverse(found)
	return found
}

// records stands in for Firestore.
type records struct {
	configs   []resource.Document
	documents map[resource.Ref][]resource.Document
	families  map[resource.Ref]*state.Family
	sprees    map[string]*state.Tally
	alerts    map[string]*state.Alert
	raised    []*state.Alert
}

func newRecords(documents []resource.Document) *records {
	r := &records{
		documents: map[resource.Ref][]resource.Document{}, families: map[resource.Ref]*state.Family{},
		sprees: map[string]*state.Tally{}, alerts: map[string]*state.Alert{},
	}
	for _, doc := range documents {
		if root := doc.Target.Root(); doc.Kind == resource.KindConfig {
			r.configs = append(r.configs, doc)
		} else {
			r.documents[root] = append(r.documents[root], doc)
		}
	}
	return r
}

func (r *records) family(root resource.Ref) *state.Family {
	if r.families[root] == nil {
		r.families[root] = &state.Family{Root: root, Documents: slices.Concat(r.documents[root], r.configs)}
	}
	return r.families[root]
}

func (r *records) apply(result decide.Result, now time.Time) {
	for _, change := range result.Alerts {
		alert := r.change(change, now)
		if !decide.InSpree(alert.Content) {
			continue
		}
		if r.sprees[alert.Principal] == nil {
			r.sprees[alert.Principal] = &state.Tally{}
		}
		r.apply(decide.Tally(r.sprees[alert.Principal], alert.Content), now)
	}
}

func (r *records) change(change decide.AlertChange, now time.Time) *state.Alert {
	alert, known := r.alerts[change.Key]
	if !known {
		alert = &state.Alert{}
	}
	if change.Apply(alert, now) && !known {
		r.alerts[change.Key], r.raised = alert, append(r.raised, alert)
	}
	return alert
}
