package functions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	framework "github.com/GoogleCloudPlatform/functions-framework-go/functions"
	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"

	"github.com/holdfast/holdfast/internal/google/logging"
)

func init() {
	deployed := sync.OnceValues(appFromEnv)
	for name, handle := range map[string]func(*App, context.Context, event.Event) error{
		"OnAuditEvent": (*App).OnAuditEvent, "OnDesiredChange": (*App).OnDesiredChange,
		"OnTick": (*App).OnTick, "OnAlert": (*App).OnAlert,
	} {
		function := func(ctx context.Context, e event.Event) error {
			app, err := deployed()
			if err != nil {
				return errRetry
			}
			return handle(app, ctx, e)
		}
		// Only OnAuditEvent is deployed with a concurrency above 1.
		if name == "OnAuditEvent" {
			framework.HTTP(name, concurrentHandler(function))
		} else {
			framework.CloudEvent(name, function)
		}
		// A function that cannot start must fail its deployment, not its first event.
		if os.Getenv("FUNCTION_TARGET") == name {
			if _, err := deployed(); err != nil {
				os.Exit(1)
			}
		}
	}
}

func appFromEnv() (app *App, err error) {
	now := func() time.Time { return time.Now().UTC() }
	log := logging.New(os.Stdout, now)
	config, err := ConfigFromEnv(os.Getenv)
	if err == nil {
		app, err = New(context.Background(), config, now, log)
	}
	if err != nil {
		log.Error("Holdfast cannot start", "error", err)
	}
	return app, err
}

// concurrentHandler serves a Pub/Sub function whose requests may overlap. The framework's own CloudEvent functions share
// one receiver, which can run one request's event under another's context, and strand it.
func concurrentHandler(handle func(context.Context, event.Event) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e, err := readEvent(r)
		if err != nil {
			http.Error(w, "not an event: "+err.Error(), http.StatusBadRequest)
		} else if err := handle(r.Context(), *e); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

// readEvent accepts the same forms as the framework: a CloudEvent in either mode, a Pub/Sub push, or a first-generation event.
func readEvent(r *http.Request) (*event.Event, error) {
	if r.Header.Get("Ce-Id") != "" || strings.Contains(r.Header.Get("Content-Type"), "cloudevents") {
		return cehttp.NewEventFromHTTPRequest(r)
	}
	type metadata struct{ EventID, EventType string }
	var body struct {
		Message map[string]any // A push has Message.
		Data    map[string]any // A first-generation event has Data, with its metadata in Context or at the top level.
		Context metadata
		metadata
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return nil, err
	}
	e := event.New()
	e.SetSource("//pubsub.googleapis.com/")
	e.SetType(pubsubEventType)
	id, _ := body.Message["messageId"].(string)
	if body.Message == nil {
		about := cmp.Or(body.Context, body.metadata)
		if body.Data == nil || about.EventType == "" {
			return nil, errors.New("it has no ce-id header and no Pub/Sub message")
		}
		if !strings.HasSuffix(about.EventType, "topic.publish") {
			e.SetType(about.EventType)
		}
		id, body.Message = about.EventID, body.Data
	}
	e.SetID(id)
	return &e, e.SetData(event.ApplicationJSON, map[string]any{"message": body.Message})
}
