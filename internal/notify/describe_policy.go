package notify

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/humantext"
)

func (t *text) Violated(f alert.Violated) {
	var names []string
	var plans []repairPlan
	for i, rule := range f.Rules {
		names = append(names, rule.Rule)
		if i >= maxFields {
			continue
		}
		switch {
		case rule.Left != "":
			plans = append(plans, repairPlan{"Holdfast will not repair what breaks the rule", rule.Rule, rule.Left})
		case rule.Wait != "":
			plans = append(plans, repairPlan{"Holdfast is waiting to repair what breaks the rule", rule.Rule, rule.Wait})
		case rule.Repairing:
			plans = append(plans, repairPlan{"Holdfast is repairing what breaks the rule", rule.Rule, ""})
		}
		t.detail("Rule %s: %s is %s, and must %s.", rule.Rule, rule.Path, show(rule.Live), rule.Must)
	}
	t.summary("%s breaks the policy %s (%s)", t.Ref, f.Policy, humantext.ListFirst(names, 3))
	if t.Principal != "" {
		t.Summary += ", after a change" + By(t.Principal)
	}
	t.impact("It has newly broken %s of the policy. The values are below.", humantext.Count(len(f.Rules), "rule", "rules"))
	t.RecoveryNote = cmp.Or(repairSentences(plans), "Holdfast only reports this. The alert resolves once the resource complies.")
	t.next("Unless Holdfast is repairing it, change the resource, or store an Exemption with an end and a reason.")
	if f.Older > 0 {
		t.detail("It already broke %s of this policy.", humantext.Count(f.Older, "other rule", "other rules"))
	}
	t.Command = command("explain", t.String())
}

func (t *text) Deselected(f alert.Deselected) {
	t.summary("The policy %s no longer selects %s, because its labels were changed%s", f.Policy, t.Ref, By(t.Principal))
	t.impact("The policy's rules are no longer checked or enforced on it.")
	t.recoveryNote("Put its labels back, which resolves this alert. The policy selects the labels %s.", show(f.Labels))
	t.next("If the change was meant, release the resource.")
	t.Command = command("release", t.String())
}

func (t *text) StrayExemptions(f alert.StrayExemptions) {
	t.summary("An exemption names a rule that the policy %s does not have", t.Name)
	t.impact("The policy repairs nothing on the resources that the exemption names.")
	t.next("Correct the rule's name in the exemption, or remove the exemption.")
	t.detail("%s.", humantext.ListFirst(f, 5))
	t.Command, t.Resolved, t.Notice = command("holds"), true, true
}

func (t *text) IdlePolicy(f alert.IdlePolicy) {
	selected := string(f.Kind)
	if f.Resources != nil {
		selected += " that matches " + strings.Join(f.Resources, " or ")
	}
	if len(f.Labels) > 0 {
		selected += " with the labels " + show(f.Labels)
	}
	t.summary("The policy %s selects nothing that Holdfast has seen", t.Name)
	t.impact("It protects nothing yet. It applies to each %s.", selected)
	t.recoveryNote("This alert resolves once the policy selects a resource.")
	t.next("Check the policy's select field against the resources that exist.")
	t.Command = command("status")
}

func (t *text) PolicySummary(f alert.PolicySummary) {
	t.summary("The policy %s was stored, and is already broken by %d of the %d resources that it selects", t.Name, f.Breaking, f.Selected)
	t.impact("These get no alert of their own: %s. Each new violation will.", humantext.ListOutOf(f.Examples, f.Breaking))
	t.recoveryNote("The policy only reports, so Holdfast repairs none of them.")
	if f.Enforces {
		t.recoveryNote("Holdfast will repair what the policy allows. After maxResourcesPerHour resources, it stops until you release the policy.")
	}
	t.next("Review the resources, and fix or exempt each one.")
	for _, rule := range slices.SortedFunc(maps.Keys(f.ByRule), func(a, b string) int { return cmp.Or(f.ByRule[b]-f.ByRule[a], strings.Compare(a, b)) }) {
		t.detail("The rule %s is broken by %d.", rule, f.ByRule[rule])
	}
	t.Command, t.Resolved, t.Notice = command("status"), true, true
}
