package deployed

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/notify"
	"github.com/holdfast/holdfast/internal/tools/terminal"
)

func (a *app) printProfile(p profile, operations []state.Operation) {
	a.Out.Styledf(terminal.StateStyle(p.State), "%s: %s", p.Resource, p.State)
	a.printFact("Reason", p.Reason)
	a.printFact("Importance", string(p.Importance)+", because "+p.ImportanceReason)
	a.printFact("Recovery", string(p.Route))
	a.printFact("Policies", strings.Join(p.Policies, ", "))
	terminal.Section(a.Out, "Violations", p.Violations, func(v violationRow) { a.PrintViolation(v.Violation) })
	terminal.Section(a.Out, "Holds", p.Holds, func(hold holdRow) { a.Out.Linef("  %s", hold.sentence()) })
	terminal.Section(a.Out, "Differences", p.Differences, a.printDifference)
	terminal.Section(a.Out, "Lifetime", p.Generations, a.printGeneration)
	if len(p.Children) > 0 {
		a.Out.Heading("Children")
		a.printStatuses(p.Children)
	}
	terminal.Section(a.Out, "Alerts", p.Alerts, func(alert alertRow) {
		if alert.Deletion != nil {
			// The Lifetime section has already shown these.
			alert.Content.Details, alert.RecoveryNote, alert.Next, alert.Command = nil, "", "", ""
		}
		a.Out.Alert(state.Alert{Content: alert.Content, Resolution: alert.Resolution, Superseded: alert.Superseded})
		a.printFact("Raised", terminal.Time(alert.Time))
		a.printFact("Undelivered", strings.Join(alert.failures(), "; "))
	})
	if len(operations) > 0 {
		a.Out.Heading("Latest operations")
		a.Out.Operations(operations)
	}
	a.printDocuments(p.Documents, p.LastEdit)
	if p.Configuration != nil {
		a.Out.Heading("Last configuration")
		a.Out.Object(p.Configuration)
	}
}

// printFact prints nothing for an empty value.
func (a *app) printFact(label, value string) {
	if value != "" {
		a.Out.Linef("  %-12s %s", label+":", value)
	}
}

func (a *app) printDifference(d differenceRow) {
	a.Out.Linef("%s (%s)", d.Path, d.Effect)
	a.printFact("Live", terminal.Value(d.Live))
	a.printFact("Desired", terminal.Value(d.Desired))
	a.printFact("Since", terminal.Time(d.Since))
	if d.Cause == state.ByDocument {
		a.printFact("Cause", "the document asks for a new value")
	}
	a.printFact("Changed by", strings.Join(d.By, " or "))
	a.printFact("Not written", d.Wait)
	a.printFact("Advice", d.Advice)
}

func (a *app) printGeneration(generation generationRow) {
	switch {
	case !generation.Created.IsZero():
		a.printFact("Created", terminal.Time(generation.Created))
	case !generation.FirstSeen.IsZero():
		a.printFact("First seen", terminal.Time(generation.FirstSeen))
	}
	d := generation.Deletion
	if d == nil {
		return
	}
	for _, event := range d.PrecedingEvents {
		a.printFact("Before that", terminal.Time(event.At)+", "+event.What+notify.By(event.By))
	}
	a.printFact("Deleted", d.sentence())
	a.printFact("Caller", strings.Join(d.Delegation, " through "))
	a.printFact("Address", d.Address)
	a.printFact("User agent", d.UserAgent)
	a.printFact("Operation", d.Operation)
	a.printFact("With it", strings.Join(d.Children, ", "))
	a.printFact("Recovered as", d.RecoveredAs)
	if d.Recovery != nil && d.RecoveredAs == "" {
		a.printRecovery(d.Recovery)
	}
}

func (d deletionRow) sentence() string {
	text := terminal.Time(d.Time) + " by " + terminal.Actor(d.Actor)
	if d.Operation == "" {
		text = "found gone at " + terminal.Time(d.Time) + notify.By(d.Principal)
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
		text := cmp.Or(backup.ID, backup.Name) + " (" + strings.ToLower(backup.Type) + ") from " + terminal.Time(backup.Time)
		if !backup.Expires.IsZero() {
			text += ", kept until " + terminal.Time(backup.Expires)
		}
		a.printFact("Backup", text)
	}
	a.printFact("Restore", recovery.Command)
	a.printFact("Recovery", recovery.Note)
	if !recovery.Deadline.IsZero() {
		a.printFact("Deadline", "ask Google's Customer Care about recovery before "+terminal.Time(recovery.Deadline))
	}
}

func (a *app) printDocuments(documents []storedDocument, edit *state.Edit) {
	a.Out.Heading("Documents")
	if len(documents) == 0 {
		a.Out.Linef("  None declares it.")
	}
	if edit != nil {
		label := "Last edited"
		if edit.Removed {
			label = "Removed"
		}
		a.printFact(label, terminal.Time(edit.At)+notify.By(cmp.Or(edit.By, "someone unknown")))
	}
	for _, doc := range documents {
		a.printFact("Stored as", "desired/"+doc.ID)
		for _, problem := range doc.Errors {
			a.printFact("Invalid", problem)
		}
		if doc.Content != nil {
			a.Out.Object(doc.Content)
		}
	}
}
