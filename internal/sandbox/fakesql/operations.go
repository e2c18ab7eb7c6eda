package fakesql

import (
	"net/http"
	"time"

	sqladmin "google.golang.org/api/sqladmin/v1"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
)

const (
	createTakes   = 3 * time.Minute
	restoreTakes  = 3 * time.Minute
	deleteTakes   = 90 * time.Second
	updateTakes   = 30 * time.Second
	backupTakes   = time.Minute
	transferTakes = time.Minute
)

type operation struct {
	serial             int
	name, kind, user   string
	project, instance  string
	database           string // set when the target's link names it
	backupID           int64
	file               string
	inserted, finished time.Time
	failed             bool
}

// work is what an operation does.
type work struct {
	kind     string
	takes    time.Duration // zero if the operation is done by the time of the reply
	database string
	backupID int64
	file     string // the file of an import or export
	intent   string // for the last audit entry
	done     func()
	failed   func() // optional
}

// begin records a new operation, which keeps the instance busy.
func (s *Server) begin(in *instance, w work) *operation {
	p, serial := in.project, s.Serial()
	op := &operation{
		serial: serial, name: fakeapi.UUID(serial), kind: w.kind, project: p.id, instance: in.name,
		database: w.database, backupID: w.backupID, file: w.file, inserted: s.Now(),
	}
	p.operations = append(p.operations, op)
	p.byName[op.name] = op
	p.byInstanceID[in.name] = append(p.byInstanceID[in.name], op)
	in.running = op
	return op
}

// start runs the operation that a call asked for, and returns the call's reply.
func (s *Server) start(c *call, in *instance, w work) (any, error) {
	op := s.begin(in, w)
	op.user, c.operation = c.Caller.Principal, op
	entry := s.entry(c)
	s.logFirst(entry, c)
	finish := func() {
		in.running, op.finished, op.failed = nil, s.Now(), c.Fault.FailOperation
		if !op.failed {
			w.done()
		} else if w.failed != nil {
			w.failed()
		}
		in.addRecoveryPoint(s.Now())
		s.logLast(entry, op, w.intent)
	}
	switch {
	case c.Fault.HangOperation:
	case w.takes == 0, c.Fault.InstantOperation:
		finish()
		return op.show(c.version), nil
	default:
		s.Schedule(s.Now().Add(w.takes), finish)
	}
	return op.showPending(c.version), nil
}

func (op *operation) showPending(version string) *sqladmin.Operation {
	target := instancePath(op.project, op.instance)
	if op.database != "" && op.file == "" {
		target += "/databases/" + op.database
	}
	shown := &sqladmin.Operation{
		Kind: "sql#operation", Name: op.name, OperationType: op.kind, Status: "PENDING", User: op.user,
		InsertTime: fakeapi.Timestamp(op.inserted),
		TargetId:   op.instance, TargetProject: op.project, TargetLink: link(version, target),
		SelfLink: link(version, "projects/"+op.project+"/operations/"+op.name),
	}
	if op.backupID != 0 {
		shown.BackupContext = &sqladmin.BackupContext{Kind: "sql#backupContext", BackupId: op.backupID}
	}
	switch op.kind {
	case "IMPORT":
		shown.ImportContext = &sqladmin.ImportContext{Kind: "sql#importContext", Uri: op.file, Database: op.database}
	case "EXPORT":
		shown.ExportContext = &sqladmin.ExportContext{Kind: "sql#exportContext", Uri: op.file}
	}
	return shown
}

func (op *operation) show(version string) *sqladmin.Operation {
	shown := op.showPending(version)
	shown.Status, shown.StartTime = "RUNNING", shown.InsertTime
	if !op.finished.IsZero() {
		shown.Status, shown.EndTime = "DONE", fakeapi.Timestamp(op.finished)
	}
	if op.failed {
		shown.Error = &sqladmin.OperationErrors{Kind: "sql#operationErrors", Errors: []*sqladmin.OperationError{internalError()}}
	}
	return shown
}

func internalError() *sqladmin.OperationError {
	return &sqladmin.OperationError{Kind: "sql#operationError", Code: "INTERNAL_ERROR", Message: "An internal error occurred."}
}

func (*Server) getOperation(c *call) (any, error) {
	op := c.project.byName[c.PathValue("operation")]
	if op == nil {
		return nil, fakeapi.Reasonf(http.StatusNotFound, "operationDoesNotExist", "The Cloud SQL instance operation does not exist.")
	}
	return op.show(c.version), nil
}

func (*Server) listOperations(c *call) (any, error) {
	operations := c.project.operations
	if name := c.Query("instance"); name != "" {
		operations = c.project.byInstanceID[name]
	}
	page, next, err := newestFirst(c, "maxResults", operations,
		func(op *operation) int64 { return int64(op.serial) },
		func(op *operation) *sqladmin.Operation { return op.show(c.version) })
	return listing("sql#operationsList", page, next), err
}
