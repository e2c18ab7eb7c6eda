package ui

import (
	"cmp"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
)

var english = message.NewPrinter(language.English)

func thousands(n int) string { return english.Sprint(n) }

// count is like humantext.Count, with thousands separators, for nouns with a regular plural.
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return thousands(n) + " " + noun + "s"
}

func countOf[T any](items []T, fits func(T) bool) (n int) {
	for _, item := range items {
		if fits(item) {
			n++
		}
	}
	return n
}

// moment is in UTC, as the foot of each page says.
func moment(at time.Time) string { return at.UTC().Format(time.DateTime) }

// minute is for a time that is known only roughly.
func minute(at time.Time) string { return at.UTC().Format("2006-01-02 15:04") }

func interval(gap time.Duration) string { return humantext.Span(gap, "s", "min", "h") }

// countdown rounds down, so that it never promises time that is not there.
func countdown(left time.Duration) string {
	switch {
	case left <= 0:
		return "deadline passed"
	case left < 2*time.Hour:
		return count(int(left.Minutes()), "minute") + " left"
	case left < 2*day:
		return count(int(left.Hours()), "hour") + " left"
	}
	return count(int(left/day), "day") + " left"
}

// The pages show these words. Addresses, CSV and JSON keep the stored names.

var stateWords = map[state.State]string{
	state.Missing: "declared, but missing", state.Unknown: "cannot be read", state.Invalid: "invalid document", state.Unmanaged: "watched only",
	state.Held: "on hold", state.Updating: "being updated", state.InSync: "as declared", state.Drifted: "differs",
	state.Parked: "differs, repair stopped", state.Blocked: "differs, cannot repair", state.Waiting: "differs, repair waiting",
}

var verdictWords = map[state.Verdict]string{
	state.VerdictSelf: "repaired by Holdfast", state.VerdictSystem: "done by Google", state.VerdictDrift: "caused drift",
	state.VerdictRisky: "risky change", state.VerdictConforming: "ordinary change", state.VerdictNoop: "changed nothing",
}

var alertWords = map[state.AlertType]string{
	state.Pipeline: "monitoring problem", state.DesiredRemoved: "document removed", state.InvalidDesired: "invalid document",
	state.MissingResource: "resource missing", state.BlockedField: "cannot be repaired", state.NotConverging: "repair did not last",
	state.Fight: "competing controller", state.WriteCap: "write limit reached", state.ChurnFound: "needless writes",
	state.Drift: "differs from document", state.PolicyViolation: "policy violation", state.GuardChanged: "monitoring reduced",
	state.Restored: "restored or replaced", state.FirstSweep: "summary",
}

var effectWords = map[diff.Effect]string{
	diff.InPlace: "repair needs no restart", diff.Restart: "repair needs a restart", diff.Upgrade: "repair needs an upgrade",
	diff.Immutable: "cannot be changed in place",
}

// inWords falls back on the stored name, with spaces for its hyphens.
func inWords[Name ~string](words map[Name]string, name Name) string {
	return cmp.Or(words[name], strings.ReplaceAll(string(name), "-", " "))
}
