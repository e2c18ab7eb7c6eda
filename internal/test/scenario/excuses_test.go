package scenario

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
)

func routineConfig(pattern, more string) string {
	return fmt.Sprintf("{kind: Config, routine: [{resources: [%q], by: %s}], %s}", pattern, robot, more)
}

func TestARoutineDropStillCountsAsLostInARecovery(t *testing.T) {
	for name, lost := range map[string]bool{"with every entry": false, "with the drop's entries lost": true} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+finalBackup+daily)
			w.apply(routineConfig("sql/*/*/databases/*", ""))
			w.advance(2 * time.Minute)
			if lost {
				w.losingEntries(func() { aDatabase.delete(w, robot) })
			} else {
				w.drop("/orders/databases/shop")
			}
			w.drop("/orders")
			if way := w.deletionOf(orders).Deletion.Recovery; way == nil || way.Route != cloud.FromBackup {
				t.Errorf("the alert offers %+v, want the daily backup", way)
			}
			w.recover(0, orders, "--as", "orders-2", "--run", "--yes")
			w.wantDatabases("orders-2", "shop")
			w.wantTold(state.UnexpectedDeletion, 1)
		})
	}
}

func TestARoutineCoversOnlyTheKindThatItsPatternNames(t *testing.T) {
	for name, c := range map[string]struct {
		pattern string
		deleted deletable
		alerts  int
	}{
		"instances, and a database": {"sql/*/*", aDatabase, 1},
		"instances, and a user":     {"sql/*/*", aUser, 1},
		"clusters, and a pool":      {"gke/*/*/*", aPool, 1},
		"users, and a database":     {"sql/*/*/users/*", aDatabase, 1},
		"databases, and a database": {"sql/*/*/databases/*", aDatabase, 0},
		"pools, and a pool":         {"gke/*/*/*/pools/*", aPool, 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := c.deleted.start(t)
			w.apply(routineConfig(c.pattern, ""))
			w.advance(2 * time.Minute)
			c.deleted.delete(w, robot)
			w.advance(5 * time.Minute)
			w.wantDeletions(c.alerts)
		})
	}
	t.Run("instances, and a replica", func(t *testing.T) {
		w := withShop(t, withLogs)
		w.sql(person, http.MethodPost, "", "{name: orders-ro, masterInstanceName: orders, region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680}}")
		w.apply(routineConfig("sql/*/*", ""))
		w.advance(5 * time.Minute)
		w.drop("/orders-ro")
		w.wantDeletions(0)
		w.wantVerdicts(state.VerdictExpectedDeletion)
	})
}

// excuses are the ways to have robot's deletion of ref expected. more goes into the Config.
var excuses = map[string]func(w *world, ref, more string){
	"announcement":           func(w *world, ref, _ string) { w.hold(ref, 3*day, "deletion: true, by: ["+robot+"]") },
	"announcement by anyone": func(w *world, ref, _ string) { w.hold(ref, 3*day, "deletion: true") },
	"routine":                func(w *world, ref, more string) { w.apply(routineConfig(ref, more)) },
	"ephemeral": func(w *world, ref, more string) {
		w.apply(fmt.Sprintf("{kind: Config, ephemeral: [%q], %s}", ref, more))
	},
}

// unheardDeletions delete a resource so that Holdfast learns of it only after whatever is done meanwhile.
var unheardDeletions = map[string]func(w *world, d deletable, principal string, meanwhile func()){
	"lost": func(w *world, d deletable, principal string, meanwhile func()) {
		w.losingEntries(func() { d.delete(w, principal) })
		meanwhile()
		w.advance(nextDailyCheck)
	},
	"late": func(w *world, d deletable, principal string, meanwhile func()) {
		w.PauseSink()
		d.delete(w, principal)
		w.advance(3 * time.Minute)
		meanwhile()
		w.ResumeSink(nil)
		w.advance(10 * time.Minute)
	},
}

func TestAnExcuseCoversNoDeletionFromBeforeItWasStored(t *testing.T) {
	for kind, deleted := range map[string]deletable{"instance": anInstance, "database": aDatabase, "pool": aPool} {
		for excuse, store := range excuses {
			for entries, unheard := range unheardDeletions {
				t.Run(kind+", "+excuse+", "+entries, func(t *testing.T) {
					w := deleted.start(t)
					unheard(w, deleted, robot, func() { store(w, deleted.ref, "") })
					w.wantAbout(w.wantDeletions(1)[0], deleted.ref, true)
				})
			}
		}
	}
}

