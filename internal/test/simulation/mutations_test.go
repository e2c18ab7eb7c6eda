package simulation

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Each safety check is taken out from here, by hiding from the loop what the safety check rests on. The product has no switches.
var mutations = map[string]struct {
	remove func(*sim)
	breaks promise
}{
	"what was seen is remembered": {eachStatus(func(m *state.Status) { m.Seen, m.Generations, m.Evidence = false, nil, timeline.Evidence{} }), neverDestroys},
	"writes are counted":          {eachStatus(func(m *state.Status) { m.Attempts = nil }), bounded},
	"the password's version is remembered": {eachStatus(func(m *state.Status) {
		m.Password, m.Attempts = &state.Password{}, nil
	}), onlyDifference},
	"intents are stored": {eachStatus(func(m *state.Status) {
		if m.Control != nil {
			m.Control.Intents = nil
		}
	}), knowsItself},
	"the fleet cap": {eachDocument(func(doc *resource.Document) {
		if doc.Config != nil {
			doc.Config.MaxResourcesPerHour = 1000
		}
	}), bounded},
	"paused": {eachDocument(func(doc *resource.Document) {
		if doc.Config != nil {
			doc.Config.Paused = false
		}
	}), onlyAllowed},
	"holds": {eachDocument(func(doc *resource.Document) {
		if doc.Hold != nil && !doc.Hold.Deletion {
			doc.Hold.Until = time.Time{}
		}
	}), onlyAllowed},
	"observe":    {eachDesired(func(d *resource.Desired) { d.Mode = resource.Enforce }), onlyAllowed},
	"allow":      {eachDesired(func(d *resource.Desired) { d.Allow = append(d.Allow, resource.AllowRestart) }), onlyAllowed},
	"weaken":     {eachDesired(func(d *resource.Desired) { d.Allow = append(d.Allow, resource.AllowWeaken) }), noSurpriseHarm},
	"disconnect": {eachDesired(func(d *resource.Desired) { d.Allow = append(d.Allow, resource.AllowDisconnect) }), noSurpriseHarm},
	"exemptions": {eachDocument(func(doc *resource.Document) {
		if doc.Exemption != nil {
			doc.Exemption.Until = time.Time{}
		}
	}), onlyAllowed},
	"managedBy":                   {eachDesired(func(d *resource.Desired) { d.ManagedBy = nil }), onlyAllowed},
	"the outbox":                  {func(s *sim) { s.engine.Store = noOutbox{s.engine.Store} }, alertsDeletion},
	"the sweep":                   {withoutSweep, alertsDeletion},
	"only a not-found is absent":  {service(func(c sqlService) sqlService { return errorsAreAbsence{c} }), absentIsTrue},
	"a fresh read":                {service(func(c sqlService) sqlService { return cachedReads{c, map[resource.Ref]cloud.Resource{}} }), onlyDifference},
	"a recovery is checked again": {eachStatus(withoutRechecks), trueRecovery},
	"errors are scrubbed":         {service(func(c sqlService) sqlService { return leakyErrors{c} }), keepsSecrets},
}

// catchingSeeds has, for each safety check, a seed that its absence fails on. If a change to the simulation makes one miss,
// the test searches on from there, and logs the seed to put here.
var catchingSeeds = map[string]uint64{
	"a fresh read":                         8,
	"a recovery is checked again":          42,
	"allow":                                28,
	"disconnect":                           24,
	"errors are scrubbed":                  56,
	"exemptions":                           64,
	"holds":                                76,
	"intents are stored":                   12,
	"managedBy":                            29,
	"observe":                              189,
	"only a not-found is absent":           7,
	"paused":                               136,
	"the fleet cap":                        16,
	"the outbox":                           56,
	"the password's version is remembered": 0,
	"the sweep":                            44,
	"weaken":                               20,
	"what was seen is remembered":          12,
	"writes are counted":                   62,
}

func TestTheCheckerFailsWithEachMutation(t *testing.T) {
	if testing.Short() {
		t.Skip("-short takes out one safety check, which has a scenario")
	}
	for name, mutation := range mutations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := catchingSeeds[name]
			for seed := first; seed < first+100; seed++ {
				s := play(seed, mutation.remove)
				if how := s.broke(mutation.breaks); how != "" {
					t.Logf("%q: %d, // %s", name, seed, how)
					return
				}
			}
			t.Errorf("100 seeds kept %q without it", mutation.breaks)
		})
	}
}

// broke says how the run broke the promise, if it did.
func (s *sim) broke(p promise) string {
	for _, v := range s.violations {
		if v.broken == p {
			return v.how
		}
	}
	return ""
}
