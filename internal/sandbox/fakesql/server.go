// Package fakesql is a local Cloud SQL Admin API, v1 and v1beta4, which keeps
// the service's quirks: it fills in defaults, rewrites and drops
// values, runs one operation at a time and logs a write that changes nothing.
//
// It is deterministic. Time comes from Options.Now, and nothing happens except
// during a call on the Server.
package fakesql

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// Server is the API, as an http.Handler. It is safe for concurrent use.
type Server struct {
	*fakeapi.Engine

	// The engine's lock guards the rest.
	projects map[string]*project
	backupID int64
	// dumps are by their URI, and imports has where each database was imported from.
	dumps         map[string]dump
	imports       map[string]string
	bucketsDenied func(account string) bool

	rewrites           object
	unreachable        []string
	backupsFail        bool
	finalBackupLag     time.Duration
	patchChecksVersion bool
	overridesIgnored   bool
}

// New returns a Server in which every project exists and is empty.
func New(o fakeapi.Options) *Server {
	s := &Server{Engine: fakeapi.NewEngine(o), projects: map[string]*project{}, dumps: map[string]dump{}, imports: map[string]string{}}
	for _, rt := range routes {
		method, path, _ := strings.Cut(rt.pattern, " ")
		s.Handle(method+" /v1"+path, s.handler(rt, "v1"))
		s.Handle(method+" /sql/v1beta4"+path, s.handler(rt, "v1beta4"))
	}
	s.Handle("/", s.handler(route{serve: (*Server).unknownCall}, "v1"))
	s.OnDependencyChange(s.followDependencies)
	return s
}

// call is one request on its way through the server.
type call struct {
	fakeapi.Received
	route   route
	version string // of the API

	project   *project
	instance  string // the target's name
	region    string // once the instance is known
	operation *operation
}

func (c *call) target() string {
	return strings.TrimPrefix(strings.TrimPrefix(c.URL.Path, "/v1/"), "/sql/v1beta4/")
}

func (s *Server) handler(rt route, version string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.Serve(w, r, rt.schema, func(got fakeapi.Received) (any, error) {
			return s.serve(&call{Received: got, route: rt, version: version})
		})
	}
}

// serve answers a call, and records a write whether or not it is refused.
func (s *Server) serve(c *call) (reply any, err error) {
	c.project, c.instance = s.project(c.PathValue("project")), c.PathValue("instance")
	if c.route.creates() {
		c.instance = tree.Text(c.Sent, "name")
	}
	if in := c.project.instances[c.instance]; in != nil {
		c.region = in.region
	}
	err = cmp.Or(c.Refusal, s.Dependencies.Refusal(c.project.id, "sqladmin.googleapis.com"))
	if err == nil {
		reply, err = c.route.serve(s, c)
	}
	if c.Method != http.MethodGet {
		s.record(c, err)
	}
	return reply, err
}
