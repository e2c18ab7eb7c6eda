package state

import (
	"errors"
	"fmt"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// ErrConflict means that a record has moved since it was read. Decide again, in a new Tx.
var ErrConflict = errors.New("a record was changed by someone else")

// Tx is an optimistic transaction. It reads without locks, and hands out records to change in place.
// A record that does not exist yet comes back as its zero value, and one that is unreadable as a fresh value.
// The commit copies a damaged record to quarantine and replaces it, and leaves one of a newer format as it is.
type Tx interface {
	// Family reads the root, the children that are not archived, and the documents, in one round trip.
	Family(root resource.Ref) (*Family, error)
	// Head is a cheaper Family, with neither children nor documents.
	Head(root resource.Ref) (*Family, error)
	// Entry is Family, or Head unless whole is set, and the entry's row of history, in one round trip.
	Entry(entry audit.Operation, whole bool) (*Family, *Operation, error)
	// Recall adds to the family the archived statuses of those refs that it lacks, and reports whether there were any.
	Recall(family *Family, refs []resource.Ref) (bool, error)

	Operation(key string) (*Operation, error)
	Alert(key string) (*Alert, error)
	Fleet() (*Fleet, error)
	Guard() (*Guard, error)
	Project(id string) (*Project, error)
	Tally(principal string) (*Tally, error)
	// Edit is the last change to the document with this id.
	Edit(id string) (*Edit, error)
	// Prefetch reads these rows of history and alerts in one round trip.
	Prefetch(operationKeys, alertKeys []string) error
	// AssumeNew saves reading an alert. If it exists after all, the commit is a conflict.
	AssumeNew(alertKey string)
	// UnknownKinds returns the documents whose kind is missing or misspelt, which no family's query can be sure to find.
	UnknownKinds() ([]resource.Document, error)

	// Examine reads a record, so that the next commit quarantines it if it is damaged.
	Examine(id RecordID) error
	// TakeDamage returns what has been found unreadable since it was last called.
	TakeDamage() []Damage

	// Commit writes the records that changed, unless one of them has moved, or the root of a child that changed.
	// After it the Tx can go on.
	Commit() error
	// CommitIntent is a Commit that also locks the family's documents, and is a conflict unless they and
	// UnknownKinds are as they were read.
	CommitIntent(family *Family) error
}

// RecordID locates a stored record.
type RecordID struct{ Collection, ID string }

func (r RecordID) String() string { return r.Collection + "/" + r.ID }

// Damage is news of a record that cannot be read.
type Damage struct {
	Record RecordID
	// Ref is set for a status.
	Ref resource.Ref
	// Newer is set if a later release wrote it.
	Newer bool
	// Undelivered is set for an alert that was still due.
	Undelivered bool
	// Copy is where in quarantine the record is kept, if it is.
	Copy string
	// Reported is set if an earlier release found it, and so may have an alert open on it.
	Reported bool
	// Err says what is wrong.
	Err error
}

// ErrUnreadable marks a record that is damaged or of a newer format.
var ErrUnreadable = errors.New("a stored record cannot be read")

// UnreadableError is what a list returns together with the records that did open.
type UnreadableError struct {
	Cause error
	// Records are those to Examine: the damaged ones, and enough of those of a newer format to report them.
	Records []RecordID
}

func (e *UnreadableError) Error() string { return fmt.Sprintf("%v: %v", ErrUnreadable, e.Cause) }

func (e *UnreadableError) Unwrap() []error { return []error{ErrUnreadable, e.Cause} }
