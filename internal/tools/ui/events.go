package ui

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// event is a row of history: an operation, or a run of similar operations, dated by the last of them.
type event struct {
	Time                       time.Time
	About                      subject
	What, Detail, Who, Verdict string
	Changes                    []fieldChange
	// MoreChanges counts the changes that the row has no room for.
	MoreChanges int
	// Shape is set for a deletion, a risky change and churn.
	Shape string
}

// events lists the latest runs first, up to a limit that deletions and churn do not count against.
func (f *fleet) events(runs []*run, limit int) (events []event, omitted int) {
	slices.SortStableFunc(runs, func(a, b *run) int { return a.last().Compare(b.last()) })
	for _, r := range slices.Backward(runs) {
		if len(events) >= limit && !isDeletion(r.Operation) && !r.churn {
			omitted += len(r.times)
			continue
		}
		events = append(events, f.event(r))
	}
	return events, omitted
}

func (f *fleet) event(r *run) event {
	e := event{
		Time: r.last(), What: r.what(), Detail: r.detail(), Who: terminal.Actor(r.Actor), Verdict: inWords(verdictWords, r.Verdict),
		Shape: deletionMarks[r.Verdict], Changes: state.Map(r.Changes, newFieldChange),
	}
	switch {
	case r.Document != "":
		e.About, e.Verdict = subject{Name: terminal.Subject(*r.Operation)}, "document edited"
	case isResource(r.Ref):
		e.About = f.subject(f.byRef[r.Ref])
	}
	e.About.Facets.Words = r.Principal
	switch {
	case r.churn:
		e.Shape, e.Verdict = "churn", "churn"
	case isRisky(r.Operation):
		e.Shape, e.Verdict = "risky", verdictWords[state.VerdictRisky]
	}
	return e
}

// fieldChange is a change of one field. If the field is a list whose entries changed, Removed and Added have only those entries.
type fieldChange struct {
	state.Change
	Removed, Added []any
}

func newFieldChange(change state.Change) fieldChange {
	before, _ := change.Before.([]any)
	after, _ := change.After.([]any)
	return fieldChange{change, state.EntriesOnlyIn(before, after), state.EntriesOnlyIn(after, before)}
}

// allRuns leaves out the copies of a parent's deletion that its children's lanes have.
func (f *fleet) allRuns(members []*member) (runs []*run) {
	for _, m := range members {
		parent := f.parent(m)
		for _, r := range m.runs {
			deletedWithParent := parent != nil && isDeletion(r.Operation) && parent.has(r.ID)
			if !deletedWithParent || !slices.Contains(members, parent) {
				runs = append(runs, r)
			}
		}
	}
	return runs
}
