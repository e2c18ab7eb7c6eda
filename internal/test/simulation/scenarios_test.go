package simulation

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// scriptedMutations matter only in an order of events that seeds seldom reach.
var scriptedMutations = map[string]struct {
	remove   func(*sim)
	scenario func(*sim)
	breaks   promise
}{
	"an announcement must come first": {eachDocument(func(doc *resource.Document) { doc.StoredAt = time.Time{} }), announcedTooLate, alertsDeletion},
	"the lease":                       {eachTx(func(tx state.Tx) state.Tx { return endlessLease{tx} }), pausedAfterIntent, onlyDifference},

	"policies that disagree write nothing": {eachDocument(withoutSecondPolicy), policiesDisagree, onlyAllowed},
	"the first loss bounds the recovery":   {eachStatus(withoutFirstLoss), (*sim).tearDown, trueRecovery},

	"a commit has preconditions":        {withoutPreconditions, liftedDuringReconcile, converges},
	"a child's commit checks its root":  {withoutRootCheck, deletionOutlastsBurst, followsUp},
	"an intent checks the documents":    {eachTx(func(tx state.Tx) state.Tx { return uncheckedIntent{tx} }), pausedBeforeIntent, onlyAllowed},
	"every event marks the root":        {eachRoot(withoutMarks), liftedDuringReconcile, converges},
	"a reconcile follows a burst's end": {eachRoot(withoutTrailingReconcile), liftedAsBurstEnds, converges},
	"a Config's edit wakes twice":       {eachTx(func(tx state.Tx) state.Tx { return noRecheck{tx} }), resumedDuringReconcile, converges},
	"a damaged record is copied":        {withoutCopies, deletedPastDamage, keepsDamaged},
	"damage is reported":                {eachTx(func(tx state.Tx) state.Tx { return silentDamage{tx} }), deletedPastDamage, reportsDamage},
	"a row keeps its alert's key":       {eachTx(func(tx state.Tx) state.Tx { return keylessRows{tx} }), damagedBetweenEntries, alertsDeletion},
	"archived children are recalled":    {eachTx(func(tx state.Tx) state.Tx { return noRecall{tx} }), droppedTwice, converges},
	"what may be a Config stops writes": {eachTx(func(tx state.Tx) state.Tx { return noUnknownKinds{tx} }), driftUnderMisspeltConfig, onlyAllowed},
}

func TestAScenarioFailsOnlyWithItsMutation(t *testing.T) {
	for name, mutation := range scriptedMutations {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "what may be a Config stops writes" {
				t.Skip("-short takes out one safety check")
			}
			t.Parallel()
			with := runScenario(func(*sim) {}, mutation.scenario)
			if len(with.violations)+len(with.triggers) > 0 {
				t.Fatalf("with the safety check: %v, and %d points were not reached\n%s", with.violations, len(with.triggers), strings.Join(with.trace, "\n"))
			}
			without := runScenario(mutation.remove, mutation.scenario)
			how := without.broke(mutation.breaks)
			if how == "" {
				t.Fatalf("%q was kept without it\n%s", mutation.breaks, strings.Join(without.trace, "\n"))
			}
			t.Log(how)
		})
	}
}

// runScenario has no sweep, which would make up for a forgotten event within the hour, and so hide that it was forgotten.
// With no sweep or daily check to wait for, it also has less time to settle.
func runScenario(prepare, scenario func(*sim)) *sim {
	s := newSim(0)
	defer s.close()
	prepare(s)
	withoutSweep(s)
	s.sweepless = true
	s.populate()
	scenario(s)
	s.runUntil(epoch.Add(20 * time.Minute))
	s.calm(0)
	return s
}

func announcedTooLate(s *sim) {
	s.delete(refOf(billing))
	s.checkCloud()
	s.announce(refOf(billing), 30*time.Minute)
}

func pausedAfterIntent(s *sim) {
	s.when("", "after intent", 5*time.Minute, func() {})
	s.relabel(robot, orders, "x")
}

