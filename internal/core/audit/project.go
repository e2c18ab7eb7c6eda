package audit

import "github.com/holdfast/holdfast/internal/core/resource"

func (e LogEntry) projectCall() (Operation, error) {
	_, method := CutLast(e.Method, '.')
	if method != "DeleteProject" {
		return Operation{}, ErrIgnored
	}
	project := e.Project()
	ref := resource.Ref{Kind: resource.Project, Project: project, Name: project}
	return Operation{Method: method, Verb: Delete, Ref: ref}, CheckProject(project)
}
