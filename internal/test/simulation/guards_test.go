package simulation

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Each guard is taken out from here, by hiding from the loop what the guard rests on. The product has no switches.
var guards = map[string]struct {
	remove func(*sim)
	breaks promise
}{
	"what was seen is remembered": {eachStatus(func(m *state.Status) { m.Seen, m.Incarnations = false, nil }), neverDestroys},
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
	"an announcement must come first": {eachDocument(func(doc *resource.Document) { doc.StoredAt = time.Time{} }), alertsDeletion},
	"observe":                         {eachDesired(func(d *resource.Desired) { d.Mode = resource.Enforce }), onlyAllowed},
	"allow":                           {eachDesired(func(d *resource.Desired) { d.Allow = append(d.Allow, resource.AllowRestart) }), onlyAllowed},
	"managedBy":                       {eachDesired(func(d *resource.Desired) { d.ManagedBy = nil }), onlyAllowed},
	"the lease":                       {withoutLease, onlyDifference},
	"the outbox":                      {func(s *sim) { s.engine.Store = noOutbox{s.engine.Store} }, alertsDeletion},
	"the sweep": {func(s *sim) {
		s.engine.Projects = func(context.Context) ([]string, error) { return nil, nil }
	}, alertsDeletion},
	"only a not-found is absent": {service(func(c cloud.Writer) cloud.Writer { return errorsAreAbsence{c} }), absentIsTrue},
	"a fresh read":               {service(func(c cloud.Writer) cloud.Writer { return cachedReads{c, map[resource.Ref]cloud.Resource{}} }), onlyDifference},
	"errors are scrubbed":        {service(func(c cloud.Writer) cloud.Writer { return leakyErrors{c} }), keepsSecrets},
}

// catchingSeeds has, for each guard, a seed that its absence fails on. If a change to the simulation makes one miss,
// the test searches on from there, and logs the seed to put here.
var catchingSeeds = map[string]uint64{
	"what was seen is remembered": 9, "a fresh read": 2, "observe": 10, "an announcement must come first": 35, "the sweep": 44,
	"errors are scrubbed": 35, "the outbox": 28, "writes are counted": 4, "managedBy": 13, "allow": 11, "the lease": 38,
	"holds": 5, "the fleet cap": 1,
}

func TestTheCheckerFailsWithoutEachGuard(t *testing.T) {
	for name, guard := range guards {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := catchingSeeds[name]
			for seed := first; seed < first+100; seed++ {
				s := play(seed, guard.remove)
				if slices.ContainsFunc(s.violations, func(v violation) bool { return v.broken == guard.breaks }) {
					t.Logf("%q: %d, // %s", name, seed, s.violations[0].how)
					return
				}
			}
			t.Errorf("100 seeds kept %q without it", guard.breaks)
		})
	}
}

// tamperedTx alters each family as it is loaded.
type tamperedTx struct {
	state.Tx
	alter func(*state.Family)
}

func (t tamperedTx) Family(root resource.Ref) (*state.Family, error) {
	family, err := t.Tx.Family(root)
	if err == nil {
		t.alter(family)
	}
	return family, err
}

func (t tamperedTx) Entry(entry audit.Operation, whole bool) (*state.Family, *state.Operation, error) {
	family, operation, err := t.Tx.Entry(entry, whole)
	if err == nil {
		t.alter(family)
	}
	return family, operation, err
}

func eachFamily(alter func(*state.Family)) func(*sim) {
	return func(s *sim) {
		s.engine.Store.(*faultyStore).tamper = func(tx state.Tx) state.Tx { return tamperedTx{tx, alter} }
	}
}

func eachStatus(alter func(*state.Status)) func(*sim) {
	return eachFamily(func(family *state.Family) {
		for _, m := range family.Members {
			alter(m)
		}
	})
}

func eachDocument(alter func(*resource.Document)) func(*sim) {
	return eachFamily(func(family *state.Family) {
		for i := range family.Documents {
			alter(&family.Documents[i])
		}
	})
}

func eachDesired(alter func(*resource.Desired)) func(*sim) {
	return eachDocument(func(doc *resource.Document) {
		if doc.Desired != nil {
			alter(doc.Desired)
		}
	})
}

// withoutLease lets a worker go on as the holder, however long it was paused.
func withoutLease(s *sim) {
	acquiring := map[*invocation]bool{}
	s.engine.Random = func() string { acquiring[s.current] = true; return "same" }
	// Sending has a check of its own on the time left, which a clock that stands at the last read defeats.
	s.engine.Now = func() time.Time {
		if last, read := s.current.read[urlOf(billing)]; read && !acquiring[s.current] {
			return last.at
		}
		return s.clock.now()
	}
	eachFamily(func(family *state.Family) {
		if acquiring[s.current] {
			delete(acquiring, s.current)
		} else if len(s.current.read) > 0 {
			family.Control().Lease = &state.Lease{Token: "same", Expires: s.clock.peek().Add(time.Minute)}
		}
	})(s)
}

type noOutbox struct{ reconcile.Store }

func (noOutbox) DueAlerts(context.Context, time.Time, int) ([]*state.Alert, error) { return nil, nil }

func service(wrap func(cloud.Writer) cloud.Writer) func(*sim) {
	return func(s *sim) {
		s.engine.Services[resource.SQLInstance] = wrap(s.engine.Services[resource.SQLInstance].(cloud.Writer))
	}
}

type errorsAreAbsence struct{ cloud.Writer }

func (e errorsAreAbsence) Get(ctx context.Context, root resource.Ref) (cloud.Resource, error) {
	live, err := e.Writer.Get(ctx, root)
	if err != nil {
		err = &cloud.Error{Fault: cloud.NotFound}
	}
	return live, err
}

// cachedReads answers every other read with the one before it.
type cachedReads struct {
	cloud.Writer
	last map[resource.Ref]cloud.Resource
}

func (c cachedReads) Get(ctx context.Context, root resource.Ref) (cloud.Resource, error) {
	if earlier, known := c.last[root]; known {
		delete(c.last, root)
		return earlier, nil
	}
	live, err := c.Writer.Get(ctx, root)
	if err == nil {
		c.last[root] = live
	}
	return live, err
}

type leakyErrors struct{ cloud.Writer }

func (l leakyErrors) Send(ctx context.Context, write cloud.Write) (audit.Operation, error) {
	op, err := l.Writer.Send(ctx, write)
	if write.Password != "" {
		op.Error += write.Password
	}
	return op, err
}
