// Package fakesql is a local Cloud SQL Admin API.
package fakesql

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

type Options struct {
	Now  func() time.Time
	Emit func(entry []byte)
}
type Server struct{}
type Write struct {
	Time                                                          time.Time
	Principal, Method, Call, Target, Project, Instance, Operation string
	Body, Before                                                  json.RawMessage
	Status                                                        int
}

func New(Options) *Server { return &Server{} }
func (*Server) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusNotImplemented)
}
func (*Server) Next() (time.Time, bool)                               { return time.Time{}, false }
func (*Server) Step()                                                 {}
func (*Server) SetRewrites(map[string]any)                            {}
func (*Server) Calls(principal string) (reads, writes int)            { return 0, 0 }
func (*Server) Projects() []string                                    { return nil }
func (*Server) Operations(project string) []*sqladmin.Operation       { return nil }
func (*Server) Journal() []Write                                      { return nil }
func (*Server) Instance(project, name string) (json.RawMessage, bool) { return nil, false }
func (*Server) Password(project, instance, user, host string) string  { return "" }
func (*Server) SeedInstance(project string, body any) error           { return errors.ErrUnsupported }
func (*Server) SeedDatabase(project, instance string, body any) error { return errors.ErrUnsupported }
func (*Server) SeedUser(project, instance string, body any) error     { return errors.ErrUnsupported }
func (*Server) SetFault(func(*http.Request) *fakeapi.Fault)           {}
func (*Server) SetUnreachable(regions ...string)                      {}
func (*Server) SetBackupsFail(bool)                                   {}
func (*Server) SetPatchChecksVersion(bool)                            {}
func (*Server) SetState(project, instance, state string) error        { return errors.ErrUnsupported }
