package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/state"
)

// about starts an alert on a condition. Its key is stable, so a condition that returns reopens the same alert.
func about(m *state.Status, kind state.AlertType, severity state.Severity, format string, args ...any) state.Content {
	return state.Content{
		Key: fmt.Sprintf("%s/%s", kind, m.Ref), Type: kind, Severity: severity, Ref: m.Ref,
		Summary: fmt.Sprintf(format, args...),
	}
}

// aboutOperation starts an alert on one operation.
func aboutOperation(op audit.Operation, kind state.AlertType, severity state.Severity, format string, args ...any) state.Content {
	return state.Content{
		Key: fmt.Sprintf("%s/%s", kind, op.Key()), Type: kind, Severity: severity, Ref: op.Ref, Actor: op.Actor,
		Summary: fmt.Sprintf(format, args...),
	}
}

// open raises an alert on a condition of m, unless it is already open and says the same.
func (j *judge) open(m *state.Status, alert state.Content) {
	said := state.OpenAlert{Type: alert.Type, Digest: digest(alert)}
	if m.Open[alert.Key] == said {
		return
	}
	if m.Open == nil {
		m.Open = map[string]state.OpenAlert{}
	}
	m.Open[alert.Key] = said
	j.raise(alert)
}

func (j *judge) close(m *state.Status, kind state.AlertType, why string) {
	for _, key := range slices.Sorted(maps.Keys(m.Open)) {
		if m.Open[key].Type == kind {
			j.closeKey(m, key, why)
		}
	}
}

func (j *judge) closeKey(m *state.Status, key, why string) {
	if _, open := m.Open[key]; open {
		delete(m.Open, key)
		j.resolve(key, why)
	}
}

func (j *judge) closeAll(m *state.Status, why string) {
	for _, key := range slices.Sorted(maps.Keys(m.Open)) {
		j.closeKey(m, key, why)
	}
}

func isOpen(m *state.Status, kind state.AlertType) bool {
	for _, alert := range m.Open {
		if alert.Type == kind {
			return true
		}
	}
	return false
}

func command(args ...string) string { return "holdfast " + shellescape.QuoteCommand(args) }

func by(principal string) string {
	if principal == "" {
		return ""
	}
	return " by " + principal
}

// who names an actor in a sentence.
func who(actor audit.Actor) string {
	name := cmp.Or(actor.Principal, "someone unknown")
	if actor.Tool != "" {
		name += " using " + actor.Tool
	}
	return name
}

func when(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }

// show writes a value for a sentence.
func show(value any) string {
	const longest = 300
	if value == nil {
		return "unset"
	}
	text := []rune(state.Canonical(value))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}

// some lists the first few names, and counts the rest.
func some(names []string, few int) string {
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

func quote(word string) string { return shellescape.Quote(word) }
