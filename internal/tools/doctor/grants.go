package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// grant is one role that a member holds.
type grant struct {
	scope, role string
	conditional bool
	permissions []string
}

// grants returns the roles bound to the member by name, and the first error in reading a role.
// Roles that the member holds through a group are not found.
func (g *Google) grants(ctx context.Context, levels []level, member string) (grants []grant, readErr error) {
	for _, level := range levels {
		for _, binding := range level.Bindings {
			if !slices.ContainsFunc(binding.Members, func(bound string) bool { return strings.EqualFold(bound, member) }) {
				continue
			}
			held := grant{scope: level.scope, role: binding.Role, conditional: binding.Condition != nil}
			switch role, err := g.role(ctx, binding.Role); {
			case cloud.FaultOf(err) == cloud.NotFound:
			case err != nil:
				readErr = cmp.Or(readErr, err)
			case !role.Deleted && role.Stage != "DISABLED":
				held.permissions = role.IncludedPermissions
			}
			grants = append(grants, held)
		}
	}
	return grants, readErr
}

// missing returns the permissions that no grant gives, and those given only under a condition.
func missing(grants []grant, permissions []string) (absent, conditional []string) {
	for _, permission := range permissions {
		giving := slices.DeleteFunc(slices.Clone(grants), func(g grant) bool { return !slices.Contains(g.permissions, permission) })
		switch {
		case len(giving) == 0:
			absent = append(absent, permission)
		case !slices.ContainsFunc(giving, func(g grant) bool { return !g.conditional }):
			conditional = append(conditional, permission)
		}
	}
	return absent, conditional
}
