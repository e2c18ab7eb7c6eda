package scenario

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/tools/restore"
)

// These are resources of the story that testdata/upgrade/README.md tells.
const (
	beingDeleted   = "sql/acme-prod/closing"
	awaitingParent = "sql/acme-prod/leaving/databases/shop"
	damagedStatus  = "sql/acme-prod/broken"
)

var releasedBuilds = []string{"5947ed2", "c875053"}

// wantSameRows checks that each row that the earlier build printed is printed now, and no other.
func wantSameRows[Row any](t *testing.T, command string, before, after []Row) {
	t.Helper()
	count := map[string]int{}
	for _, row := range before {
		count[state.Canonical(row)]--
	}
	for _, row := range after {
		count[state.Canonical(row)]++
	}
	for _, row := range slices.Sorted(maps.Keys(count)) {
		if count[row] < 0 {
			t.Errorf("%s no longer shows %s", command, row)
		} else if count[row] > 0 {
			t.Errorf("%s now shows %s", command, row)
		}
	}
}

func TestAnUpgradeShowsWhatTheEarlierBuildShowed(t *testing.T) {
	for _, build := range releasedBuilds {
		t.Run(build, func(t *testing.T) {
			w := upgradeFrom(t, build)
			before, after := w.before, w.shown()
			isDamaged := func(row shownStatus) bool { return row.Resource == damagedStatus }
			wantSameRows(t, "status", slices.DeleteFunc(before.Status, isDamaged), slices.DeleteFunc(after.Status, isDamaged))
			wantSameRows(t, "alerts", before.Alerts, after.Alerts)
			wantSameRows(t, "history", before.History, after.History)
			delete(before.Profiles, damagedStatus)
			for ref, was := range before.Profiles {
				is := after.Profiles[ref]
				for i, life := range was.Lives[:min(len(was.Lives), len(is.Lives))] {
					// The first build stored no route, and the migration gives each recovery one.
					if old, now := life.Deletion, is.Lives[i].Deletion; old != nil && now != nil && old.Recovery != nil && now.Recovery != nil {
						old.Recovery.Route = cmp.Or(old.Recovery.Route, now.Recovery.Route)
					}
				}
				wantSameRows(t, "explain "+ref, was.Lives, is.Lives)
				wantSameRows(t, "explain "+ref, was.Holds, is.Holds)
				if was.Configuration != is.Configuration {
					t.Errorf("explain %s shows another configuration", ref)
				}
				// One build left out archived children, so there may be more now.
				for _, child := range was.Children {
					if !slices.Contains(is.Children, child) {
						t.Errorf("explain %s no longer lists %s", ref, child.Resource)
					}
				}
			}
		})
	}
}

func TestAnUpgradePagesForNoOldDeletion(t *testing.T) {
	for _, build := range releasedBuilds {
		t.Run(build, func(t *testing.T) {
			w := upgradeFrom(t, build)
			w.advance(10 * time.Minute)
			w.wantFollowUpUnderTheOldKey()
			w.advance(3 * day)
			w.wantOnlyOldAlerts("after three days")
			w.deliverOldEntries()
			w.advance(nextSweep)
			w.wantOnlyOldAlerts("after the old entries came again")

			known := len(w.alertsOf(state.UnexpectedDeletion))
			w.delete(robot, "/orders/databases/shop")
			w.gke(robot, http.MethodDelete, webURL, "")
			w.delete(robot, "/reused")
			w.advance(nextSweep)
			var deleted []string
			for _, alert := range w.alertsOf(state.UnexpectedDeletion)[known:] {
				if !alert.Resolved && w.messagesOn(alert.String()) > 0 {
					deleted = append(deleted, alert.String())
				}
			}
			wantSameRows(t, "the list of new deletions", []string{shop, web, "sql/acme-prod/reused"}, deleted)
		})
	}
}

func (w *upgraded) oldAlert(key string) (shownAlert, bool) {
	i := slices.IndexFunc(w.before.Alerts, func(old shownAlert) bool { return old.Key == key })
	if i < 0 {
		return shownAlert{}, false
	}
	return w.before.Alerts[i], true
}

func (w *upgraded) wantFollowUpUnderTheOldKey() {
	w.t.Helper()
	w.wantRoute(beingDeleted, cloud.FinalBackup, "was deleted by "+person)
	if _, isOld := w.oldAlert(w.deletionOf(beingDeleted).Key); !isOld || w.messagesOn(beingDeleted) != 1 {
		w.t.Errorf("the deletion in progress had %d messages, the last under the key %s", w.messagesOn(beingDeleted), w.deletionOf(beingDeleted).Key)
	}
}

