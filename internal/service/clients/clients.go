// Package clients lists the services' clients, with each client's endpoint and the calls that it may make.
package clients

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/google/gcp"
	_ "github.com/holdfast/holdfast/internal/service" // for the kinds that the clients read
	"github.com/holdfast/holdfast/internal/service/cloudsql/sqlclient"
	"github.com/holdfast/holdfast/internal/service/gke/gkeclient"
)

// All has a client for each kind of root. A program may append to the list at start-up.
var All = []gcp.Service{sqlclient.Listing, gkeclient.Listing}

// Access says which writes the transports let through. The zero value is read-only.
type Access struct {
	Writable resource.Writable
	// Recovers adds the calls that only holdfast recover makes.
	Recovers bool
}

// New builds the clients of the services and their dependencies, each for the endpoint that its variable names. It makes no call.
func New(ctx context.Context, endpoints map[string]gcp.Endpoint, access Access) (cloud.Services, cloud.Dependencies, error) {
	dependencies, err := newDependencies(ctx, endpoints)
	if err != nil {
		return nil, nil, err
	}
	services := cloud.Services{}
	for _, s := range All {
		var more []gcp.AllowedCall
		if access.Recovers {
			more = s.RecoveryCalls
		}
		reader, err := s.Open(ctx, endpoints[s.Variable], !access.Writable.AllowsFamily(s.Root), more)
		if err != nil {
			return nil, nil, err
		}
		if user, is := reader.(cloud.DependencyUser); is {
			user.UseDependencies(dependencies)
		}
		services[s.Root] = reader
	}
	return services, dependencies, nil
}

// Endpoints asks for each client's endpoint, by the name of its variable.
func Endpoints(of func(variable string) gcp.Endpoint) map[string]gcp.Endpoint {
	endpoints := map[string]gcp.Endpoint{}
	for _, s := range All {
		endpoints[s.Variable] = of(s.Variable)
	}
	AddDependencyEndpoints(endpoints, of)
	return endpoints
}

// NewProbe returns the probe of the first service that has one, or nil. A single audit entry tests a project's whole pipeline.
func NewProbe(ctx context.Context, endpoints map[string]gcp.Endpoint) (cloud.Probe, error) {
	for _, s := range All {
		if s.OpenProbe != nil {
			return s.OpenProbe(ctx, endpoints[s.Variable])
		}
	}
	return nil, nil
}

// Saved converts a saved description to a resource, as the kind's client converts a live read.
func Saved(ref resource.Ref, raw map[string]any) cloud.Resource {
	for _, s := range All {
		if s.Root == ref.Kind && s.Saved != nil {
			return s.Saved(ref, raw)
		}
	}
	return cloud.Resource{Ref: ref, Raw: raw}
}

// Roles returns the Terraform module's custom roles, starting with the read role.
func Roles() []gcp.Role {
	roles := []gcp.Role{{Name: "holdfastRead", Purpose: "read"}}
	var reads []gcp.AllowedCall
	for _, s := range All {
		reads, roles = append(reads, s.AllowedCalls...), append(roles, s.WriteRoles...)
	}
	for _, d := range Dependencies {
		reads = append(reads, d.AllowedCalls...)
	}
	roles[0].Permissions = gcp.Permissions(slices.DeleteFunc(reads, func(call gcp.AllowedCall) bool { return call.Write }))
	return roles
}
