package fakesql

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// dump is an exported database in a bucket.
type dump struct {
	instance string
	engine   engine
}

// SetBucketsDenied has every bucket refuse these service accounts. By default, each may use any bucket.
func (s *Server) SetBucketsDenied(denied func(account string) bool) {
	s.Locked(func() { s.bucketsDenied = denied })
}

// Imported returns the instance from whose export a database was last imported, or "".
func (s *Server) Imported(project, name, database string) (from string) {
	s.Locked(func() { from = s.imports[project+"/"+name+"/"+database] })
	return from
}

func (s *Server) checkTransfer(in *instance, context object) error {
	wanted := "SQL"
	if in.engine() == sqlServer {
		wanted = "BAK"
	}
	switch {
	case !strings.HasPrefix(tree.Text(context, "uri"), "gs://") || strings.Count(tree.Text(context, "uri"), "/") < 3:
		return invalid("The URI must name a file in Cloud Storage.")
	case tree.Text(context, "fileType") != wanted:
		return invalid("The sandbox moves a whole database of %s only as %s.", in.version, wanted)
	case s.bucketsDenied != nil && s.bucketsDenied(tree.Text(tree.Parse(in.doc), "serviceAccountEmailAddress")):
		return fakeapi.Reasonf(http.StatusForbidden, "notAuthorized", "The service account does not have the required permissions for the bucket.")
	}
	return nil
}

func (s *Server) exportDatabase(c *call, in *instance) (any, error) {
	context := tree.Child(c.Sent, "exportContext")
	if err := s.checkTransfer(in, context); err != nil {
		return nil, err
	}
	names := tree.List(context, "databases")
	if len(names) != 1 || in.databases[fmt.Sprint(names[0])] == nil {
		return nil, invalid("The export must name one database that exists.")
	}
	file := tree.Text(context, "uri")
	if _, exists := s.dumps[file]; exists {
		// Google accepts the request, and the operation then fails.
		c.Fault.FailOperation = true
	}
	return s.start(c, in, work{kind: "EXPORT", takes: transferTakes, file: file, done: func() {
		s.dumps[file] = dump{in.name, in.engine()}
	}})
}

// importDatabase needs the database to exist for SQL, and to be absent for a SQL Server backup.
func (s *Server) importDatabase(c *call, in *instance) (any, error) {
	context := tree.Child(c.Sent, "importContext")
	if err := s.checkTransfer(in, context); err != nil {
		return nil, err
	}
	name := tree.Text(context, "database")
	file, exported := s.dumps[tree.Text(context, "uri")]
	switch exists := in.databases[name] != nil; {
	case !exported || file.engine != in.engine():
		return nil, invalid("The file does not exist, or is not an export of this engine.")
	case in.engine() == sqlServer && exists:
		return nil, invalid("The database %s already exists.", name)
	case in.engine() != sqlServer && !exists:
		return nil, invalid("The database %s does not exist.", name)
	}
	return s.start(c, in, work{kind: "IMPORT", database: name, file: tree.Text(context, "uri"), takes: transferTakes, done: func() {
		if file.engine == sqlServer {
			in.databases[name] = in.database(name, "", "")
		}
		s.imports[in.project.id+"/"+in.name+"/"+name] = file.instance
	}})
}
