package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"cloud.google.com/go/firestore"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// seedOldAlerts stores alerts without the query fields, a minute apart. Number 1 is open, 2 is open on shop and 3 is undelivered.
func seedOldAlerts(t *testing.T, s *Store, n int) {
	t.Helper()
	must(t, s.client.RunTransaction(t.Context(), func(_ context.Context, tx *firestore.Transaction) error {
		for i := range n {
			alert := state.Alert{Revision: 1, Time: noon.Add(time.Duration(i) * time.Minute)}
			alert.Content = state.Content{Key: fmt.Sprint(i), Type: state.Drift, Ref: orders, Resolved: i != 1 && i != 2}
			fields := map[string]any{formatField: 1, familyField: orders.String()}
			switch i {
			case 2:
				alert.Ref = shop
			case 3:
				alert.Due, fields[dueField] = noon, noon
			}
			fields[bodyField] = state.Canonical(alert)
			must(t, tx.Set(s.client.Collection(alertsCollection).Doc(alert.Key), fields))
		}
		return nil
	}))
}

func TestAlertsAreFoundBeforeWhileAndAfterTheyAreIndexed(t *testing.T) {
	s, ctx := open(t), t.Context()
	seedOldAlerts(t, s, indexedAtOnce+10)
	keys := func(alerts []*state.Alert, err error) (keys []string) {
		t.Helper()
		must(t, err)
		for _, alert := range alerts {
			keys = append(keys, alert.Key)
		}
		return keys
	}
	want := func(got []string, want ...string) {
		t.Helper()
		if !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	var next string
	for page := range 3 {
		want(keys(s.OpenAlerts(ctx, resource.Ref{})), "1", "2")
		want(keys(s.OpenAlerts(ctx, shop)), "2")
		var err error
		// The third call finds that the counts agree.
		if next, err = s.IndexAlerts(ctx, next); err != nil || (next != "") != (page == 0) {
			t.Fatalf("page %d ended at %q: %v", page, next, err)
		}
	}
	want(keys(s.CurrentAlerts(ctx, 2)), "1", "2", "3", "208", "209")
}

func TestIndexingLeavesUnreadableAlertsAlone(t *testing.T) {
	s, ctx := open(t), t.Context()
	seedOldAlerts(t, s, 3)
	unreadable := map[string]map[string]any{
		"damaged": {formatField: 1, bodyField: "{"}, "empty": {formatField: 1, bodyField: "{}"}, "newer": {formatField: Format + 1, bodyField: `{"key": "newer"}`},
	}
	for id, fields := range unreadable {
		_, err := s.client.Collection(alertsCollection).Doc(id).Set(ctx, fields)
		must(t, err)
	}
	_, err := s.IndexAlerts(ctx, "")
	must(t, err)
	for id := range unreadable {
		snapshot, err := s.client.Collection(alertsCollection).Doc(id).Get(ctx)
		must(t, err)
		if !snapshot.UpdateTime.Equal(snapshot.CreateTime) {
			t.Errorf("%s was written: %v", id, snapshot.Data())
		}
	}
	if alerts, err := s.OpenAlerts(ctx, resource.Ref{}); len(alerts) < 2 || !errors.Is(err, state.ErrUnreadable) {
		t.Errorf("got %d open alerts and %v, want the sound ones and word of the others", len(alerts), err)
	}
}
