package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"sync/atomic"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/sandbox"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

const day = 24 * time.Hour

func quietDay(ctx context.Context, r *report) error {
	w, err := newWorld(ctx, sandbox.Options{ManualClock: true}, newFleet(sized(1000), perProject))
	if err != nil {
		return err
	}
	defer w.Close()
	if err := w.settleWithChildren(ctx); err != nil {
		return err
	}
	used, err := w.meterDay(ctx)
	if err != nil {
		return err
	}
	resources := 3 * len(w.fleet)
	alerts, err := w.Records.Alerts(ctx, resource.Ref{})
	open := count(alerts, func(alert *state.Alert) bool { return !alert.Resolved })
	if err := errors.Join(err, want("open alerts", open, 0), w.wantState(ctx, state.InSync, resources)); err != nil {
		return err
	}
	cost := used.monthly()
	r.add(row{
		fmt.Sprintf("A quiet day: %d instances, each with a database and a user", len(w.fleet)),
		fmt.Sprintf("%d API writes, %d API reads", used.APIWrites, used.APIReads),
		fmt.Sprintf("a 10-minute poller: %d reads (arithmetic)", resources*int(day/(10*time.Minute))),
		"0 writes; at most 4000 reads", used.APIWrites == 0 && used.APIReads <= 4000,
	}, row{"A month of such days (arithmetic)", fmt.Sprintf("$%.2f", cost.total()), "none", "at most $2", cost.total() <= 2})
	r.note("The quiet day also took %d invocations, %d Firestore reads and %d writes in %d calls, and %d reads of Secret Manager's metadata.",
		used.Invocations, used.StoreReads, used.StoreWrites, used.StoreCalls, used.secretCalls)
	r.note("Its month (arithmetic): %s.", cost)
	return nil
}

// settleWithChildren declares everything, and lets the passwords be written.
func (w *world) settleWithChildren(ctx context.Context) error {
	w.deploy(w.App, unwrapped)
	for _, in := range w.fleet {
		w.Secrets.Add(in.project, in.name, "the password of "+in.name)
	}
	if err := w.Apply(ctx, fmt.Sprintf("{kind: Config, maxResourcesPerHour: %d}", len(w.fleet))); err != nil {
		return err
	}
	return errors.Join(w.declare(ctx, instance.document), w.declare(ctx, instance.childDocuments), w.Advance(ctx, time.Hour))
}

// meterDay lets a day pass, and checks that every instance's children and backups were listed in it.
func (w *world) meterDay(ctx context.Context) (dayUsage, error) {
	var secretCalls, messageBytes atomic.Int64
	secrets := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		secretCalls.Add(1)
		w.Secrets.ServeHTTP(reply, request)
	}))
	defer secrets.Close()
	app, err := w.NewApp(ctx, map[string]string{"HOLDFAST_SECRETMANAGER_ENDPOINT": secrets.URL + "/"}, nil)
	if err != nil {
		return dayUsage{}, err
	}
	defer app.Close()
	w.deploy(app, func(handle handler) handler {
		return func(ctx context.Context, e event.Event) error {
			messageBytes.Add(int64(max(len(e.Data()), smallestMessage)))
			return handle(ctx, e)
		}
	})
	var paths tally[string]
	w.SQL.SetFault(func(request *http.Request) *fakeapi.Fault { paths.add(request.URL.Path); return nil })
	before := w.Stats()
	err = w.Advance(ctx, day)
	for _, list := range []string{"databases", "users", "backupRuns"} {
		listed := count(paths.keys(), func(p string) bool { return path.Base(p) == list })
		err = errors.Join(err, want("instances whose "+list+" were listed", listed, len(w.fleet)))
	}
	return dayUsage{w.since(before), secretCalls.Load(), messageBytes.Load()}, err
}
