package terminal

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Operations prints a table of history, with what each row changed under it.
func (p *Printer) Operations(operations []state.Operation) {
	rows := make([][]Cell, len(operations))
	for i, op := range operations {
		rows[i] = Row(Time(op.Time), Subject(op), string(op.Verb), string(op.Outcome), string(op.Verdict), Actor(op.Actor))
		outcome, verdict := &rows[i][3], &rows[i][4]
		verdict.Style = verdictStyles[op.Verdict]
		if op.Document != "" {
			outcome.Text, verdict.Text = op.Error, ""
		}
	}
	p.table([]string{"TIME", "RESOURCE", "VERB", "OUTCOME", "VERDICT", "BY"}, rows, func(i int) {
		op := operations[i]
		for _, change := range op.Changes {
			p.Linef("  %s: %s -> %s%s", Field(change), Value(change.Before), Value(change.After), Caveat(change))
		}
		if more := len(op.Paths) - len(op.Changes); more > 0 && len(op.Changes) == state.MaxChanges {
			p.Linef("  and %s", humantext.Count(more, "more field", "more fields"))
		}
	})
}

// Subject is what a row is about: a resource, or a document.
func Subject(op state.Operation) string {
	if op.Document != "" {
		return "desired/" + op.Document
	}
	return Name(op.Ref)
}

// Field names the changed field, after its resource if the change has one.
func Field(change state.Change) string { return strings.TrimSpace(change.Resource + " " + change.Path) }

// Caveat returns a note in brackets if a change is shared with another operation or shortened, or else "".
func Caveat(change state.Change) (text string) {
	if change.Shared {
		text = " (by this or another operation at about that time)"
	}
	if change.Partial {
		text += " (shortened)"
	}
	return text
}

// OperationsCSV writes a line for each change, and a line for each operation that has no changes.
func OperationsCSV(w io.Writer, operations []state.Operation) error {
	lines := [][]string{{"time", "resource", "verb", "method", "outcome", "verdict", "principal", "tool", "id", "path", "before", "after", "shared", "partial"}}
	for _, op := range operations {
		line := func(resource string, change ...string) []string {
			return append([]string{
				Time(op.Time), resource, string(op.Verb), op.Method, string(op.Outcome), string(op.Verdict), op.Principal, op.Tool, op.ID,
			}, change...)
		}
		if len(op.Changes) == 0 {
			lines = append(lines, line(Subject(op), "", "", "", "", ""))
		}
		for _, c := range op.Changes {
			lines = append(lines, line(cmp.Or(c.Resource, Subject(op)), c.Path, csvValue(c.Before), csvValue(c.After), strconv.FormatBool(c.Shared), strconv.FormatBool(c.Partial)))
		}
	}
	return CSV(w, lines)
}

// csvValue leaves text unquoted, and an unset value empty.
func csvValue(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	return Value(value)
}
