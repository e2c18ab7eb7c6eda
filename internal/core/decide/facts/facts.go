// Package facts is what a decision may know beyond the stored records: the deployment's settings, and what was read from Google.
// It also plans what a reconcile must read first, and names the costly facts that are fetched only if the decision depends on them.
package facts

import (
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Env is what a deployment knows about itself.
type Env struct {
	// Self is the principal that Holdfast calls Google as.
	Self string
	// Sink is the name of the log sink that feeds Holdfast.
	Sink     string
	Writable resource.Writable
}

// IsSelf reports whether the principal is Holdfast's own.
func (e Env) IsSelf(principal string) bool {
	return principal != "" && strings.EqualFold(principal, e.Self)
}

// Watches reports whether a call on ref concerns Holdfast. Among log sinks, only Holdfast's own sink does.
func (e Env) Watches(ref resource.Ref) bool {
	return ref.Kind != resource.LogSink || ref.Name == e.Sink || e.Sink == "" && strings.Contains(ref.Name, "holdfast")
}

// Need is a set of facts that each cost a call, and so are fetched only when a decision depends on them.
type Need uint8

// The needs.
const (
	NeedOperations Need = 1 << iota
	NeedBackups
	NeedOptions
	NeedRetainedBackups
	// NeedLogs and NeedTarget are fetched one at a time. The decision's result says which logs or target it wants.
	NeedLogs
	NeedTarget
	// NeedFleet is read from the store, and only a write needs it.
	NeedFleet
)

// Fetched is the outcome of a call. Its zero value means that the call was not made.
type Fetched[T any] struct {
	Value T
	Err   error
	Tried bool
}

// Got wraps what a call returned.
func Got[T any](value T, err error) Fetched[T] {
	return Fetched[T]{Value: value, Err: err, Tried: true}
}

// OK reports whether the call was made and succeeded.
func (f Fetched[T]) OK() bool { return f.Tried && f.Err == nil }

// Retryable reports whether the call failed, and may well succeed later.
func (f Fetched[T]) Retryable() bool { return cloud.FaultOf(f.Err).Retryable() }

// Facts are what one reconcile read of a family.
type Facts struct {
	// ReadAt is when the read of Root began.
	ReadAt time.Time
	// Polled are the operations that were read before Root, so that Root shows the effect of each one that was done.
	Polled map[string]Fetched[audit.Operation]
	// Ended are the ids of other operations known to have ended before Root was read.
	Ended    []string
	Root     Fetched[cloud.Resource]
	Children Fetched[[]cloud.Resource]
	Secrets  map[string]Fetched[cloud.SecretVersion]

	Operations      Fetched[[]audit.Operation]
	Backups         Fetched[[]cloud.Backup]
	Options         Fetched[map[string]bool]
	RetainedBackups Fetched[cloud.RetainedBackups]
	// Logs is keyed by the time of the instance's deletion. Targets are the instances that restores would create.
	Logs    map[time.Time]Fetched[cloud.Span]
	Targets map[resource.Ref]Fetched[cloud.Resource]

	Fleet *state.Fleet
	// UnknownKinds are the documents of no known kind. They are read together with Fleet.
	UnknownKinds []resource.Document
}

// New returns Facts in which nothing has been read.
func New(ended []string) *Facts {
	return &Facts{
		Ended: ended, Polled: map[string]Fetched[audit.Operation]{}, Secrets: map[string]Fetched[cloud.SecretVersion]{},
		Logs: map[time.Time]Fetched[cloud.Span]{}, Targets: map[resource.Ref]Fetched[cloud.Resource]{},
	}
}
