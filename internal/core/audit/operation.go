// Package audit turns Cloud Audit Log entries into operations. It keeps no request or response body.
package audit

import (
	"cmp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// Verb is what an operation does to its resource.
type Verb string

// The verbs.
const (
	Create Verb = "create"
	Update Verb = "update"
	Delete Verb = "delete"
	Other  Verb = "other"
)

// Outcome is how far an operation got.
type Outcome string

// The outcomes.
const (
	Started   Outcome = "started"
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	Denied    Outcome = "denied"
)

// Done reports whether the operation has ended, successfully or not.
func (o Outcome) Done() bool { return o != Started }

// Refused reports whether the operation failed or was denied.
func (o Outcome) Refused() bool { return o == Failed || o == Denied }

// Hint is what a request was about, as far as its field names show.
type Hint string

// The hints.
const (
	HintLeaseLabels   Hint = "lease-labels"
	HintPassword      Hint = "password"
	HintRoles         Hint = "roles"
	HintEmpty         Hint = "empty"
	HintProtectionOff Hint = "protection-off"
	HintRestore       Hint = "restore"
	// HintPromote marks a call that makes a replica a primary.
	HintPromote Hint = "promote"
	// HintIndirect marks a call that may create or delete resources which its entry does not name.
	HintIndirect Hint = "indirect"
	// HintManagedChild marks a node pool that is named like those that GKE creates and deletes by itself.
	HintManagedChild Hint = "managed-pool"
	// These mark a call that takes a dependency away, gives it back, or does neither for certain. Fields has the state that was asked for.
	HintLoses   Hint = "dependency-lost"
	HintRegains Hint = "dependency-regained"
	HintTouches Hint = "dependency-changed"
)

// OnDependency reports whether the call is on something that resources depend on. A project's deletion is classified as a deletion instead.
func (o Operation) OnDependency() bool {
	return o.Hint == HintLoses || o.Hint == HintRegains || o.Hint == HintTouches
}

// Actor is who made a call.
type Actor struct {
	Principal string `json:"principal"`
	// Delegation lists who acted through Principal, the original caller first.
	Delegation []string `json:"delegation,omitempty"`
	Address    string   `json:"address,omitempty"`
	// Tool is a name such as Terraform, derived from UserAgent.
	Tool      string `json:"tool,omitempty"`
	UserAgent string `json:"userAgent,omitempty"`
}

// IsServiceAccount reports whether a principal is a program rather than a person.
func IsServiceAccount(principal string) bool {
	return strings.HasSuffix(principal, ".gserviceaccount.com") || strings.Contains(principal, ".svc.id.goog")
}

// Operation is one call on a resource, as one audit entry or several merged entries describe it.
type Operation struct {
	ID string `json:"id"`
	// Time is when the operation began, as nearly as is known.
	Time time.Time `json:"time"`
	End  time.Time `json:"end,omitzero"`
	// Ref has no Name when an entry does not say which database or user it is about.
	resource.Ref
	// NameInferred is set if the name comes from a list that lacked the child afterwards, and not from the call itself.
	NameInferred bool `json:"nameInferred,omitempty"`
	Verb         Verb `json:"verb"`
	// Method is the call's short name, such as instances.update or DeleteCluster.
	Method string `json:"method,omitempty"`
	Actor
	Outcome `json:"outcome"`
	Error   string `json:"error,omitempty"`
	// System marks Google's own operations.
	System bool `json:"system,omitempty"`
	Hint   Hint `json:"hint,omitempty"`
	// Fields are the fields that an update's request names, separated by spaces. It is empty if the request may have changed any field.
	Fields string `json:"fields,omitempty"`
	// Backup is the backup that a restore names: its REF if the request names its instance, and otherwise Google's name for it.
	Backup string `json:"backup,omitempty"`
	// File is the file of an import or export that was found in a list of operations, and ImportedInto is the child that an import fills.
	File         string `json:"-"`
	ImportedInto string `json:"-"`
	// Copy is nil unless the request is known to be for a clone or a restore. It is not stored here, since the copy's status keeps it.
	Copy *Copy `json:"-"`
}

// Key is the same for every entry of one operation.
func (o Operation) Key() string {
	return cmp.Or(o.Root().String(), o.Project) + "/" + o.ID
}

// Merge combines two records of one operation, in whichever order they arrived.
func (o Operation) Merge(other Operation) Operation {
	if o.ID == "" {
		return other
	}
	o.Add(&other)
	return o
}

// Add is Merge in place.
func (o *Operation) Add(other *Operation) {
	if !other.Time.IsZero() && (o.Time.IsZero() || other.Time.Before(o.Time)) {
		o.Time = other.Time
	}
	newlyRefused := other.Refused() && !o.Refused()
	if newlyRefused || other.Done() && !o.Done() {
		o.Outcome, o.End = other.Outcome, other.End
	}
	needsName := o.Name == "" || o.NameInferred && other.Name != ""
	if needsName || o.Ref != other.Ref && isBetterRef(other.Ref, o.Ref) {
		o.Ref, o.NameInferred = other.Ref, other.NameInferred
	}
	if len(o.Delegation) == 0 {
		o.Delegation = other.Delegation
	}
	o.Principal = cmp.Or(o.Principal, other.Principal)
	o.Address = cmp.Or(o.Address, other.Address)
	o.Tool = cmp.Or(o.Tool, other.Tool)
	o.UserAgent = cmp.Or(o.UserAgent, other.UserAgent)
	o.Copy = cmp.Or(o.Copy, other.Copy)
	o.File, o.ImportedInto = cmp.Or(o.File, other.File), cmp.Or(o.ImportedInto, other.ImportedInto)
	o.Method = cmp.Or(o.Method, other.Method)
	o.Error = cmp.Or(o.Error, other.Error)
	// An operation's last entry has no request, so any update of a user looks like a new password there.
	if o.Hint == "" || other.Hint == HintRoles {
		o.Hint = other.Hint
	}
	o.Fields = cmp.Or(o.Fields, other.Fields)
	o.Backup = cmp.Or(o.Backup, other.Backup)
	o.System = o.System || other.System
}

// isBetterRef reports whether ref names a child where known has only its root, or has the id that belongs in a REF.
func isBetterRef(ref, known resource.Ref) bool {
	addsChild := known.IsRoot() && !ref.IsRoot() && ref.Name != ""
	return addsChild || hasRefName(ref) && !hasRefName(known)
}

// Copy is what the request of a clone or a restore says. From may be empty, since a restore may name only the Backup.
type Copy struct {
	From, To resource.Ref
	Backup   string
	// AsOf is the point in time that a clone asks for.
	AsOf time.Time
}
