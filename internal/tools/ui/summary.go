package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// tone is how much attention something needs, the most first. Each tone has a shape as well as a colour.
type tone int

const (
	grave tone = iota
	warn
	busy
	good
	calm
)

func (t tone) String() string { return [...]string{"grave", "warn", "busy", "good", "calm"}[t] }

var stateTones = map[state.State]tone{
	state.Deleted: grave, state.Updating: busy, state.Held: busy, state.InSync: good, state.Unmanaged: calm,
	state.Missing: warn, state.Unknown: warn, state.Invalid: warn, state.Unhealthy: warn,
	state.Parked: warn, state.Blocked: warn, state.Waiting: warn, state.Drifted: warn,
}

// summary describes a resource in a word: its state, or in a replay what the log shows.
type summary struct {
	Word string
	Tone tone
	Note string
}

func stateSummary(in state.State, note string) summary {
	in = cmp.Or(in, state.Unknown)
	return summary{string(in), stateTones[in], note}
}

// reused is the word for a name that exists again, while the alert on its deletion is still open.
const reused = "deleted, name reused"

// Label is the word as people read it.
func (s summary) Label() string { return inWords(stateWords, state.State(s.Word)) }

func byAttention(a, b *member) int {
	return cmp.Or(cmp.Compare(a.summary.Tone, b.summary.Tone), strings.Compare(a.summary.Word, b.summary.Word), strings.Compare(a.name, b.name))
}

func (m *member) summarise(live bool) summary {
	if m.status != nil {
		return m.storedSummary()
	}
	if deletion := m.deletion(); deletion != nil {
		return deleted(deletion)
	}
	if live {
		return summary{"untracked", calm, "Named by an operation or an alert; it has no status"}
	}
	if churn := m.churn(); churn != "" {
		return summary{"churn", warn, churn}
	}
	if i := slices.IndexFunc(m.alerts, isOpen); i >= 0 {
		return summary{"alerted", warn, inWords(alertWords, m.alerts[i].Type)}
	}
	if slices.ContainsFunc(m.children, func(child *member) bool { return slices.ContainsFunc(child.alerts, isOpen) }) {
		return summary{"alerted", warn, "On its children"}
	}
	return summary{"quiet", calm, count(len(m.operations), "operation")}
}

func (m *member) storedSummary() summary {
	if deletion := m.deletion(); deletion != nil && m.status.State == state.Deleted {
		s := deleted(deletion)
		if record := m.status.Deletion(); record != nil && record.WithParent { // The parent's row shows the deletion.
			s.Tone, s.Note = calm, "With its parent"
		}
		return s
	}
	if earlier := m.earlierDeletion(); earlier != nil && slices.ContainsFunc(m.alerts, isOpenDeletion) {
		return summary{reused, grave, deleted(earlier).Note}
	}
	s := stateSummary(m.status.State, cmp.Or(m.status.Why(), m.churn()))
	switch differences := m.status.Differences; {
	case len(differences) == 1:
		d := differences[0]
		s.Note = fmt.Sprintf("%s is %s, not %s", d.Path, terminal.Value(d.Live), terminal.Value(d.Desired))
	case len(differences) > 1:
		s.Note = fmt.Sprintf("%s and %s differ", differences[0].Path, count(len(differences)-1, "other field"))
	}
	return s
}

func (m *member) differs() bool {
	s := m.status
	if s == nil || s.State == state.Deleted {
		return false
	}
	return s.State == state.Missing || len(s.Differences) > 0 || slices.ContainsFunc(s.Violations, func(v state.Violation) bool { return !v.Exempt })
}

// people lists everyone whom the records name as having changed the resource.
func (m *member) people() string {
	names := state.Map(m.runs, func(r *run) string { return r.Principal })
	for _, alert := range m.alerts {
		names = append(names, alert.Principal)
	}
	if m.status != nil {
		for _, d := range m.status.Differences {
			names = append(names, d.By...)
		}
		for _, v := range m.status.Violations {
			names = append(names, v.By)
		}
	}
	return wordSet(names...)
}

// churn describes the resource's runs of churn, if any: it names those like the latest run, and counts the rest.
func (m *member) churn() string {
	var like *run
	others := 0
	for _, r := range slices.Backward(m.runs) {
		switch {
		case !r.churn:
		case like == nil:
			like = new(*r)
		case r.Principal == like.Principal && r.Method == like.Method && r.Hint == like.Hint:
			like.times, like.partial = slices.Concat(r.times, like.times), r.partial
		default:
			others += len(r.times)
		}
	}
	if like == nil {
		return ""
	}
	text := like.what() + " by " + terminal.Actor(like.Actor)
	if others > 0 {
		text += ", and " + count(others, "other needless write")
	}
	return text
}

// deletion returns the operation that ended the resource, unless it was created again.
func (m *member) deletion() *state.Operation {
	for _, op := range slices.Backward(m.operations) {
		switch {
		case op.Verdict == state.VerdictUnexpectedDeletion, op.Verdict == state.VerdictExpectedDeletion:
			return op
		case op.Verb == audit.Create && !op.Refused():
			return nil
		}
	}
	return nil
}

// earlierDeletion returns the latest unexpected deletion of a name that has since been created again.
func (m *member) earlierDeletion() *state.Operation {
	exists := m.deletion() == nil
	if m.status != nil {
		exists = m.status.State != state.Deleted && m.status.Alive()
	}
	if !exists {
		return nil
	}
	for _, op := range slices.Backward(m.operations) {
		if op.Verdict == state.VerdictUnexpectedDeletion {
			return op
		}
	}
	return nil
}

func isOpenDeletion(alert *state.Alert) bool {
	return alert.Type == state.UnexpectedDeletion && isOpen(alert)
}

func deleted(op *state.Operation) summary {
	s := summary{string(state.Deleted), grave, moment(op.Time) + " by " + terminal.Actor(op.Actor)}
	if op.ID == "" {
		s.Note = "Found gone " + moment(op.Time)
	}
	if op.Verdict == state.VerdictExpectedDeletion {
		s.Tone, s.Note = calm, "As expected, "+s.Note
	}
	return s
}
