package audit

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/core/resource"
)

var sinkVerbs = map[string]Verb{"DeleteSink": Delete, "UpdateSink": Update}

// sinkCall reads a change to a log sink. Above a project, Project holds the owner, such as folders/123.
func (e *LogEntry) sinkCall(op *Operation) error {
	_, method := CutLast(e.Method, '.')
	verb, watched := sinkVerbs[method]
	if !watched {
		return ErrIgnored
	}
	paths := []string{e.Payload.Text("resourceName"), e.Request.Text("sinkName"), e.Root.Text("logName")}
	*op = Operation{Method: method, Verb: verb, Ref: resource.Ref{
		Kind: resource.LogSink,
		Name: cmp.Or(Member("sinks", paths...), e.Labels.Text("name")),
	}}
	if op.Name == "" {
		return Malformed("it names no sink")
	}
	for _, owners := range []string{"folders", "organizations", "billingAccounts"} {
		if id := Member(owners, paths...); id != "" {
			op.Project = owners + "/" + id
			return CheckName("sink owner", id)
		}
	}
	op.Project = e.Project()
	return CheckProject(op.Project)
}
