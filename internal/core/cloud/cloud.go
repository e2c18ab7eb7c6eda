// Package cloud is what the loop knows of Google's services: plain data, and the interfaces that adapters implement.
package cloud

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Services has the adapter for each kind of root. If an adapter is not a Writer, its resources are only watched.
type Services map[resource.Kind]Reader

// Reader reads one of Google's APIs. Failures are returned as *Error. It never retries or sleeps.
// What only some services have is in the interfaces below, and in BackupReader.
type Reader interface {
	// List returns a project's instances or clusters, all pages of them.
	// If the API is switched off in the project, it fails with Disabled.
	List(ctx context.Context, project string) (Listing, error)
	// Get reads an instance or cluster. It fails with NotFound only on a true not-found,
	// or when a refusal was followed by a complete list that lacks the resource.
	Get(ctx context.Context, root resource.Ref) (Resource, error)
}

// ChildReader is a Reader whose roots have children.
type ChildReader interface {
	// Children returns all the children of a running parent, or an error; never some of them.
	Children(ctx context.Context, parent Resource) ([]Resource, error)
}

// OperationReader is a Reader whose service keeps a list of operations.
type OperationReader interface {
	// Operation reads one operation by its id.
	Operation(ctx context.Context, root resource.Ref, id string) (audit.Operation, error)
	// Operations returns the recent operations on root and its children, newest first.
	// It does its best for a root that no longer exists, in a bounded number of calls.
	Operations(ctx context.Context, root resource.Ref) ([]audit.Operation, error)
	// Deletions returns a project's deletions and restores that ended after the given time, as many as a few calls can list.
	// With an error, it returns the operations that it had listed so far.
	Deletions(ctx context.Context, project string, after time.Time) (Deletions, error)
}

// OptionReader is a Reader whose roots take named options, such as database flags.
type OptionReader interface {
	// OptionRestarts says, per option, whether changing it restarts root.
	OptionRestarts(ctx context.Context, root Resource) (map[string]bool, error)
}

// Writer is a Reader that also writes. It has no way to delete.
type Writer interface {
	Reader
	ChildReader
	OperationReader
	// Send makes one write and returns the operation that it started, which may be done already.
	Send(ctx context.Context, write Write) (audit.Operation, error)
}

// Ask makes a call if the service implements the optional interface S. For any other service it returns the zero value.
func Ask[S, T any](service Reader, call func(S) (T, error)) (none T, _ error) {
	if able, is := service.(S); is {
		return call(able)
	}
	return none, nil
}

// Children is ChildReader.Children for any service.
func Children(ctx context.Context, service Reader, parent Resource) ([]Resource, error) {
	return Ask(service, func(s ChildReader) ([]Resource, error) { return s.Children(ctx, parent) })
}

// Operations is OperationReader.Operations for any service.
func Operations(ctx context.Context, service Reader, root resource.Ref) ([]audit.Operation, error) {
	return Ask(service, func(s OperationReader) ([]audit.Operation, error) { return s.Operations(ctx, root) })
}

// Backups is BackupReader.Backups for any service.
func Backups(ctx context.Context, service Reader, root resource.Ref) ([]Backup, error) {
	return Ask(service, func(s BackupReader) ([]Backup, error) { return s.Backups(ctx, root) })
}

// Secrets reads Secret Manager. Failures are returned as *Error.
type Secrets interface {
	// Version resolves a name such as …/versions/latest, without reading the secret.
	Version(ctx context.Context, name string) (SecretVersion, error)
	// Access returns the bytes of a version, exactly as stored.
	Access(ctx context.Context, version string) (string, error)
}

// SecretVersion is one numbered version of a secret.
type SecretVersion struct {
	Name    string
	Enabled bool
}

// Write is one call on one resource.
type Write struct {
	Ref  resource.Ref
	Call diff.Call
	// Password, if set, goes into the call as a user's password or a new instance's root password.
	Password string
}

// Listing is the result of listing a project.
type Listing struct {
	Resources []Resource
	// Unreachable names the regions or zones that did not answer. While it has any, absence proves nothing.
	Unreachable []string
}

// Deletions are the result of listing a project's operations.
type Deletions struct {
	Operations []audit.Operation
	// Complete is set if the list is known to have every operation that was asked for.
	Complete bool
}

// Phase is a resource's condition, in terms that all kinds share.
type Phase string

// The phases.
const (
	Ready     Phase = ""
	Creating  Phase = "creating"
	Busy      Phase = "busy"
	Deleting  Phase = "deleting"
	Stopped   Phase = "stopped"
	Unhealthy Phase = "unhealthy"
)

// WithoutChildren says why a root in this phase has no children to list, which is no failure. It is empty in any other phase.
func (p Phase) WithoutChildren() string {
	return map[Phase]string{Stopped: "it is stopped", Creating: "it is being created", Deleting: "it is being deleted"}[p]
}

// Resource is one live resource.
type Resource struct {
	// Ref has the name that the API lists the resource under.
	Ref resource.Ref `json:"ref"`
	Naming
	// Raw is the API's JSON for the resource.
	Raw map[string]any `json:"raw"`
	// CreateTime is zero for kinds that have none.
	CreateTime time.Time `json:"createTime,omitzero"`
	Phase      Phase     `json:"phase,omitempty"`
	// Message is the service's own description of why the resource is unhealthy.
	Message string `json:"message,omitempty"`
	// Protectable is set for kinds that have deletion protection, and Protected if it is on.
	Protectable bool `json:"protectable,omitempty"`
	Protected   bool `json:"protected,omitempty"`
	// Role is empty for a primary. For a replica, it says what is replicated.
	Role string `json:"role,omitempty"`
	// Primary is the resource that a replica follows. It is zero for anything else.
	Primary resource.Ref `json:"primary,omitzero"`
	// BackupStart is the HH:MM, in UTC, at which daily backups begin. Only a running primary that takes its own has one.
	BackupStart string `json:"backupStart,omitempty"`
	// Retention is set for a primary of a kind that has backups.
	Retention *Retention `json:"retention,omitempty"`
	// Needs are the dependencies that a root's configuration names, such as its keys.
	Needs      []Need      `json:"needs,omitempty"`
	Suspension *Suspension `json:"suspension,omitempty"`
	// Transient marks a resource that the service creates and deletes by itself.
	Transient bool `json:"transient,omitempty"`
	// ManagesChildren is set if all the children are Transient: a replica's children follow its primary's, and GKE runs Autopilot's pools.
	ManagesChildren bool `json:"managesChildren,omitempty"`
	// Embedded is set when a read of the parent brings its children, which are then in Children.
	Embedded bool       `json:"embedded,omitempty"`
	Children []Resource `json:"children,omitempty"`
}

// Naming holds the other ways in which a document or an audit entry may name a resource.
type Naming struct {
	// Aliases are other names, compared without regard to case: an IAM user's full and shortened address.
	Aliases []string `json:"aliases,omitempty"`
	// AnyHost is set for a user of an engine that has no hosts.
	AnyHost bool `json:"anyHost,omitempty"`
}

// Names reports whether other refers to the same resource as own.
func (n Naming) Names(own, other resource.Ref) bool {
	if n.AnyHost {
		other.Host = own.Host
	}
	if slices.ContainsFunc(n.Aliases, func(alias string) bool { return strings.EqualFold(alias, other.Name) }) {
		other.Name = own.Name
	}
	return own == other
}

// Probe makes a call whose only effect is an audit entry, with a name from audit.ProbeName. It fails if Google may not have logged the call.
type Probe func(ctx context.Context, project, name string) error
