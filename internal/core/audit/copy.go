package audit

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// Copy is what the request of a clone or a restore says. From may be empty, since a restore may name only the Backup.
type Copy struct {
	From, To resource.Ref
	Backup   string
	// AsOf is the point in time that a clone asks for.
	AsOf time.Time
}
