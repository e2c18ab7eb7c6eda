package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Describe puts an alert into words.
func Describe(a alert.Alert) state.Content {
	content := state.Content{Key: a.Key, Type: a.Type, Severity: a.Severity, NotPaged: notPaged(a), Ref: a.Ref, Actor: a.Actor}
	a.Word((*text)(&content))
	content.Mentioned = mentioned(content)
	return content
}

// ResolvedBy says what ends an alert that cannot be resolved by hand.
func ResolvedBy(c state.Content) string {
	switch c.Type {
	case state.Restored, state.DesiredRemoved:
		return "it is resolved by " + command("release", c.String())
	case state.Test:
		return "it is resolved by " + command("alerts", "test", "--resolve")
	}
	return "it resolves itself once its cause is gone"
}

// text is an alert's content as it is being written.
type text state.Content

func (t *text) sprintf(format string, args ...any) string {
	return fmt.Sprintf(withNouns(t.Kind, format), args...)
}

func (t *text) summary(format string, args ...any) { t.Summary = t.sprintf(format, args...) }

func (t *text) impact(format string, args ...any) { t.Impact = t.sprintf(format, args...) }

func (t *text) recoveryNote(format string, args ...any) { t.RecoveryNote = t.sprintf(format, args...) }

func (t *text) next(format string, args ...any) { t.Next = t.sprintf(format, args...) }

func (t *text) detail(format string, args ...any) {
	t.Details = append(t.Details, t.sprintf(format, args...))
}

// caller adds what is known of the actor beyond its name.
func (t *text) caller() {
	if len(t.Delegation) > 0 {
		t.detail("The caller was %s, acting as %s.", strings.Join(t.Delegation, " through "), t.Principal)
	}
	if t.Address != "" {
		t.detail("The call came from %s.", t.Address)
	}
}

// generalCommands are those that any alert's sentences may quote.
var generalCommands = []string{
	"holdfast alerts test", "holdfast alerts test --resolve", "holdfast diff --explain", "holdfast history", "holdfast scan",
	"holdfast status --state parked", "gcloud billing accounts list",
}

// mention notes commands that the alert's sentences may quote, beyond the general ones and those that only name its resource.
func (t *text) mention(commands ...string) { t.Mentioned = append(t.Mentioned, commands...) }

// mentioned returns the commands that the sentences do quote.
func mentioned(c state.Content) (quoted []string) {
	sentences := strings.Join(append(leadLines(c), c.Details...), "\n")
	for _, one := range slices.Concat(c.Mentioned, []string{command("explain", c.String()), command("release", c.String())}, generalCommands) {
		if one != "" && strings.Contains(sentences, one) && !slices.Contains(quoted, one) {
			quoted = append(quoted, one)
		}
	}
	return quoted
}

func command(args ...string) string { return "holdfast " + shellescape.QuoteCommand(args) }

// By is " by PRINCIPAL", or nothing if the principal is unknown.
func By(principal string) string {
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

// subject names a resource in a sentence, even one whose own name is not known.
func subject(ref resource.Ref) string {
	switch {
	case ref.Root() == (resource.Ref{}) && ref.Kind != resource.Project:
		return fmt.Sprintf("%s %s in project %s", ref.Kind, ref.Name, ref.Project)
	case ref.Name == "" && ref.Kind != resource.Project:
		return fmt.Sprintf("one of the %s of %s", ref.Kind.Definition().Word, ref.Root())
	}
	return ref.String()
}

// show formats a value for a sentence.
func show(value any) string {
	const longest = 300
	if value == nil {
		return "unset"
	}
	runes := []rune(state.Canonical(value))
	if len(runes) > longest {
		return string(runes[:longest]) + ellipsis
	}
	return string(runes)
}

func span(length time.Duration) string { return humantext.Span(length, "seconds", "minutes", "hours") }
