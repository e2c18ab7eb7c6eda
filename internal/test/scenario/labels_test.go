package scenario

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/state"
)

// newTeams has a receiver for each of two teams, and orders with these labels. Their secrets are missing, so deliveries are only tried.
func newTeams(t *testing.T, labels string) *world {
	w := newWorldWith(t, map[string]string{"HOLDFAST_RECEIVERS": `[
		{"name": "payments", "type": "slack", "secret": "projects/sandbox/secrets/a/versions/latest", "labels": {"team": ["payments"]}},
		{"name": "search", "type": "slack", "secret": "projects/sandbox/secrets/b/versions/latest", "labels": {"team": ["search"]}}]`})
	w.create("orders", "userLabels: {"+labels+"}")
	return w
}

func (w *world) wantRoutedTo(kind state.AlertType, want string) {
	w.t.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(w.wantOpen(kind).Deliveries)), " "); got != want {
		w.t.Errorf("the %s went to %s, want %s", kind, got, want)
	}
}

func TestLabelsRouteAChildsDeletionToItsOwner(t *testing.T) {
	w := newTeams(t, "team: payments")
	w.sql(person, http.MethodPost, "/orders/databases", "{name: shop}")
	w.advance(time.Minute)
	w.delete(robot, "/orders/databases/shop")
	w.advance(10 * time.Minute)
	w.wantRoutedTo(state.UnexpectedDeletion, "log payments")
}

func TestLabelsThatAreKnownToBeMissingMatchNoTeam(t *testing.T) {
	w := newTeams(t, "")
	w.delete(robot, "/orders")
	w.advance(10 * time.Minute)
	w.wantRoutedTo(state.UnexpectedDeletion, "log")
}

func TestLabelsChangedBeforeADeletionStillReachTheOwner(t *testing.T) {
	w := newTeams(t, "team: payments")
	for _, team := range strings.Fields("a b c d e search") {
		w.patch(robot, "userLabels: {team: "+team+"}")
	}
	w.delete(robot, "/orders")
	w.advance(10 * time.Minute)
	w.wantRoutedTo(state.UnexpectedDeletion, "log payments search")
}
