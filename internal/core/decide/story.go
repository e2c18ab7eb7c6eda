package decide

import (
	"fmt"
	"path"
	"strings"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// deletionAlert tells the person on call what went, who did it, what led up to it, and the way back.
func deletionAlert(m *state.Status, life *state.Incarnation) state.Content {
	ending := life.Tombstone
	op := ending.Operation
	deletion := &state.Deletion{
		Operation: op.ID, Time: op.Time, Outcome: audit.Started,
		Children: ending.Children, MoreChildren: ending.MoreChildren, LeadUp: ending.LeadUp, Recovery: ending.Recovery,
	}
	// The outcome waits for the way back, so that one follow-up carries both.
	tense := "is being deleted"
	if ending.Recovery != nil || ending.Gone && (op.ID == "" || !m.IsRoot() || life.Inferred) {
		tense, deletion.Outcome = "was deleted", audit.Succeeded
	}
	alert := state.Content{
		Key: deletionKey(m, life), Type: state.UnexpectedDeletion, Severity: ending.Severity,
		Ref: m.Ref, Actor: op.Actor, Deletion: deletion,
		Summary: fmt.Sprintf("%s %s by %s", subject(m.Ref), tense, who(op.Actor)),
		Details: deletionDetails(ending),
	}
	if m.Name != "" && m.Root() != (resource.Ref{}) {
		alert.Command = command("explain", m.String())
	}
	if ending.Config != nil {
		alert.Details = append(alert.Details, "Its last configuration is kept; "+alert.Command+" prints it.")
	}
	if ending.Recovery != nil {
		alert.Details = append(alert.Details, recoveryDetails(ending.Recovery)...)
		if ending.Recovery.Command != "" {
			alert.Command = ending.Recovery.Command
		}
	}
	return alert
}

func deletionDetails(ending *state.Tombstone) []string {
	op := ending.Operation
	details := []string{fmt.Sprintf("The deletion began at %s (operation %s).", when(op.Time), op.ID)}
	if op.ID == "" {
		details = []string{"It was found gone at " + when(op.Time) + "; no audit entry has told of its deletion."}
	}
	details = append(details, actorDetails(op.Actor)...)
	if len(ending.Children) > 0 {
		// Those that are only counted come after the ones that are shown.
		short := make([]string, len(ending.Children)+ending.MoreChildren)
		for i, child := range ending.Children {
			short[i] = strings.TrimPrefix(child, op.Root().String()+"/")
		}
		details = append(details, "With it go "+some(short, 20)+".")
	}
	for _, event := range ending.LeadUp {
		details = append(details, fmt.Sprintf("Before that, at %s, %s%s.", when(event.At), event.What, by(event.By)))
	}
	return details
}

func actorDetails(actor audit.Actor) []string {
	var details []string
	if len(actor.Delegation) > 0 {
		details = append(details, fmt.Sprintf("The caller was %s, acting as %s.", strings.Join(actor.Delegation, " through "), actor.Principal))
	}
	if actor.Address != "" {
		details = append(details, "The call came from "+actor.Address+".")
	}
	return details
}

func recoveryDetails(recovery *cloud.Recovery) []string {
	var details []string
	for _, backup := range recovery.Backups[:min(len(recovery.Backups), 3)] {
		line := fmt.Sprintf("Backup %s (%s) from %s survives", path.Base(backup.Name), strings.ToLower(backup.Type), when(backup.Time))
		if !backup.Expires.IsZero() {
			line += " until " + when(backup.Expires)
		}
		details = append(details, line+".")
	}
	if recovery.Note != "" {
		details = append(details, recovery.Note)
	}
	if !recovery.Deadline.IsZero() {
		details = append(details, "Ask Google's Customer Care about recovery before "+when(recovery.Deadline)+".")
	}
	return details
}

func projectDeleted(key string, op audit.Operation) state.Content {
	alert := aboutOperation(op, state.MassDeletion, state.Critical,
		"Project %s was deleted by %s, and every instance and cluster in it goes too", op.Project, who(op.Actor))
	alert.Key = key
	alert.Details = append([]string{"This was at " + when(op.Time) + "."}, actorDetails(op.Actor)...)
	alert.Details = append(alert.Details, "A project can be undeleted for 30 days, but some of its data goes much sooner.")
	alert.Command = "gcloud projects undelete " + quote(op.Project)
	return alert
}

// subject names a resource in a sentence, even one whose own name is not known.
func subject(ref resource.Ref) string {
	switch {
	case ref.Root() == (resource.Ref{}) && ref.Kind != resource.Project:
		return fmt.Sprintf("%s %s in project %s", ref.Kind, ref.Name, ref.Project)
	case ref.Name == "" && ref.Kind != resource.Project:
		return fmt.Sprintf("a %s of %s", ref.Kind, ref.Root())
	}
	return ref.String()
}
