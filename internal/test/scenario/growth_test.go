package scenario

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/google/store"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
	"github.com/holdfast/holdfast/internal/tools/doctor"
	"github.com/holdfast/holdfast/internal/tools/ui"
)

func (w *world) frontPage() string {
	metered, err := store.Open(w.t.Context(), store.Location{Project: platform.Project, Emulator: w.FirestoreMetered})
	w.must(err)
	defer metered.Close()
	page := httptest.NewRecorder()
	ui.Server{Connect: func(ctx context.Context, read func(context.Context, ui.Store, time.Time) error) error {
		return read(ctx, metered, w.Now())
	}}.ServeHTTP(page, httptest.NewRequestWithContext(w.t.Context(), http.MethodGet, "http://localhost/", nil))
	return page.Body.String()
}

func (w *world) readsOf(do func()) int {
	before := w.Stats().StoreReads
	do()
	return w.Stats().StoreReads - before
}

func (w *world) createAndDrop(database string) {
	w.t.Helper()
	w.sql(robot, http.MethodPost, "/orders/databases", "{name: "+database+"}")
	w.advance(time.Minute)
	w.delete(robot, "/orders/databases/"+database)
	w.advance(time.Minute)
}

func TestAnInstanceWithManyUsersAlertsEachTimeItIsDeleted(t *testing.T) {
	skipIfShort(t, "large numbers of records")
	const generations, users = 8, 300 // Their names come to over 1 MiB, which is all that a Firestore document holds.
	w := newWorld(t)
	for generation := 1; generation <= generations; generation++ {
		w.create("orders", "")
		for i := range users {
			w.must(w.SQL.SeedUser(project, "orders", object{"name": fmt.Sprint(strings.Repeat("u", 450), i), "password": "x"}))
		}
		w.sql(person, http.MethodPost, "/orders/users", "{name: app, password: x}") // Its entry has the users listed.
		w.advance(time.Minute)
		w.delete(robot, "/orders")
		w.advance(5 * time.Minute)
		w.wantSays(w.wantTold(state.UnexpectedDeletion, generation), "was deleted by "+robot)
	}
	w.wantAllAcknowledged()
}

func TestTombstonesCostNoReads(t *testing.T) {
	skipIfShort(t, "large numbers of records")
	w := settled(t)
	w.apply("{kind: Config, ephemeral: [sql/*/*/databases/*]}")
	w.createAndDrop("first")
	few := w.readsOf(func() { w.createAndDrop("second") })

	record := *w.status(orders + "/databases/first")
	w.seed("status", 2000, func(i int) (string, object) {
		record.Name = fmt.Sprint("old", i)
		// The first release archived nothing.
		body := strings.Replace(state.Canonical(record), `,"archived":true`, "", 1)
		return record.String(), object{"format": 1, "body": body, "family": orders, "state": "deleted"}
	})
	for i := range 6 {
		w.createAndDrop(fmt.Sprint("next", i))
	}
	if many := w.readsOf(func() { w.createAndDrop("last") }); many > few+10 {
		t.Errorf("a create and drop costs %d reads among 2,000 tombstones, and %d among one", many, few)
	}

	for _, name := range []string{"first", "old7"} {
		w.apply(childDoc(cloudsql.Database, name, "mode: enforce, allow: [create]"))
		w.advance(10 * time.Minute)
		w.wantState(orders+"/databases/"+name, state.Deleted)
	}
	w.wantWrites(0)
	if listed := w.holdfast(0, strings.Fields("status "+orders)...); !strings.Contains(listed, "databases/old1999") || !strings.Contains(listed, "databases/second") {
		t.Errorf("status leaves out deleted databases:\n%.500s", listed)
	}
}

func TestLiveChildrenAreReadAtMostOnceAnEvent(t *testing.T) {
	skipIfShort(t, "large numbers of records")
	const children = 200
	w := settled(t)
	for i := range children {
		w.must(w.SQL.SeedDatabase(project, "orders", object{"name": fmt.Sprint("live", i)}))
	}
	w.createAndDrop("first")
	w.wantState(orders+"/databases/live199", state.Unmanaged)
	var maxReads atomic.Int64
	w.redeploy(func(handle function) function {
		return func(ctx context.Context, e event.Event) (err error) {
			reads := w.readsOf(func() { err = handle(ctx, e) })
			maxReads.Store(max(maxReads.Load(), int64(reads)))
			return err
		}
	})
	for name, act := range map[string]func(){
		"a create and drop": func() { w.createAndDrop("second") },
		"a repair":          func() { w.patch(robot, teamB) },
		"an edit":           func() { w.enforce(teamA + ", storageAutoResize: false") },
	} {
		maxReads.Store(0)
		act()
		w.advance(5 * time.Minute)
		if reads := maxReads.Load(); reads > children+50 {
			t.Errorf("one event of %s made %d reads, with %d children", name, reads, children)
		}
	}
	w.wantWrites(2)
}

func TestOldAlertsCostNoReads(t *testing.T) {
	skipIfShort(t, "large numbers of records")
	w := settled(t)
	w.patch(robot, teamB)
	w.advance(5 * time.Minute)
	w.delete(robot, "/orders")
	w.advance(5 * time.Minute)
	old := *w.wantOpen(state.UnexpectedDeletion)
	old.Resolved, old.Summary, old.Time = true, "long ago", old.Time.Add(-day)
	w.seed("alerts", 2000, func(i int) (string, object) {
		old.Key = fmt.Sprint("unexpected-deletion/", orders, "/old", i)
		return old.Key, object{"format": 1, "body": state.Canonical(old), "family": orders}
	})
	told := len(w.told(state.UnexpectedDeletion))
	w.unmigrate()
	w.advance(time.Minute)
	if again := len(w.told(state.UnexpectedDeletion)) - told; again > 0 {
		t.Errorf("the migration sent %d alerts again", again)
	}

	metered, err := store.Open(t.Context(), store.Location{Project: platform.Project, Emulator: w.FirestoreMetered})
	w.must(err)
	defer metered.Close()
	for name, reader := range map[string]struct {
		read func() string
		want string
	}{
		"alerts --open":         {func() string { return w.holdfast(0, strings.Fields("alerts --open")...) }, "was deleted"},
		"alerts REF --open":     {func() string { return w.holdfast(0, strings.Fields("alerts --open "+orders)...) }, "was deleted"},
		"alerts resolve":        {func() string { return w.holdfast(0, strings.Fields("alerts resolve")...) }, "unexpected-deletion"},
		"alerts test --resolve": {func() string { return w.holdfast(0, strings.Fields("alerts test --resolve")...) }, "Resolved 0"},
		"doctor": {func() string {
			records, err := doctor.ReadRecords(t.Context(), metered, platform.Project, nil, w.Now())
			w.must(err)
			return fmt.Sprint(records.Projects)
		}, project},
		"the front page": {w.frontPage, "1 unexpected deletion"},
	} {
		var got string
		if reads := w.readsOf(func() { got = reader.read() }); reads > 300 {
			t.Errorf("%s made %d reads", name, reads)
		}
		if !strings.Contains(got, reader.want) {
			t.Errorf("%s does not say %q:\n%.500s", name, reader.want, got)
		}
	}
}
