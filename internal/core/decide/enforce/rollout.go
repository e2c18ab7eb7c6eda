package enforce

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// isBacklog reports whether the policy asks for this write only because of rules that m already broke when the policy was last edited.
func isBacklog(m *state.Status, p *resource.Policy, f state.Difference) bool {
	return slices.Contains(f.Policies, p.Name) && !slices.ContainsFunc(m.Violations, func(v state.Violation) bool {
		brokenLater := v.Caused && !p.StoredAt.IsZero() && v.Since.After(p.StoredAt)
		asksForWrite := v.Policy == p.Name && !v.Exempt && m.DiffTarget().SameSetting(v.Path, f.Path)
		return asksForWrite && brokenLater
	})
}

// rollingOut returns the policies whose rollouts would count m, were these differences written.
// A resource is counted once, so one that takes several calls is never left half repaired.
func rollingOut(policies []*resource.Policy, m *state.Status, differences []state.Difference) []*resource.Policy {
	return slices.DeleteFunc(slices.Clone(policies), func(p *resource.Policy) bool {
		return !slices.ContainsFunc(differences, func(f state.Difference) bool { return isBacklog(m, p, f) }) || slices.Contains(m.RolledOut, p.Edit())
	})
}

func rolloutOf(fleet *state.Fleet, p *resource.Policy) state.Rollout {
	if rollout := fleet.Rollouts[p.Name]; rollout.Edit == p.Edit() {
		return rollout
	}
	return state.Rollout{Edit: p.Edit()}
}

// rolloutStopped holds back the rest of a policy's rollout once it has written as many resources as one hour allows.
func rolloutStopped(d *draft.Draft, p *resource.Policy) Blocker {
	if d.Fleet == nil {
		d.Need |= facts.NeedFleet
		return queued
	}
	rollout := rolloutOf(d.Fleet, p)
	belowLimit := !rollout.Stopped && rollout.Written < hourlyLimit(d)
	if rollout.Released || rollout.Written == 0 || belowLimit {
		return Blocker{}
	}
	if !rollout.Stopped {
		rollout.Stopped = true
		d.Fleet.SetRollout(p.Name, rollout)
		// The alert is resolved only when CappedUntil has passed, so CappedUntil must be set.
		d.Fleet.CappedUntil = cmp.Or(d.Fleet.CappedUntil, d.Now)
		d.Raise(alert.ForWriteCap(d.Fleet, hourlyLimit(d)))
	}
	return Blocker{State: state.Parked, Reason: RolloutStopped + " until holdfast release policy/" + p.Name}
}

// countRollouts counts a write of these differences in the rollout of each policy that asks for it.
func countRollouts(fleet *state.Fleet, policies []*resource.Policy, m *state.Status, written []state.Difference) {
	for _, p := range rollingOut(policies, m, written) {
		rollout := rolloutOf(fleet, p)
		rollout.Written++
		fleet.SetRollout(p.Name, rollout)
		m.RolledOut = append(m.RolledOut, rollout.Edit)
	}
}

// RolloutStopped is the start of the Reason of a resource whose repair waits for a policy to be released.
const RolloutStopped = "the rollout of its policy has stopped"
