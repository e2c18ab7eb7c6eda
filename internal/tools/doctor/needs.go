package doctor

import (
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// need is a set of permissions that the deployment grants as one role.
type need struct {
	// purpose completes "it cannot …".
	purpose string
	// role is the custom role as the Terraform module names it, and scope where it is granted.
	role, scope string
	permissions []string
}

func discovery(parent string) need {
	return need{"find projects", "holdfastDiscover", parent, gcp.Permissions(gcp.ProjectRoutes)}
}

func (e examination) needs(project, readScope string) (needs []need) {
	for _, role := range clients.Roles() {
		if role.Writes == "" {
			needs = append(needs, need{role.Purpose, role.Name, readScope, role.Permissions})
		} else if e.Writable.Allows(role.Writes, project) {
			needs = append(needs, need{role.Purpose, role.Name, projectScope(project), role.Permissions})
		}
	}
	return needs
}
