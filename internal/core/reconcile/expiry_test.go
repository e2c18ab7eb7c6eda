package reconcile_test

import (
	"fmt"
	"testing"

	"github.com/holdfast/holdfast/internal/core/decide/configaudit"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

func (w *world) expires(stored state.Alert) bool {
	w.store.records["alert/"+stored.Key] = state.Canonical(stored)
	w.now = w.now.Truncate(state.Day).Add(30 * state.Day)
	w.must(w.Run(w.t.Context(), reconcile.Task{Maintenance: &reconcile.Maintenance{}}, w.now))
	after, err := w.store.Begin(w.t.Context()).Alert(stored.Key)
	w.must(err)
	return after.Expired()
}

func TestWhichStoredAlertsExpire(t *testing.T) {
	for name, c := range map[string]struct {
		content state.Content
		expires bool
	}{
		"a deletion":                         {state.Content{Type: state.UnexpectedDeletion, Severity: state.Warning}, true},
		"a critical deletion":                {state.Content{Type: state.UnexpectedDeletion, Severity: state.Critical}, false},
		"a condition":                        {state.Content{Type: state.Drift, Severity: state.Warning}, false},
		"a failed drill":                     {state.Content{Type: "drill-failed", Severity: state.Warning}, false},
		"a hold that is gone":                {state.Content{Type: state.GuardChanged, Severity: state.Warning, Ref: orders}, true},
		"a Config whose past was never kept": {state.Content{Type: state.GuardChanged, Severity: state.Warning, Ref: resource.Ref{Kind: resource.KindConfig}}, false},
	} {
		w := newWorld(t)
		c.content.Key = "key"
		if got := w.expires(state.Alert{Content: c.content, Revision: 1, Time: w.now}); got != c.expires {
			t.Errorf("%s: expired is %t", name, got)
		}
	}
}

func TestABacklogOfWarningsExpiresInOneDay(t *testing.T) {
	w := newWorld(t)
	for i := range 120 {
		old := state.Alert{Content: state.Content{Key: fmt.Sprint(i), Type: state.Restored, Severity: state.Warning}, Revision: 1, Time: w.now.Add(-30 * state.Day)}
		w.store.records["alert/"+old.Key] = state.Canonical(old)
	}
	w.now = w.now.Truncate(state.Day).Add(state.Day)
	w.must(w.Run(t.Context(), reconcile.Task{Maintenance: &reconcile.Maintenance{}}, w.now))
	if open, _ := w.store.OpenAlerts(t.Context(), resource.Ref{}); len(open) > 0 {
		t.Errorf("%d are still open", len(open))
	}
}

func TestAWarningOnARemovedPolicyExpiresOnlyOnceItIsBack(t *testing.T) {
	const policy = "{kind: Policy, name: tiers, select: {kind: SQLInstance}, rules: [{name: disk, path: settings.dataDiskSizeGb, atLeast: 20}]}"
	for _, back := range []bool{false, true} {
		w := newWorld(t)
		var stored state.Alert
		changes := configaudit.Report("a", w.document("a", policy), resource.Document{}, state.Edit{At: w.now}, configaudit.Held{})
		changes[0].Apply(&stored, describe, w.now)
		if back {
			w.store.documents = append(w.store.documents, w.document("b", policy))
		}
		if got := w.expires(stored); got != back {
			t.Errorf("with the policy back %t, expired is %t", back, got)
		}
	}
}

func TestAWarningOnStoppedRepairsStaysUntilTheyAreReleased(t *testing.T) {
	for _, released := range []bool{false, true} {
		w := newWorld(t)
		w.edit("orders", "{kind: SQLInstance, project: p, name: orders, mode: enforce, spec: {settings: {userLabels: {team: a}}}}")
		lost := resource.Ref{Kind: orders.Kind, Project: "p", Name: "lost"}
		w.must(w.Recovering(t.Context(), lost, nil, &state.Recovering{Target: orders, Operation: "1", Contested: true}))
		if released {
			w.must(w.Release(t.Context(), orders))
		}
		warning := state.Content{Key: "key", Type: state.Restored, Severity: state.Warning, Ref: orders}
		if got := w.expires(state.Alert{Content: warning, Revision: 1, Time: w.now}); got != released {
			t.Errorf("released: %t; expired: %t", released, got)
		}
	}
}