func TestAPatternLowersTheSeverityOfNoDeletionFromBeforeItWasStored(t *testing.T) {
	for kind, deleted := range map[string]deletable{"instance": anInstance, "database": aDatabase} {
		for _, list := range []string{"normal", "ephemeral"} {
			for entries, unheard := range unheardDeletions {
				t.Run(kind+", "+list+", "+entries, func(t *testing.T) {
					w := deleted.start(t)
					w.advance(day)
					unheard(w, deleted, person, func() { w.apply("{kind: Config, " + list + ": [" + orders + "]}") })
					w.wantSeverity(w.wantDeletions(1)[0], state.Critical)
				})
			}
		}
	}
}

func TestADeletionIsGradedByThePatternsOfItsTime(t *testing.T) {
	const normal = "normal: [" + orders + "]"
	for name, c := range map[string]struct {
		before, after string
		want          state.Severity
	}{
		"normal is kept":      {normal, "grace: 5m, " + normal, state.Warning},
		"normal is widened":   {normal, "normal: ['sql/*/*']", state.Warning},
		"normal is removed":   {normal, "", state.Warning},
		"critical is removed": {normal + ", critical: [" + orders + "]", normal, state.Critical},
	} {
		for entries, unheard := range unheardDeletions {
			t.Run(name+", "+entries, func(t *testing.T) {
				w := anInstance.start(t)
				w.apply("{kind: Config, " + c.before + "}")
				w.advance(day)
				unheard(w, anInstance, person, func() { w.apply("{kind: Config, " + c.after + "}"); w.advance(0) })
				w.wantSeverity(w.wantDeletions(1)[0], c.want)
			})
		}
	}
}

func TestEndingACriticalPolicyQuietsOnlyLaterDeletions(t *testing.T) {
	const policy = "{kind: Policy, name: p, severity: critical, select: {kind: SQLInstance}, rules: [{name: r, path: settings.tier, set: true}]}"
	for ending, end := range map[string]func(*world){
		"removed":  func(w *world) { w.remove(policy) },
		"lowered":  func(w *world) { w.apply(strings.Replace(policy, "critical", "warning", 1)) },
		"narrowed": func(w *world) { w.apply(strings.Replace(policy, "SQLInstance", "SQLInstance, labels: {pci: x}", 1)) },
	} {
		for _, level := range []string{"normal", "ephemeral"} {
			start := func(t *testing.T) *world {
				w := anInstance.start(t)
				w.apply("{kind: Config, " + level + ": [" + orders + "]}")
				w.apply(policy)
				w.advance(2 * time.Hour)
				return w
			}
			for entries, unheard := range unheardDeletions {
				t.Run(ending+" after the deletion, "+level+", "+entries, func(t *testing.T) {
					w := start(t)
					unheard(w, anInstance, person, func() { end(w); w.advance(0) })
					w.wantSeverity(w.wantDeletions(1)[0], state.Critical)
				})
				t.Run(ending+" before the deletion, "+level+", "+entries, func(t *testing.T) {
					w := start(t)
					end(w)
					w.advance(time.Minute)
					unheard(w, anInstance, person, func() {})
					if level == "ephemeral" {
						w.wantDeletions(0)
					} else {
						w.wantSeverity(w.wantDeletions(1)[0], state.Warning)
					}
				})
			}
		}
	}
}

func TestADeletionThatIsRecoveredWhileItsAlertWaitsIsStillReported(t *testing.T) {
	w := aUser.start(t)
	w.hold(orders, day, "deletion: true")
	w.advance(2 * time.Minute)
	aUser.delete(w, person)
	w.advance(5 * time.Minute)
	w.recover(0, app, "--run", "--yes")
	w.advance(2 * time.Hour)
	if told := w.wantTold(state.UnexpectedDeletion, 1); !told.Resolved || told.Principal != person || !strings.Contains(told.Details[1], "has been recovered") {
		t.Errorf("the receivers were told %+v", told.Content)
	}
}

func TestAnExcuseCoversNoOtherCallerThoughEntriesAreLost(t *testing.T) {
	for kind, deleted := range map[string]deletable{"instance": anInstance, "database": aDatabase, "user": aUser} {
		for _, excuse := range []string{"announcement", "routine"} {
			t.Run(kind+", "+excuse, func(t *testing.T) {
				w := deleted.start(t)
				excuses[excuse](w, deleted.ref, "")
				w.advance(2 * time.Minute)
				unheardDeletions["lost"](w, deleted, person, func() {})
				w.wantSays(w.wantDeletions(1)[0], person)
			})
		}
	}
}

