// Package comply checks each member against the policies that select it. It stores the violations, hands the repairs to the differ,
// and reports the violations that a change caused. Violations that are older than their policy are left to the policy's summary.
package comply

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Evaluate updates m's policies and violations, and puts the repairs in m's Reading.
func Evaluate(d *draft.Draft, m *state.Status) {
	m.RolledOut = slices.DeleteFunc(m.RolledOut, func(edit string) bool {
		return !slices.ContainsFunc(d.Policies.Policies, func(p *resource.Policy) bool { return p.Edit() == edit })
	})
	if d.Comparable(m) && len(d.Policies.Policies)+len(m.Policies) > 0 {
		evaluate(d, m)
	} else {
		forgetRemoved(d, m)
	}
	if !m.Governed() {
		m.Differences, m.PoliciesDigest = nil, ""
		m.KeepRecentWrites(d.Now)
	}
}

func evaluate(d *draft.Draft, m *state.Status) {
	found := d.Reading(m)
	subject := policy.SubjectOf(m.Ref, found.Live.Raw, d.Facts.Root.Value.Raw)
	subject.OptionRestarts = d.Facts.Options.Value
	outcome, before := d.Policies.Evaluate(subject, d.Now), previous(d, m)
	desired, _ := d.Desired(m)
	found.Repairs = outcome.Repairs(cmp.Or(desired, &resource.Desired{}).Spec, func(path string) any {
		if had := m.PutBack(path); had != nil || found.Before == nil {
			return had
		}
		return schema.Get(found.Before.Config, path)
	})
	if len(found.Repairs) > 0 && d.MayBeDrillCopy() {
		// A repair would undo the copy's isolation, and would count as a change by somebody else, which keeps the drill from deleting it.
		found.Repairs = nil
	}
	if demands := outcome.Digest(); demands != "" {
		found.PoliciesDigest = state.DigestOf(demands)
	}

	m.Violations = state.Map(outcome.Violations, func(v policy.Violation) state.Violation { return violation(d, m, v, before) })
	selectedBy(d, m, outcome, before)
}

// forgetRemoved drops the policies that no longer exist, and their violations, from a member that cannot be evaluated now.
func forgetRemoved(d *draft.Draft, m *state.Status) {
	gone := func(name string) bool { return d.Policies.Named(name) == nil }
	m.Policies = slices.DeleteFunc(m.Policies, gone)
	m.Violations = slices.DeleteFunc(m.Violations, func(v state.Violation) bool { return gone(v.Policy) })
	for _, key := range draft.OpenKeys(m, state.PolicyViolation) {
		if !slices.ContainsFunc(m.Policies, func(name string) bool { return key == violationKey(m, name) }) {
			d.End(m, alert.Supersede(key, "the policy was removed"))
		}
	}
}

// previous evaluates the member's previous snapshot against the current policies. It returns nil at the member's first read.
func previous(d *draft.Draft, m *state.Status) *policy.Outcome {
	before, parent := d.Reading(m).Before, d.Reading(d.Root()).Before
	if before == nil {
		return nil
	}
	return new(d.Policies.Evaluate(policy.SubjectOf(m.Ref, before.Config, cmp.Or(parent, d.Root().Live, before).Config), d.Now))
}

func violation(d *draft.Draft, m *state.Status, found policy.Violation, before *policy.Outcome) state.Violation {
	v := state.Violation{Violation: found, Since: d.Now}
	old := state.Find(m.Violations, func(old state.Violation) bool { return old.Policy == v.Policy && old.Rule == v.Rule })
	if old != nil {
		v.Since, v.By, v.Caused, v.Reported = old.Since, old.By, old.Caused, old.Reported || old.Exempt && !v.Exempt
	}
	newlyFound := old == nil && before != nil
	switch {
	case v.Reported, d.ByDrill(m):
	case d.Reading(m).Created:
		v.Reported, v.Caused, v.By = true, true, d.FindCreator(m).Principal
	case newlyFound && !before.Breaks(v.Policy, v.Rule):
		v.Reported, v.Caused, v.By = true, true, cause(d, m, v.Path).Principal
	case newlyFound && arrivedLate(m, d.Policies.Named(v.Policy), v.Path):
		v.Reported, v.Caused = true, true
	}
	return v
}

