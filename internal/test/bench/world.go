package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"golang.org/x/sync/errgroup"

	"github.com/holdfast/holdfast/functions"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/platform"
	"github.com/holdfast/holdfast/internal/sandbox/scene"
)

// concurrency is how many events are in flight at once.
const concurrency = 16

type handler = func(context.Context, event.Event) error

// world is a sandbox with a fleet in it.
type world struct {
	*scene.Scene
	fleet []instance
}

// newWorld seeds the instances, with no function deployed to hear of them.
func newWorld(ctx context.Context, options sandbox.Options, fleet []instance) (*world, error) {
	box, err := scene.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	w := &world{Scene: box, fleet: fleet}
	w.Deploy(platform.Functions{})
	for _, in := range fleet {
		if err := in.seed(w.SQL); err != nil {
			w.Close()
			return nil, err
		}
	}
	return w, nil
}

// declaredWorld has a document for each instance, all in sync, and no function deployed: the caller invokes them.
func declaredWorld(ctx context.Context, options sandbox.Options, fleet []instance) (*world, error) {
	w, err := newWorld(ctx, options, fleet)
	if err != nil {
		return nil, err
	}
	w.deploy(w.App, unwrapped)
	if err = w.declare(ctx, instance.document); err == nil {
		err = w.wantState(ctx, state.InSync, len(fleet))
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	w.Deploy(platform.Functions{})
	return w, nil
}

// deploy puts each of app's functions behind wrap.
func (w *world) deploy(app *functions.App, wrap func(handler) handler) {
	w.Deploy(platform.Functions{
		OnAuditEvent: wrap(app.OnAuditEvent), OnDesiredChange: wrap(app.OnDesiredChange), OnTick: wrap(app.OnTick), OnAlert: wrap(app.OnAlert),
	})
}

func unwrapped(h handler) handler { return h }

// entriesOf returns the audit entries written during act. They are not delivered.
func (w *world) entriesOf(act func() error) (entries [][]byte, err error) {
	w.HoldAudit()
	err = act()
	w.ReleaseAudit(func(held [][]byte) [][]byte { entries = held; return nil })
	return entries, err
}

func (w *world) call(ctx context.Context, method string, in instance, body string) error {
	url := w.SQLAdmin + "v1/projects/" + in.project + "/instances/" + in.name
	_, err := w.Call(ctx, scene.Caller{Principal: "dev@example.com"}, method, url, body)
	return err
}

func (w *world) label(ctx context.Context, in instance, key, value string) error {
	return w.call(ctx, http.MethodPatch, in, fmt.Sprintf("{settings: {userLabels: {%s: %q}}}", key, value))
}

// deletions starts to delete each instance, and returns the first entry of each.
func (w *world) deletions(ctx context.Context, doomed []instance) ([][]byte, error) {
	entries, err := w.entriesOf(func() (err error) {
		for _, in := range doomed {
			err = errors.Join(err, w.call(ctx, http.MethodDelete, in, ""))
		}
		return err
	})
	return entries, errors.Join(err, want("deletion entries", len(entries), len(doomed)))
}

func (w *world) wantState(ctx context.Context, in state.State, n int) error {
	statuses, err := w.Records.InState(ctx, in)
	return errors.Join(err, want("resources "+string(in), len(statuses), n))
}

func (w *world) wantVerdict(ctx context.Context, verdict state.Verdict, n int) error {
	rows, err := w.Records.History(ctx, resource.Ref{}, 0)
	got := count(rows, func(row *state.Operation) bool { return row.Verdict == verdict })
	return errors.Join(err, want("operations judged "+string(verdict), got, n))
}

func (w *world) wantAlerts(ctx context.Context, kind state.AlertType, n int) error {
	alerts, err := w.Records.Alerts(ctx, resource.Ref{})
	got := count(alerts, func(alert *state.Alert) bool { return alert.Type == kind })
	return errors.Join(err, want(string(kind)+" alerts", got, n))
}

func want(what string, got, n int) error {
	if got != n {
		return fmt.Errorf("%s: %d, want %d", what, got, n)
	}
	return nil
}

func count[T any](items []T, match func(T) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}

// since is what the functions have used after an earlier reading.
func (w *world) since(before platform.Stats) platform.Stats {
	now := w.Stats()
	return platform.Stats{
		APIReads: now.APIReads - before.APIReads, APIWrites: now.APIWrites - before.APIWrites,
		StoreCalls: now.StoreCalls - before.StoreCalls, StoreReads: now.StoreReads - before.StoreReads, StoreWrites: now.StoreWrites - before.StoreWrites,
		Invocations: now.Invocations - before.Invocations,
	}
}

type envelope struct {
	Message struct {
		Data []byte `json:"data"`
	} `json:"message"`
}

// asEvents wraps each message as Eventarc does.
func asEvents(messages ...[]byte) []event.Event {
	events := make([]event.Event, len(messages))
	for i, data := range messages {
		var body envelope
		body.Message.Data = data
		e := event.New()
		e.SetID(strconv.Itoa(i))
		e.SetSource("//pubsub.googleapis.com/")
		e.SetType("google.cloud.pubsub.topic.v1.messagePublished")
		e.SetDataContentType(event.ApplicationJSON)
		e.DataEncoded, _ = json.Marshal(body) // bytes always encode
		events[i] = e
	}
	return events
}

// handleAll delivers the events in order, that many at a time.
func handleAll(ctx context.Context, handle handler, events []event.Event) (time.Duration, error) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	began := time.Now()
	for _, e := range events {
		group.Go(func() error { return handle(ctx, e) })
	}
	err := group.Wait()
	return time.Since(began), err
}
