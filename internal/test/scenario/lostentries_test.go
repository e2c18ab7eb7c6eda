package scenario

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/service/gke"
)

// These outlast the sweep's hourly and daily checks.
const (
	nextSweep      = time.Hour + 10*time.Minute
	nextDailyCheck = day + nextSweep
)

// losingEntries loses the audit entries of whatever is begun and finished within three minutes of do.
func (w *world) losingEntries(do func()) {
	w.t.Helper()
	w.faults(platform.Faults{DropEvents: 1})
	do()
	w.advance(3 * time.Minute)
	w.faults(platform.Faults{})
}

// wantDeletions checks how many deletions have an open alert, and that receivers were told of no others.
func (w *world) wantDeletions(want int) []*state.Alert {
	w.t.Helper()
	open := slices.DeleteFunc(w.alertsOf(state.UnexpectedDeletion), func(alert *state.Alert) bool { return alert.Resolved })
	if len(open) != want {
		var summaries []string
		for _, alert := range open {
			summaries = append(summaries, alert.Summary)
		}
		w.t.Fatalf("%d deletions have an open alert, want %d:\n%s", len(open), want, strings.Join(summaries, "\n"))
	}
	w.wantTold(state.UnexpectedDeletion, want)
	return open
}

// deletable is a resource, with the calls that delete it and create it again.
type deletable struct {
	ref    string
	start  func(*testing.T) *world
	delete func(w *world, principal string)
	create func(*world)
}

func inSQL(ref, path string, create func(*world)) deletable {
	return deletable{
		ref: ref, create: create,
		start:  func(t *testing.T) *world { return withShop(t, "") },
		delete: func(w *world, principal string) { w.delete(principal, path) },
	}
}

var (
	anInstance = inSQL(orders, "/orders", func(w *world) { w.create("orders", "") })
	aDatabase  = inSQL(shop, "/orders/databases/shop", func(w *world) { w.sql(robot, http.MethodPost, "/orders/databases", "{name: shop}") })
	aUser      = inSQL(app, "/orders/users?name=app", func(w *world) { w.sql(robot, http.MethodPost, "/orders/users", "{name: app, password: second}") })
	aPool      = deletable{
		ref: web,
		start: func(t *testing.T) *world {
			w := newWorld(t)
			w.createCluster("nodePools: [" + webPool + "]")
			w.advance(nextSweep)
			return w
		},
		delete: func(w *world, principal string) { w.gke(principal, http.MethodDelete, webURL, "") },
		create: func(w *world) { w.gke(robot, http.MethodPost, appsURL+"/nodePools", "{nodePool: "+webPool+"}") },
	}
	eachChild = map[string]deletable{"database": aDatabase, "user": aUser, "pool": aPool}
)

// replace deletes the resource with its entries lost, and creates it again before any sweep.
func (d deletable) replace(w *world, createIsLost bool) {
	w.losingEntries(func() { d.delete(w, robot) })
	if createIsLost {
		w.losingEntries(func() { d.create(w) })
	} else {
		d.create(w)
	}
}

// wantAbout checks whose alert it is. A list of Cloud SQL operations names no database or user, so then the name may be missing.
func (w *world) wantAbout(alert *state.Alert, ref string, mayLackName bool) {
	w.t.Helper()
	want := w.ref(ref)
	unnamed := alert.Name == "" && alert.Kind == want.Kind && alert.Root() == want.Root() && want.Kind != gke.NodePool
	if alert.Ref != want && (!mayLackName || !unnamed) {
		w.t.Errorf("the alert is on %s, want %s: %s", alert.Ref, ref, alert.Summary)
	}
}

func TestAReplacedChildAlertsOnceThoughItsDeletionsEntriesAreLost(t *testing.T) {
	for kind, child := range eachChild {
		for name, createIsLost := range map[string]bool{"the create's entry arrives": false, "every entry is lost": true} {
			t.Run(kind+", "+name, func(t *testing.T) {
				w := child.start(t)
				child.replace(w, createIsLost)
				w.advance(nextSweep)
				w.wantAbout(w.wantDeletions(1)[0], child.ref, createIsLost)
				w.advance(nextDailyCheck)
				w.wantDeletions(1)
				w.wantState(child.ref, state.Unmanaged)
			})
		}
	}
}

