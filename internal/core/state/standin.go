package state

import (
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// StandIn starts a status for a resource whose own cannot be read.
func StandIn(ref resource.Ref, lastKnown State, written time.Time) *Status {
	status := &Status{Ref: ref, State: Unknown, Reason: "its stored status cannot be read", Seen: lastKnown != Missing}
	if ref.IsRoot() {
		status.Control = &Control{Dirty: true, Due: written.UTC().Truncate(time.Second)}
	}
	return status
}

// Resume is temporary.
func (s *Status) Resume(standIn *Status) {}

// Resume is temporary.
func (a *Alert) Resume(standIn *Alert) {}
