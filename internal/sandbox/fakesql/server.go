// Package fakesql is a local Cloud SQL Admin API, v1 and v1beta4, with the
// service's awkward habits kept: it fills in defaults, rewrites and drops
// values, runs one operation at a time and logs a write that changes nothing.
//
// It is deterministic. Time comes from Options.Now, and nothing happens except
// during a call on the Server.
package fakesql

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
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
	options Options
	mux     *http.ServeMux
	calls   fakeapi.Counter

	mu        sync.Mutex
	now       time.Time // of the request or event in hand
	timetable fakeapi.Timetable
	projects  map[string]*project
	journal   []Write
	unsent    []fakeapi.Entry
	serial    int // source of unique ids
	backupID  int64

	fault              func(*http.Request) *fakeapi.Fault
	rewrites           object
	unreachable        []string
	backupsFail        bool
	patchChecksVersion bool
}

// New returns a Server in which every project exists and is empty.
func New(o Options) *Server {
	s := &Server{options: o, mux: http.NewServeMux(), projects: map[string]*project{}}
	for _, rt := range routes {
		method, path, _ := strings.Cut(rt.pattern, " ")
		s.mux.Handle(method+" /v1"+path, s.handler(rt, "v1"))
		s.mux.Handle(method+" /sql/v1beta4"+path, s.handler(rt, "v1beta4"))
	}
	s.mux.Handle("/", s.handler(route{serve: (*Server).unknownCall}, "v1"))
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Next returns when an operation next ends or a backup is next due.
func (s *Server) Next() (time.Time, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.timetable.Next()
}

// Step runs all that is due. A request does the same before it is answered.
func (s *Server) Step() { s.atNow(func() {}) }

// atNow brings the server up to the present, runs f under the lock, and then
// emits the audit entries that resulted.
func (s *Server) atNow(f func()) {
	for _, entry := range s.advance(s.options.Now(), f) {
		s.options.Emit(entry.JSON())
	}
}

func (s *Server) advance(now time.Time, f func()) (entries []fakeapi.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := s.timetable.Take(now); e != nil; e = s.timetable.Take(now) {
		s.now = e.At.UTC()
		e.Run()
	}
	// Concurrent callers can take the lock in another order than they read the clock.
	if now.After(s.now) {
		s.now = now.UTC()
	}
	f()
	entries, s.unsent = s.unsent, nil
	return entries
}

// call is one request on its way through the server.
type call struct {
	*http.Request
	route   route
	version string // of the API
	caller  fakeapi.Caller
	fault   fakeapi.Fault
	body    object

	at        time.Time
	project   *project
	instance  string          // the name aimed at
	region    string          // once the instance is known
	before    json.RawMessage // the target, as the request found it
	operation *operation
}

func (c *call) query(name string) string { return c.URL.Query().Get(name) }

func (s *Server) handler(rt route, version string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, route: rt, version: version, caller: fakeapi.CallerOf(r), instance: r.PathValue("instance")}
		s.calls.Count(c.caller.Principal, r.Method)
		body, err := fakeapi.ReadBody(r)
		if err == nil && rt.schema != nil {
			c.body, err = fakeapi.Decode(body, rt.schema)
		}
		c.fault = s.faultFor(r, body)
		if refusal := c.fault.Refusal(); refusal != nil {
			err = refusal
		}
		var reply []byte
		s.atNow(func() { reply, err = s.serve(c, err) })
		switch {
		case c.fault.LoseReply:
			c.fault.Drop(w)
		case err != nil:
			fakeapi.WriteError(w, err)
		default:
			fakeapi.WriteJSON(w, http.StatusOK, reply)
		}
	}
}

func (s *Server) faultFor(r *http.Request, body []byte) fakeapi.Fault {
	s.mu.Lock()
	choose := s.fault
	s.mu.Unlock()
	if choose == nil {
		return fakeapi.Fault{}
	}
	view := *r
	view.Body = io.NopCloser(bytes.NewReader(body))
	if fault := choose(&view); fault != nil {
		return *fault
	}
	return fakeapi.Fault{}
}

// serve answers a call, unless err has already refused it, and records a write either way.
func (s *Server) serve(c *call, err error) ([]byte, error) {
	c.at, c.project = s.now, s.project(c.PathValue("project"))
	if c.route.creates() {
		c.instance = text(c.body, "name")
	}
	if in := c.project.instances[c.instance]; in != nil {
		c.region = in.region
		if strings.HasPrefix(c.route.method, "instances.") {
			c.before = in.doc
		}
	}
	var reply any
	if err == nil {
		reply, err = c.route.serve(s, c)
	}
	if c.Method != http.MethodGet {
		s.record(c, err)
	}
	if err != nil {
		return nil, err
	}
	return fakeapi.Marshal(reply), nil
}
