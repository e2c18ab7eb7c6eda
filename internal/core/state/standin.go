package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// assumedPrefix begins the id of an incarnation that is only assumed. The rest is when the unreadable status was written.
const assumedPrefix = "unreadable-"

// StandIn starts a status for a resource whose own, last written at the given time, cannot be read.
// Unless that was last known to be deleted or missing, the resource is taken to exist, so that its absence alerts.
func StandIn(ref resource.Ref, lastKnown State, written time.Time) *Status {
	status := &Status{Ref: ref, State: Unknown, Reason: "its stored status cannot be read", Seen: lastKnown != Missing}
	if lastKnown != Deleted && lastKnown != Missing {
		status.Incarnations = []Incarnation{{ID: assumedPrefix + written.UTC().Format(time.RFC3339Nano)}}
	}
	if ref.IsRoot() {
		status.Control = &Control{Dirty: true, Due: written.UTC().Truncate(time.Second)}
	}
	return status
}

// AssumedBefore reports whether a stand-in took the incarnation to exist before this time, so that a resource created then is another.
func (i Incarnation) AssumedBefore(created time.Time) bool {
	text, assumed := strings.CutPrefix(i.ID, assumedPrefix)
	written, err := time.Parse(time.RFC3339Nano, text)
	return assumed && err == nil && written.Before(created)
}

// Resume adds to a mended status what its stand-in learned meanwhile, and no later read could tell.
func (s *Status) Resume(standIn *Status) {
	if slices.ContainsFunc(standIn.Incarnations, func(incarnation Incarnation) bool { return incarnation.Tombstone != nil }) {
		s.Incarnations, s.State, s.Reason = standIn.Incarnations, standIn.State, standIn.Reason
		if standIn.Live != nil {
			s.Live = standIn.Live
		}
	}
	s.Seen, s.WasDeclared, s.Halted = s.Seen || standIn.Seen, s.WasDeclared || standIn.WasDeclared, cmp.Or(s.Halted, standIn.Halted)
	s.UsedHolds, s.Archived = append(s.UsedHolds, standIn.UsedHolds...), false
	open := map[string]OpenAlert{}
	for _, alerts := range []map[string]OpenAlert{s.Open, standIn.Open} {
		for key := range maps.Keys(alerts) {
			// With no digest, it is worded afresh or closed.
			open[key] = OpenAlert{Type: alerts[key].Type}
		}
	}
	s.Open = open
	if s.Control != nil && standIn.Control != nil {
		s.Control.Unjudged = append(s.Control.Unjudged, standIn.Control.Unjudged...)
	}
}

// Resume gives a mended alert what its stand-in said meanwhile, as a new revision, since its older one may have been sent again.
func (a *Alert) Resume(standIn *Alert) {
	if standIn.Updated.After(a.Updated) && a.Raise(standIn.Content, standIn.Updated) {
		a.Resolution = standIn.Resolution
	}
}
