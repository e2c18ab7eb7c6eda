package reconcile_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/reconcile"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

var orders = resource.Ref{Kind: cloudsql.Instance, Project: "p", Name: "orders"}

// world is an engine with everything around it in memory: it is the service, the bus and the one receiver.
type world struct {
	*reconcile.Engine
	t     *testing.T
	store *memory
	now   time.Time
	queue []func() error

	// teams has the label of each instance that exists.
	teams      map[string]string
	operations []audit.Operation
	// apiErr fails every read, and sendErr every delivery.
	apiErr, sendErr error
	reads, writes   int
	// told has the type of each alert that the receiver took, after a minus if it was resolved.
	told []string
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, store: &memory{records: map[string]string{}}, now: time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC), teams: map[string]string{"orders": "a"}}
	w.Engine = &reconcile.Engine{
		Store: w.store, Bus: w, Services: cloud.Services{cloudsql.Instance: service{w}}, Secrets: service{w}, Receivers: []reconcile.Receiver{w},
		Projects: func(context.Context) ([]string, error) { return []string{"p"}, nil },
		Env:      facts.Env{Self: "holdfast", Writable: resource.Everywhere()}, Describe: describe,
		Now: func() time.Time { return w.now }, Random: func() string { return "random" }, Log: slog.New(slog.DiscardHandler),
	}
	return w
}

func describe(a alert.Alert) state.Content {
	content := state.Content{Type: a.Type, Severity: a.Severity, Ref: a.Ref, Actor: a.Actor, Summary: fmt.Sprintf("%T", a.Finding)}
	if deleted, ok := a.Finding.(alert.Deleted); ok {
		content.Deletion = &state.Deletion{Time: deleted.Operation.Time, Recovery: deleted.Recovery}
	}
	return content
}

// must checks that an event was acknowledged, and handles all that it published.
func (w *world) must(err error) {
	w.t.Helper()
	for ; err == nil && len(w.queue) > 0; w.queue = w.queue[1:] {
		err = w.queue[0]()
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) ticks(minutes int) {
	for range minutes {
		w.now = w.now.Truncate(time.Minute).Add(time.Minute)
		w.must(w.Run(w.t.Context(), reconcile.Task{}, w.now))
	}
}

func (w *world) document(id, text string) resource.Document {
	fields, err := resource.ReadObject(id, []byte(text))
	w.must(err)
	return resource.Decode(id, w.now, fields)
}

// edit stores a document, and fires its trigger.
func (w *world) edit(id, text string) {
	w.store.documents = append(slices.DeleteFunc(w.store.documents, func(doc resource.Document) bool { return doc.ID == id }), w.document(id, text))
	w.must(w.Desired(w.t.Context(), reconcile.DesiredChange{ID: id, Edit: state.Edit{At: w.now}}))
}

// operate returns an operation that has just succeeded.
func (w *world) operate(verb audit.Verb, name, principal string) audit.Operation {
	op := audit.Operation{ID: fmt.Sprint(len(w.operations)), Ref: orders, Verb: verb, Actor: audit.Actor{Principal: principal}, Outcome: audit.Succeeded}
	op.Name, op.Time, w.now = name, w.now.Add(time.Second), w.now.Add(2*time.Second)
	if w.operations = append(w.operations, op); verb == audit.Delete {
		delete(w.teams, name)
	}
	return op
}

func (w *world) PublishTasks(_ context.Context, tasks []reconcile.Task) error {
	for _, task := range tasks {
		w.queue = append(w.queue, func() error { return w.Run(w.t.Context(), task, w.now) })
	}
	return nil
}

func (w *world) PublishAlerts(_ context.Context, alerts []*state.Alert) error {
	for _, a := range alerts {
		key, revision := a.Key, a.Revision
		w.queue = append(w.queue, func() error { return w.Deliver(w.t.Context(), key, revision) })
	}
	return nil
}

func (*world) Name() string                     { return "pager" }
func (*world) Wants(content state.Content) bool { return content.Type != state.FirstSweep }

func (w *world) Send(_ context.Context, a state.Alert) error {
	if w.sendErr == nil {
		w.told = append(w.told, map[bool]string{true: "-"}[a.Resolved]+string(a.Type))
	}
	return w.sendErr
}

type service struct{ *world }

func instance(name, team string) cloud.Resource {
	settings := map[string]any{"userLabels": map[string]any{"team": team}}
	return cloud.Resource{Ref: resource.Ref{Kind: orders.Kind, Project: "p", Name: name}, Raw: map[string]any{"settings": settings}}
}

func (s service) List(context.Context, string) (listing cloud.Listing, _ error) {
	for _, name := range slices.Sorted(maps.Keys(s.teams)) {
		listing.Resources = append(listing.Resources, instance(name, s.teams[name]))
	}
	return listing, s.apiErr
}

func (s service) Get(_ context.Context, root resource.Ref) (cloud.Resource, error) {
	if s.reads++; s.teams[root.Name] == "" {
		return cloud.Resource{}, &cloud.Error{Fault: cloud.NotFound}
	}
	return instance(root.Name, s.teams[root.Name]), s.apiErr
}

func (s service) Operation(_ context.Context, _ resource.Ref, id string) (audit.Operation, error) {
	return s.operations[slices.IndexFunc(s.operations, func(op audit.Operation) bool { return op.ID == id })], s.apiErr
}

func (s service) Send(_ context.Context, write cloud.Write) (audit.Operation, error) {
	if s.writes++; write.Ref.IsRoot() {
		s.teams[write.Ref.Name] = "a"
	} else if write.Password == "" {
		s.t.Error("a user was written with no password")
	}
	return s.operate(audit.Update, write.Ref.Root().Name, "holdfast"), nil
}

func (s service) Operations(context.Context, resource.Ref) ([]audit.Operation, error) {
	return nil, s.apiErr
}
func (s service) Children(context.Context, cloud.Resource) ([]cloud.Resource, error) {
	return nil, s.apiErr
}
func (s service) Backups(context.Context, resource.Ref) ([]cloud.Backup, error) { return nil, s.apiErr }
func (s service) OptionRestarts(context.Context, cloud.Resource) (map[string]bool, error) {
	return nil, s.apiErr
}
func (service) RetainedBackups(context.Context, resource.Ref) (cloud.RetainedBackups, error) {
	return cloud.RetainedBackups{}, nil
}

func (service) Logs(context.Context, resource.Ref, time.Time) (cloud.Span, error) {
	return cloud.Span{}, nil
}

func (service) Deletions(context.Context, string, time.Time) (cloud.Deletions, error) {
	return cloud.Deletions{Complete: true}, nil
}
func (service) Version(_ context.Context, name string) (cloud.SecretVersion, error) {
	return cloud.SecretVersion{Name: name, Enabled: true}, nil
}
func (service) Access(context.Context, string) (string, error) { return "secret", nil }
