package scenario

import (
	"net/http"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

var gkePaths = map[string]string{apps: appsURL, web: webURL}

func TestAGKEDeletionIsOneIncidentHoweverItsEntriesCome(t *testing.T) {
	// Only the first entry names the actor: neither the last nor GKE's list of operations does.
	for name, c := range map[string]struct {
		deliver    func(*world)
		namesActor bool
	}{
		"in order":          {func(w *world) { w.ResumeSink(nil) }, true},
		"doubled":           {func(w *world) { w.ResumeSink(func(e [][]byte) [][]byte { return append(e, e...) }) }, true},
		"last before first": {func(w *world) { w.ResumeSink(reversed) }, true},
		"only the first":    {func(w *world) { w.ResumeSink(func(e [][]byte) [][]byte { return e[:1] }) }, true},
		"after the sweep":   {func(w *world) { w.advance(2 * time.Hour); w.ResumeSink(reversed) }, true},
		"only the last":     {func(w *world) { w.ResumeSink(func(e [][]byte) [][]byte { return e[1:] }) }, false},
		"never":             {func(*world) {}, false},
	} {
		for ref, path := range gkePaths {
			t.Run(name+" "+ref, func(t *testing.T) {
				w := withCluster(t)
				w.PauseSink()
				w.gke(robot, http.MethodDelete, path, "")
				w.advance(5 * time.Minute)
				c.deliver(w)
				w.advance(time.Hour + 5*time.Minute)
				alert := w.wantOpen(state.UnexpectedDeletion)
				w.wantSays(alert, "critical", ref+" was deleted", "pools/web")
				if c.namesActor {
					w.wantSays(alert, "deleted by "+robot)
				}
				w.wantState(ref, state.Deleted)
				w.wantState(web, state.Deleted)
				w.wantCalls()
				if alerts := w.alerts(); len(alerts) != 1 {
					t.Errorf("%d alerts", len(alerts))
				}
			})
		}
	}
}

func TestAClustersDeletionAlertsAsItBegins(t *testing.T) {
	w := withCluster(t)
	w.gke(robot, http.MethodDelete, appsURL, "")
	w.wantSays(w.wantOpen(state.UnexpectedDeletion), apps+" is being deleted by "+robot, "pools/web")
}

func TestAnAnnouncedGKEDeletionWhoseLastEntryComesFirst(t *testing.T) {
	for principal, open := range map[string][]state.AlertType{robot: nil, person: {state.UnexpectedDeletion}} {
		for ref, path := range gkePaths {
			t.Run(principal+" "+ref, func(t *testing.T) {
				w := withCluster(t)
				w.hold(ref, 2*time.Hour, "deletion: true, by: ["+robot+"]")
				w.PauseSink()
				w.gke(principal, http.MethodDelete, path, "")
				w.advance(5 * time.Minute)
				var first [][]byte
				w.ResumeSink(func(e [][]byte) [][]byte { first = e[:1]; return e[1:] })
				w.advance(2 * time.Minute)
				w.PublishAudit(first[0])
				w.advance(4 * time.Hour)
				w.wantOpen(open...)
				w.wantTold(state.UnexpectedDeletion, len(open))
				w.wantState(web, state.Deleted)
			})
		}
	}
}

// Only the first entry of a GKE call names the caller.
func TestARoutineDeletionWaitsAWhileForItsCaller(t *testing.T) {
	for name, c := range map[string]struct {
		principal string
		// early is whether the last entry comes at once. If not, a read finds the pool gone.
		early, firstComes bool
		alerts            int
	}{
		"the last entry overtakes the first": {robot, true, true, 0},
		"a read overtakes both entries":      {robot, false, true, 0},
		"somebody else called":               {person, true, true, 1},
		"the first entry is lost":            {robot, true, false, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := withCluster(t)
			w.declare("{kind: Config, routine: [{resources: 'gke/*/*/*/pools/*', by: " + robot + "}]}")
			w.PauseSink()
			w.gke(c.principal, http.MethodDelete, webURL, "")
			w.advance(2 * time.Minute)
			var entries [][]byte
			w.ResumeSink(func(e [][]byte) [][]byte { entries = e; return nil })
			if c.early {
				w.PublishAudit(entries[1])
			} else {
				w.relabel("team: shop")
			}
			w.advance(2 * time.Minute)
			w.wantState(web, state.Deleted)
			if c.firstComes {
				w.PublishAudit(entries[0])
				w.advance(0)
			} else {
				w.advance(7 * time.Minute)
			}
			if open := w.wantDeletions(c.alerts); !c.firstComes {
				w.wantSays(open[0], "it may have been expected")
			}
			w.advance(2 * time.Hour)
			w.wantDeletions(c.alerts)
		})
	}
}

func TestASparePoolStaysAWarningAfterTheOtherPoolGoesAsAnnounced(t *testing.T) {
	w := newWorld(t)
	w.createCluster("nodePools: [" + webPool + ", {name: batch, initialNodeCount: 1}]")
	w.advance(day)
	w.declare(routineConfig(web, ""))
	w.faults(platform.Faults{DropEvents: 1})
	w.gke(person, http.MethodDelete, webURL, "")
	w.faults(platform.Faults{})
	w.advance(3 * time.Minute)
	w.hold(apps+"/pools/batch", time.Hour, "deletion: true")
	w.advance(10 * time.Second)
	w.gke(person, http.MethodDelete, appsURL+"/nodePools/batch", "")
	w.advance(time.Hour)
	w.wantSeverity(w.wantDeletions(1)[0], state.Warning)
}

