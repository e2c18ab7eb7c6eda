package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/decide/drift"
	"github.com/holdfast/holdfast/internal/core/state"
)

func TestVerdicts(t *testing.T) {
	declare := func(w *World) *World { return w.Declare(Orders, "spec: {settings: {tier: small}}").Reconcile() }
	cause := func(w *World) state.Cause { return w.Family.Members[0].Differences[0].Cause }
	needless := func(w *World, writes int) *World {
		for range writes {
			w.After(10*time.Minute).Change(Robot, "tier: small")
		}
		return w
	}
	drifted := Outcome{Alerts: "+drift warning", Verdicts: "drift", States: "drifted"}
	Run(t, map[string]Case{
		"ByAPerson": {
			Reason: "The operation that moved a declared field is drift, and its author is the cause.",
			Steps: func(w *World) {
				w.Expect(cause(declare(w).Change(Person, "tier: large")) == state.ByPerson, "a person")
			},
			Want: drifted,
		},
		"ByAProgram": {
			Reason: "A service account gets no grace, so it is told apart.",
			Steps: func(w *World) {
				w.Expect(cause(declare(w).Change(Robot, "tier: large")) == state.ByProgram, "a program")
			},
			Want: drifted,
		},
		"ByNobodyKnown": {
			Reason: "With no operation to go by, nobody is blamed.",
			Steps: func(w *World) {
				w.Expect(cause(declare(w).Set("tier: large").Reconcile()) == state.ByUnknown, "no cause")
			},
			Want: Outcome{Alerts: "+drift warning", Verdicts: "change", States: "drifted"},
		},
		"SameDriftAgain": {
			Reason: "A read that finds the same difference says nothing more.",
			Steps:  func(w *World) { declare(w).Change(Person, "tier: large").After(time.Hour).Reconcile() },
			Want:   Outcome{States: "drifted"},
		},
		"Conforming": {
			Reason: "Fields that the document leaves out are left alone.",
			Steps:  func(w *World) { declare(w).Change(Person, "tier: small, userLabels: {a: b}") },
			Want:   Outcome{Verdicts: "conforming", States: "in-sync"},
		},
		"Noop": {
			Reason: "Five writes that change nothing are not yet a pattern.",
			Steps:  func(w *World) { needless(w, drift.ChurnWrites-1) },
			Want:   Outcome{Verdicts: "noop", States: "unmanaged"},
		},
		"Churn": {
			Reason: "Six in a day are.",
			Steps:  func(w *World) { needless(w, drift.ChurnWrites) },
			Want:   Outcome{Alerts: "+churn warning", Verdicts: "noop", States: "unmanaged"},
		},
		"ChurnStops": {
			Reason: "The alert ends after a quiet day.",
			Steps:  func(w *World) { needless(w, drift.ChurnWrites).After(state.Day).Reconcile() },
			Want:   Outcome{Alerts: "-churn", States: "unmanaged"},
		},
	})
}
