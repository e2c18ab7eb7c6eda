package replay

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/decide"
	"github.com/holdfast/holdfast/internal/resource"
	"github.com/holdfast/holdfast/internal/state"
)

// Findings is what a deployment would have recorded. Operations and Alerts come oldest first.
type Findings struct {
	Counts
	// Damage has the first few malformed entries.
	Damage     []Damage
	Operations []state.Operation
	Alerts     []*state.Alert
}

// Judge passes each operation, in order of time, through the production decision.
func (l *Log) Judge() Findings {
	findings := Findings{Counts: l.counts, Damage: l.damage, Operations: make([]state.Operation, 0, len(l.operations))}
	stored := newRecords(l.documents)
	for _, op := range l.oldestFirst() {
		result := decide.Entry(stored.family(op.Root()), state.Operation{}, op, l.env, op.Time)
		findings.Operations = append(findings.Operations, result.History...)
		stored.apply(result, op.Time)
	}
	for _, pattern := range churn(findings.Operations) {
		content := decide.ChurnAlert(pattern)
		stored.change(decide.AlertChange{Key: content.Key, Content: &content}, pattern.First)
	}
	findings.Alerts = stored.raised
	slices.SortStableFunc(findings.Alerts, func(a, b *state.Alert) int { return a.Time.Compare(b.Time) })
	return findings
}

// records stands in for Firestore.
type records struct {
	configs   []resource.Document
	documents map[resource.Ref][]resource.Document
	families  map[resource.Ref]*state.Family
	sprees    map[string]*state.Spree
	alerts    map[string]*state.Alert
	raised    []*state.Alert
}

func newRecords(documents []resource.Document) *records {
	r := &records{
		documents: map[resource.Ref][]resource.Document{}, families: map[resource.Ref]*state.Family{},
		sprees: map[string]*state.Spree{}, alerts: map[string]*state.Alert{},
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
			r.sprees[alert.Principal] = &state.Spree{}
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
