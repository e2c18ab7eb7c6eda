package audit

import "github.com/holdfast/holdfast/internal/core/resource"

func (e logEntry) projectCall() (Operation, error) {
	_, method := cutLast(e.method, '.')
	if method != "DeleteProject" {
		return Operation{}, ErrIgnored
	}
	project := e.project()
	ref := resource.Ref{Kind: resource.Project, Project: project, Name: project}
	return Operation{Method: method, Verb: Delete, Ref: ref}, checkProject(project)
}
