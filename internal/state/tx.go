package state

import (
	"errors"

	"github.com/holdfast/holdfast/internal/resource"
)

// ErrUnreadable marks a record that is damaged or of a newer format. A list returns it together with the other records.
var ErrUnreadable = errors.New("a stored record cannot be read")

// Tx hands out records to change in place. When the transaction ends, those that changed are written, and no others.
// A record that does not exist yet comes back as its zero value.
type Tx interface {
	Family(root resource.Ref) (*Family, error)
	// Head is a cheaper Family, with neither children nor documents.
	Head(root resource.Ref) (*Family, error)
	Operation(key string) (*Operation, error)
	Alert(key string) (*Alert, error)
	Fleet() (*Fleet, error)
	Project(id string) (*Project, error)
	Spree(principal string) (*Spree, error)
	// Edit is the last change to the document with this id.
	Edit(id string) (*Edit, error)
	// Entry is Family, or Head unless whole is set, and Operation in one round trip.
	Entry(root resource.Ref, whole bool, operationKey string) (*Family, *Operation, error)
}