func TestAReplacedChildAlertsWithinADayWithoutTheProjectsOperations(t *testing.T) {
	for name, answer := range map[string]func(*http.Request) *fakeapi.Fault{
		"refused": func(*http.Request) *fakeapi.Fault { return &fakeapi.Fault{Status: http.StatusBadRequest} },
		"empty": func(r *http.Request) *fakeapi.Fault {
			r.URL.RawQuery = "instance=one-with-no-operations"
			return &fakeapi.Fault{}
		},
	} {
		for kind, child := range map[string]deletable{"database": aDatabase, "user": aUser} {
			t.Run(kind+", "+name, func(t *testing.T) {
				w := child.start(t)
				w.SQL.SetFault(func(r *http.Request) *fakeapi.Fault {
					if strings.HasSuffix(r.URL.Path, "/operations") && r.URL.Query().Get("instance") == "" {
						return answer(r)
					}
					return nil
				})
				child.replace(w, true)
				w.advance(nextDailyCheck)
				w.wantAbout(w.wantDeletions(1)[0], child.ref, true)
			})
		}
	}
}

func TestAnAnnouncedReplacementIsQuietThoughItsDeletionsEntriesAreLost(t *testing.T) {
	for kind, child := range eachChild {
		t.Run(kind, func(t *testing.T) {
			w := child.start(t)
			w.hold(child.ref, time.Hour, "deletion: true")
			w.advance(2 * time.Minute)
			child.replace(w, false)
			w.advance(nextDailyCheck)
			w.wantDeletions(0)
			w.wantState(child.ref, state.Unmanaged)
		})
	}
}

func TestADatabaseDroppedTwiceHasTwoAlerts(t *testing.T) {
	// The entries come in pairs: the first drop's, the create's and the second drop's. A pair's last entry names no database.
	for name, c := range map[string]struct{ beforeSecondDrop, after []int }{
		"in order":                      {[]int{0, 1, 2, 3}, []int{4, 5}},
		"each drop's last entry first":  {[]int{3, 2, 1}, []int{5, 0, 4}},
		"backwards":                     {nil, []int{5, 4, 3, 2, 1, 0}},
		"only the last entries":         {nil, []int{1, 3, 5}},
		"the first drop is never named": {nil, []int{1, 2, 3, 4, 5}},
		"the second is never named":     {nil, []int{5, 0, 1, 2, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			w := withChildrenIn(newWorldWith(t, unprobed))
			var entries [][]byte
			deliver := func(order []int) {
				w.ResumeSink(func(held [][]byte) [][]byte { entries = append(entries, held...); return nil })
				for _, i := range order {
					w.PublishAudit(entries[i])
					w.advance(2 * time.Minute)
				}
			}
			w.PauseSink()
			w.drop("/orders/databases/shop")
			w.addDatabase("shop")
			deliver(c.beforeSecondDrop)
			w.PauseSink()
			w.drop("/orders/databases/shop")
			deliver(c.after)
			w.advance(nextSweep)
			w.wantDeletions(2)
		})
	}
}

func TestADeclaredInstanceIsMissedThoughItsStatusWasRemoved(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *world{
		"alone": func(t *testing.T) *world { return settled(t) }, "with children": withChildren,
		"that may be created": func(t *testing.T) *world {
			w := newWorld(t)
			w.create("orders", "")
			w.apply(instanceDoc("orders", "mode: enforce, allow: [create], spec: {region: europe-west1, databaseVersion: POSTGRES_15, settings: {tier: db-custom-2-7680}}"))
			return w
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			w.advance(nextSweep)
			_, err := w.record(statusPath(orders)).Ref.Delete(t.Context())
			w.must(err)
			w.losingEntries(func() { w.delete(robot, "/orders") })
			w.advance(nextSweep)
			if !slices.ContainsFunc(w.alerts(), func(alert *state.Alert) bool {
				return alert.String() == orders && !alert.Resolved && (alert.Type == state.UnexpectedDeletion || alert.Type == state.MissingResource)
			}) {
				t.Error("no alert says that the instance has gone")
			}
			w.advance(nextDailyCheck)
			w.wantWrites(0)
		})
	}
}

func TestAnInstanceThatIsFirstKnownFromAnEntryHasItsChildrenListed(t *testing.T) {
	w := newWorld(t)
	w.create("other", "")
	w.advance(time.Minute) // The project's first sweep is over, and the next is not due.
	w.losingEntries(func() {
		w.create("orders", "")
		w.addDatabase("shop")
	})
	w.sql(person, http.MethodPatch, "/orders", "{settings: {userLabels: {team: shop}}}")
	w.advance(3 * time.Minute)
	w.drop("/orders")
	if went := w.deletionOf(orders).Deletion.Children; !slices.Contains(went, orders+"/databases/shop") {
		t.Errorf("the alert says that these went with it: %v", went)
	}
}
