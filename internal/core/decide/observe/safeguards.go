package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/deletion"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/importance"
	"github.com/holdfast/holdfast/internal/core/recovery"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Safeguards reports the safeguards that changes have removed from m, until they are back. The safeguards that one change removed share
// an alert. A later change gets its own alert, so that an alert which somebody has chosen to ignore hides nothing new.
func Safeguards(d *draft.Draft, m *state.Status) {
	found, target := d.Reading(m), m.DiffTarget()
	// A deletion that has only begun may yet fail.
	if found.Live == nil || !m.Alive() {
		return
	}
	m.Risks = slices.DeleteFunc(m.Risks, func(r state.Risk) bool { return target.IsBack(r.Weakening, found.Live.Raw) })
	if len(found.Moved) > 0 && found.Before.Config != nil {
		addRisks(d, m, append(target.Weakenings(found.Before.Config, found.Live.Raw), hiddenCuts(d, m)...), false)
	}
	if found.Created {
		addRisks(d, m, target.Exposures(found.Live.Raw), true)
	}

	findings := map[string]alert.RiskyChange{}
	for i := range m.Risks {
		risk := &m.Risks[i]
		if risk.Alert == "" && !holdCoversCaller(d, m, risk.Principal, d.Now) {
			risk.Alert = alert.Key(state.RiskyChange, m.String()+"/after-hold")
		}
		findings[risk.Alert] = append(findings[risk.Alert], *risk)
	}
	promoted := m.Importance.Level != "" && m.Importance.Level != importance.Critical && d.Importance(m).Level == importance.Critical
	for _, key := range draft.OpenKeys(m, state.RiskyChange) {
		if findings[key] == nil {
			d.End(m, alert.Resolve(key, "the safeguard is back"))
		} else if promoted {
			// The resource has become critical, so the alert is graded again although its finding is the same.
			delete(m.Open, key)
		}
	}
	for _, risk := range m.Risks {
		if risk.Alert == "" {
			continue
		}
		finding := findings[risk.Alert]
		latest := slices.MaxFunc(finding, func(a, b state.Risk) int { return a.At.Compare(b.At) })
		a := alert.Alert{Key: risk.Alert, Type: state.RiskyChange, Ref: m.Ref, Actor: latest.Actor, Finding: finding}
		d.OpenOn(m, d.Grade(m, a, neverPages(finding...)), finding)
	}
}

// neverPages says why these risks would not page even on a critical resource. It is empty if one of them would page.
func neverPages(risks ...state.Risk) (why string) {
	for _, risk := range risks {
		switch {
		case risk.Held:
			why = "a hold named the caller"
		case risk.Slight:
			why = "at least half of the longest retention in 30 days is left"
		case risk.Minor:
			why = "a change of this sort is only a warning by itself"
		default:
			return ""
		}
	}
	return why
}

// maxOthers limits the other possible callers that a risk names.
const maxOthers = 5

func addRisks(d *draft.Draft, m *state.Status, lost []diff.Weakening, created bool) {
	// Risks that can page get their own alert, so that the page ends as soon as those safeguards are back.
	var pagingKey, warningKey string
	for _, w := range lost {
		highest := rememberRetention(m.Live, w, d.Now)
		known := created && slices.ContainsFunc(m.Risks, func(r state.Risk) bool { return r.Safeguard == w.Safeguard })
		if known || w.Minor && d.Importance(m).Level != importance.Critical {
			continue
		}
		causes, allowed := ownCause(d, m, w, created)
		if !allowed {
			causes = causesOf(d, m, w, created)
		}
		if wasEphemeral(d, m, causes, created) || d.ByDrill(m) {
			continue
		}
		risk := state.Risk{
			Weakening: w, At: causes[0].Time, Actor: causes[0].Actor, Or: otherCallers(causes), AtCreation: created, Allowed: allowed,
			Highest: highest, Slight: w.Left > 0 && w.Left >= highest/2, Held: wasHeld(d, m, w, causes),
		}
		if earlier := state.Find(m.Risks, func(r state.Risk) bool { return r.Safeguard == w.Safeguard && r.Held == risk.Held }); earlier != nil {
			// The safeguard has been weakened again, and must still return to its original level.
			risk.Level, risk.Alert, risk.Slight = max(w.Level, earlier.Level), earlier.Alert, risk.Slight && earlier.Slight
			risk.Earlier = withEarlier(*earlier, d.Now)
			*earlier = risk
			continue
		}
		switch own := alert.Key(state.RiskyChange, m.String()+"/"+w.Safeguard); {
		case risk.Held:
		case neverPages(risk) == "":
			pagingKey = cmp.Or(pagingKey, own)
			risk.Alert = pagingKey
		default:
			warningKey = cmp.Or(warningKey, own)
			risk.Alert = warningKey
		}
		m.Risks = append(m.Risks, risk)
	}
}

