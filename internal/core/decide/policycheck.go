package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/comply"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/enforce"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/state"
)

// CheckPolicies checks a family's stored configurations against the policies, with no read of its service. It never decides a write.
// If a repair may be due or called off, it sets Reconcile and schedules a reconcile at readAt.
func CheckPolicies(family *state.Family, env facts.Env, readAt, now time.Time) Result {
	if len(family.Members) == 0 {
		return draft.New(family, now).Result
	}
	d := draft.AfterRead(family, facts.New(nil), env, now)
	// No list of operations can be had, and the decision must not wait for one.
	d.Facts.Operations.Tried = true
	for _, m := range d.Family.Members {
		if m.Live != nil && m.Live.Config != nil && m.Alive() && m.State != state.Unknown {
			d.Readings[m] = &draft.Reading{Live: &cloud.Resource{Ref: m.Ref, Raw: m.Live.Config, Phase: m.Live.Phase}, Before: m.Live}
		}
	}
	if root := d.Reading(d.Root()).Live; root != nil {
		d.Facts.Root.Value = *root
	} else {
		clear(d.Readings)
	}
	for _, m := range d.Family.Members {
		needsRead := checkMember(d, m)
		if needsRead {
			d.Reconcile = true
			d.Control().ListChildren = d.Control().ListChildren || !m.IsRoot()
		}
	}
	storeImportance(d)
	// The root changes in any case, so that a reconcile which read the earlier policies cannot commit.
	d.Control().PoliciesCheckedAt = now
	if d.Reconcile {
		d.Control().Mark(readAt)
	}
	// The rollout's summary resolves these alerts, once for the whole fleet.
	d.Alerts = slices.DeleteFunc(d.Alerts, func(change alert.Change) bool { return comply.IsIdleKey(change.Key) })
	return d.Result
}

// checkMember updates m's violations and, where they alone decide it, m's state.
func checkMember(d *draft.Draft, m *state.Status) (needsRead bool) {
	wasGoverned := m.Governed()
	wasRepairing := slices.ContainsFunc(m.Differences, func(f state.Difference) bool { return f.Policies != nil })
	comply.Evaluate(d, m)
	comply.Report(d, m)
	if !d.Comparable(m) {
		shed := m.Live != nil && m.Live.Config == nil
		return m.Alive() && (wasGoverned || shed)
	}
	found := d.Reading(m)
	atRest := len(m.Differences) == 0 && slices.Contains([]state.State{state.Unmanaged, state.InSync, state.Drifted}, m.State)
	settled := atRest && !d.Held(m) && d.Suspension(m) == ""
	switch {
	case settled && m.Governed():
		compliance := enforce.Compliance(m)
		m.State, m.Reason = compliance.State, compliance.Reason
	case settled:
		m.State, m.Reason = state.Unmanaged, ""
	}
	if wasRepairing || len(found.Repairs) > 0 {
		// The old digest is kept, so that the read puts the differences down to the edit.
		return true
	}
	m.PoliciesDigest = found.PoliciesDigest
	return !settled && wasGoverned != m.Governed()
}
