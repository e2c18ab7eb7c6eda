package notify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/state"
)

// maxFields is how many differences one alert lists.
const maxFields = 20

func (t *text) Drift(drift alert.Drift) {
	var authors []string
	var plans repairPlans
	for _, field := range drift {
		if author := authorOf(field); author != "" && !slices.Contains(authors, author) {
			authors = append(authors, author)
		}
	}
	for _, field := range state.Latest(drift, maxFields) {
		if field.Left {
			plans.add("Holdfast will not repair", field.Path, field.Note)
		} else {
			plans.add("Holdfast will repair", field.Path, field.Note)
		}
		field.Note = ""
		if len(authors) > 1 && len(field.By) > 0 {
			field.Note = "It was changed by " + authorOf(field) + "."
		}
		t.fields(field)
	}
	t.summary("%s differs from its document in %s", t.Ref, humantext.ListFirst(paths(drift), 3))
	if t.Principal != "" {
		t.Summary += ", changed" + By(cmp.Or(humantext.ListFirst(authors, 3), t.Principal))
	}
	t.impact("It is not running with the settings that were declared for it.")
	t.RecoveryNote = plans.String()
	t.next("To keep the change, edit the document. A hold stops any repair while you do.")
	if !slices.ContainsFunc(drift, func(field alert.Field) bool { return !field.Left }) {
		t.next("Change the resource or the document, so that they agree. A hold silences this alert while you do.")
	}
	t.Command = command("hold", t.String(), "--for", "4h")
}

func authorOf(field alert.Field) string {
	return strings.Join(field.By[:min(len(field.By), 3)], " or ")
}

// repairPlans says what Holdfast will do about each of several fields, in one sentence for the fields that share a reason.
type repairPlans []repairPlan

type repairPlan struct {
	action, reason string
	names          []string
}

func (p *repairPlans) add(action, name, reason string) {
	if plan := state.Find(*p, func(other repairPlan) bool { return other.action == action && other.reason == reason }); plan != nil {
		plan.names = append(plan.names, name)
	} else {
		*p = append(*p, repairPlan{action, reason, []string{name}})
	}
}

func (p repairPlans) String() string {
	var lines []string
	for _, plan := range p {
		lines = append(lines, strings.TrimSuffix(plan.action+" "+humantext.ListFirst(plan.names, 3)+": "+plan.reason, ": ")+".")
	}
	return strings.Join(lines, " ")
}

func (t *text) Blocked(f alert.Blocked) {
	t.summary("%s differs from its document in %s, which cannot be changed in place", t.Ref, humantext.ListFirst(paths(f), 3))
	t.impact("The difference will stay, because Holdfast never replaces a resource. Its other fields are still checked.")
	t.recoveryNote("Only a new resource can have the declared value.")
	t.next("Declare the live value, drop the field from the document, or migrate to a new resource.")
	t.Command = command("explain", t.String())
	t.fields(state.Latest(f, maxFields)...)
}

func (t *text) NotConverging(f alert.NotConverging) {
	stuck := paths(f.Fields)
	t.fields(f.Fields...)
	if f.Overdue != nil {
		stuck = append(stuck, f.Overdue.Paths...)
		t.detail("Operation %s began at %s, and has not ended.", f.Overdue.OperationID, state.When(f.Overdue.Began))
	}
	t.summary("Holdfast could not repair %s of %s", humantext.ListFirst(stuck, 3), t.Ref)
	t.impact("The resource did not take the declared value, so Holdfast has stopped trying.")
	t.recoveryNote("Holdfast tries again if you edit the value, or release the resource.")
	t.next("If the live value means the same as yours, declare the live value. Otherwise fix the cause below, then release the resource.")
	t.Command = command("release", t.String())
}

func (t *text) Fight(f alert.Fight) {
	t.summary("%s keeps changing %s of %s back", cmp.Or(humantext.ListFirst(f.Competitors, 3), "Another controller"), humantext.ListFirst(paths(f.Fields), 3), t.Ref)
	t.impact("Holdfast repaired it %d times in a day, and has now stopped, so the other value stays.", f.Writes)
	t.recoveryNote("Repairs resume if you edit the value, or release the resource.")
	t.next("Make the two agree, or list the other controller in managedBy. Then release the resource.")
	t.Command = command("release", t.String())
	t.fields(f.Fields...)
}

func (t *text) fields(fields ...alert.Field) {
	for _, f := range fields {
		t.detail("%s", strings.TrimSpace(fmt.Sprintf("%s is %s, and should be %s. %s", f.Path, show(f.Live), show(f.Desired), f.Note)))
	}
}

func paths(fields []alert.Field) []string {
	return state.Map(fields, func(field alert.Field) string { return field.Path })
}
