package notify

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	ellipsis = "…"
	// commandLeftOut stands for a command that could not be shown whole, since a cut or altered command might do something else.
	commandLeftOut = "The command cannot be shown here unaltered. holdfast alerts -o json prints it."
)

// headline is the one line that a phone shows.
func headline(alert state.Alert, followUp bool) string {
	label := strings.ToUpper(string(alert.Severity))
	switch {
	case alert.Notice:
		label = "Notice"
	case alert.Superseded:
		return humantext.Visible(label + ": " + alert.Summary + ". Since then, " + alert.Resolution)
	case alert.Resolved && alert.Resolution != "":
		label = "Resolved (" + alert.Resolution + ")"
	case alert.Resolved:
		label = "Resolved"
	case followUp:
		label = "Follow-up (" + string(alert.Severity) + ")"
	}
	return humantext.Visible(label + ": " + alert.Summary)
}

// Line is one of the answers that follow an alert's summary.
type Line struct{ Label, Text string }

func (l Line) String() string { return l.Label + ": " + l.Text }

// Lead returns an alert's impact, recovery and next step, in that order. An alert that an earlier release stored has none of them.
func Lead(c state.Content) []Line {
	lines := []Line{{"Impact", c.Impact}, {"Recovery", c.RecoveryNote}, {"Next", c.Next}}
	return slices.DeleteFunc(lines, func(line Line) bool { return line.Text == "" })
}

func leadLines(c state.Content) []string { return state.Map(Lead(c), Line.String) }

// showable reports whether a person would see exactly the command that they copy.
func showable(command string) bool { return humantext.Visible(command) == command }

// detailLines cuts each detail by itself, so that a huge detail cannot crowd out the others.
func detailLines(details []string, fit func(string) string) []string {
	const most = 40
	var lines []string
	for _, detail := range details[:min(len(details), most)] {
		if detail != "" {
			lines = append(lines, fit(humantext.Visible(detail)))
		}
	}
	if len(details) > most {
		lines = append(lines, "There is more; holdfast alerts -o json prints it all.")
	}
	return lines
}
