package terminal

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
)

// Alert prints all that an alert says.
func (p *Printer) Alert(stored state.Alert) {
	alert := notify.Current(stored.Content)
	p.Styledf(AlertStyle(alert), "[%s] %s: %s", alert.Severity, alert.Type, alert.Summary)
	for _, line := range notify.Lead(alert) {
		p.Linef("  %-9s %s", line.Label+":", line.Text)
	}
	switch {
	case stored.Superseded:
		p.Linef("  Superseded: %s.", stored.Resolution)
	case alert.Resolved && stored.Resolution != "":
		p.Linef("  Resolved: %s.", stored.Resolution)
	case alert.Command != "" && alert.Next != "":
		p.Linef("  %-9s %s", "Run:", alert.Command)
	case alert.Command != "":
		p.Linef("  Next: %s", alert.Command)
	}
	for _, detail := range notify.Lines(alert) {
		p.Linef("  %s", detail)
	}
}

// Changes prints a table of the fields that differ, and what to do about those that cannot be written.
func (p *Printer) Changes(changes []diff.Change) {
	rows := make([][]Cell, len(changes))
	for i, change := range changes {
		rows[i] = Row(change.Path, string(change.Effect), Value(change.Live), Value(change.Desired))
		rows[i][1].Style = effectStyles[change.Effect]
	}
	p.Table([]string{"FIELD", "EFFECT", "LIVE", "DESIRED"}, rows)
	for _, change := range changes {
		if change.Advice != "" {
			p.Gap()
			p.Linef("%s: %s", change.Path, change.Advice)
		}
	}
}

// Name is a resource's one-word form, with "?" for a name that no audit entry gave.
func Name(ref resource.Ref) string {
	if ref == (resource.Ref{}) {
		return ""
	}
	ref.Name = cmp.Or(ref.Name, "?")
	return ref.String()
}

// Actor names who made a call, and with which tool.
func Actor(actor audit.Actor) string {
	name := cmp.Or(actor.Principal, "unknown")
	if actor.Tool != "" {
		name += " (" + actor.Tool + ")"
	}
	return name
}

// Allows says what a hold or an exemption permits.
func Allows(a state.Allowance) string {
	switch {
	case a.Used:
		return "announcement used up"
	case a.Deletion:
		return "deletion expected from " + cmp.Or(strings.Join(a.By, " or "), "anyone")
	case a.Policy != "":
		return strings.TrimSuffix("exempt from "+a.Policy+": "+strings.Join(a.Rules, ", "), ": ")
	case len(a.By) > 0:
		return "held for " + strings.Join(a.By, " and ")
	}
	return "held"
}

// AlertStyle colours an open alert by its severity.
func AlertStyle(alert state.Content) Style {
	if alert.Resolved {
		return Plain
	}
	return severityStyles[alert.Severity]
}

// StateStyle colours a resource's state by how much attention it needs.
func StateStyle(s state.State) Style {
	switch s {
	case state.InSync:
		return Green
	case state.Unmanaged, state.Held, state.Updating:
		return Plain
	case state.Deleted, state.Invalid, state.Unhealthy:
		return Red
	}
	return Yellow
}

var (
	severityStyles = map[state.Severity]Style{state.Critical: Red, state.Warning: Yellow}
	effectStyles   = map[diff.Effect]Style{diff.Immutable: Red, diff.Restart: Yellow, diff.Upgrade: Yellow}
	verdictStyles  = map[state.Verdict]Style{
		state.VerdictUnexpectedDeletion: Red, state.VerdictAttemptedDeletion: Yellow, state.VerdictDrift: Yellow, state.VerdictRisky: Yellow,
	}
)
