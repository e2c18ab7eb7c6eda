// Package fakesecrets is a local Secret Manager, serving the REST v1 calls that
// create secrets and add, read, disable and destroy their versions.
package fakesecrets

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	pb "cloud.google.com/go/secretmanager/apiv1/secretmanagerpb"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

// Server is the API, as an http.Handler. It is safe for concurrent use.
type Server struct {
	*http.ServeMux
	now func() time.Time

	mu      sync.Mutex
	secrets map[string]*secret // by name, which holds the project's number
}

// New returns a Server with no secrets.
func New(o fakeapi.Options) *Server {
	s := &Server{ServeMux: http.NewServeMux(), now: o.Now, secrets: map[string]*secret{}}
	const secrets = "/v1/projects/{project}/secrets"
	s.Handle("POST "+secrets, s.handle(s.createSecret))
	s.Handle(secrets+"/{secret}", s.handle(s.secretCall))
	s.Handle(secrets+"/{secret}/versions/{version}", s.handle(s.versionCall))
	s.Handle("/", s.handle(func(r *http.Request, _ []byte) (proto.Message, error) { return nil, fakeapi.Unserved(r) }))
	return s
}

func (s *Server) handle(answer func(r *http.Request, body []byte) (proto.Message, error)) fakeapi.Handler {
	return func(r *http.Request) (any, error) {
		body, err := fakeapi.ReadBody(r)
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		reply, err := answer(r, body)
		if err != nil {
			return nil, err
		}
		encoded, err := protojson.Marshal(reply)
		return json.RawMessage(encoded), err
	}
}

// Add adds a version, creating the secret if need be, and returns the version's name.
func (s *Server) Add(project, secret, value string) (version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := secretName(project, secret)
	if s.secrets[name] == nil {
		automatic := &pb.Replication_Automatic_{Automatic: &pb.Replication_Automatic{}}
		s.create(name, &pb.Secret{Replication: &pb.Replication{Replication: automatic}})
	}
	return s.secrets[name].add([]byte(value), s.now()).GetName()
}

// Disable disables a version. It panics if there is no such version to disable,
// since the caller would go on to test something other than it meant to.
func (s *Server) Disable(version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	parts := strings.Split(version, "/")
	if len(parts) != 6 {
		panic("fakesecrets: " + version + " is not of the form projects/P/secrets/S/versions/V")
	}
	v, err := s.version(parts[1], parts[3], parts[5])
	if err == nil {
		err = v.moveTo(disabled, s.now())
	}
	if err != nil {
		panic("fakesecrets: " + err.Error())
	}
}
