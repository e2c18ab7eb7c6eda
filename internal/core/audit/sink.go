package audit

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// SinkFilter is the log sink's filter: what Parse reads, but for automated backups, which the sweep lists instead.
// It does not select on principal or operation.last, since GKE's last entries have no principal and rejected calls no operation.
const SinkFilter = `logName:"cloudaudit.googleapis.com" AND (
  (protoPayload.serviceName="cloudsql.googleapis.com"
    AND protoPayload.methodName=~"^cloudsql[.](instances|databases|users|backupRuns|backups)[.]"
    AND NOT protoPayload.methodName=~"[.](get.*|list.*|connect|login|query|executeSql|export|automatedBackup)$")
  OR (protoPayload.serviceName="container.googleapis.com"
    AND NOT protoPayload.methodName=~"[.](Get|List|Check|Fetch)[A-Za-z]*$")
  OR (protoPayload.serviceName="cloudresourcemanager.googleapis.com" AND protoPayload.methodName:"DeleteProject")
  OR (protoPayload.serviceName="logging.googleapis.com" AND protoPayload.methodName=~"[.](DeleteSink|UpdateSink)$"))`

var sinkVerbs = map[string]Verb{"DeleteSink": Delete, "UpdateSink": Update}

// sinkCall reads a change to a log sink. Above a project, Project holds the owner, such as folders/123.
func (e logEntry) sinkCall() (Operation, error) {
	_, method := cutLast(e.method, '.')
	verb, watched := sinkVerbs[method]
	if !watched {
		return Operation{}, ErrIgnored
	}
	paths := []string{e.payload.text("resourceName"), e.request.text("sinkName"), e.root.text("logName")}
	op := Operation{Method: method, Verb: verb, Ref: resource.Ref{
		Kind: resource.LogSink,
		Name: cmp.Or(member("sinks", paths...), e.labels.text("name")),
	}}
	if op.Name == "" {
		return op, malformed("it names no sink")
	}
	for _, owners := range []string{"folders", "organizations", "billingAccounts"} {
		if id := member(owners, paths...); id != "" {
			op.Project = owners + "/" + id
			return op, checkName("sink owner", id)
		}
	}
	op.Project = e.project()
	return op, checkProject(op.Project)
}
