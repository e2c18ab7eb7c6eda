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

// Services has the adapter for each kind of root. One that is no Writer makes its family watch-only.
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
	// Deletions returns the operations that delete, or restore a backup, in a whole project. They ended after the given time, and are as many
	// as a few calls reach. What comes with an error is part of them.
	Deletions(ctx context.Context, project string, after time.Time) (Deletions, error)
}

// FlagReader is a Reader whose roots have database flags.
type FlagReader interface {
	// RestartFlags says, per database flag, whether changing it restarts root.
	RestartFlags(ctx context.Context, root Resource) (map[string]bool, error)
}

// Writer is a Reader that also writes. It has no way to delete.
type Writer interface {
	Reader
	ChildReader
	OperationReader
	// Send makes one write and returns the operation that it started, which may be done already.
	Send(ctx context.Context, write Write) (audit.Operation, error)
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
	// Complete is set if the list is known to have all that were asked for.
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

// Resource is one live resource.
type Resource struct {
	// Ref has the name that the API lists it under.
	Ref resource.Ref `json:"ref"`
	Naming
	// Raw is the API's JSON for it.
	Raw map[string]any `json:"raw"`
	// CreateTime is zero for kinds that have none.
	CreateTime time.Time `json:"createTime,omitzero"`
	Phase      Phase     `json:"phase,omitempty"`
	// Message is the service's own account of an unhealthy resource.
	Message string `json:"message,omitempty"`
	// Protectable is set for kinds that have deletion protection, and Protected if it is on.
	Protectable bool `json:"protectable,omitempty"`
	Protected   bool `json:"protected,omitempty"`
	// Role is empty for a primary, and otherwise says what it is a replica of.
	Role string `json:"role,omitempty"`
	// BackupStart is the HH:MM, in UTC, at which daily backups begin. Only a running primary that takes its own has one.
	BackupStart string `json:"backupStart,omitempty"`
	// Retention is set for a primary of a kind that has backups.
	Retention *Retention `json:"retention,omitempty"`
	// Transient marks a resource that the service creates and deletes by itself.
	Transient bool `json:"transient,omitempty"`
	// ManagesChildren is set if all its children are such: a replica's follow its primary's, and GKE runs Autopilot's pools.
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

// Names reports whether other is a name for the resource known as own.
func (n Naming) Names(own, other resource.Ref) bool {
	if n.AnyHost {
		other.Host = own.Host
	}
	if slices.ContainsFunc(n.Aliases, func(alias string) bool { return strings.EqualFold(alias, other.Name) }) {
		other.Name = own.Name
	}
	return own == other
}

// Probe makes the call, with a name from audit.ProbeName, whose only effect is an audit entry. It fails if Google may not have logged it.
type Probe func(ctx context.Context, project, name string) error
