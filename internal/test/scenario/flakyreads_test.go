package scenario

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cli/connect"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

func isPersonsRead(r *http.Request) bool {
	return r.Method == http.MethodGet && fakeapi.CallerOf(r).Principal == connect.SandboxPerson
}

// failingReads makes every read of the command line's fail, if its path has this ending.
func (w *world) failingReads(ending string, status int) {
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		if isPersonsRead(r) && strings.HasSuffix(r.URL.Path, ending) {
			return &fakeapi.Fault{Status: status, Message: "no answer for now"}
		}
		return nil
	})
}

const logsRange = "/getLatestRecoveryTime"

func TestARecoveryOutlastsReadsThatFailAtFirst(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			w := withShop(t, retained+withLogs)
			w.addReplica("orders-dr", "orders")
			w.drop("/orders-dr")
			w.drop("/orders")
			earlier := len(w.SQL.Journal())
			var mutex sync.Mutex
			tries := map[string]int{}
			w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
				mutex.Lock()
				defer mutex.Unlock()
				if !isPersonsRead(r) {
					return nil
				}
				if tries[r.URL.String()]++; tries[r.URL.String()]%3 == 0 {
					return nil
				}
				return &fakeapi.Fault{Status: status}
			})
			if plans := w.recoverIncident(0, w.deletionOf(orders).Key, "--run", "--yes", "--parallel", "1"); plans[0].Route != cloud.PointInTime {
				t.Errorf("it took %+v", plans)
			}
			w.SQL.SetFault(nil)
			w.wantDatabases("orders", "shop")
			w.wantReplica("orders-dr", "orders")
			w.wantEachWriteOnce(earlier)
		})
	}
}

func TestAnOlderBackupIsNotRestoredWhileABetterRouteCannotBeRead(t *testing.T) {
	for name, c := range map[string]struct {
		lost, path string
		status     int
	}{
		"an instance, and Google fails": {orders, "/orders", http.StatusServiceUnavailable},
		"an instance, and it is denied": {orders, "/orders", http.StatusForbidden},
		"a database":                    {shopDatabase, "/orders/databases/shop", http.StatusTooManyRequests},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+withLogs)
			w.advance(10 * time.Hour)
			w.drop(c.path)
			w.advance(10 * time.Minute)
			w.failingReads(logsRange, c.status)
			w.wantRefused("no answer for now", c.lost, "--run", "--yes")
			w.recoverIncident(1, w.deletionOf(c.lost).Key, "--run", "--yes")
			if w.deletionOf(c.lost).Resolved {
				t.Fatal("the alert is resolved")
			}
			_, command, _ := strings.Cut(w.holdfast(1, "recover", c.lost), "holdfast recover ")
			if plan := w.recover(0, append(strings.Fields(command), "--yes")...); plan.Route != cloud.FromBackup || plan.Target == "" {
				t.Errorf("the command that it offers gave %+v", plan)
			}
		})
	}
}

func TestAReplicaIsNotGivenUpWhileItsPrimaryCannotBePlanned(t *testing.T) {
	w := newWorld(t)
	_, key := w.worstDay(3, func() {
		w.addReplica("db0-ro", "db0")
		w.drop("/db0-ro")
	})
	w.failingReads("/backups", http.StatusServiceUnavailable)
	said := w.commandOutput("recover", "--incident", key, "--run", "--yes")
	w.wantText(said, "db0-ro is not back. It was a replica, with no data of its own, and can be created again only once its primary is back.")
}

func TestARunThatFailsSaysThatItsCopyMayStillBeOpen(t *testing.T) {
	for _, how := range []string{"by its REF", "with its incident"} {
		t.Run(how, func(t *testing.T) {
			w := withShop(t, retained+withLogs)
			w.patch(robot, "ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}")
			w.drop("/orders")
			w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
				if r.Method == http.MethodPatch {
					return &fakeapi.Fault{Status: http.StatusForbidden}
				}
				return nil
			})
			args := []string{"recover", orders, "--run", "--yes"}
			if how == "with its incident" {
				args = []string{"recover", "--incident", w.deletionOf(orders).Key, "--run", "--yes"}
			}
			w.wantText(w.holdfast(1, args...), orders+" is not finished, and may be as open as the lost one was")
		})
	}
}

func TestNoFailingReadMovesTheTimeThatARecoveryGoesBackTo(t *testing.T) {
	for name, c := range map[string]struct {
		lost    string
		paths   []string
		isHeard bool
	}{
		"an instance":          {orders, []string{"/orders/databases/shop", "/orders"}, true},
		"an instance, unheard": {orders, []string{"/orders/databases/shop", "/orders"}, false},
		"a database":           {shopDatabase, []string{"/orders/databases/shop"}, true},
		"a database, unheard":  {shopDatabase, []string{"/orders/databases/shop"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := withShop(t, retained+withLogs)
			w.advance(5 * time.Hour)
			for _, path := range c.paths {
				if c.isHeard {
					w.drop(path)
				} else {
					w.losingEntries(func() { w.drop(path) })
				}
			}
			w.advance(10 * time.Minute)
			var read sync.Map
			w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
				read.Store(r.URL.Path, true)
				return nil
			})
			want, refusals := w.recover(0, c.lost), 0
			for failing := range read.Range {
				w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
					if r.URL.Path == failing {
						return &fakeapi.Fault{Status: http.StatusServiceUnavailable}
					}
					return nil
				})
				code, _, said := w.commandLine(t.Context(), unhindered, "", "recover", c.lost)
				if code == 1 && (strings.Contains(said, "HTTP 503") || strings.Contains(said, "cannot be read")) {
					refusals++
				} else if got := w.recover(0, c.lost); !got.RestoresTo.Equal(want.RestoresTo) {
					t.Errorf("while %s fails, it goes back to %s, and otherwise to %s", failing, got.RestoresTo, want.RestoresTo)
				}
			}
			if refusals == 0 {
				t.Error("no read failed")
			}
		})
	}
}

