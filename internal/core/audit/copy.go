package audit

import "github.com/holdfast/holdfast/internal/core/resource"

// Copy is what the request of a clone or a restore says. A restore may name only the Backup, and not the instance that it is From.
type Copy struct {
	From, To resource.Ref
	Backup   string
	// File is the one that a listed import reads.
	File string
}
