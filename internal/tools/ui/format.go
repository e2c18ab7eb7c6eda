package ui

import (
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/holdfast/holdfast/internal/core/humantext"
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

// sentenceOf joins the parts as in "a, b and c".
func sentenceOf(parts []string) string {
	last := len(parts) - 1
	if last < 1 {
		return strings.Join(parts, "")
	}
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}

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
