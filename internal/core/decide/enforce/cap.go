package enforce

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/decide/draft"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// highestCap limits the fleet's record, whatever maxResourcesPerHour says.
	highestCap = 2500
	// yieldsAfter is how many writes in a row Google may reject before the family lets others go first under the cap.
	yieldsAfter = 3
)

func hourlyLimit(d *draft.Draft) int { return min(d.Config.MaxResourcesPerHour, highestCap) }

// capped reports whether the fleet's cap holds back a write to m. If it does not, the write is counted.
func capped(d *draft.Draft, m *state.Status) bool {
	notBefore := d.Fleet.UncountedUntil
	if d.Reached(notBefore) && d.Control().WriteFailures >= yieldsAfter {
		// Each retry would renew the family's place under the cap, and the waiting resources would never get one.
		notBefore = d.Fleet.CappedUntil.Add(time.Minute)
	}
	if !d.Reached(notBefore) {
		d.ReconcileAt(notBefore)
		return true
	}
	wasUntil, wasAt := d.Fleet.CappedUntil, d.Fleet.CappedAt
	retry := countWrite(d.Fleet, m, hourlyLimit(d), d.Now)
	if !retry.IsZero() {
		d.ReconcileAt(retry)
	}
	// The alert changes only with the fleet's record, so that a stale read conflicts, and cannot drop a stopped rollout from the alert.
	if d.Fleet.CappedUntil.After(wasUntil) || d.Fleet.CappedAt != wasAt {
		d.Raise(alert.ForWriteCap(d.Fleet, hourlyLimit(d)))
	}
	return !retry.IsZero()
}

// countWrite counts a write to m among the hour's or, if there is no room, returns when to try again.
func countWrite(fleet *state.Fleet, m *state.Status, limit int, now time.Time) (retry time.Time) {
	expiry := func(written time.Time) time.Time { return written.Add(time.Hour).Truncate(time.Second) }
	maps.DeleteFunc(fleet.Written, func(_ string, at time.Time) bool { return !now.Before(expiry(at)) })
	if _, counted := fleet.Written[m.String()]; counted || len(fleet.Written) < limit {
		state.Put(&fleet.Written, m.String(), now)
		return time.Time{}
	}
	retry = expiry(slices.MinFunc(append(slices.Collect(maps.Values(fleet.Written)), now), time.Time.Compare))
	// A resource that has waited long retries less often. Thousands of waiting resources would otherwise all be read again every hour.
	if len(m.Differences) > 0 {
		latest := slices.MaxFunc(m.Differences, func(a, b state.Difference) int { return a.Since.Compare(b.Since) })
		if patient := now.Add(min(now.Sub(latest.Since)/8, state.Day)); patient.After(retry.Add(time.Hour)) {
			retry = patient.Truncate(time.Second)
		}
	}
	fleet.CappedUntil, fleet.CappedAt = timeline.Later(fleet.CappedUntil, retry), limit
	return retry
}

// rolloutStopped holds back the rest of a policy's rollout once it has written as many resources as one hour allows.
func rolloutStopped(d *draft.Draft, p *resource.Policy) Blocker {
	if d.Fleet == nil {
		d.Need |= facts.NeedFleet
		return queued
	}
	rollout := d.Fleet.RolloutOf(p)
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
		rollout := fleet.RolloutOf(p)
		rollout.Written++
		fleet.SetRollout(p.Name, rollout)
		m.RolledOut = append(m.RolledOut, rollout.Edit)
	}
}

// RolloutStopped is the start of the Reason of a resource whose repair waits for a policy to be released.
const RolloutStopped = "the rollout of its policy has stopped"

// rollingOut returns the policies whose rollouts would count m, were these differences written.
// A resource is counted once, so one that takes several calls is never left half repaired.
func rollingOut(policies []*resource.Policy, m *state.Status, differences []state.Difference) []*resource.Policy {
	return slices.DeleteFunc(slices.Clone(policies), func(p *resource.Policy) bool {
		return !slices.ContainsFunc(differences, func(f state.Difference) bool { return isBacklog(m, p, f) }) || slices.Contains(m.RolledOut, p.Edit())
	})
}

// isBacklog reports whether the policy asks for this write only because of rules that m already broke when the policy was last edited.
func isBacklog(m *state.Status, p *resource.Policy, f state.Difference) bool {
	return slices.Contains(f.Policies, p.Name) && !slices.ContainsFunc(m.Violations, func(v state.Violation) bool {
		brokenLater := v.Caused && !p.StoredAt.IsZero() && v.Since.After(p.StoredAt)
		asksForWrite := v.Policy == p.Name && !v.Exempt && m.DiffTarget().SameSetting(v.Path, f.Path)
		return asksForWrite && brokenLater
	})
}
