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
	"github.com/holdfast/holdfast/internal/service/kms/kmsclient"
	"github.com/holdfast/holdfast/internal/service/project/projectclient"
)

// All has a client for each kind of root. A program may append to the list at start-up.
var All = []gcp.Service{sqlclient.Listing, gkeclient.Listing}

// Dependencies has a client for each kind of dependency that can be read.
var Dependencies = []gcp.Dependency{kmsclient.Listing, projectclient.Project, projectclient.Billing, projectclient.API}

// KeyRole is all that the functions may do in a project that is watched only for its keys.
var KeyRole = gcp.Role{
	Name: "holdfastKeyRead", Purpose: "read the states of keys",
	Permissions: gcp.Permissions(slices.Concat(kmsclient.AllowedCalls, projectclient.Project.AllowedCalls)),
}

// Access says which writes the transports let through. The zero value is read-only.
type Access struct {
	Writable resource.Writable
	// Recovers adds the calls that only holdfast recover makes.
	Recovers bool
}

// New builds the clients of the services and their dependencies, each for the endpoint that its variable names. It makes no call.
func New(ctx context.Context, endpoints map[string]gcp.Endpoint, access Access) (cloud.Services, cloud.Dependencies, error) {
	dependencies := cloud.Dependencies{}
	for _, d := range Dependencies {
		endpoint, has := endpoints[d.Variable]
		if !has {
			continue
		}
		read, err := d.Open(ctx, endpoint)
		if err != nil {
			return nil, nil, err
		}
		dependencies[d.Kind] = read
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

// AddDependencyEndpoints adds the dependencies' endpoints to the services'. Beside a sandbox, one that has no URL is left out,
// so that nothing meant for a sandbox reaches Google.
func AddDependencyEndpoints(endpoints map[string]gcp.Endpoint, of func(variable string) gcp.Endpoint) {
	inSandbox := slices.ContainsFunc(All, func(s gcp.Service) bool { return endpoints[s.Variable].URL != "" })
	for _, d := range Dependencies {
		if endpoint := of(d.Variable); endpoint.URL != "" || !inSandbox {
			endpoints[d.Variable] = endpoint
		}
	}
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