func TestAStrangersDropAheadOfAnAnnouncedTeardownAlerts(t *testing.T) {
	for name, drop := range map[string]func(*world){
		"with its entries":      func(w *world) { aDatabase.delete(w, person); w.advance(3 * time.Minute) },
		"with its entries lost": func(w *world) { w.losingEntries(func() { aDatabase.delete(w, person) }) },
	} {
		t.Run(name, func(t *testing.T) {
			w := aDatabase.start(t)
			excuses["announcement"](w, orders, "")
			w.advance(2 * time.Minute)
			drop(w)
			w.drop("/orders")
			w.advance(nextSweep)
			alert := w.wantDeletions(1)[0]
			w.wantAbout(alert, shop, true)
			w.wantSays(alert, person)
		})
	}
}

func TestAnAnnouncedTeardownCoversNoDropFromBeforeIt(t *testing.T) {
	w := aDatabase.start(t)
	w.losingEntries(func() { aDatabase.delete(w, robot) })
	excuses["announcement"](w, orders, "")
	w.advance(2 * time.Minute)
	w.drop("/orders")
	w.advance(nextSweep)
	w.wantAbout(w.wantDeletions(1)[0], shop, true)
}

func TestAnUnrelatedEditOfTheConfigRestartsNoRule(t *testing.T) {
	for _, excuse := range []string{"routine", "ephemeral"} {
		for entries, unheard := range unheardDeletions {
			t.Run(excuse+", "+entries, func(t *testing.T) {
				w := aDatabase.start(t)
				excuses[excuse](w, shop, "")
				w.advance(2 * time.Minute)
				unheard(w, aDatabase, robot, func() { excuses[excuse](w, shop, "grace: 5m") })
				w.wantDeletions(0)
				w.wantState(shop, state.Deleted)
			})
		}
	}
}

func TestAChildWaitsAnHourAtMostForItsAnnouncedParent(t *testing.T) {
	for kind, child := range eachChild {
		t.Run(kind, func(t *testing.T) {
			w := child.start(t)
			w.holdfast(0, "expect-deletion", w.ref(child.ref).Root().String(), "--for", "10d")
			w.advance(2 * time.Minute)
			child.delete(w, person)
			w.advance(30 * time.Minute)
			w.wantDeletions(0)
			w.advance(35 * time.Minute)
			w.wantSays(w.wantDeletions(1)[0], child.ref, person)
			w.wantVerdicts(state.VerdictUnexpectedDeletion)
		})
	}
}

func TestAPoolsNameExcusesItOnlyIfItWasNeverRead(t *testing.T) {
	for _, pool := range []string{"nap-time", "gk3-mine"} {
		byHand := aPool
		byHand.delete = func(w *world, principal string) { w.gke(principal, http.MethodDelete, appsURL+"/nodePools/"+pool, "") }
		for entries, unheard := range unheardDeletions {
			t.Run(pool+" made by hand, "+entries, func(t *testing.T) {
				w := aPool.start(t)
				w.gke(person, http.MethodPost, appsURL+"/nodePools", "{nodePool: {name: "+pool+", initialNodeCount: 1}}")
				w.advance(nextSweep)
				unheard(w, byHand, person, func() {})
				w.wantSays(w.wantDeletions(1)[0], "pools/"+pool)
			})
		}
	}
	t.Run("never read", func(t *testing.T) {
		w := newWorld(t)
		w.createCluster("autoscaling: {enableNodeAutoprovisioning: true}, initialNodeCount: 1")
		w.losingEntries(func() { w.must(w.GKE.AutoProvision(appsName.WithPool("nap-e2-medium-1a2b"))) })
		w.must(w.GKE.AutoRemove(appsName.WithPool("nap-e2-medium-1a2b")))
		w.advance(nextSweep)
		w.wantDeletions(0)
	})
}

func TestEachAnnouncementThatExcusesAnotherDeletionIsReported(t *testing.T) {
	for name, again := range map[string][]string{
		"an earlier end":                   {"--for", "1h"},
		"an earlier end and fewer callers": {"--for", "1h", "--by", robot},
		"a later end":                      {"--for", "3h"},
	} {
		t.Run(name, func(t *testing.T) {
			w := aDatabase.start(t)
			for _, flags := range [][]string{{"--for", "2h"}, again} {
				w.holdfast(0, slices.Concat([]string{"expect-deletion", shop}, flags)...)
				w.advance(2 * time.Minute)
				w.drop("/orders/databases/shop")
				w.addDatabase("shop")
			}
			w.wantDeletions(0)
			w.wantSays(w.wantTold(state.GuardChanged, 2), shop+" is expected to be deleted")
		})
	}
}
