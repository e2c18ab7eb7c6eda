package diff

import (
	"slices"
	"strings"
)

// The actions of a Result.
const (
	ActionNone    = "none"
	ActionPatch   = "patch"
	ActionBlocked = "blocked"
)

// Result is the outcome of a comparison.
type Result struct {
	Action string `json:"action"`
	// Changes is sorted by path, and never nil.
	Changes    []Change      `json:"changes"`
	Equivalent []Equivalence `json:"-"`
}

// Equivalence is a field that is written differently in the document and the live resource, yet needs no write.
type Equivalence struct {
	Path    string `json:"path"`
	Desired any    `json:"desired"`
	Live    any    `json:"live"`
	Rule    string `json:"rule"`
}

// Compare finds the fields that the spec names and the live resource does not fulfil.
func Compare(in Input) Result {
	result := Result{Action: ActionNone, Changes: []Change{}}
	RootField(in).Walk(func(f Field) {
		switch rule, ok := f.Fulfilled(); {
		case !ok:
			result.Changes = append(result.Changes, f.change())
		case rule == "" && f.isImplied(in.Live):
			result.Equivalent = append(result.Equivalent, Equivalence{Path: f.Path, Desired: f.Desired, Rule: "the rest of the read implies it"})
		case rule != "":
			result.Equivalent = append(result.Equivalent, Equivalence{Path: f.Path, Desired: f.Desired, Live: f.Settable(f.Live), Rule: rule})
		}
	})
	slices.SortFunc(result.Changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	if slices.ContainsFunc(result.Changes, func(c Change) bool { return c.Effect == Immutable }) {
		result.Action = ActionBlocked
	} else if len(result.Changes) > 0 {
		result.Action = ActionPatch
	}
	return result
}

func (f Field) change() Change {
	change := Change{Path: f.Path, Desired: f.Desired, Live: f.Settable(f.Live), Effect: Restart, Advice: AssumedRestart}
	if i := slices.IndexFunc(f.In.Rules.Effects, func(row EffectRule) bool { return row.Paths.applies(f, row.When) }); i >= 0 {
		row := f.In.Rules.Effects[i]
		change.Effect, change.Advice, change.NeedsOptions = row.Effect, row.Advice, row.ByOptions && f.In.OptionRestarts == nil
	}
	if change.Effect != Immutable && f.In.Rules.stepFor(f) < 0 {
		change.Effect, change.Advice = Immutable, "Holdfast knows no call that changes this. Change it by hand, or declare the live value."
	}
	if change.Effect != Immutable {
		change.Harm = f.harm()
	}
	for _, row := range f.In.Rules.Urgent {
		if row.Paths.applies(f, row.When) {
			change.Safeguard = row.Urgency
		}
	}
	return change
}
