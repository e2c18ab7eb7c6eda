package offline

import (
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/replay"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

// The sections of replay's text, in order.
const (
	deletionSection = "Deletions"
	churnSection    = "Churn"
	otherSection    = "Other alerts"
)

func sectionOf(alert *state.Alert) string {
	switch alert.Type {
	case state.MassDeletion, state.UnexpectedDeletion, state.AttemptedDeletion:
		return deletionSection
	case state.ChurnFound:
		return churnSection
	}
	return otherSection
}

func (a *app) printFindings(findings replay.Findings, summary bool) {
	for _, section := range []string{deletionSection, churnSection, otherSection} {
		alerts := slices.DeleteFunc(slices.Clone(findings.Alerts), func(alert *state.Alert) bool { return sectionOf(alert) != section })
		advised := map[string]bool{}
		terminal.Section(a.Out, section, alerts, func(alert *state.Alert) {
			shown := *alert
			// A log shows no backups, and a command would work only against a deployment, at the time of the alert.
			shown.RecoveryNote, shown.Command = "", ""
			switch {
			case section != churnSection:
				shown.Next = ""
			case advised[alert.Next]:
				// One controller often churns a whole fleet, and the remedy is the same for all of it.
				shown.Impact, shown.Next = "", ""
			}
			shown.Details = slices.DeleteFunc(slices.Clone(alert.Details), func(detail string) bool { return advised[detail] })
			advised[alert.Next] = true
			a.Out.Alert(shown)
		})
	}
	a.printTotals(findings)
	if !summary && len(findings.Latest) > 0 {
		a.Out.Heading(operationsTitle(findings))
		a.Out.Operations(findings.Latest)
	}
}

func (a *app) printTotals(findings replay.Findings) {
	a.Out.Gap()
	if findings.Classified == 0 {
		a.Out.Styledf(terminal.Bold, "No operation could be read, so this says nothing of how often it would have paged.")
	} else {
		a.Out.Styledf(terminal.Bold, "This would have paged %s.", humantext.Count(findings.Pages(), "time", "times"))
		a.Out.Linef("%s", replay.Unseen)
	}
	a.Out.Linef("%s (%d ignored, %d malformed, %d repeated), %s, %s.",
		humantext.Count(findings.Entries, "entry", "entries"), findings.Ignored, findings.Malformed, findings.Duplicates,
		humantext.Count(findings.Classified, "operation", "operations"), humantext.Count(len(findings.Alerts), "alert", "alerts"))
}

func operationsTitle(findings replay.Findings) string {
	title := "Operations"
	if findings.Churned > 0 {
		title += fmt.Sprintf(" besides the %d that are churn", findings.Churned)
	}
	if others := findings.Classified - findings.Churned; others > len(findings.Latest) {
		title += fmt.Sprintf(": the latest %d of %d (-o json lists all)", len(findings.Latest), others)
	}
	return title
}
