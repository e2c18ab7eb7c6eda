// Package fakegke is a local GKE API, v1 and v1beta1, with the service's awkward
// habits kept: it fills in defaults, drops zeros, takes one change a call, replaces
// whole what a call names, and logs an operation's end without saying whose it was.
//
// It is deterministic. Time comes from Options.Now, and nothing happens except
// during a call on the Server.
package fakegke

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// Options configure a Server.
type Options struct {
	// Now is the clock. It is required.
	Now func() time.Time
	// Emit, if set, receives each audit entry as JSON. It may call the Server.
	Emit func(entry []byte)
}

// Server is the API, as an http.Handler. It is safe for concurrent use.
type Server struct {
	engine *fakeapi.Engine
	mux    *http.ServeMux

	// The engine's lock guards the rest.
	clusters     map[string]map[Name]*cluster // by project
	operations   map[string][]*operation      // by project, oldest first
	journal      []Write
	serial       int // source of unique ids
	missingZones []string
}

// New returns a Server in which every project exists and is empty.
func New(o Options) *Server {
	s := &Server{
		engine: fakeapi.NewEngine(o.Now, o.Emit), mux: http.NewServeMux(),
		clusters: map[string]map[Name]*cluster{}, operations: map[string][]*operation{},
	}
	for _, version := range []string{v1, v1beta1} {
		for _, path := range []string{onClusters, onCluster, onPools, onPool, onOperations, onOperation} {
			for _, scope := range []string{"locations", "zones"} {
				s.mux.Handle("/"+version+"/projects/{project}/"+scope+"/{location}"+path, s.handler(version, path))
			}
		}
	}
	s.mux.Handle("/", s.handler(v1, ""))
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Next returns when an operation next ends.
func (s *Server) Next() (time.Time, bool) { return s.engine.Next() }

// Step runs all that is due. A request does the same before it is answered.
func (s *Server) Step() { s.engine.AtNow(func() {}) }

// call is one request on its way through the server, or one of Google's own actions.
type call struct {
	fakeapi.Received
	route     route
	version   string // of the API
	userAgent string
	target    Name
	id        string // of the operation asked for
	byGoogle  bool
	internal  bool // logged as a method of GKE's internal service

	editedPool string // which the target lacks when a cluster's update is aimed at a pool
	started    *operation
}

func (s *Server) handler(version, path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{version: version, userAgent: r.UserAgent(), id: r.PathValue("operation")}
		c.target = Name{r.PathValue("project"), r.PathValue("location"), r.PathValue("cluster"), r.PathValue("pool")}
		last := &c.target.Cluster
		if path == onPool {
			last = &c.target.Pool
		}
		pattern := r.Method + " " + path
		if name, verb, custom := strings.Cut(*last, ":"); custom {
			*last, pattern = name, pattern+":"+verb
		}
		c.route = routes[pattern]
		s.engine.Serve(w, r, c.route.schemas[version], func(received fakeapi.Received) ([]byte, error) {
			c.Received = received
			return s.serve(c, r)
		})
	}
}

// serve answers a request, and records a write whether or not it is refused.
func (s *Server) serve(c *call, r *http.Request) ([]byte, error) {
	c.target.Cluster = cmp.Or(c.target.Cluster, tree.Text(c.Body, "cluster.name"))
	c.target.Pool = cmp.Or(c.target.Pool, tree.Text(c.Body, "nodePool.name"))
	var before json.RawMessage
	if r.Method != http.MethodGet {
		before = s.read(c.target)
	}
	var reply any
	err := c.Refusal
	switch {
	case err != nil:
	case c.route.serve == nil:
		// Not a 404, which a client could take for a missing resource.
		err = fakeapi.Statusf(http.StatusNotImplemented, "UNIMPLEMENTED", "The sandbox does not serve %s %s.", r.Method, r.URL.Path)
	case slices.Contains(s.missingZones, c.target.Location):
		err = refuse(http.StatusServiceUnavailable, "The service is currently unavailable in %s.", c.target.Location)
	default:
		reply, err = c.route.serve(s, c)
	}
	if r.Method != http.MethodGet {
		s.record(c, r.Method, before, err)
	}
	if err != nil {
		return nil, err
	}
	return fakeapi.Marshal(reply), nil
}

func (s *Server) newID() string {
	s.serial++
	return fakeapi.UUID(s.serial)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
