package state

import (
	"errors"
	"fmt"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// ErrConflict means that a record has changed since it was read. Decide again, in a new Tx.
var ErrConflict = errors.New("a record was changed by someone else")

// Tx is an optimistic transaction. It reads without locks, and hands out records to change in place.
// A record that does not exist yet comes back as its zero value, and one that is unreadable as a fresh value.
// The commit copies a corrupt record to quarantine and replaces it. It leaves a record of a newer format as it is.
type Tx interface {
	// Family reads the root, the children that are not archived, and the documents, in one round trip.
	Family(root resource.Ref) (*Family, error)
	// Head is a cheaper Family, with neither children nor documents.
	Head(root resource.Ref) (*Family, error)
	// Entry reads an audit entry's row of history and its family in one round trip. Unless whole is set, the family is as from Head.
	// For a deletion, the family is sure to have the critical policies, but may lack other policies until Family is called.
	Entry(entry audit.Operation, whole bool) (*Family, *Operation, error)
	// Recall adds the archived statuses of these refs to the family, if it lacks them, and reports whether it added any.
	Recall(family *Family, refs []resource.Ref) (bool, error)

	Operation(key string) (*Operation, error)
	Alert(key string) (*Alert, error)
	Fleet() (*Fleet, error)
	ConfigHistory() (*ConfigHistory, error)
	PolicyIndex() (*PolicyIndex, error)
	Project(id string) (*Project, error)
	// ProjectRecords is Project for each of the ids, in one round trip.
	ProjectRecords(ids []string) ([]*Project, error)
	Tally(principal string) (*Tally, error)
	// Edit is the last change to the document with this id.
	Edit(id string) (*Edit, error)
	// Prefetch reads these rows of history and alerts in one round trip.
	Prefetch(operationKeys, alertKeys []string) error
	// AssumeNew skips the read of an alert. If the alert exists after all, the commit fails with ErrConflict.
	AssumeNew(alertKey string)
	// UnknownKinds returns the documents whose kind is missing or misspelt, which no family's query can be sure to find.
	UnknownKinds() ([]resource.Document, error)

	// Examine reads a record, so that the next commit quarantines the record if it is corrupt.
	Examine(id RecordID) error
	// TakeUnreadable returns the records that have been found unreadable since it was last called.
	TakeUnreadable() []UnreadableRecord

	// Commit writes the changed records. It fails with ErrConflict if someone else has changed one of them, or the root of a changed child.
	// The Tx can still be used afterwards.
	Commit() error
	// CommitIntent is a Commit that also locks the family's documents. It fails with ErrConflict unless those documents and
	// UnknownKinds are as they were read. If a policy or an exemption differs, the error is ErrStaleIndex.
	CommitIntent(family *Family) error
}

// RecordID locates a stored record.
type RecordID struct{ Collection, ID string }

func (r RecordID) String() string { return r.Collection + "/" + r.ID }

// UnreadableRecord describes a record that cannot be read.
type UnreadableRecord struct {
	Record RecordID
	// Ref is set for a status.
	Ref resource.Ref
	// Newer is set if a later release wrote the record.
	Newer bool
	// Undelivered is set for an alert that was still due.
	Undelivered bool
	// Copy is where in quarantine the record is kept, if it is.
	Copy string
	// Reported is set if an earlier release found the record corrupt, and so may have an alert open on it.
	Reported bool
	// Err says what is wrong.
	Err error
}

// ErrUnreadable marks a record that is corrupt or of a newer format.
var ErrUnreadable = errors.New("a stored record cannot be read")

// IgnoreUnreadable drops ErrUnreadable, for a caller that can go on with the records that were readable.
func IgnoreUnreadable(err error) error {
	if errors.Is(err, ErrUnreadable) {
		return nil
	}
	return err
}

// UnreadableError is what a list returns together with the records that it could read.
type UnreadableError struct {
	Cause error
	// Records are the records to Examine: the corrupt ones, and enough records of a newer format to report that.
	Records []RecordID
}

func (e *UnreadableError) Error() string { return fmt.Sprintf("%v: %v", ErrUnreadable, e.Cause) }

func (e *UnreadableError) Unwrap() []error { return []error{ErrUnreadable, e.Cause} }

// FamilyWith reads a family, with the statuses of these members even if they are archived.
func FamilyWith(tx Tx, root resource.Ref, members ...resource.Ref) (*Family, error) {
	family, err := tx.Family(root)
	if err == nil {
		_, err = tx.Recall(family, members)
	}
	return family, err
}
