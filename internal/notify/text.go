package notify

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	ellipsis = "…"
	// commandLeftOut stands for a command that could not be shown whole: a cut or altered one might do something else.
	commandLeftOut = "The command cannot be shown here unaltered. holdfast alerts -o json prints it."
)

// headline is the one line that a phone shows.
func headline(alert state.Alert, followUp bool) string {
	label := strings.ToUpper(string(alert.Severity))
	switch {
	case alert.Notice:
		label = "Notice"
	case alert.Resolved && alert.Resolution != "":
		label = "Resolved (" + alert.Resolution + ")"
	case alert.Resolved:
		label = "Resolved"
	case followUp:
		label = "Follow-up (" + string(alert.Severity) + ")"
	}
	return visible(label + ": " + alert.Summary)
}

// visible spells out the characters that could break a line, reorder it or hide in it.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// showable reports whether a person would see exactly the command that they copy.
func showable(command string) bool { return visible(command) == command }

// cut keeps text within limit bytes, and so within that many characters however a receiver counts them.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit - len(ellipsis)
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// detailLines cuts each detail by itself, so that a huge one cannot crowd out the way back, which comes last.
func detailLines(details []string, fit func(string) string) []string {
	const most = 40
	var lines []string
	for _, detail := range details[:min(len(details), most)] {
		if detail != "" {
			lines = append(lines, fit(visible(detail)))
		}
	}
	if len(details) > most {
		lines = append(lines, "There is more; holdfast alerts -o json prints it all.")
	}
	return lines
}
