package gcp

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Service describes the client of one watched service. A watch-only service needs only the first five fields.
type Service struct {
	Root resource.Kind
	// Variable is the environment variable that points the client at a sandbox.
	Variable string
	// AllowedCalls are all the calls that the functions may make.
	AllowedCalls []AllowedCall
	// Reasons explain each permission that AllowedCalls require. They are published in docs/deploy.md.
	Reasons []Reason
	// Open makes no call. If readOnly is set, every write must fail.
	Open func(ctx context.Context, endpoint Endpoint, readOnly bool, more []AllowedCall) (cloud.Reader, error)

	// Quota is how many reads the API allows each user in a minute. If it is 0, the command line assumes a low quota.
	Quota int
	// DataWrites is set if some deletions appear only in the service's DATA_WRITE audit logs.
	DataWrites *DataWrites
	WriteRoles []Role
	// RecoveryCalls are used only by holdfast recover.
	RecoveryCalls []AllowedCall
	OpenProbe     func(context.Context, Endpoint) (cloud.Probe, error)
	// Saved converts a saved description to a root resource.
	Saved func(resource.Ref, map[string]any) cloud.Resource
}

// Dependency describes the client that reads one kind of dependency.
type Dependency struct {
	Kind resource.Kind
	// Variable and AllowedCalls are as in Service. Reason is blank if another client's covers the permission.
	Variable     string
	AllowedCalls []AllowedCall
	Reason       Reason
	// Open makes no call.
	Open func(context.Context, Endpoint) (cloud.DependencyReader, error)
}

// Reason says why Holdfast needs some permissions.
type Reason struct {
	// Permissions are separated by spaces.
	Permissions, Why string
}

// DataWrites describes a service's DATA_WRITE audit logs, which are off by default.
type DataWrites struct {
	// Service is the service's name in an IAM audit config, and Title is its name for people.
	Service, Title string
	// Singular and Plural name the resources whose deletions appear only in these logs.
	Singular, Plural string
}

// Role is one of the Terraform module's custom roles, with the permissions that its calls require.
type Role struct {
	// Purpose completes "it cannot …".
	Name, Purpose string
	// Writes is the kind whose opt-in grants the role, and Setting is that opt-in's Terraform variable. Both are empty for a role that reads.
	Writes      resource.Kind
	Setting     string
	Permissions []string
}

// WritePermissions returns the permissions of the writes whose names have one of the prefixes.
func WritePermissions(calls []AllowedCall, prefixes ...string) []string {
	return Permissions(slices.DeleteFunc(slices.Clone(calls), func(call AllowedCall) bool {
		return !call.Write || !audit.HasAnyPrefix(call.Name, prefixes...)
	}))
}

// Started returns the operation in the reply to a write, if it is usable, as one on the written resource whatever the reply names.
func Started(method string, written resource.Ref, op audit.Operation, usable bool) (audit.Operation, error) {
	if !usable {
		return audit.Operation{}, Failure(cloud.Uncertain, "the reply to %s names no operation", method)
	}
	op.Ref = written
	return op, nil
}
