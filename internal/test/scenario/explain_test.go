package scenario

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

func TestExplainListsChildrenThatHaveBeenDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		parent, child string
		deleted       deletable
		delete        func(*world)
	}{
		"a deleted instance's database": {orders, shop, aDatabase, func(w *world) { anInstance.delete(w, robot) }},
		"a deleted cluster's pool":      {apps, web, aPool, func(w *world) { w.gke(robot, http.MethodDelete, appsURL, "") }},
		"a running instance's user":     {orders, app, aUser, func(w *world) { aUser.delete(w, robot) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := c.deleted.start(t)
			c.delete(w)
			w.advance(30 * time.Minute)
			var profile struct{ Children []shownStatus }
			w.must(json.Unmarshal([]byte(w.holdfast(0, "explain", c.parent, "-o", "json")), &profile))
			var states []string
			for _, child := range profile.Children {
				if child.Resource == c.child {
					states = append(states, child.State)
				}
			}
			if len(states) != 1 || states[0] != string(state.Deleted) {
				t.Errorf("the children are %+v, want %s once, deleted", profile.Children, c.child)
			}
			if _, listed, _ := strings.Cut(w.holdfast(0, "explain", c.parent), "Children"); !strings.Contains(listed, c.child) {
				t.Errorf("the text lists no %s under Children", c.child)
			}
			if !strings.Contains(w.holdfast(0, "status", c.parent), c.child) {
				t.Errorf("status leaves out %s", c.child)
			}
		})
	}
}

func TestAnAnnouncementThatHasBeenUsedIsShownAsSuch(t *testing.T) {
	w := aDatabase.start(t)
	w.hold(shop, 24*time.Hour, "deletion: true")
	w.wantText(w.holdfast(0, "explain", shop), "one deletion is expected")
	aDatabase.delete(w, robot)
	w.advance(time.Hour)
	w.wantText(w.holdfast(0, "explain", shop), "a deletion has used the announcement up")
	w.wantText(w.holdfast(0, "holds"), "announcement used up")

	// It neither holds the next database of that name, nor covers its deletion.
	w.addDatabase("shop")
	w.advance(time.Hour)
	w.wantHolds()
	w.wantText(w.holdfast(0, "holds", "--all"), "(ended)")
	if text := w.holdfast(0, "explain", shop); strings.Contains(text, "is held") {
		t.Error(text)
	}
	aDatabase.delete(w, robot)
	w.advance(5 * time.Minute)
	w.wantHolds()
}

func TestADeletionByAnUnknownCallerIsShownToHaveUsedTheAnnouncement(t *testing.T) {
	w := aPool.start(t)
	w.hold(web, day, "deletion: true, by: ["+robot+"]")
	w.advance(2 * time.Minute)
	w.losingEntries(func() { aPool.delete(w, robot) })
	aPool.create(w)
	w.advance(nextSweep)
	w.wantText(w.holdfast(0, "holds"), "announcement used up")
}

func TestTheChildrenOfAReplacedInstanceAreListedAtOnce(t *testing.T) {
	w := anInstance.start(t)
	w.drop("/orders")
	anInstance.create(w)
	w.advance(5 * time.Minute)
	w.wantState(orders+"/databases/postgres", state.Unmanaged)
}
