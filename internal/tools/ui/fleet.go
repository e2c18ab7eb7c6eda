// Package ui draws a fleet, or a replayed log, as pages for a browser. It only reads.
package ui

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// records is what a page is drawn from. A replay has no statuses.
type records struct {
	statuses []*state.Status
	alerts   []*state.Alert
	// operations come oldest first.
	operations []*state.Operation
	// now is zero in a replay.
	now time.Time
	// cut is the time of the oldest operation that was read, if older history was left unread.
	cut time.Time
}

func (r records) live() bool { return !r.now.IsZero() }

// member is all that the records say of one resource.
type member struct {
	ref        resource.Ref
	name       string
	status     *state.Status
	alerts     []*state.Alert
	operations []*state.Operation
	runs       []*run
	children   []*member
	summary    summary
}

// fleet is the records, sorted by resource.
type fleet struct {
	records
	// members has the resources that need attention first.
	members []*member
	byRef   map[resource.Ref]*member
}

func newFleet(r records) *fleet {
	f := &fleet{records: r, byRef: map[resource.Ref]*member{}}
	for _, op := range r.operations {
		m := f.ensure(op.Ref)
		m.operations = append(m.operations, op)
	}
	for _, status := range r.statuses {
		m := f.ensure(status.Ref)
		m.status = status
		m.addRecordedDeletions()
	}
	churners := map[churner]bool{}
	for _, alert := range r.alerts {
		if alert.Type == state.ChurnFound {
			churners[churner{alert.Root(), alert.Principal}] = true
		}
		if isResource(alert.Ref) {
			m := f.ensure(alert.Ref)
			m.alerts = append(m.alerts, alert)
		}
	}
	f.arrange(churners)
	return f
}

// arrange joins children to their parents, summarises each resource, and puts them in order.
func (f *fleet) arrange(churners map[churner]bool) {
	for _, m := range f.members {
		m.runs = collapse(m.operations, churners, f.cut)
		if parent := f.parent(m); parent != nil {
			parent.children = append(parent.children, m)
		}
	}
	for _, m := range f.members {
		m.summary = m.summarise(f.live())
	}
	slices.SortFunc(f.members, byAttention)
	for _, m := range f.members {
		slices.SortFunc(m.children, byAttention)
	}
}

func (f *fleet) ensure(ref resource.Ref) *member {
	if f.byRef[ref] == nil {
		f.byRef[ref] = &member{ref: ref, name: humantext.Visible(terminal.Name(ref))}
		f.members = append(f.members, f.byRef[ref])
	}
	return f.byRef[ref]
}

func (f *fleet) parent(m *member) *member {
	if root := m.ref.Root(); root != m.ref && root.Kind != "" {
		return f.byRef[root]
	}
	return nil
}

func (m *member) has(operationID string) bool {
	return operationID != "" && slices.ContainsFunc(m.operations, func(op *state.Operation) bool { return op.ID == operationID })
}

// addRecordedDeletions adds the deletions that the status records and the history lacks: those found by a sweep,
// those caused by a parent's deletion, and those older than the history that was read.
func (m *member) addRecordedDeletions() {
	for _, generation := range m.status.Generations {
		record := generation.Deletion
		if record == nil || m.has(record.Operation.ID) {
			continue
		}
		op := &state.Operation{Operation: record.Operation, Verdict: state.VerdictUnexpectedDeletion}
		op.Ref = m.ref
		if record.Expected() {
			op.Verdict = state.VerdictExpectedDeletion
		}
		m.operations = append(m.operations, op)
	}
	slices.SortStableFunc(m.operations, func(a, b *state.Operation) int { return a.Time.Compare(b.Time) })
}
