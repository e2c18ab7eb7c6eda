package audit

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// Copy is what the request of a clone or a restore says. A restore may name only the Backup, and not the instance that it is From.
type Copy struct {
	From, To resource.Ref
	Backup   string
	// File is the one that a listed import reads.
	File string
}

// sqlCopy is zero for any other call, and for an entry with no request. Google does not say which instance a clone's entry is filed under.
func (e logEntry) sqlCopy(op Operation) (c Copy) {
	instance := func(project, name string) resource.Ref {
		ref := resource.Ref{Kind: op.Kind, Project: cmp.Or(project, op.Project), Name: name}
		if checkSQLRef(ref) != nil {
			return resource.Ref{}
		}
		return ref
	}
	body := e.request.at("body")
	if clone := body.at("cloneContext"); clone.exists() {
		c.From = instance(e.request.text("project"), cmp.Or(e.request.text("instance"), op.Name))
		c.To = instance(clone.text("destinationProject"), clone.text("destinationInstanceName"))
	} else if op.Hint == HintRestore && body.exists() {
		restore := body.at("restoreBackupContext")
		c.From, c.To, c.Backup = instance(restore.text("project"), restore.text("instanceId")), op.Ref, body.text("backup")
	}
	return c
}
