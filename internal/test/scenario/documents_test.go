package scenario

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
)

type object = map[string]any

// console writes to desired/ as someone typing in the console would. Nil fields delete the document.
func (w *world) console(id string, fields object) {
	w.t.Helper()
	var err error
	if doc := w.client().Collection("desired").Doc(id); fields == nil {
		_, err = doc.Delete(w.t.Context())
	} else {
		_, err = doc.Set(w.t.Context(), fields)
	}
	w.must(err)
	w.advance(5 * time.Minute)
}

func typed(settings object) object {
	return object{"kind": "SQLInstance", "project": project, "name": "orders", "mode": "enforce", "spec": object{"settings": settings}}
}

func TestADocumentUnderAnyIDTakesEffect(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	const id = "my café 100% db"
	w.console(id, typed(object{"dataDiskSizeGb": 20.0}))
	w.wantWrites(1)
	w.wantState(orders, state.InSync)

	w.enforce("dataDiskSizeGb: '20'")
	if documents, _ := w.Records.Documents(t.Context(), ""); len(documents) != 1 || documents[0].ID != id {
		t.Fatalf("apply did not find the document: %v", documents)
	}
	w.console(id, nil)
	w.wantWrites(1)
	w.wantState(orders, state.Unmanaged)
	w.wantOpen(state.DesiredRemoved)
}

func TestInvalidAndDoubledDocumentsStopWrites(t *testing.T) {
	w := newWorld(t)
	w.create("orders", "")
	w.console("one", typed(object{"dataDiskSizeGb": 20, "teir": "x"}))
	w.wantState(orders, state.Invalid)
	w.wantSays(w.wantOpen(state.InvalidDesired), "desired/one", "teir", "tier")
	w.console("two", typed(object{"dataDiskSizeGb": 30}))
	w.console("one", typed(object{"dataDiskSizeGb": 20}))
	w.wantSays(w.wantOpen(state.InvalidDesired), "desired/one and desired/two")
	w.wantWrites(0)
	w.console("one", nil)
	w.wantWrites(1)
	w.wantOpen()
}

func TestADocumentThatNamesNothingIsReported(t *testing.T) {
	w := newWorld(t)
	w.console("oops", object{"kind": "SQLInstanse", "name": "orders"})
	w.wantSays(w.wantOpen(state.InvalidDesired), "desired/oops", "SQLInstance")
	w.console("oops", nil)
	w.wantOpen()
}

func TestPausedOrUnreadableConfigStopsEveryWrite(t *testing.T) {
	for name, config := range map[string]object{
		"paused":     {"kind": "Config", "paused": true},
		"unreadable": {"kind": "Config", "pasued": true},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t)
			w.console("config", config)
			w.patch(robot, teamB)
			w.advance(2 * time.Hour)
			w.wantWrites(0)
			w.console("config", nil)
			w.wantWrites(1)
			w.wantOpen()
		})
	}
}

func TestAHoldStopsWritesUntilItRunsOut(t *testing.T) {
	w := settled(t)
	w.hold(orders, 4*time.Hour, "reason: migrating")
	w.patch(robot, teamB)
	w.advance(3*time.Hour + 55*time.Minute)
	w.wantWrites(0)
	w.wantState(orders, state.Held)
	w.wantOpen()
	w.advance(8 * time.Minute)
	w.wantWrites(1)
	w.wantState(orders, state.InSync)
}

func TestMalformedAndForeignMessagesAreAcknowledged(t *testing.T) {
	w := newWorld(t)
	for _, entry := range []string{"\xff\x00", "[]", `{"protoPayload":`, `{"protoPayload":{"serviceName":"storage.googleapis.com"}}`} {
		w.PublishAudit([]byte(entry))
	}
	w.advance(30 * time.Second)
	if stats := w.Stats(); stats != (platform.Stats{Invocations: 4}) {
		t.Errorf("four messages cost %+v", stats)
	}
	if !strings.Contains(w.log.String(), `"severity":"WARNING","message":"discarded"`) {
		t.Errorf("nothing was logged:\n%s", w.log)
	}
}

func TestAnOutageLosesNoEvent(t *testing.T) {
	t.Run("Firestore", func(t *testing.T) {
		w := settled(t)
		w.Store.SetFault(func(string) error { return status.Error(codes.PermissionDenied, "outage") })
		w.delete(person, "/orders")
		w.advance(20 * time.Minute)
		w.wantOpen()
		w.Store.SetFault(nil)
		w.advance(11 * time.Minute)
		w.wantSays(w.wantOpen(state.UnexpectedDeletion), person)
	})
	t.Run("Cloud SQL", func(t *testing.T) {
		w := settled(t)
		w.failing("GET", fakeapi.Fault{Status: 503})
		w.patch(robot, teamB)
		w.wantState(orders, state.Unknown)
		if strings.Contains(w.log.String(), `"message":"event failed"`) {
			t.Error("an event that was stored was refused")
		}
		w.SQL.SetFault(nil)
		w.advance(10 * time.Minute)
		w.wantWrites(1)
		w.wantState(orders, state.InSync)
	})
}
