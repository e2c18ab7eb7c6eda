package decide

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Need is a set of facts that cost a call, and so are fetched only when a decision turns on them.
type Need uint8

// The needs.
const (
	NeedOperations Need = 1 << iota
	NeedBackups
	NeedFlags
	NeedRecovery
	// NeedFleet is met from the store, and only a write has it.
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

// Facts are what one look at a family found.
type Facts struct {
	// ReadAt is when the read of Root began.
	ReadAt time.Time
	// Polled are operations read before Root, so that Root shows the effect of those that were done.
	Polled map[string]Fetched[audit.Operation]
	// Ended are the ids of other operations known to have ended before Root was read.
	Ended    []string
	Root     Fetched[cloud.Resource]
	Children Fetched[[]cloud.Resource]
	Secrets  map[string]Fetched[cloud.SecretVersion]

	Operations Fetched[[]audit.Operation]
	Backups    Fetched[[]cloud.Backup]
	Flags      Fetched[map[string]bool]
	// Recovery is by the key of the deletion.
	Recovery map[string]Fetched[cloud.Recovery]
	Fleet    *state.Fleet
	// UnknownKinds are the documents of no known kind. They come with Fleet.
	UnknownKinds []resource.Document
}

// Deleted is a deletion whose way back is wanted.
type Deleted struct {
	Key string
	Ref resource.Ref
	At  time.Time
}

// Reads are what a look must read besides the root.
type Reads struct {
	Operations []string
	Ended      []string
	Children   bool
	Backups    bool
	Secrets    []string
}

const (
	// pollAfter is how long an operation's last entry is waited for before asking about it.
	pollAfter = time.Minute
	maxPolls  = 4
)

// Plan says what the next look at a family must read.
func Plan(family *state.Family, now time.Time) Reads {
	control := family.Control()
	backupLate := !control.BackupDeadline.IsZero() && !now.Before(control.BackupDeadline)
	reads := Reads{Children: control.ListChildren, Backups: control.ListBackups || backupLate}
	if intent := control.Pending(); intent != nil {
		reads.Children = reads.Children || !intent.Ref.IsRoot()
		if intent.OperationID != "" {
			reads.Operations = append(reads.Operations, intent.OperationID)
		}
	}
	for _, m := range family.Members {
		for _, life := range m.Incarnations {
			if ending := life.Tombstone; ending != nil && !ending.Gone {
				reads.Operations = append(reads.Operations, ending.Operation.ID)
				reads.Children = reads.Children || !m.IsRoot()
			}
		}
		reads.Children = reads.Children || !m.IsRoot() && m.State == state.Unknown
	}
	for _, op := range control.Unjudged {
		reads.Children = reads.Children || !op.IsRoot()
		if op.Done() {
			reads.Ended = append(reads.Ended, op.ID)
		} else if now.Sub(op.Time) >= pollAfter-clockSkew && len(reads.Operations) < maxPolls {
			reads.Operations = append(reads.Operations, op.ID)
		}
	}
	for _, doc := range family.Documents {
		if doc.Desired == nil {
			continue
		}
		reads.Children = reads.Children || !doc.Target.IsRoot()
		if secret := doc.Desired.PasswordSecret; secret != "" && !slices.Contains(reads.Secrets, secret) {
			if m := family.Member(doc.Target); keepsPassword(doc.Desired) || m == nil || !m.Seen {
				reads.Secrets = append(reads.Secrets, secret)
			}
		}
	}
	return reads
}
