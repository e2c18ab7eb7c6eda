// Package humantext normalises text and times as people and their tools write them, and names the syntax errors that a parser cannot explain.
// Documents, imports, live files and log exports all go through it.
package humantext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decoder turns a file's bytes into text. A byte order mark is honoured and removed. Without one, the bytes are taken for UTF-8.
func Decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// NotText says why a decoded line is not text, or returns "".
func NotText(line string) string {
	switch {
	case strings.Contains(line, "\x00"):
		return "has zero bytes, as binary data or UTF-16 with no byte order mark does: save it as UTF-8"
	case !utf8.ValidString(line):
		return "is not UTF-8 text: save it as UTF-8"
	}
	return ""
}

// OddSpaces show as a space or as nothing, and are plain text to YAML and JSON.
const OddSpaces = "\u00a0\u2002\u2003\u2007\u2009\u200a\u200b\u202f\u3000"

// OddSpace is the message for having one of OddSpaces where a space belongs.
const OddSpace = "has a no-break or other special space, as text copied from a web page does: type a plain space, or quote the text"

var syntaxErrors = []struct {
	start *regexp.Regexp
	cause string
}{
	{regexp.MustCompile(`^ *\t\s*[^\s#]`), "is indented with a tab: YAML needs spaces"},
	{regexp.MustCompile(`^[ -]*(["']?[\w./-]+["']?: *)?[` + OddSpaces + `]`), OddSpace},
	{regexp.MustCompile(`^ *(//|/\*)`), "has a // or /* comment, which neither JSON nor YAML allows: remove it"},
	{regexp.MustCompile("^ *```"), "has a Markdown fence (```): remove that line"},
}

// SyntaxError names the syntax error at the start of text on which a parser has failed, or returns "". It never quotes the text.
// JSON may be indented with tabs, so the caller must trim it first.
func SyntaxError(text string) string {
	for _, syntaxError := range syntaxErrors {
		if syntaxError.start.MatchString(text) {
			return syntaxError.cause
		}
	}
	return ""
}

// Visible escapes whatever a terminal, a page or a chat would obey or hide: control characters, line breaks, bidi marks and stray bytes.
func Visible(text string) string {
	var visible strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if !strconv.IsGraphic(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(text[:size])
			visible.WriteString(quoted[1 : len(quoted)-1])
		} else {
			visible.WriteString(text[:size])
		}
		text = text[size:]
	}
	return visible.String()
}

// Cut keeps text within limit bytes, and ends it with an ellipsis if it was longer.
func Cut(text string, limit int) string {
	const ellipsis = "…"
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// Sentences collects the sentences that apply, in order.
type Sentences []string

// Add formats a sentence and adds it, if it applies.
func (s *Sentences) Add(applies bool, format string, args ...any) {
	if applies {
		*s = append(*s, fmt.Sprintf(format, args...))
	}
}

// Count gives a number with the words that agree with it, as in "1 entry" or "2 entries".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Join lists words as a sentence does, with the conjunction before the last.
func Join(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// ListFirst lists the first few names, and counts the rest.
func ListFirst(names []string, few int) string {
	return ListOutOf(names[:min(len(names), few)], len(names))
}

// ListOutOf lists the names, and counts the rest of the total.
func ListOutOf(names []string, total int) string {
	if total <= len(names) {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
}

// Span formats a length of time in the single unit that suits it, given the units' names.
func Span(length time.Duration, seconds, minutes, hours string) string {
	switch {
	case length < 90*time.Second:
		return fmt.Sprintf("%.0f %s", length.Seconds(), seconds)
	case length < 2*time.Hour:
		return fmt.Sprintf("%.0f %s", length.Minutes(), minutes)
	}
	return fmt.Sprintf("%.0f %s", length.Hours(), hours)
}

var tidyTime = strings.NewReplacer(" UTC", "Z", " +", "+", " -", "-", " ", "T")

// Time reads a time in RFC 3339 form, or with its offset written +0100, +01 or UTC, and returns it in UTC.
// It takes no other zone's name, since CST and its like each stand for several.
func Time(text string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, text)
	for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
		if err != nil {
			t, err = time.Parse("2006-01-02T15:04:05"+offset, tidyTime.Replace(strings.ToUpper(text)))
		}
	}
	// A later year could not be stored and written out again.
	t = t.UTC()
	return t, err == nil && t.Year() >= 1 && t.Year() <= 9999
}
