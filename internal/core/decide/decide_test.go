package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

func started(op audit.Operation) audit.Operation {
	op.Outcome, op.End = audit.Started, time.Time{}
	return op
}

func TestEntry(t *testing.T) {
	sink := resource.Ref{Kind: resource.LogSink, Project: "p", Name: "holdfast"}
	Run(t, map[string]Case{
		"Ended": {
			Reason: "An entry is only a hint, so one that has ended asks for a read.",
			Steps:  func(w *World) { w.Expect(w.Entry(w.Op(audit.Update, Orders, Person)).Last.Reconcile, "a reconcile") },
			Want:   Outcome{Verdicts: "change", States: "unmanaged"},
		},
		"Started": {
			Reason: "A read would show nothing yet, but one is due in case the last entry is lost.",
			Steps: func(w *World) {
				w.Entry(started(w.Op(audit.Update, Orders, Person)))
				w.Expect(!w.Last.Reconcile && w.Family.Control().Due.Equal(w.Now.Add(time.Minute)), "a reconcile in a minute")
			},
			Want: Outcome{Verdicts: "change", States: "unmanaged"},
		},
		"LastEntryLost": {
			Reason: "Polling the operation stands in for its last entry.",
			Steps: func(w *World) {
				w.Set("tier: large").Entry(started(w.Op(audit.Update, Orders, Person))).After(time.Minute).Reconcile()
			},
			Want: Outcome{Verdicts: "conforming", States: "unmanaged"},
		},
		"Redelivered": {
			Reason: "A copy adds no row, but asks again for the read that its worker may have died before.",
			Steps: func(w *World) {
				op := w.Op(audit.Update, Orders, Person)
				stored := w.Entry(op).Last.History[0]
				w.Decide(func() decide.Result { return decide.Entry(w.Family, stored, op, w.Env, w.Now) })
				w.Expect(w.Last.Reconcile, "a reconcile")
			},
			Want: Outcome{States: "unmanaged"},
		},
		"Refused": {
			Reason: "A refused update changed nothing, so it costs no read.",
			Steps: func(w *World) {
				op := w.Op(audit.Update, Orders, Person)
				op.Outcome = audit.Denied
				w.Expect(!w.Entry(op).Last.Reconcile, "no reconcile")
			},
			Want: Outcome{Verdicts: "failed", States: "unmanaged"},
		},
		"OurIdentityWithNoIntent": {
			Reason: "Only an intent makes a call Holdfast's own.",
			Steps:  func(w *World) { w.Entry(w.Op(audit.Update, Orders, Self)) },
			Want:   Outcome{Alerts: "+identity-misuse critical", Verdicts: "change", States: "unmanaged"},
		},
		"SinkChanged": {
			Reason: "Holdfast may be deaf from now on.",
			Steps:  func(w *World) { w.Entry(w.Op(audit.Update, sink, Person)) },
			Want:   Outcome{Alerts: "+pipeline critical", Verdicts: "change", States: "unmanaged"},
		},
		"Burst": {
			Reason: "In a burst, entries stop changing the root, and what is kept of them is bounded.",
			Steps: func(w *World) {
				for range 50 {
					w.Entry(w.Op(audit.Update, Orders, Robot))
				}
				before := state.Canonical(w.Family.Members)
				w.Entry(w.Op(audit.Update, Orders, Robot))
				w.Expect(state.Canonical(w.Family.Members) == before && !w.Last.Reconcile, "no change and no reconcile")
				w.Expect(len(w.Family.Control().Unclassified) == 20, "20 operations kept")
			},
			Want: Outcome{Verdicts: "change", States: "unmanaged"},
		},
		"AfterABurst": {
			Reason: "Events during the read that ends a burst leave no mark, so another read follows.",
			Steps: func(w *World) {
				w.Family.Control().StartBurst(w.Now)
				w.Expect(!w.Reconcile().Family.Control().Due.IsZero(), "a further reconcile")
			},
			Want: Outcome{States: "unmanaged"},
		},
	})
}

func TestReplay(t *testing.T) {
	replay := func(w *World, op audit.Operation) {
		w.Decide(func() decide.Result { return decide.Replay(w.Family, op, w.Env) })
	}
	Run(t, map[string]Case{
		"OurOwn": {
			Reason: "A log has no intents, so the principal alone tells an echo.",
			Steps:  func(w *World) { replay(w, w.Op(audit.Update, Orders, Self)) },
			Want:   Outcome{Verdicts: "self", States: "unmanaged"},
		},
		"UnnamedChild": {
			Reason: "No list of children will follow, so the deletion alerts without a name.",
			Steps:  func(w *World) { replay(w, w.Op(audit.Delete, Orders.Child(cloudsql.Database, ""), Person)) },
			Want:   Outcome{Alerts: "+unexpected-deletion critical", Verdicts: "unexpected-deletion", States: "unmanaged"},
		},
		"ProtectionOff": {
			Reason: "With no read to come, the request is the only witness of what led up to a deletion.",
			Steps: func(w *World) {
				op := w.Op(audit.Update, Orders, Person)
				op.Hint = audit.HintProtectionOff
				replay(w, op)
				replay(w, w.Op(audit.Delete, Orders, Robot))
				w.Expect(w.Family.Members[0].Deletion().PrecedingEvents[0].By == Person, "the person among the preceding events")
			},
			Want: Outcome{Alerts: "+unexpected-deletion critical", Verdicts: "unexpected-deletion", States: "deleted"},
		},
	})
}

