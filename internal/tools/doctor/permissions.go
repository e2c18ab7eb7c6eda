package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/google/gcp"
	"github.com/holdfast/holdfast/internal/service/clients"
)

// need is a role that the deployment grants, with the scope on which it is granted.
type need struct {
	gcp.Role
	scope string
}

func (e examination) needs(project, readScope string) (needs []need) {
	for _, role := range clients.Roles() {
		if role.Writes == "" {
			needs = append(needs, need{role, readScope})
		} else if e.Writable.Allows(role.Writes, project) {
			needs = append(needs, need{role, projectScope(project)})
		}
	}
	return needs
}

func (e examination) member() string { return "serviceAccount:" + e.Self }

// permissions checks that the reconciler holds what it needs at the bottom of the lineage.
func (e examination) permissions(ctx context.Context, line lineage, needs []need) Finding {
	grants, readErr := e.google.grants(ctx, line.levels, e.member())
	// Grants are made no higher than the parent, so an unread policy above that cannot explain a missing grant.
	if !line.readUpTo(cmp.Or(e.Parent, line.scopes[0])) {
		readErr = cmp.Or(line.readErr, readErr)
	}
	var purposes, faults, fixes, unknowns []string
	for _, need := range needs {
		purposes = append(purposes, need.Purpose)
		absent, conditional := missing(grants, need.Permissions)
		switch {
		case len(absent) > 0 && readErr != nil:
			unknowns = append(unknowns, readErr.Error())
		case len(absent) > 0:
			faults = append(faults, "cannot "+need.Purpose+" without "+strings.Join(absent, ", "))
			fixes = append(fixes, e.grantCommands(ctx, line, need)...)
		case len(conditional) > 0:
			unknowns = append(unknowns, "it holds "+strings.Join(conditional, ", ")+" only under a condition")
		}
	}
	switch {
	case len(faults) > 0:
		return found(Failed, "%s %s", e.Self, strings.Join(faults, "; ")).withFix(strings.Join(fixes, " && "))
	case len(unknowns) > 0:
		return found(Unknown, "%s", strings.Join(slices.Compact(unknowns), "; "))
	}
	return found(OK, "it may %s", strings.Join(purposes, ", "))
}

// grantCommands returns the commands that create or complete the needed role, and bind it.
func (e examination) grantCommands(ctx context.Context, line lineage, need need) []string {
	owner := need.scope
	if strings.HasPrefix(owner, "folders/") {
		// A folder cannot own a role.
		if !line.complete {
			return []string{redeploy}
		}
		owner = line.scopes[len(line.scopes)-1]
	}
	id := need.Name
	if !isProject(owner) {
		id += "_" + strings.ReplaceAll(e.home, "-", "_")
	}
	name := owner + "/roles/" + id
	roles := func(verb string, args ...string) string {
		return gcloud(append([]string{"iam", "roles", verb, id, scopeFlag(owner)}, args...)...)
	}
	permissions := strings.Join(need.Permissions, ",")
	complete, bind := roles("update", "--add-permissions="+permissions, "--stage=GA"),
		policyCommand("add-iam-policy-binding", need.scope, "--member="+e.member(), "--role="+name, "--condition=None")
	role, err := e.google.role(ctx, name)
	switch {
	case cloud.FaultOf(err) == cloud.NotFound:
		return []string{roles("create", "--permissions="+permissions, "--stage=GA"), bind}
	case err != nil:
		return []string{redeploy}
	case role.Deleted:
		return []string{roles("undelete"), complete, bind}
	}
	if absent, _ := missing([]grant{{permissions: role.IncludedPermissions}}, need.Permissions); len(absent) > 0 || role.Stage == "DISABLED" {
		return []string{complete, bind}
	}
	return []string{bind}
}

// deleteRights checks that nothing granted to the reconciler would let it delete.
func (e examination) deleteRights(ctx context.Context, line lineage) Finding {
	grants, roleErr := e.google.grants(ctx, line.levels, e.member())
	var faults, fixes []string
	for _, held := range grants {
		if i := slices.IndexFunc(held.permissions, isDeletion); i >= 0 {
			faults = append(faults, held.permissions[i]+" through "+held.role+" on "+held.scope)
			fixes = append(fixes, policyCommand("remove-iam-policy-binding", held.scope, "--member="+e.member(), "--role="+held.role, "--all"))
		}
	}
	switch readErr := cmp.Or(roleErr, line.readErr); {
	case len(faults) > 0:
		return found(Failed, "%s holds %s", e.Self, strings.Join(slices.Compact(faults), ", and ")).withFix(strings.Join(slices.Compact(fixes), " && "))
	case readErr != nil:
		return found(Unknown, "no role that could be read holds a delete permission: %v", readErr)
	}
	return found(OK, "none of its roles holds a delete permission")
}

// isDeletion leaves out Holdfast's own records, since Firestore's usual role lets the reconciler delete those records.
func isDeletion(permission string) bool {
	verb := permission[strings.LastIndexByte(permission, '.')+1:]
	return strings.HasPrefix(verb, "delete") && permission != "datastore.entities.delete"
}
