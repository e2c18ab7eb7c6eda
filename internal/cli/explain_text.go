package cli

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/cli/report"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

func (a *app) printStory(s story) {
	a.out.Styledf(report.StateStyle(s.State), "%s: %s", s.Resource, s.State)
	a.printFact("Reason", s.Reason)
	section(a, "Holds", s.Holds, func(hold holdRow) { a.out.Linef("  %s", hold.sentence()) })
	section(a, "Differences", s.Differences, a.printDifference)
	section(a, "Lifetime", s.Incarnations, a.printLife)
	if len(s.Children) > 0 {
		a.out.Heading("Children")
		a.printStatuses(s.Children)
	}
	section(a, "Alerts", s.Alerts, func(alert alertRow) {
		if alert.Deletion != nil {
			alert.Details, alert.Command = nil, "" // Lifetime has told all this.
		}
		a.out.Alert(alert.Content, alert.Resolution)
		a.printFact("Raised", report.Time(alert.Time))
		a.printFact("Undelivered", strings.Join(alert.troubles(), "; "))
	})
	if len(s.Operations) > 0 {
		a.out.Heading("Latest operations")
		a.printOperations(s.Operations)
	}
	a.printDocuments(s.Documents, s.LastEdit)
	if s.Configuration != nil {
		a.out.Heading("Last configuration")
		a.out.Object(s.Configuration)
	}
}

func section[T any](a *app, title string, items []T, show func(T)) {
	if len(items) > 0 {
		a.out.Heading(title)
	}
	for _, item := range items {
		show(item)
	}
}

// printFact prints nothing for an empty value.
func (a *app) printFact(label, value string) {
	if value != "" {
		a.out.Linef("  %-12s %s", label+":", value)
	}
}

func (a *app) printDifference(d differenceRow) {
	a.out.Linef("%s (%s)", d.Path, d.Effect)
	a.printFact("Live", report.Value(d.Live))
	a.printFact("Desired", report.Value(d.Desired))
	a.printFact("Since", report.Time(d.Since))
	if d.Cause == state.ByDocument {
		a.printFact("Cause", "the document asks for a new value")
	}
	a.printFact("Changed by", strings.Join(d.By, " or "))
	a.printFact("Not written", d.Wait)
	a.printFact("Advice", d.Advice)
}

func (a *app) printLife(life lifeRow) {
	switch {
	case !life.Created.IsZero():
		a.printFact("Created", report.Time(life.Created))
	case !life.FirstSeen.IsZero():
		a.printFact("First seen", report.Time(life.FirstSeen))
	}
	d := life.Deletion
	if d == nil {
		return
	}
	for _, event := range d.LeadUp {
		a.printFact("Lead-up", report.Time(event.At)+", "+event.What+byWhom(event.By))
	}
	a.printFact("Deleted", d.sentence())
	a.printFact("Caller", strings.Join(d.Delegation, " through "))
	a.printFact("Address", d.Address)
	a.printFact("User agent", d.UserAgent)
	a.printFact("Operation", d.Operation)
	a.printFact("With it", strings.Join(d.Children, ", "))
	if d.Recovery != nil {
		a.printRecovery(d.Recovery)
	}
}

func (d deletionRow) sentence() string {
	text := report.Time(d.Time) + " by " + report.Actor(d.Actor)
	if d.Operation == "" {
		text = "found gone at " + report.Time(d.Time) + byWhom(d.Principal)
	}
	switch {
	case d.WithParent:
		text += ", with its parent"
	case d.Expected:
		text += ", as expected"
	default:
		text += ", unannounced"
	}
	if !d.Complete {
		text += "; not known to have finished"
	}
	return text
}

func (a *app) printRecovery(recovery *cloud.Recovery) {
	for _, backup := range recovery.Backups {
		text := backup.Name + " (" + strings.ToLower(backup.Type) + ") from " + report.Time(backup.Time)
		if !backup.Expires.IsZero() {
			text += ", kept until " + report.Time(backup.Expires)
		}
		a.printFact("Backup", text)
	}
	a.printFact("Restore", recovery.Command)
	a.printFact("Recovery", recovery.Note)
	if !recovery.Deadline.IsZero() {
		a.printFact("Deadline", "ask Google's Customer Care about recovery before "+report.Time(recovery.Deadline))
	}
}

func (a *app) printDocuments(documents []storedDocument, edit *state.Edit) {
	a.out.Heading("Documents")
	if len(documents) == 0 {
		a.out.Linef("  None declares it.")
	}
	if edit != nil {
		label := "Last edited"
		if edit.Removed {
			label = "Removed"
		}
		a.printFact(label, report.Time(edit.At)+byWhom(cmp.Or(edit.By, "someone unknown")))
	}
	for _, doc := range documents {
		a.printFact("Stored as", "desired/"+doc.ID)
		for _, problem := range doc.Errors {
			a.printFact("Invalid", problem)
		}
		if doc.Content != nil {
			a.out.Object(doc.Content)
		}
	}
}

func byWhom(principal string) string {
	if principal == "" {
		return ""
	}
	return " by " + principal
}
