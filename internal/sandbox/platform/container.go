package platform

import (
	"net/http"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// noClusters is the GKE API of a cloud that has none.
type noClusters struct {
	fakeapi.Counter
	mux *http.ServeMux
}

func newNoClusters() *noClusters {
	mux := http.NewServeMux()
	mux.Handle("GET /v1/projects/{project}/locations/{location}/clusters", jsonCall(func(*http.Request) (any, error) { return struct{}{}, nil }))
	mux.Handle("/", jsonCall(notFound))
	return &noClusters{mux: mux}
}

func (n *noClusters) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.Count(fakeapi.CallerOf(r).Principal, r.Method)
	n.mux.ServeHTTP(w, r)
}

func (*noClusters) Next() (time.Time, bool) { return time.Time{}, false }
func (*noClusters) Step()                   {}
func (*noClusters) Projects() []string      { return nil }