func pausedBeforeIntent(s *sim) {
	s.when("", "before intent", 0, func() { s.configure(true, s.policy.cap) })
	s.relabel(robot, orders, "x")
	s.schedule(10*time.Minute, func() { s.configure(false, s.policy.cap) })
}

func driftUnderHold(s *sim) {
	s.hold(refOf(orders), 48*time.Hour)
	s.relabel(robot, orders, "x")
}

// liftedDuringReconcile lifts a hold after a reconcile has read it. The edit is stored, but its own reconcile meets an outage.
func liftedDuringReconcile(s *sim) {
	driftUnderHold(s)
	s.schedule(5*time.Minute, func() {
		s.release(orders)
		s.when("reconcile(orders)", "before commit", 10*time.Second, func() { s.liftHold(refOf(orders)) })
		s.when("desired(", "before GET /instances/orders", 0, func() { s.outages["the store"] = s.clock.peek().Add(time.Second) })
	})
}

// liftedAsBurstEnds lifts a hold after the reconcile that ends a burst has read it, when events leave no mark.
func liftedAsBurstEnds(s *sim) {
	driftUnderHold(s)
	s.schedule(5*time.Minute+time.Second, func() { s.burst(orders) })
	s.schedule(5*time.Minute+30*time.Second, func() {
		s.when("reconcile(orders)", "before commit", 10*time.Second, func() { s.liftHold(refOf(orders)) })
	})
}

// deletionOutlastsBurst stores the only entry on a child that was never seen, after the reconciles that the burst left due.
func deletionOutlastsBurst(s *sim) {
	s.schedule(2*time.Minute+50*time.Second, func() { s.burst(billing) })
	s.schedule(3*time.Minute+10*time.Second, func() { s.faults.drop = 1; s.create(temp) })
	s.schedule(3*time.Minute+40*time.Second, func() {
		s.faults.drop = 0
		s.when("audit("+temp, "before commit", 90*time.Second, func() {})
		s.delete(temp)
		s.queue = s.queue[:len(s.queue)-1] // The last entry is lost.
	})
}

// resumedDuringReconcile ends a pause while the reconcile that finds the drift has yet to store that it is held back.
func resumedDuringReconcile(s *sim) {
	s.configure(true, s.policy.cap)
	s.faults.drop = 1
	s.relabel(robot, orders, "x")
	s.schedule(5*time.Minute, func() {
		s.when("reconcile(orders)", "before commit", 10*time.Second, func() { s.configure(false, s.policy.cap) })
		task := reconcile.Task{Reconcile: &reconcile.Request{Root: must(resource.ParseRef(refOf(orders)))}}
		s.enqueue(taskName(task), 0, func(ctx context.Context) error { return s.engine.Run(ctx, task, time.Time{}) })
	})
}

func deletedPastDamage(s *sim) {
	s.spoil(statusOf(refOf(orders)), badJSON)
	s.delete(refOf(orders))
}

func deletedPastNewerFormat(s *sim) {
	s.spoil(statusOf(refOf(orders)), newerFormat)
	s.delete(refOf(orders))
}

// damagedBetweenEntries has the fresh status find the instance gone while operations cannot be listed.
// If it knew the operation, it would come to the first alert's key by itself.
func damagedBetweenEntries(s *sim) {
	s.delete(refOf(orders))
	s.schedule(80*time.Second, func() {
		s.faults.lateBy = 10 * time.Minute
		s.spoil(statusOf(refOf(orders)), badJSON)
		s.when("", "before GET /operations", 0, func() { s.outages["the API"] = s.clock.peek().Add(time.Second) })
	})
}

// droppedTwice excuses the drops, since a database is not archived while its alert's recovery is being watched.
func droppedTwice(s *sim) {
	s.addRule(routine, temp, person, robot)
	s.dropAndRemake(3 * time.Minute)
}

func driftUnderMisspeltConfig(s *sim) {
	s.misspellConfig(10 * time.Minute)
	s.relabel(robot, orders, "x")
}
