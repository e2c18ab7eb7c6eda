package gcp

import (
	"context"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Service describes the client of one watched service. A watch-only one needs only the first four fields.
type Service struct {
	Root resource.Kind
	// Variable names the endpoint that stands in for Google's.
	Variable string
	// Routes are all the calls that the functions may make.
	Routes []Route
	// Open makes no call. If readOnly is set, every write must fail.
	Open func(ctx context.Context, endpoint Endpoint, readOnly bool, more []Route) (cloud.Reader, error)

	WriteRoles []Role
	// RecoveryRoutes are for holdfast recover alone.
	RecoveryRoutes []Route
	OpenProbe      func(context.Context, Endpoint) (cloud.Probe, error)
	// Saved makes a root of a saved description.
	Saved func(resource.Ref, map[string]any) cloud.Resource
}

// Role is one of the Terraform module's custom roles, with what the routes demand of it.
type Role struct {
	// Purpose completes "it cannot …".
	Name, Purpose string
	// Writes is the kind whose opt-in grants it, and is empty for the role that reads.
	Writes      resource.Kind
	Permissions []string
}

// WritePermissions returns what the writes demand whose names have one of the prefixes.
func WritePermissions(routes []Route, prefixes ...string) []string {
	return Permissions(slices.DeleteFunc(slices.Clone(routes), func(route Route) bool {
		return !route.Write || !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(route.Name, prefix) })
	}))
}
