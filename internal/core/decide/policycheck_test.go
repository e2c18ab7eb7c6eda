package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide"
)

// judged checks the stored configurations, and expects a read to be scheduled or not.
func judged(w *World, needsRead bool) *World {
	turn := w.Now.Add(10 * time.Minute).Truncate(time.Second)
	w.Decide(func() decide.Result { return decide.CheckPolicies(w.Family, w.Env, turn, w.Now) })
	w.Expect(w.Last.Need == 0 && w.Last.Reconcile == needsRead, "a read only if it is needed")
	w.Expect(!needsRead || !w.Family.Control().Due.IsZero() && !w.Family.Control().Due.After(turn), "a read by its turn")
	return w
}

func wantsLarge(w *World, fields string) *World {
	return w.Store("policy", "kind: Policy, name: p, select: {kind: SQLInstance}, allow: restart, rules: [{name: large, path: settings.tier, equals: large}], "+fields)
}

func TestJudgingStoredConfigurations(t *testing.T) {
	Run(t, map[string]Case{
		"Broken": {
			Reason: "A violation that is older than its policy is stored, and raises nothing.",
			Steps:  func(w *World) { judged(wantsLarge(w, ""), false) },
			Want:   Outcome{States: "drifted"},
		},
		"Kept": {
			Reason: "An enforcing policy that holds needs no read, then or at the daily check.",
			Steps: func(w *World) {
				judged(wantsLarge(w.Set("tier: large").Reconcile(), "mode: enforce"), false)
				w.Expect(decide.Unchanged(w.Family, w.Read(), w.Env, w.Now), "a read to agree")
			},
			Want: Outcome{States: "in-sync"},
		},
		"Enforced": {
			Reason: "No write is decided on a stored configuration.",
			Steps:  func(w *World) { judged(wantsLarge(w, "mode: enforce"), true) },
			Want:   Outcome{States: "drifted"},
		},
		"ThenRead": {
			Reason: "The read puts the difference down to the edit, so no grace period applies.",
			Steps:  func(w *World) { judged(wantsLarge(w, "mode: enforce"), true).Reconcile() },
			Want:   Outcome{Write: "instances.patch settings.tier", States: "updating"},
		},
		"Removed": {
			Reason: "The alert ends with its policy.",
			Steps: func(w *World) {
				judged(police(w, "large", "").Change(Person, production+"small").Remove("policy"), false)
			},
			Want: Outcome{Alerts: "-violation", States: "unmanaged"},
		},
		"Exempted": {
			Reason: "The repair that was waiting must be called off.",
			Steps: func(w *World) {
				judged(exempt(police(w, "large", "mode: enforce").Change(Person, production+"small")), true)
			},
			Want: Outcome{Alerts: "-violation", States: "waiting"},
		},
		"ExemptionRemoved": {
			Reason: "That is reported like an exemption that ends.",
			Steps:  func(w *World) { judged(judged(exempt(wantsLarge(w, "")), false).Remove("exemption"), false) },
			Want:   Outcome{Alerts: violated, States: "drifted"},
		},
		"Held": {
			Reason: "Only a reconcile works out the state of a held resource.",
			Steps:  func(w *World) { judged(wantsLarge(w.Hold(Orders, ""), ""), true) },
			Want:   Outcome{States: "unmanaged"},
		},
		"Unreadable": {
			Reason: "The read that is being retried will judge it.",
			Steps: func(w *World) {
				w.Fault = cloud.Later
				judged(wantsLarge(w.Reconcile(), ""), false)
			},
			Want: Outcome{States: "unknown"},
		},
		"NeverSeen": {
			Reason: "An exemption of an unknown name stores no status.",
			Steps:  func(w *World) { w.Family.Members = nil; judged(wantsLarge(w, ""), false) },
		},
		"ArrivedLate": {
			Reason: "The change came after the policy, though the read that found it did not have the policy yet.",
			Steps: func(w *World) {
				stored := wantsLarge(w.Set("tier: large").Reconcile(), "").Family.Documents
				w.Family.Documents = nil
				w.Change(Person, "tier: small").Family.Documents = stored
				judged(w, false)
			},
			Want: Outcome{Alerts: violated, States: "drifted"},
		},
	})
}
