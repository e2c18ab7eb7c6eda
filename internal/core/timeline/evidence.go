// Package timeline works out what happened to each name in a family: when it existed, what deleted it, and whether that was excused.
// Resolve is a pure function of the evidence, so the order in which the evidence arrived makes no difference.
package timeline

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
)

// ClockSkew is how far Holdfast's clock and Google's may be taken to differ.
const ClockSkew = 5 * time.Second

// Evidence is what is known of one name. That of an instance or cluster also has the calls that do not say which child they deleted.
type Evidence struct {
	Calls     []Call     `json:"calls,omitempty"`
	Sightings []Sighting `json:"sightings,omitempty"`
}

// Call is a create, a delete or a promotion, merged from audit entries, polls and lists of operations.
type Call struct {
	audit.Operation
	// Untraceable is set once Google no longer answers for an operation that was never seen to end.
	Untraceable bool `json:"untraceable,omitempty"`
}

// Running reports whether the call's outcome is still to be asked for.
func (c Call) Running() bool { return !c.Done() && !c.Untraceable }

// startKnown reports whether Time is when the call began. The last entry of a slow call, by itself, tells only when it ended.
func (c Call) startKnown() bool {
	return !c.Done() || c.Time.Before(c.End) || !c.IsRoot() && c.Principal != ""
}

// Sighting is a run of reads that agreed.
type Sighting struct {
	Seen
	// First and Last are when the first and the last read began, and FirstEnded when the first had its answer.
	First      time.Time `json:"first"`
	FirstEnded time.Time `json:"firstEnded"`
	Last       time.Time `json:"last"`
	// NotBefore is when the list before the first was read, if this is a child.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Ongoing means that the run reaches the family's latest read. Last is then not kept up, so that a quiet read stores nothing.
	Ongoing bool `json:"ongoing,omitempty"`
}

// Seen is what a read showed, as far as deletions turn on it.
type Seen struct {
	Absent bool `json:"absent,omitempty"`
	// Created tells apart the instances or clusters that have had one name. A child has no such time.
	Created  time.Time `json:"created,omitzero"`
	Creating bool      `json:"creating,omitempty"`
	Deleting bool      `json:"deleting,omitempty"`
	Replica  bool      `json:"replica,omitempty"`
	// Managed marks a child that the service creates and deletes by itself, and ManagesChildren a parent whose children are all such.
	Managed         bool `json:"managed,omitempty"`
	ManagesChildren bool `json:"managesChildren,omitempty"`
}

// Equal compares the times by their instants.
func (s Seen) Equal(other Seen) bool {
	s.Created, other.Created = s.Created.UTC(), other.Created.UTC()
	return s == other
}

// Call returns the one with this operation id, or the zero Call.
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

// Add merges a call with what is known of it.
func (e *Evidence) Add(call Call) {
	e.Calls = append(e.Calls, e.Take(call.ID).Merge(call))
	slices.SortFunc(e.Calls, compareCalls)
}

// Merge combines two accounts of one call.
func (c Call) Merge(other Call) Call {
	merged := Call{c.Operation.Merge(other.Operation), c.Untraceable || other.Untraceable}
	// An entry and a list may differ a little on when it ended.
	merged.End = later(c.End, other.End)
	return merged
}

func compareCalls(a, b Call) int {
	if order := a.Time.Compare(b.Time); order != 0 {
		return order
	}
	return strings.Compare(a.ID, b.ID)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
