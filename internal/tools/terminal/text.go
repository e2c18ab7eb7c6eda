// Package terminal prints for people and for programs. Whatever it is given reaches a terminal as text.
package terminal

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/holdfast/holdfast/internal/core/humantext"
)

// JSON writes value indented. Control and invisible characters are escaped, which leaves the decoded value unchanged.
func JSON(w io.Writer, value any) error {
	compact, err := encode(value, "")
	if err != nil {
		return err
	}
	// Indent makes room at once, where an encoder's buffer would grow by steps. It cannot fail on what was just encoded.
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(compact), "", "  ")
	safe := bufio.NewWriterSize(w, 64<<10)
	for _, r := range indented.String() {
		if r < unicode.MaxASCII || unicode.IsGraphic(r) {
			_, _ = safe.WriteRune(r) // Flush reports the error.
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(safe, `\u%04x`, unit)
		}
	}
	return safe.Flush()
}

func encode(value any, indent string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return text.String(), err
}

// Value formats a field's value on one line.
func Value(value any) string {
	if value == nil {
		return "(unset)"
	}
	text, err := encode(value, "")
	if err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(text)
}

// Time formats a time in UTC, to the second.
func Time(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// CodeSpan is text as Markdown's inline code, within which nothing is markup, a link or a mention.
func CodeSpan(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// CSV writes the lines, with an apostrophe before whatever a spreadsheet would run as a formula. It changes the cells in place.
func CSV(w io.Writer, lines [][]string) error {
	for _, cells := range lines {
		for i, text := range cells {
			cells[i] = formulaStarts.ReplaceAllString(humantext.Visible(text), "$1'$2")
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// formulaStarts follows each character that a spreadsheet may take for a separator, and not only the comma.
var formulaStarts = regexp.MustCompile(`(^|;)([\s"]*[=+\-@＝＋－＠])`)