// arrivedLate reports whether an earlier read, made after the policy was stored but before it reached the index, found what breaks it.
func arrivedLate(m *state.Status, p *resource.Policy, path string) bool {
	if p.StoredAt.IsZero() {
		return false
	}
	paths := []string{path}
	if !slices.Contains(m.Policies, p.Name) {
		if current := m.Current(); current.Created.After(p.StoredAt) || current.NotBefore.After(p.StoredAt) {
			return true
		}
		for key := range p.Select.Labels {
			paths = append(paths, m.Kind.Definition().Labels+"."+key)
		}
	}
	moves := m.Live.Moves
	return moves != nil && moves.Before.After(p.StoredAt) && slices.ContainsFunc(moves.Changes, func(change state.AttributedChange) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return diff.Overlap(change.Path, path) })
	})
}

func selectedBy(d *draft.Draft, m *state.Status, outcome policy.Outcome, before *policy.Outcome) {
	var names []string
	for _, p := range outcome.Selected {
		names = append(names, p.Name)
		d.End(m, alert.Resolve(deselectedKey(m, p.Name), "the policy selects it again"))
		if !slices.Contains(m.Policies, p.Name) {
			d.Alerts = append(d.Alerts, alert.Resolve(IdleKey(p.Name), "it selects a resource now"))
		}
	}
	for _, name := range m.Policies {
		switch p := d.Policies.Named(name); {
		case slices.Contains(names, name):
		case before != nil && slices.Contains(before.Selected, p) && !d.Held(m) && !d.Ephemeral(m):
			a := alert.On(m.Ref, state.DesiredRemoved, alert.Deselected{Policy: name, Labels: p.Select.Labels})
			a.Key, a.Actor = deselectedKey(m, name), cause(d, m, "").Actor
			d.Open(m, a)
			fallthrough
		default:
			d.End(m, alert.Supersede(violationKey(m, name), "the policy no longer selects it"))
		}
	}
	m.Policies = slices.Compact(slices.Sorted(slices.Values(names)))
}

// Report opens one alert for each policy that m has newly broken, and schedules a reconcile for when an exemption ends.
func Report(d *draft.Draft, m *state.Status) {
	for _, v := range m.Violations {
		if v.Exempt && v.Until.After(d.Now) {
			d.ReconcileAt(v.Until.Add(time.Second - time.Nanosecond))
		}
	}
	for _, name := range m.Policies {
		switch {
		case d.Held(m):
			d.End(m, alert.Resolve(violationKey(m, name), "the resource is held"))
		case d.Comparable(m):
			report(d, m, d.Policies.Named(name))
		}
	}
}

func report(d *draft.Draft, m *state.Status, p *resource.Policy) {
	a := alert.Alert{Key: violationKey(m, p.Name), Type: state.PolicyViolation, Severity: state.Warning, Ref: m.Ref}
	if p.Critical {
		a.Severity = state.Critical
	}
	finding, resolution := alert.Violated{Policy: p.Name}, "it complies"
	// The alert is sent again when another rule is broken or a repair is ruled out, but not for each step towards a repair.
	gist := []any{a.Severity}
	for _, v := range m.Violations {
		switch {
		case v.Policy != p.Name:
		case v.Exempt && v.Reported:
			resolution = "it is exempt until " + state.When(v.Until)
		case v.Exempt:
		case !v.Reported:
			finding.Older, resolution = finding.Older+1, "it breaks only the rules that it did before"
		default:
			broken := alert.BrokenRule{Violation: v.Violation}
			if f := m.Difference(v.Path); f != nil && v.Left == "" && slices.Contains(f.Policies, p.Name) {
				broken.Repairing, broken.Wait = true, f.Wait
			}
			finding.Rules, gist, a.Principal = append(finding.Rules, broken), append(gist, v.Rule, v.Left), cmp.Or(v.By, a.Principal)
		}
	}
	if finding.Rules == nil {
		d.End(m, alert.Resolve(a.Key, resolution))
		return
	}
	a.Finding = finding
	d.OpenCurrent(m, a, gist)
}

func violationKey(m *state.Status, policy string) string {
	return alert.Key(state.PolicyViolation, m.String()+"/"+policy)
}

func deselectedKey(m *state.Status, policy string) string {
	return alert.Key(state.DesiredRemoved, m.String()+"/"+policy)
}

// cause returns the operation behind a change in m. If m did not change, it looks at the parent, whose labels select m.
func cause(d *draft.Draft, m *state.Status, path string) audit.Operation {
	moved := d.Reading(m).Moved
	if len(moved) == 0 {
		m = d.Root()
	}
	if !slices.Contains(moved, path) {
		path = ""
	}
	return d.Causes(m, path)[0]
}
