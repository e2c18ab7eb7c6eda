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
	var plans []repairPlan
	for _, field := range drift {
		if author := authorOf(field); author != "" && !slices.Contains(authors, author) {
			authors = append(authors, author)
		}
	}
	for _, field := range state.Latest(drift, maxFields) {
		action := "Holdfast will repair"
		if field.Left {
			action = "Holdfast will not repair"
		}
		plans = append(plans, repairPlan{action, field.Path, field.Note})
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
	t.RecoveryNote = repairSentences(plans)
	t.next("To keep the change, edit the document. A hold stops any repair while you do.")
	if !slices.ContainsFunc(drift, func(field alert.Field) bool { return !field.Left }) {
		t.next("Change the resource or the document, so that they agree. A hold silences this alert while you do.")
	}
	t.Command = command("hold", t.String(), "--for", "4h")
}

func authorOf(field alert.Field) string {
	return strings.Join(field.By[:min(len(field.By), 3)], " or ")
}

// repairPlan is what Holdfast will do about one field or rule, and why.
type repairPlan struct{ action, name, reason string }

// repairSentences gives one sentence to the plans that share an action and a reason.
func repairSentences(plans []repairPlan) string {
	var sentences []string
	for _, alike := range state.Group(plans, func(plan repairPlan) [2]string { return [2]string{plan.action, plan.reason} }) {
		names := state.Map(alike, func(plan repairPlan) string { return plan.name })
		sentences = append(sentences, strings.TrimSuffix(alike[0].action+" "+humantext.ListFirst(names, 3)+": "+alike[0].reason, ": ")+".")
	}
	return strings.Join(sentences, " ")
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
	if len(f.Policies) > 0 {
		t.summary("%s: its policies keep asking for different values of %s", t.Ref, humantext.ListFirst(paths(f.Fields), 3))
		t.impact("Holdfast has now stopped, after writing the value of the policy %s %d times in a day.", f.Policies[0], f.Writes)
		t.next("Edit the policies so that none undoes another, and stop whatever changes the fields that they go by. Then release the resource.")
	}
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
