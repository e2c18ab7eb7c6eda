// Package timeline works out what happened to each name in a family: when it existed, what deleted it, and whether that was excused.
// Resolve is a pure function of the evidence, so the order in which the evidence arrived makes no difference.
package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
)

// ClockSkew is the largest difference that is assumed between Holdfast's clock and Google's.
const ClockSkew = 5 * time.Second

// Evidence is what is known of one resource name. An instance's or cluster's also has the unnamed calls, which deleted a child without naming it.
type Evidence struct {
	Calls     []Call     `json:"calls,omitempty"`
	Sightings []Sighting `json:"sightings,omitempty"`
}

// Call is a create, a delete or a promotion, merged from audit entries, polls and lists of operations.
type Call struct {
	audit.Operation
	// Untraceable is set once Google can no longer look up an operation that was never seen to end.
	Untraceable bool `json:"untraceable,omitempty"`
}

// Running reports whether the call's outcome must still be polled.
func (c Call) Running() bool { return !c.Done() && !c.Untraceable }

// startKnown reports whether Time is when the call began. If only the last audit entry of a slow call has arrived, Time is when the call ended.
func (c Call) startKnown() bool {
	return !c.Done() || c.Time.Before(c.End) || !c.IsRoot() && c.Principal != ""
}

// Sighting is a run of consecutive reads that showed the same thing.
type Sighting struct {
	Seen
	// First and Last are when the first and the last read began. FirstEnded and LastEnded are when they returned, if that is known.
	First      time.Time `json:"first"`
	FirstEnded time.Time `json:"firstEnded"`
	Last       time.Time `json:"last"`
	LastEnded  time.Time `json:"lastEnded,omitzero"`
	// NotBefore is set for a child. It is when the children were last listed before this run.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Ongoing means that the run includes the family's latest read. Last is then not updated, so that a read which finds no change stores nothing.
	Ongoing bool `json:"ongoing,omitempty"`
}

// Read is when a read began, and when it returned.
type Read struct {
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`
}

// Extend makes the run include a later read.
func (s *Sighting) Extend(read Read) {
	if read.Began.After(s.Last) {
		s.Last, s.LastEnded = read.Began, read.Ended
	}
}

// Seen is the part of a read that bears on deletions.
type Seen struct {
	Absent bool `json:"absent,omitempty"`
	// Created distinguishes the instances or clusters that have had the same name. A child has no creation time.
	Created  time.Time `json:"created,omitzero"`
	Creating bool      `json:"creating,omitempty"`
	Deleting bool      `json:"deleting,omitempty"`
	Replica  bool      `json:"replica,omitempty"`
	// Managed marks a child that the service creates and deletes by itself. ManagesChildren marks a parent whose children are all managed.
	Managed         bool `json:"managed,omitempty"`
	ManagesChildren bool `json:"managesChildren,omitempty"`
}

// Equal is like ==, but ignores time zones.
func (s Seen) Equal(other Seen) bool {
	s.Created, other.Created = s.Created.UTC(), other.Created.UTC()
	return s == other
}

// Call returns the call with this operation id, or the zero Call.
func (e *Evidence) Call(id string) Call {
	if i := slices.IndexFunc(e.Calls, func(c Call) bool { return c.ID == id }); i >= 0 {
		return e.Calls[i]
	}
	return Call{}
}

// Take removes the call with this operation id, and returns it or the zero Call.
func (e *Evidence) Take(id string) Call {
	call := e.Call(id)
	e.Calls = slices.DeleteFunc(e.Calls, func(c Call) bool { return c.ID == id })
	return call
}

// Add stores a call, merged with what is already known of the same operation.
func (e *Evidence) Add(call Call) {
	e.Calls = append(e.Calls, e.Take(call.ID).Merge(call))
	slices.SortFunc(e.Calls, compareCalls)
}

// Merge combines two records of the same call.
func (c Call) Merge(other Call) Call {
	merged := Call{c.Operation.Merge(other.Operation), c.Untraceable || other.Untraceable}
	// An audit entry and the list of operations may give slightly different end times.
	merged.End = Later(c.End, other.End)
	return merged
}

func compareCalls(a, b Call) int { return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.ID, b.ID)) }

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
