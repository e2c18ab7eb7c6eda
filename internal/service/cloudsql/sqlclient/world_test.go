package sqlclient

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakesql"
	"github.com/holdfast/holdfast/internal/service/cloudsql"
)

const self = "holdfast@example.com"

var orders = resource.Ref{Kind: cloudsql.Instance, Project: "acme", Name: "orders"}

// world is a Service and a local Cloud SQL that holds orders, a MySQL instance.
type world struct {
	*Service
	t    *testing.T
	fake *fakesql.Server
	url  string

	mu        sync.Mutex
	now       time.Time
	lastWrite string
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, now: time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)}
	w.fake = fakesql.New(fakeapi.Options{Now: func() time.Time { return w.now }})
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.url = server.URL
	w.Service = must(New(t.Context(), gcp.Endpoint{URL: w.url, Identity: self}, false))
	w.check(w.fake.SeedInstance("acme", object(`{"name":"orders","region":"europe-west1","databaseVersion":"MYSQL_8_0","settings":{
		"tier":"db-g1-small","userLabels":{"team":"a"},"backupConfiguration":{"enabled":true,"startTime":"13:00"}}}`)))
	return w
}

func (w *world) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		body := must(io.ReadAll(r.Body))
		r.Body = io.NopCloser(bytes.NewReader(body))
		query := r.URL.Query()
		query.Del("alt")
		query.Del("prettyPrint")
		w.mu.Lock()
		w.lastWrite = r.Method + " " + strings.TrimPrefix(r.URL.Path, "/v1/projects/acme/") + "?" + query.Encode() + " " + strings.TrimSpace(string(body))
		w.mu.Unlock()
	}
	w.fake.ServeHTTP(reply, r)
}

func (w *world) written() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.lastWrite
}

func (w *world) advance(by time.Duration) {
	until := w.now.Add(by)
	for next, due := w.fake.Next(); due && !next.After(until); next, due = w.fake.Next() {
		w.now = next
		w.fake.Step()
	}
	w.now = until
}

// fail makes the requests whose path has the suffix go wrong.
func (w *world) fail(suffix string, fault fakeapi.Fault) {
	w.fake.SetFault(func(r *http.Request) *fakeapi.Fault {
		if strings.HasSuffix(r.URL.Path, suffix) {
			return &fault
		}
		return nil
	})
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) wantFault(err error, want cloud.Fault) {
	w.t.Helper()
	if got := cloud.FaultOf(err); got != want {
		w.t.Errorf("got %q, want %q: %v", got, want, err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func object(text string) (decoded map[string]any) {
	err := json.Unmarshal([]byte(text), &decoded)
	return must(decoded, err)
}

func child(kind resource.Kind, name, host string) resource.Ref {
	return resource.Ref{Kind: kind, Project: "acme", Instance: "orders", Name: name, Host: host}
}
