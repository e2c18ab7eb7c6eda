package decide_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

const (
	devLabel    = "userLabels: {env: dev}"
	allNormal   = "kind: Config, normal: [sql/*/*]"
	vitalPolicy = "kind: Policy, name: vital, severity: critical, select: {kind: SQLInstance, labels: {tier: one}}, rules: [{name: r, path: region, equals: europe-west1}]"
)

func TestImportanceDecidesADeletion(t *testing.T) {
	pages := Outcome{Alerts: critical, Verdicts: "unexpected-deletion", States: "deleted"}
	warns := Outcome{Alerts: warning, Verdicts: "unexpected-deletion", States: "deleted"}
	remove := func(w *World) { w.Entry(w.Op(audit.Delete, Orders, Robot)) }
	Run(t, map[string]Case{
		"Normal":        {"The Config can lower what says nothing.", func(w *World) { remove(w.Store("config", allNormal)) }, warns},
		"InvalidConfig": {"A Config in doubt lowers nothing.", func(w *World) { remove(w.Store("config", allNormal+", grace: 15")) }, pages},
		"Policy": {
			"A critical policy overrules even ephemeral, and does so before any read has applied it.",
			func(w *World) {
				w.Change(Robot, "userLabels: {tier: one}").Store("config", "kind: Config, ephemeral: [sql/*/*]").Store("vital", vitalPolicy)
				remove(w)
				w.Expect(w.Family.Members[0].Importance.Level == "critical", "it to stay critical once it is deleted")
			}, pages,
		},
		"JustRelabelled": {
			"A label that lowers it waits a day.",
			func(w *World) { remove(w.Change(Robot, devLabel).After(23 * time.Hour)) },
			Outcome{Alerts: "-guard-changed, " + critical, Verdicts: "unexpected-deletion", States: "deleted"},
		},
		"RelabelledYesterday": {
			"Then it counts.",
			func(w *World) { remove(w.Change(Robot, devLabel).After(state.Day)) },
			Outcome{Alerts: "-guard-changed, " + warning, Verdicts: "unexpected-deletion", States: "deleted"},
		},
		"RelabelledOutOfAPolicy": {
			"Any label that kept it critical waits.",
			func(w *World) {
				w.Store("config", allNormal).Store("vital", vitalPolicy).Change(Robot, "userLabels: {tier: one}").Change(Robot, "userLabels: {tier: two}")
				remove(w)
			},
			Outcome{Alerts: "-desired-removed, -guard-changed, " + critical, Verdicts: "unexpected-deletion", States: "deleted"},
		},
		"Rises": {
			"A read during the deletion shows that it mattered more than was known.",
			func(w *World) {
				op := w.Change(Robot, devLabel).After(state.Day).Op(audit.Delete, Orders, Robot)
				op.Outcome, op.End, w.Live.Phase = audit.Started, time.Time{}, cloud.Deleting
				w.Operations[0] = op
				w.Entry(op).Expect(w.Family.Members[0].Deletion().Severity == state.Warning, "a warning at first")
				w.Set("userLabels: {env: prod}").Reconcile()
			},
			Outcome{Alerts: "-guard-changed, " + critical, Verdicts: "change", States: "deleted"},
		},
	})
}

func TestALabelThatLowers(t *testing.T) {
	Run(t, map[string]Case{
		"Reported": {
			"It will silence pages, so somebody should know, even if its entry was lost.",
			func(w *World) { w.Set(devLabel).Reconcile() },
			Outcome{Alerts: "+guard-changed warning", Verdicts: "change", States: "unmanaged"},
		},
		"PutBack": {
			"Nothing is silenced any more.",
			func(w *World) { w.Set(devLabel).Reconcile().Set("userLabels: {env: prod}").Reconcile() },
			Outcome{Alerts: "-guard-changed", Verdicts: "change", States: "unmanaged"},
		},
		"Declared": {
			"It lowers nothing.",
			func(w *World) { w.Declare(Orders, "").Set(devLabel).Reconcile() },
			Outcome{Verdicts: "change", States: "in-sync"},
		},
	})
}
