// Package fakegke is a local GKE API, v1 and v1beta1, which keeps the service's
// quirks: it fills in defaults, drops zeros, takes one change a call, replaces
// whole what a call names, and logs an operation's end without its principal.
//
// It is deterministic. Time comes from Options.Now, and nothing happens except
// during a call on the Server.
package fakegke

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// Server is the API, as an http.Handler. It is safe for concurrent use.
type Server struct {
	*fakeapi.Engine

	// The engine's lock guards the rest.
	clusters     map[string]map[Name]*cluster // by project
	operations   map[string][]*operation      // by project, oldest first
	missingZones []string
	usersRanges  []secondaryRange
}

// New returns a Server in which every project exists and is empty.
func New(o fakeapi.Options) *Server {
	s := &Server{
		Engine:   fakeapi.NewEngine(o),
		clusters: map[string]map[Name]*cluster{}, operations: map[string][]*operation{},
	}
	for _, version := range []string{v1, v1beta1} {
		for _, path := range []string{onClusters, onCluster, onPools, onPool, onOperations, onOperation} {
			for _, scope := range []string{"locations", "zones"} {
				s.Handle("/"+version+"/projects/{project}/"+scope+"/{location}"+path, s.handler(version, path))
			}
		}
	}
	s.Handle("GET "+onGroups, fakeapi.Handler(s.readGroups))
	s.Handle("GET "+onGroups+"/{group}", fakeapi.Handler(s.readGroups))
	s.Handle("/", s.handler(v1, ""))
	s.OnDependencyChange(s.followKeys)
	return s
}

// call is one request on its way through the server, or one of Google's own actions.
type call struct {
	fakeapi.Received
	route    route
	version  string // of the API
	target   Name
	byGoogle bool
	internal bool // logged as a method of GKE's internal service

	editedPool string // set for a cluster's update that changes a pool, since target then names no pool
	started    *operation
}

func (s *Server) handler(version, path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{version: version}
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
		s.Serve(w, r, c.route.schemas[version], func(received fakeapi.Received) (any, error) {
			c.Received = received
			return s.serve(c)
		})
	}
}

// serve answers a request, and records a write whether or not it is refused.
func (s *Server) serve(c *call) (reply any, err error) {
	c.target.Cluster = cmp.Or(c.target.Cluster, tree.Text(c.Sent, "cluster.name"))
	c.target.Pool = cmp.Or(c.target.Pool, tree.Text(c.Sent, "nodePool.name"))
	err = cmp.Or(c.Refusal, s.refusal(c.target.Project))
	switch {
	case err != nil:
	case c.route.serve == nil:
		err = fakeapi.Unserved(c.Request)
	case slices.Contains(s.missingZones, c.target.Location):
		err = fakeapi.Errorf(http.StatusServiceUnavailable, "backendError", "UNAVAILABLE", "The service is currently unavailable in %s.", c.target.Location)
	default:
		reply, err = c.route.serve(s, c)
	}
	if c.Method != http.MethodGet {
		s.record(c, err)
	}
	return reply, err
}
