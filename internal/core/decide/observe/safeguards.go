package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Safeguards reports those that a change has taken from m, until they are back. What one change took shares an alert,
// and a later change has its own, so that an alert which somebody has let be hides nothing.
func Safeguards(d *draft.Draft, m *state.Status) {
	found, target := d.Reading(m), m.DiffTarget()
	if found.Live == nil || m.Deletion() != nil {
		return
	}
	m.Risks = slices.DeleteFunc(m.Risks, func(r state.Risk) bool { return target.IsBack(r.Weakening, found.Live.Raw) })
	if len(found.Moved) > 0 && found.Before.Config != nil {
		addRisks(d, m, target.Weakenings(found.Before.Config, found.Live.Raw), false)
	}
	if found.Created && !slices.ContainsFunc(d.Control().Intents, func(i state.Intent) bool { return i.Verb == audit.Create && i.Ref == m.Ref }) {
		addRisks(d, m, target.Openings(found.Live.Raw), true)
	}

	findings := map[string]alert.RiskyChange{}
	for _, risk := range m.Risks {
		findings[risk.Alert] = append(findings[risk.Alert], risk)
	}
	d.CloseWhere(m, "the safeguard is back", state.RiskyChange, func(key string) bool { return findings[key] == nil })
	for _, risk := range m.Risks {
		finding := findings[risk.Alert]
		latest := slices.MaxFunc(finding, func(a, b state.Risk) int { return a.At.Compare(b.At) })
		a := alert.Alert{Key: risk.Alert, Type: state.RiskyChange, Severity: state.Critical, Ref: m.Ref, Actor: latest.Actor, Finding: finding}
		if weight := d.Importance(m); weight.Level != importance.Critical {
			a.Severity, a.NotPaged = state.Warning, weight.Reason
		}
		d.OpenOn(m, a, finding)
	}
}

// maxOthers bounds who else a risk names.
const maxOthers = 5

func addRisks(d *draft.Draft, m *state.Status, lost []diff.Weakening, created bool) {
	key := ""
	for _, w := range lost {
		i := slices.IndexFunc(m.Risks, func(r state.Risk) bool { return r.Safeguard == w.Safeguard })
		if created && i >= 0 || slices.ContainsFunc(w.Moves, func(move diff.Move) bool { return d.Control().Carries(m.Ref, move.Path) }) {
			continue
		}
		var causes []audit.Operation
		if created {
			causes = append(causes, d.FindCreator(m))
		} else {
			for _, move := range w.Moves {
				causes = append(causes, d.Causes(m, move.Path)...)
			}
		}
		if len(causes) == 0 {
			causes = d.Causes(m, "")
		}
		if isExcused(d, m, causes, created) {
			continue
		}
		risk := state.Risk{Weakening: w, At: causes[0].Time, Actor: causes[0].Actor, AtCreation: created}
		for _, op := range causes {
			if op.Principal != "" && op.Principal != risk.Principal && len(risk.Or) < maxOthers && !slices.Contains(risk.Or, op.Principal) {
				risk.Or = append(risk.Or, op.Principal)
			}
		}
		if i >= 0 {
			// It has been lessened once more, and must still come all the way back.
			risk.Level, risk.Alert = max(w.Level, m.Risks[i].Level), m.Risks[i].Alert
			m.Risks[i] = risk
			continue
		}
		if key == "" {
			key = alert.Key(state.RiskyChange, m.String()+"/"+w.Safeguard)
		}
		risk.Alert = key
		m.Risks = append(m.Risks, risk)
	}
}

// isExcused reports whether a hold or an ephemeral pattern stood whenever the change to m can have been made.
func isExcused(d *draft.Draft, m *state.Status, causes []audit.Operation, created bool) bool {
	stoodAt := func(at time.Time) bool {
		return deletion.IsEphemeralAt(d, m, at) || slices.ContainsFunc(d.InForce(m), func(hold resource.Document) bool { return !hold.StoredAt.After(at) })
	}
	if created {
		return stoodAt(causes[0].Time)
	}
	if stoodAt(d.LastRead) || !stoodAt(d.Now) {
		return stoodAt(d.LastRead)
	}
	// It came between the two reads, and only the whole list of operations can show that it came first.
	d.WantOperations()
	return d.Facts.Operations.OK() && !slices.ContainsFunc(causes, func(op audit.Operation) bool { return op.ID == "" || !stoodAt(cmp.Or(op.End, op.Time)) })
}