func TestStates(t *testing.T) {
	const large = "mode: enforce, allow: [restart], spec: {settings: {tier: large}}"
	Run(t, map[string]Case{
		"InSync": {
			Reason: "A resource that matches its document gets no write, no alert and no further read.",
			Steps: func(w *World) {
				w.Declare(Orders, "mode: enforce, spec: {settings: {tier: small}}").Reconcile()
				w.Expect(w.Family.Control().Due.IsZero(), "nothing due")
			},
			Want: Outcome{States: "in-sync"},
		},
		"Unknown": {
			Reason: "A failed read proves nothing, and is tried again.",
			Steps: func(w *World) {
				w.Fault = cloud.Denied
				w.Expect(w.Has(Shop).Declare(Shop, "").Reconcile().Family.Control().Due.After(w.Now), "a retry")
			},
			Want: Outcome{States: "unknown, unknown"},
		},
		"Invalid": {
			Reason: "A document that cannot be understood is reported.",
			Steps:  func(w *World) { w.Declare(Orders, "mode: sometimes").Reconcile() },
			Want:   Outcome{Alerts: "+invalid-desired warning", States: "invalid"},
		},
		"Held": {
			Reason: "A hold stops writes and closes the drift alert.",
			Steps: func(w *World) {
				w.Declare(Orders, "spec: {settings: {tier: large}}").Reconcile().Hold(Orders, "").Reconcile()
			},
			Want: Outcome{Alerts: "-drift", States: "held"},
		},
		"Unhealthy": {
			Reason: "A failed resource is not drift, and is not written to.",
			Steps:  func(w *World) { w.Live.Phase = cloud.Unhealthy; w.Declare(Orders, large).Reconcile() },
			Want:   Outcome{Alerts: "+unhealthy warning", States: "unhealthy"},
		},
		"BeingCreated": {
			Reason: "Its fields mean nothing yet.",
			Steps:  func(w *World) { w.Live.Phase = cloud.Creating; w.Declare(Orders, large).Declare(Shop, "").Reconcile() },
			Want:   Outcome{States: "waiting, missing"},
		},
		"Missing": {
			Reason: "Nothing is created unless its document allows that.",
			Steps:  func(w *World) { w.Declare(Shop, "mode: enforce").Reconcile() },
			Want:   Outcome{Alerts: "+missing warning", States: "unmanaged, missing"},
		},
	})
}

func TestPeople(t *testing.T) {
	edited := func(w *World) bool {
		return w.Decide(func() decide.Result {
			return decide.Edited(w.Family, Orders, false, state.Edit{By: Person, At: w.Now}, w.Now)
		}).Last.Reconcile
	}
	Run(t, map[string]Case{
		"Edit": {
			Reason: "An edit asks for a read, unless the last one has already seen it.",
			Steps: func(w *World) {
				w.Expect(edited(w.Declare(Orders, "")), "a reconcile")
				w.Expect(!edited(w.Reconcile()), "no second reconcile")
			},
			Want: Outcome{States: "in-sync"},
		},
		"Release": {
			Reason: "A release closes the alerts that were waiting for a person.",
			Steps: func(w *World) {
				w.Declare(Orders, "").Reconcile().Remove("orders").Reconcile()
				w.Decide(func() decide.Result { return decide.Release(w.Family, Orders, w.Now) })
			},
			Want: Outcome{Alerts: "-desired-removed", States: "unmanaged"},
		},
	})
}

func TestLists(t *testing.T) {
	firstSeen := func(w *World) {
		w.Decide(func() decide.Result { return decide.FirstSeen(w.Family, w.Read(), w.Env, w.Now) })
	}
	Run(t, map[string]Case{
		"Unchanged": {
			Reason: "A daily check stores nothing unless the list shows news.",
			Steps: func(w *World) {
				w.Expect(decide.Unchanged(w.Family, w.Read(), w.Env, w.Now), "no news")
				w.Expect(!decide.Unchanged(w.Family, w.Set("tier: large").Read(), w.Env, w.Now), "news")
			},
			Want: Outcome{States: "unmanaged"},
		},
		"FirstSeen": {
			Reason: "An undeclared resource is recorded from the list alone.",
			Steps:  func(w *World) { w.Family.Members = nil; firstSeen(w) },
			Want:   Outcome{States: "unmanaged"},
		},
		"FirstSeenWithADocument": {
			Reason: "A list may be old, so nothing is compared with it.",
			Steps:  func(w *World) { w.Family.Members = nil; firstSeen(w.Declare(Orders, "")) },
			Want:   Outcome{States: "unknown"},
		},
	})
}