func TestARefusalOffersOnlyWhatWouldDoAsItWasAsked(t *testing.T) {
	const networks = "settings.ipConfiguration.authorizedNetworks"
	t.Run("it keeps --keep", func(t *testing.T) {
		w := withShop(t, retained+withLogs)
		w.patch(robot, "ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}")
		w.drop("/orders")
		w.failingReads(logsRange, http.StatusServiceUnavailable)
		_, command, _ := strings.Cut(w.holdfast(1, "recover", orders, "--keep", networks), "holdfast recover ")
		w.wantText(command, "--backup projects/", "--keep "+networks)
	})
	t.Run("it keeps --terraform", func(t *testing.T) {
		w := withShop(t, retained+withLogs)
		w.drop("/orders")
		w.failingReads(logsRange, http.StatusServiceUnavailable)
		w.wantText(w.piping(`{"version": 4, "terraform_version": "1.9.0", "resources": []}`, 1, "recover", orders, "--terraform", "-"), "--backup projects/", " --terraform -")
	})
	t.Run("it offers no backup that may lack a database", func(t *testing.T) {
		w := withShop(t, finalBackup+daily)
		w.losingEntries(func() { w.drop("/orders/databases/shop"); w.drop("/orders") })
		w.failingReads("/operations", http.StatusServiceUnavailable)
		if said := w.holdfast(1, "recover", orders); strings.Contains(said, "--backup") || !strings.Contains(said, "no answer for now") {
			t.Error(said)
		}
	})
	t.Run("a copy as of a time does not settle for a backup", func(t *testing.T) {
		w := withShop(t, withLogs)
		w.advance(10 * time.Hour)
		w.failingReads(logsRange, http.StatusServiceUnavailable)
		w.wantRefused("no answer for now", orders, "--to", w.Now().Add(-time.Hour).Format(time.RFC3339), "--run", "--yes")
	})
}

func TestKeepStopsNoIncidentWhoseOtherLossesItDoesNotConcern(t *testing.T) {
	const networks = "settings.ipConfiguration.authorizedNetworks"
	w := newWorld(t)
	for _, name := range []string{"db0", "db1", "db2"} {
		w.create(name, retained+daily)
	}
	w.advance(time.Hour)
	w.sql(robot, http.MethodPatch, "/db0", "{settings: {ipConfiguration: {authorizedNetworks: [{value: 0.0.0.0/0}]}}}")
	w.advance(2 * time.Minute)
	w.each(robot, http.MethodDelete, []string{project + "/instances/db0", project + "/instances/db1", project + "/instances/db2"}, "", "")
	w.advance(5 * time.Minute)
	args := []string{"recover", "--incident", w.alertsOf(state.MassDeletion)[0].Key, "--keep", networks}
	w.failingReads("/instances/db0", http.StatusServiceUnavailable)
	w.wantText(w.commandOutput(args...), "no answer for now", "To recover them")
	w.failingReads("/instances/db1", http.StatusServiceUnavailable)
	w.holdfast(1, append(args, "--run", "--yes")...)
	w.SQL.SetFault(nil)
	for _, wrong := range []string{"settings.ipConfiguration.authorisedNetworks", "settings.ipConfiguration", "settings.tier", "users/", "users/nobody"} {
		w.wantRefused("names no change", "--incident", args[2], "--keep", wrong, "--run", "--yes")
	}
	w.wantText(w.holdfast(0, append(args, "--run", "--yes")...), "db1 is back")
}

func TestARunSaysWhyItWaitsAndDoesNotVouchForACopyThatMayNotExist(t *testing.T) {
	w := withShop(t, retained+daily)
	w.drop("/orders")
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		if r.Method == http.MethodPost {
			return &fakeapi.Fault{Status: http.StatusServiceUnavailable}
		}
		return nil
	})
	w.wantText(w.holdfast(1, "recover", orders, "--run", "--yes"), orders+" may not have been created")
	var polls atomic.Int32
	w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
		if isPersonsRead(r) && strings.Contains(r.URL.Path, "/operations/") && polls.Add(1) <= 10 {
			return &fakeapi.Fault{Status: http.StatusServiceUnavailable, Message: "no answer for now"}
		}
		return nil
	})
	w.wantText(w.commandOutput("recover", orders, "--run", "--yes"), "no answer for now", orders+" is back")
}
