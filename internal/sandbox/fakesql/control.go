package fakesql

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// SetFault sets the function that chooses each request's fault, or nil for none.
// It may read the request's body and call the Server.
func (s *Server) SetFault(choose func(*http.Request) *fakeapi.Fault) {
	s.engine.SetFault(choose)
}

// SetRewrites sets, by dotted path, JSON values that are stored in place of
// whatever a request writes there. A nil value drops the field.
func (s *Server) SetRewrites(rewrites map[string]any) {
	rewrites = tree.Clone(rewrites)
	s.engine.Locked(func() { s.rewrites = rewrites })
}

func (s *Server) rewrite(doc, sent object) {
	rewrites := tree.Clone(s.rewrites)
	for _, path := range sortedKeys(rewrites) {
		if tree.Names(sent, path) {
			tree.Set(doc, path, rewrites[path])
		}
	}
}

// SetUnreachable sets the regions whose instances answer 503, and are left out
// of lists with a warning.
func (s *Server) SetUnreachable(regions ...string) {
	s.engine.Locked(func() { s.unreachable = slices.Clone(regions) })
}

// SetBackupsFail makes the daily and on-demand backups that start from now on fail.
func (s *Server) SetBackupsFail(fail bool) { s.engine.Locked(func() { s.backupsFail = fail }) }

// SetPatchChecksVersion makes a PATCH that carries a stale settingsVersion fail
// with 412. Whether the service does so is not known; by default this does not.
func (s *Server) SetPatchChecksVersion(check bool) {
	s.engine.Locked(func() { s.patchChecksVersion = check })
}

// SetState sets an instance's state, with no operation or audit entry.
func (s *Server) SetState(project, name, state string) error {
	states := []string{runnable, "SUSPENDED", pendingCreate, pendingDelete, "MAINTENANCE", failed, "REPAIRING"}
	if !slices.Contains(states, state) {
		return fmt.Errorf("state %q is not one of %v", state, states)
	}
	return s.withInstance(project, name, func(in *instance) error {
		s.setState(in, state)
		return nil
	})
}

// SeedInstance adds a ready instance, with no operation, audit entry or rewrite.
// The body is anything that encodes to a valid insert request, such as a map,
// a json.RawMessage or the client's struct.
func (s *Server) SeedInstance(project string, body any) error {
	sent, err := fakeapi.DecodeSeed(body, instanceSchema)
	if err != nil {
		return err
	}
	s.engine.AtNow(func() {
		var in *instance
		var doc object
		if in, doc, err = s.newInstance(s.project(project), sent); err == nil {
			doc["state"] = runnable
			s.add(in, doc)
		}
	})
	return err
}

// SeedDatabase adds a database in the manner of SeedInstance.
func (s *Server) SeedDatabase(project, name string, body any) error {
	sent, err := fakeapi.DecodeSeed(body, databaseSchema)
	if err != nil {
		return err
	}
	return s.withInstance(project, name, func(in *instance) error {
		database, err := in.newDatabase(sent)
		if err == nil {
			in.databases[tree.Text(database, "name")] = database
		}
		return err
	})
}

// SeedUser adds a user in the manner of SeedInstance.
func (s *Server) SeedUser(project, name string, body any) error {
	sent, err := fakeapi.DecodeSeed(body, userSchema)
	if err != nil {
		return err
	}
	return s.withInstance(project, name, func(in *instance) error {
		key, u, err := in.newUser(sent, s.engine.Now())
		if err == nil {
			in.users[key] = u
		}
		return err
	})
}

func (s *Server) withInstance(project, name string, f func(*instance) error) (err error) {
	s.engine.AtNow(func() {
		if in := s.project(project).instances[name]; in != nil {
			err = f(in)
		} else {
			err = fmt.Errorf("%s:%s: %w", project, name, errNoInstance)
		}
	})
	return err
}
