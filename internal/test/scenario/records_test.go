package scenario

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"cloud.google.com/go/firestore"
	"github.com/cloudevents/sdk-go/v2/event"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

// client reaches the records as the console does, past the store.
func (w *world) client() *firestore.Client {
	w.t.Helper()
	conn, err := grpc.NewClient(w.Firestore, grpc.WithTransportCredentials(insecure.NewCredentials()))
	w.must(err)
	client, err := firestore.NewClient(w.t.Context(), platform.Project, option.WithGRPCConn(conn))
	w.must(err)
	w.t.Cleanup(func() { _ = client.Close() })
	return client
}

func recordID(key string) string { return strings.ReplaceAll(url.PathEscape(key), "%2F", "|") }

func statusPath(ref string) string { return "status/" + recordID(ref) }

func (w *world) record(path string) *firestore.DocumentSnapshot {
	w.t.Helper()
	snapshot, err := w.client().Doc(path).Get(w.t.Context())
	w.must(err)
	return snapshot
}

// seed stores n records in one collection.
func (w *world) seed(collection string, n int, record func(i int) (key string, fields object)) {
	w.t.Helper()
	client := w.client()
	const atOnce = 5000 // A commit holds 10 MiB.
	for from := 0; from < n; from += atOnce {
		w.must(client.RunTransaction(w.t.Context(), func(_ context.Context, tx *firestore.Transaction) error {
			for i := from; i < min(from+atOnce, n); i++ {
				key, fields := record(i)
				w.must(tx.Set(client.Collection(collection).Doc(recordID(key)), fields))
			}
			return nil
		}))
	}
}

// unmigrate makes the store one that an earlier release has left, so that the next tick starts the migration.
func (w *world) unmigrate() {
	w.t.Helper()
	tx := w.Records.Begin(w.t.Context())
	fleet, err := tx.Fleet()
	w.must(err)
	fleet.Migration = state.Migration{}
	w.must(tx.Commit())
}

// told returns the alerts of one type as a receiver got them, in order. It reads no record, so damage cannot mislead it.
func (w *world) told(kind state.AlertType) (messages []*state.Alert) {
	for line := range strings.Lines(w.log.String()) {
		var logged struct{ Alert *state.Alert }
		if json.Unmarshal([]byte(line), &logged) == nil && logged.Alert != nil && logged.Alert.Type == kind {
			messages = append(messages, logged.Alert)
		}
	}
	return messages
}

// wantTold checks that a receiver got alerts of this type under so many keys, and returns the last message.
func (w *world) wantTold(kind state.AlertType, want int) (last *state.Alert) {
	w.t.Helper()
	keys := map[string]bool{}
	for _, last = range w.told(kind) {
		keys[last.Key] = true
	}
	if len(keys) != want {
		w.t.Fatalf("the %s alerts delivered are %q, want %d", kind, slices.Sorted(maps.Keys(keys)), want)
	}
	return last
}

func (w *world) logged(message string) int { return strings.Count(w.log.String(), `"`+message+`"`) }

func (w *world) wantAllAcknowledged() {
	w.t.Helper()
	if refused := w.logged("event failed"); refused > 0 {
		w.t.Errorf("%d deliveries were refused", refused)
	}
}

type function = func(context.Context, event.Event) error

// redeploy serves each function through wrap.
func (w *world) redeploy(wrap func(function) function) {
	w.Deploy(platform.Functions{
		OnAuditEvent: wrap(w.App.OnAuditEvent), OnDesiredChange: wrap(w.App.OnDesiredChange), OnTick: wrap(w.App.OnTick), OnAlert: wrap(w.App.OnAlert),
	})
}
