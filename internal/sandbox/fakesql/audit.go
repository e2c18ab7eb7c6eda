package fakesql

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/sandbox/fakeapi"
	"github.com/holdfast/holdfast/internal/sandbox/fakeapi/tree"
)

// failureCode is what the service logs, with no message, for an operation that
// failed. It is outside gRPC's range.
const failureCode = 292

func (s *Server) log(e fakeapi.Entry) {
	// The serial number is always taken, so that ids do not depend on whether Emit is set.
	e.InsertID = "sql" + strconv.FormatInt(int64(s.Serial()), 36)
	s.Log(e)
}

func newEntry(log, method, project, instance, region string) fakeapi.Entry {
	id := ""
	if instance != "" {
		id = project + ":" + instance
	}
	return fakeapi.Entry{
		Project: project, Log: log,
		Service: "cloudsql.googleapis.com", Method: "cloudsql." + method,
		ResourceName: instancePath(project, instance),
		ResourceType: "cloudsql_database",
		Labels:       map[string]string{"project_id": project, "database_id": id, "region": region},
	}
}

// entry returns the fields that all of a call's audit entries share. Cloud SQL logs no user agent.
func (s *Server) entry(c *call) fakeapi.Entry {
	e := newEntry(fakeapi.ActivityLog, c.route.method, c.project.id, c.instance, c.region)
	e.Caller, e.RequestTime = c.Caller, s.Now()
	target, permissionType := e.ResourceName, "ADMIN_WRITE"
	switch collection, _, _ := strings.Cut(c.route.method, "."); {
	case c.route.creates():
		e.ResourceName = "projects/" + c.project.id
	case collection == "databases", collection == "users", c.route.method == "instances.import":
		e.Log, permissionType = fakeapi.DataAccessLog, "DATA_WRITE"
	case c.route.method == "instances.export":
		e.Log, permissionType = fakeapi.DataAccessLog, "DATA_READ"
	case collection == "backups":
		e.ResourceName = c.target()
		target = e.ResourceName
	}
	e.Authorization = object{
		"resource": e.ResourceName, "permission": e.Method, "permissionType": permissionType, "granted": true,
		"resourceAttributes": object{"service": "sqladmin.googleapis.com", "name": target, "type": "sqladmin.googleapis.com/Instance"},
	}
	return e
}

func (c *call) protoType(message string) string {
	return "type.googleapis.com/google.cloud.sql." + c.version + "." + message
}

func (c *call) loggedRequest() object {
	request := object{"@type": c.protoType(c.route.message)}
	if c.PathValue("backup") != "" {
		request["name"] = c.target()
		return request
	}
	for _, parameter := range []string{"project", "instance", "database", "id", "name", "host"} {
		if value := cmp.Or(c.PathValue(parameter), c.Query(parameter)); value != "" {
			request[parameter] = value
		}
	}
	if c.Sent != nil {
		request["body"] = tree.Clone(withoutSecrets(c.Sent))
	}
	return request
}

func (s *Server) logFirst(e fakeapi.Entry, c *call) {
	e.Operation, e.First = c.operation.name, true
	e.Request = c.loggedRequest()
	e.Response = tree.Parse(fakeapi.Marshal(c.operation.showPending(c.version)))
	e.Response["@type"] = c.protoType("Operation")
	s.log(e)
}

// logLast logs no request, and so names no database or user.
func (s *Server) logLast(e fakeapi.Entry, op *operation, intent string) {
	e.Operation, e.Last = op.name, true
	if e.Method == "cloudsql.instances.create" {
		// The instance's name is left only in authorizationInfo.
		e.Labels = map[string]string{"project_id": e.Project, "database_id": "", "region": ""}
	}
	if op.failed {
		e.Code = failureCode
	} else if intent != "" {
		e.Metadata = object{"intents": []any{object{"intent": intent}}}
	}
	s.log(e)
}

// logRefusal logs the only entry of a call that started no operation.
func (s *Server) logRefusal(c *call, err error) {
	e := s.entry(c).Refused(err)
	e.Request = c.loggedRequest()
	s.log(e)
}

func (s *Server) logAutomatedBackup(in *instance, b *backup) {
	e := newEntry(fakeapi.SystemEventLog, "instances.automatedBackup", in.project.id, in.name, in.region)
	e.Message = "OK"
	e.Metadata = object{
		"@type":           "type.googleapis.com/speckle.AutomatedBackupEventLog",
		"windowStartTime": fakeapi.Timestamp(b.window),
		"windowEndTime":   fakeapi.Timestamp(b.window.Add(backupWindow)),
		"windowStatus":    map[string]string{successful: "STATUS_SUCCEEDED", failed: "STATUS_FAILED", skipped: "STATUS_SKIPPED"}[b.status],
	}
	if b.status != skipped {
		e.Metadata["backupStartTime"] = fakeapi.Timestamp(b.started)
		e.Metadata["backupCompletionTime"] = fakeapi.Timestamp(b.ended)
	}
	s.log(e)
}
