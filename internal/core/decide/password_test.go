package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/password"
)

func TestPasswords(t *testing.T) {
	const kept = "mode: enforce, passwordSecret: projects/p/secrets/app"
	known := func(w *World) *World { return w.Has(App).Declare(App, kept).Reconcile() }
	Run(t, map[string]Case{
		"FirstSeen": {
			Reason: "An existing user is taken to have the current version, since writing blindly is the fault to avoid.",
			Steps: func(w *World) {
				w.Expect(len(known(w).Family.Control().Secrets) == 1, "the secret noted for the sweep")
			},
			Want: Outcome{States: "unmanaged, in-sync"},
		},
		"Rotated": {
			Reason: "A new version is written.",
			Steps: func(w *World) {
				known(w).Secret.Name = "v2"
				w.Expect(w.Reconcile().Last.Write.Secret == "v2", "the new version")
			},
			Want: Outcome{Write: "users.update", States: "unmanaged, updating"},
		},
		"RotatedOnce": {
			Reason: "And only once.",
			Steps:  func(w *World) { known(w).Secret.Name = "v2"; w.Reconcile().Answer("").Reconcile().Reconcile() },
			Want:   Outcome{States: "unmanaged, in-sync"},
		},
		"Disabled": {
			Reason: "A secret that cannot be used is reported, and nothing is written.",
			Steps:  func(w *World) { known(w).Secret = cloud.SecretVersion{Name: "v2"}; w.Reconcile() },
			Want:   Outcome{Alerts: "+invalid-desired warning", States: "unmanaged, waiting"},
		},
		"SetBySomeoneElse": {
			Reason: "Another's password is reported, and never reverted.",
			Steps:  func(w *World) { known(w).Entry(w.Op(audit.Update, App, Person)).After(time.Hour).Reconcile() },
			Want:   Outcome{Alerts: "+drift warning", Verdicts: "drift", States: "unmanaged, drifted"},
		},
		"NewUserWithNoSecret": {
			Reason: "It gets a password that nobody knows, rather than none.",
			Steps: func(w *World) {
				w.Expect(w.Declare(App, "mode: enforce, allow: [create]").Reconcile().Last.Write.Secret == password.Random, "a random password")
			},
			Want: Outcome{Write: "users.insert", States: "unmanaged, missing"},
		},
	})
}