// wantOnlyOldAlerts allows one new deletion alert: that of the database whose instance was announced, and never went.
func (w *upgraded) wantOnlyOldAlerts(when string) {
	w.t.Helper()
	kept, awaiting := 0, 0
	for _, alert := range w.alerts() {
		old, isOld := w.oldAlert(alert.Key)
		isDeletion := alert.Type == state.UnexpectedDeletion || alert.Type == state.MassDeletion
		switch {
		case isOld:
			kept++
			// An alert's time moves when it is raised afresh, which is what pages.
			if isDeletion && (alert.Resolved != old.Resolved || !alert.Time.Equal(old.Time)) {
				w.t.Errorf("%s, %s was reopened or resolved: %s %s", when, alert.Key, alert.Summary, alert.Resolution)
			}
			if isDeletion && (old.Resolved || alert.Type == state.MassDeletion) && alert.Revision != old.Revision {
				w.t.Errorf("%s, %s was sent again: %s", when, alert.Key, alert.Summary)
			}
		case isDeletion && alert.String() == awaitingParent:
			awaiting++
		case isDeletion, alert.Type == state.Pipeline && !strings.Contains(alert.Summary+strings.Join(alert.Details, ""), "broken"):
			w.t.Errorf("%s, %s is new: %s", when, alert.Key, alert.Summary)
		}
	}
	if kept != len(w.before.Alerts) || awaiting != 1 {
		w.t.Errorf("%s, %d of %d old alerts have their keys, and %s has %d alerts", when, kept, len(w.before.Alerts), awaitingParent, awaiting)
	}
}

func TestAnEarlierBuildsMassDeletionIsRecoveredWhole(t *testing.T) {
	for _, build := range releasedBuilds {
		t.Run(build, func(t *testing.T) {
			w := upgradeFrom(t, build)
			w.advance(10 * time.Minute)
			planned := state.Map(w.recoverIncident(2, w.alertsOf(state.MassDeletion)[0].Key), func(plan restore.Plan) string { return plan.Resource })
			wantSameRows(t, "recover --incident", []string{"sql/acme-prod/batch-1", "sql/acme-prod/batch-2", "sql/acme-prod/batch-3"}, planned)
		})
	}
}

// withoutInBody takes a field out of a stored record, as an earlier release would not have written it.
func (w *world) withoutInBody(path string, field ...string) {
	w.t.Helper()
	var body object
	w.must(json.Unmarshal([]byte(w.record(path).Data()["body"].(string)), &body))
	parent := body
	for _, name := range field[:len(field)-1] {
		parent = parent[name].(object)
	}
	if _, has := parent[field[len(field)-1]]; !has {
		w.t.Fatalf("%s has no %q", path, field)
	}
	delete(parent, field[len(field)-1])
	w.damage(path, object{"body": state.Canonical(body)})
}

func TestAProjectWhoseDeletionAnEarlierReleaseReportedPagesNoMore(t *testing.T) {
	for name, resolved := range map[string]bool{"with its alert open": false, "with its alert resolved": true} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+daily)
			w.deleteProject()
			w.advance(time.Hour)
			old := w.alertsOf(state.MassDeletion)[0]
			if resolved {
				w.holdfast(0, "alerts", "resolve", old.Key)
			}
			w.withoutInBody("fleet/"+recordID("project/"+project), "dependencies")
			w.advance(day + nextSweep)
			if now := w.alertsOf(state.MassDeletion); len(now) != 1 || now[0].Resolved != resolved || now[0].Principal != old.Principal {
				t.Errorf("the alerts are %q, and the first is resolved: %t", state.KeysOf(now), now[0].Resolved)
			}
		})
	}
}

func TestACloneThatAnEarlierReleaseBeganIsFinished(t *testing.T) {
	w := withShop(t, retained+withLogs)
	w.drop("/orders")
	// That release stored neither the source of a run nor that of a clone.
	w.losingEntries(func() { w.killedAfter("/clone", orders, "--as", "orders-2") })
	w.withoutInBody(statusPath(orders), "recovering", "source")
	w.advance(nextSweep)
	if plan := w.recover(0, orders, "--run", "--yes"); !plan.Recovered || plan.Target != "sql/acme-prod/orders-2" {
		t.Errorf("it went to %s, with the warnings %q", plan.Target, plan.Warnings)
	}
}

func TestAnAlertThatItsStatusHasForgottenCanBeResolvedByHand(t *testing.T) {
	w := withShop(t, retained+daily)
	w.apply("{kind: SQLInstance, project: acme-prod, name: orders, spec: {settings: {tier: db-custom-4-15360}}}")
	w.advance(nextSweep)
	key := w.wantOpen(state.Drift).Key
	w.wantText(w.holdfast(1, "alerts", "resolve", key), "cannot be resolved by hand")
	w.withoutInBody(statusPath(orders), "open")
	w.holdfast(0, "alerts", "resolve", key)
	w.wantOpen()
}
