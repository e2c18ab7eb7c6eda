package notify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

func (t *text) DeletionAttempted(f alert.DeletionAttempted) {
	t.summary("%s tried to delete %s (%s)", who(t.Actor), subject(t.Ref), f.Op.Outcome)
	t.Attempts = &f.Attempts
	if f.Count > 1 {
		t.Summary += fmt.Sprintf(", %d times since %s", f.Count, state.When(f.First))
	}
	t.impact("Nothing was deleted, but a controller or a pipeline will try again, and may switch protection off first.")
	t.recoveryNote("None is needed.")
	t.next("Find out why the caller tried. Its recent operations may show that.")
	if t.Root() != (resource.Ref{}) {
		t.Command = command("history", t.Root().String())
	}
	if f.Op.Error != "" {
		t.detail("Google said: %s", f.Op.Error)
	}
	t.detail("The latest attempt was at %s. Further attempts are counted in this alert, and not sent.", state.When(f.Op.Time))
	t.caller()
}

const allowedWeakening = "Holdfast made this change, because a document or policy asks for it and has allow: [weaken]. Edit that first to undo it."

func (t *text) ProtectionRemoved(f alert.ProtectionRemoved) {
	t.summary("Deletion protection on %s was switched off by %s", t.Ref, who(t.Actor))
	t.impact("One call can now delete it. This is often the step before a deletion.")
	if f.Announced {
		t.impact("That was for an announced deletion. The announcement has ended, and the resource is still there and unprotected.")
	}
	t.recoveryNote("Switch deletion protection back on, which resolves this alert.")
	if f.Allowed {
		t.recoveryNote(allowedWeakening)
	}
	t.next("Ask the caller whether a deletion is planned, and read what else has changed.")
	t.Command = command("explain", t.String())
	t.detail("This was at %s.", state.When(f.At))
	t.caller()
}

func (t *text) RiskyChange(risks alert.RiskyChange) {
	var impacts []string
	for _, risk := range risks {
		t.Changes, t.PublicExposure = append(t.Changes, risk.Moves...), t.PublicExposure || risk.IsExposure()
		impacts = append(impacts, t.DiffTarget().Loss(risk.Safeguard).Risk)
		t.riskDetails(risk)
	}
	callerOf := func(risk state.Risk) string {
		return strings.Join(append([]string{who(risk.Actor)}, risk.Or...), " or ")
	}
	callers := state.Map(state.Group(risks, callerOf), func(own []state.Risk) string {
		return callerOf(own[0]) + " " + strings.Join(state.Map(own, func(risk state.Risk) string { return t.DiffTarget().Loss(risk.Safeguard).Change }), " and ")
	})
	t.summary("%s: %s", t.Ref, strings.Join(callers, "; "))
	if risks[0].Held {
		t.Summary += ", and the hold has ended without that being undone"
	}
	t.Impact = strings.Join(slices.Compact(impacts), " ")
	t.recoveryNote("Undo the change, which resolves this alert. The values are below.")
	if slices.ContainsFunc(risks, func(risk state.Risk) bool { return risk.Allowed }) {
		t.recoveryNote(allowedWeakening)
	}
	t.next("Ask the caller whether this was meant, and read what else has changed.")
	if t.PublicExposure {
		t.next("Close it first. Then ask the caller why, and read what else has changed.")
	}
	t.Command = command("explain", t.String())
	t.caller()
	t.detail("If the change was meant, %s closes this alert.", command("release", t.String()))
}

func (t *text) riskDetails(risk state.Risk) {
	for _, move := range risk.Moves {
		if risk.AtCreation {
			t.detail("It was created at %s with %s %s.", state.When(risk.At), move.Path, show(move.After))
		} else {
			t.detail("%s changed from %s to %s at %s.", move.Path, show(move.Before), show(move.After), state.When(risk.At))
		}
	}
	if risk.Highest > 0 {
		t.detail("Its highest value in the 30 days before that was %.0f.", risk.Highest)
	}
}
