package gkeclient

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakegke"
	"github.com/holdfast/holdfast/internal/service/gke"
)

const zone = "europe-west1-b"

var (
	shop = resource.Ref{Kind: gke.Cluster, Project: "acme", Location: zone, Name: "shop"}
	web  = resource.Ref{Kind: gke.NodePool, Project: "acme", Location: zone, Cluster: "shop", Name: "web"}
)

// world is a Service and a local GKE that holds the cluster shop, with the pool web.
type world struct {
	*Service
	t        *testing.T
	fake     *fakegke.Server
	url      string
	now      time.Time
	requests atomic.Int32

	mu     sync.Mutex
	logged map[string]audit.Operation
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, now: time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC), logged: map[string]audit.Operation{}}
	w.fake = fakegke.New(fakeapi.Options{Now: func() time.Time { return w.now }, Emit: w.log})
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		w.requests.Add(1)
		w.fake.ServeHTTP(reply, r)
	}))
	t.Cleanup(server.Close)
	w.url = server.URL
	w.Service = must(New(t.Context(), gcp.Endpoint{URL: w.url, Identity: "holdfast@acme.iam.gserviceaccount.com"}, false))
	w.check(w.fake.SeedCluster("acme", zone, object(`{"name":"shop","resourceLabels":{"owner":"theirs"},"nodePools":[{"name":"web","initialNodeCount":1}]}`)))
	return w
}

func (w *world) log(entry []byte) {
	op := must(audit.Parse(entry))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logged[op.ID] = w.logged[op.ID].Merge(op)
}

func (w *world) finish() {
	for next, due := w.fake.Next(); due; next, due = w.fake.Next() {
		w.now = next
		w.fake.Step()
	}
}

func (w *world) read(ref resource.Ref) cloud.Resource {
	live := must(w.Get(w.t.Context(), ref.Root()))
	for _, pool := range must(w.Children(w.t.Context(), live)) {
		if pool.Ref == ref {
			return pool
		}
	}
	return live
}

func (w *world) input(ref resource.Ref, spec string) diff.Input {
	return diff.Input{Target: ref.DiffTarget(), Spec: object(spec), Live: w.read(ref).Raw}
}

// plan returns the first write that the spec calls for.
func (w *world) plan(ref resource.Ref, spec string) cloud.Write {
	in := w.input(ref, spec)
	return cloud.Write{Ref: ref, Call: diff.Calls(in, diff.Compare(in).Changes)[0]}
}

func (w *world) fail(fault fakeapi.Fault) {
	w.fake.SetFault(func(*http.Request) *fakeapi.Fault { return &fault })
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

func name(ref resource.Ref) fakegke.Name {
	n := fakegke.Name{Project: ref.Project, Location: ref.Location, Cluster: ref.Root().Name}
	if !ref.IsRoot() {
		n.Pool = ref.Name
	}
	return n
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func object(text string) (decoded map[string]any) {
	err := json.NewDecoder(strings.NewReader(text)).Decode(&decoded)
	return must(decoded, err)
}