// maxEarlier limits the changes that one risk remembers.
const maxEarlier = 8

// withEarlier returns a risk's changes that are recent enough for a recovery to undo. Past the limit, the oldest change is still kept.
func withEarlier(risk state.Risk, now time.Time) []state.RiskStep {
	all := slices.DeleteFunc(risk.Steps(), func(r state.RiskStep) bool { return now.Sub(r.At) > recovery.WeakeningsFor })
	if len(all) > maxEarlier {
		all = slices.Delete(all, 1, 2)
	}
	return all
}

// ownCause returns Holdfast's own write, if that write was meant to remove the safeguard.
func ownCause(d *draft.Draft, m *state.Status, w diff.Weakening, created bool) (_ []audit.Operation, found bool) {
	weakens := func(f state.Difference) bool {
		return f.Weakens && d.Control().IsWriting(m.Ref, f.Path) && slices.ContainsFunc(w.Moves, func(move diff.Move) bool { return m.DiffTarget().SameSetting(move.Path, f.Path) })
	}
	for _, intent := range slices.Backward(d.Control().Intents) {
		weakened := created && intent.Verb == audit.Create || !created && slices.ContainsFunc(m.Differences, weakens)
		if intent.Ref == m.Ref && weakened {
			return []audit.Operation{{ID: intent.OperationID, Time: intent.At, Actor: audit.Actor{Principal: d.Env.Self}}}, true
		}
	}
	return nil, false
}

// causesOf returns at least one operation, the likeliest first.
func causesOf(d *draft.Draft, m *state.Status, w diff.Weakening, created bool) (causes []audit.Operation) {
	if created {
		return []audit.Operation{d.FindCreator(m)}
	}
	for _, move := range w.Moves {
		causes = append(causes, d.Causes(m, move.Path)...)
	}
	if len(causes) == 0 {
		return d.Causes(m, "")
	}
	return causes
}

func otherCallers(causes []audit.Operation) (others []string) {
	for _, op := range causes {
		if op.Principal != "" && op.Principal != causes[0].Principal && len(others) < maxOthers && !slices.Contains(others, op.Principal) {
			others = append(others, op.Principal)
		}
	}
	return others
}

// wasEphemeral reports whether an ephemeral pattern covered m at every time at which the change can have been made.
func wasEphemeral(d *draft.Draft, m *state.Status, causes []audit.Operation, created bool) bool {
	stoodAt := func(at time.Time) bool { return deletion.IsEphemeralAt(d, m, at) }
	switch {
	case created:
		return stoodAt(causes[0].Time)
	case stoodAt(d.LastRead):
		return true
	case !stoodAt(d.Now):
		return false
	}
	// The pattern was added between the two reads, and only the whole list of operations can show that it came before the change.
	d.WantOperations()
	return d.Facts.Operations.OK() && !slices.ContainsFunc(causes, func(op audit.Operation) bool { return op.ID == "" || !stoodAt(cmp.Or(op.End, op.Time)) })
}

// wasHeld reports whether a hold named everyone who may have removed the safeguard.
func wasHeld(d *draft.Draft, m *state.Status, w diff.Weakening, causes []audit.Operation) bool {
	unnamed := func(op audit.Operation) bool { return !holdCoversCaller(d, m, op.Principal, op.Time) }
	if slices.ContainsFunc(causes, unnamed) {
		return false
	}
	// Someone else's audit entry may be late or lost, and only the whole list of operations can rule that out.
	d.WantOperations()
	return d.Facts.Operations.OK() && !slices.ContainsFunc(d.Suspects(m, d.LastRead, d.Now), func(op audit.Operation) bool {
		mayHave := slices.ContainsFunc(w.Moves, func(move diff.Move) bool { return !op.CannotChange(move.Path) })
		return op.Verb == audit.Update && mayHave && unnamed(op)
	})
}

// holdCoversCaller reports whether a hold on m, active at the given time, lets the caller remove safeguards. An announced deletion never does.
func holdCoversCaller(d *draft.Draft, m *state.Status, caller string, at time.Time) bool {
	return slices.ContainsFunc(d.HoldsOn(m, at), func(doc resource.Document) bool {
		return !doc.Hold.Deletion && !doc.StoredAt.After(at) && declared.Lists(doc.Hold.By, caller)
	})
}