func TestAMissingZoneIsNoDeletion(t *testing.T) {
	w := withCluster(t)
	w.GKE.SetMissingZones(zone)
	w.advance(3 * time.Hour)
	w.wantState(apps, state.Unknown)
	w.GKE.SetMissingZones()
	w.advance(2 * time.Hour)
	w.wantState(apps, state.InSync)
	w.wantState(web, state.InSync)
	w.wantOpen()
	if alerts := w.alertsOf(state.UnexpectedDeletion); len(alerts) > 0 {
		t.Error(alerts[0].Summary)
	}
}

func TestTheDefaultPoolMayGoJustAfterCreation(t *testing.T) {
	for name, deliver := range map[string]func([][]byte) [][]byte{
		"in order": nil, "last before first": reversed, "creation untold": func(e [][]byte) [][]byte { return e[2:] },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.PauseSink()
			w.createCluster("initialNodeCount: 1")
			w.gke(robot, http.MethodDelete, appsURL+"/nodePools/default-pool", "")
			w.advance(2 * time.Minute)
			w.ResumeSink(deliver)
			w.advance(2 * time.Hour)
			w.wantOpen()
			w.wantVerdicts(state.VerdictExpectedDeletion)
			// An alert waits for no read, so one that outruns news of the creation is raised and then taken back.
			if deliver == nil {
				w.wantNoAlerts()
			}
		})
	}
}

func TestADefaultPoolThatWasInUseIsMissed(t *testing.T) {
	w := newWorld(t)
	w.createCluster("initialNodeCount: 1")
	w.advance(3 * time.Hour)
	w.gke(robot, http.MethodDelete, appsURL+"/nodePools/default-pool", "")
	w.wantSays(w.wantOpen(state.UnexpectedDeletion), "default-pool", robot)
}

func TestPoolsThatGKEManagesComeAndGo(t *testing.T) {
	for pool, cluster := range map[string]string{
		"nap-e2-medium-1a2b": "autoscaling: {enableNodeAutoprovisioning: true}, initialNodeCount: 1",
		"pool-2":             "autopilot: {enabled: true}",
	} {
		for told, lost := range map[string]float64{"told": 0, "untold": 1} {
			t.Run(pool+" "+told, func(t *testing.T) {
				w := newWorld(t)
				w.createCluster(cluster)
				w.declare(clusterDoc(cluster))
				w.faults(platform.Faults{DropEvents: lost})
				w.must(w.GKE.AutoProvision(appsName.WithPool(pool)))
				w.advance(2 * time.Hour)
				w.must(w.GKE.AutoRemove(appsName.WithPool(pool)))
				w.advance(2 * time.Hour)
				w.wantState(apps+"/pools/"+pool, state.Deleted)
				w.wantNoAlerts()
			})
		}
	}
}

// A pool has no createTime, so only its operations tell one generation from the next.
func TestAPoolReplacedUnderItsOwnName(t *testing.T) {
	for name, late := range map[string]bool{"told at once": false, "told late and backwards": true} {
		t.Run(name, func(t *testing.T) {
			w := withCluster(t)
			if late {
				w.PauseSink()
			}
			w.gke(robot, http.MethodDelete, webURL, "")
			w.advance(2 * time.Minute)
			w.gke(robot, http.MethodPost, appsURL+"/nodePools", "{nodePool: "+webPool+"}")
			w.advance(2 * time.Minute)
			w.ResumeSink(reversed)
			w.advance(2 * time.Hour)
			w.wantSays(w.wantOpen(state.UnexpectedDeletion), web, robot)
			w.wantState(web, state.InSync)

			w.gke(person, http.MethodDelete, webURL, "")
			w.wantOpen(state.UnexpectedDeletion, state.UnexpectedDeletion)
		})
	}
}

func TestTheDefaultPoolsRemovalNeedsNoEntries(t *testing.T) {
	w := newWorld(t)
	w.faults(platform.Faults{DropEvents: 1})
	w.createCluster("initialNodeCount: 1")
	w.declare(clusterDoc(""))
	w.gke(robot, http.MethodDelete, appsURL+"/nodePools/default-pool", "")
	w.advance(2 * time.Hour)
	w.wantState(apps+"/pools/default-pool", state.Deleted)
	w.wantNoAlerts()
}

func TestAnAnnouncementDuringAGKEDeletionDoesNotMakeItExpected(t *testing.T) {
	for name, deliver := range map[string]func([][]byte) [][]byte{
		"last before first": reversed, "only the last": func(e [][]byte) [][]byte { return e[1:] },
	} {
		t.Run(name, func(t *testing.T) {
			w := withCluster(t)
			w.PauseSink()
			w.gke(robot, http.MethodDelete, appsURL, "")
			w.advance(5 * time.Second)
			w.hold(apps, time.Hour, "deletion: true")
			w.advance(4 * time.Minute)
			w.ResumeSink(deliver)
			w.advance(5 * time.Minute)
			w.wantOpen(state.UnexpectedDeletion)
		})
	}
}
