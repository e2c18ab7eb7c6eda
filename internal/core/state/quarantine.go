package state

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

const (
	// LostDigest is the DocumentsDigest of a fresh status, which cannot tell whether its documents have been edited.
	LostDigest = "lost"
	// maxQuarantined limits the corrupt records that a root lists. A person can resolve the alerts on earlier ones.
	maxQuarantined = 50
)

// FreshStatus replaces a status that cannot be read, and that was last written at the given time. Unless existedBy is zero, the resource
// is assumed to exist still, so that its absence alerts. It is always marked as seen, so that Holdfast never creates it.
func FreshStatus(ref resource.Ref, existedBy, written time.Time) *Status {
	status := &Status{Ref: ref, State: Unknown, Reason: "its stored status could not be read", Seen: true, DocumentsDigest: LostDigest, ForgottenUntil: written.UTC()}
	if at := existedBy.UTC(); !at.IsZero() {
		status.Evidence.Sightings = []timeline.Sighting{{First: at, FirstEnded: at, Last: at}}
		status.Generations = []Generation{{Generation: timeline.Generation{ExistedBy: at, FirstSeen: at}}}
	}
	if ref.IsRoot() {
		status.Control = &Control{Schedule: Schedule{Dirty: true, Due: written.UTC().Truncate(time.Second)}, Deletions: Deletions{OperationsSince: written.UTC()}}
	}
	return status
}

// FreshFleet replaces a fleet record that cannot be read. The hour's count of writes is lost, so no write is allowed for an hour.
func FreshFleet(now time.Time) *Fleet {
	// CappedUntil makes a tick resolve the write cap's alert, which may have been open.
	counted := now.UTC().Add(time.Hour).Truncate(time.Second)
	return &Fleet{Summarised: true, UncountedUntil: counted, CappedUntil: counted}
}

// Quarantine suspends the family's writes until a release, because one of its records was corrupt and has been replaced.
func (c *Control) Quarantine(record RecordID) {
	if !slices.Contains(c.Quarantined, record.String()) {
		c.Quarantined = Latest(append(c.Quarantined, record.String()), maxQuarantined)
		// The list of operations may show a deletion that only the corrupt record knew of.
		c.ListOperations = true
	}
}
