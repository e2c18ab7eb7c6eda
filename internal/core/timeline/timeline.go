package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Name is the input to Resolve for one resource name.
type Name struct {
	Ref resource.Ref
	Evidence
	// Excuses are the excuses that apply to this name. Resolve checks their times and callers.
	Excuses []Excuse
	// Closed are the deletions whose evidence has been dropped, oldest first.
	Closed []Deletion
}

// Generation is one lifetime of a resource name. A name that is deleted and used again has several.
type Generation struct {
	// Created is Google's creation time, for the kinds that have one.
	Created time.Time `json:"created,omitzero"`
	// The resource was created between NotBefore, which may be zero, and ExistedBy.
	NotBefore time.Time `json:"notBefore,omitzero"`
	ExistedBy time.Time `json:"existedBy,omitzero"`
	// FirstSeen is when a read first showed the resource. It is zero if the resource is known only from calls.
	FirstSeen time.Time `json:"firstSeen,omitzero"`
}

// Deletion is the end of a generation, begun or complete.
type Deletion struct {
	// Operation has no ID if the call that made the deletion is unknown. Its Time is then the latest that the deletion can have begun.
	Operation audit.Operation `json:"operation"`
	// The deletion began between Earliest and Latest, which are equal if the call's start is known.
	Earliest time.Time `json:"earliest,omitzero"`
	Latest   time.Time `json:"latest"`
	// GoneBy is when the deletion is known to have been complete. It is zero until then.
	GoneBy time.Time `json:"goneBy,omitzero"`
	// Candidates are the ids of the unnamed calls that may have made the deletion.
	Candidates []string `json:"candidates,omitempty"`
	// CountedAs is the candidate that this deletion accounts for, so that the call is not reported again. It may not be the real one.
	CountedAs string `json:"countedAs,omitempty"`
	// Caller is the candidates' principal, if they all have the same one.
	Caller string `json:"caller,omitempty"`
	// WithParent marks a child that was deleted together with its instance or cluster.
	WithParent bool    `json:"withParent,omitempty"`
	Replica    bool    `json:"replica,omitempty"`
	Excuse     *Excuse `json:"excuse,omitempty"`
	// AwaitsParent is set while Excuse depends on the parent being deleted too. It is when that wait ends.
	AwaitsParent time.Time `json:"awaitsParent,omitzero"`

	// oneOf has the candidates, if one of them is certain to have made the deletion.
	oneOf []*Call
}

// Gone reports whether the deletion is known to be complete.
func (d Deletion) Gone() bool { return !d.GoneBy.IsZero() }

// Expected reports whether an excuse covers the deletion.
func (d Deletion) Expected() bool { return d.Excuse != nil }

// Attributed returns the operation with only what is certain. If there are several candidates it has no id, and at most their common caller.
func (d Deletion) Attributed() audit.Operation {
	op := d.Operation
	if len(d.Candidates) > 1 {
		op.ID, op.Actor = "", audit.Actor{Principal: d.Caller}
	}
	return op
}

// MayBe reports whether the operation with this id is, or may be, the one that made the deletion.
func (d Deletion) MayBe(id string) bool {
	return id != "" && (d.Operation.ID == id || slices.Contains(d.Candidates, id))
}

// Overlaps reports whether two deletions of one name may have happened at the same time.
func (d Deletion) Overlaps(other Deletion) bool {
	return !d.Earliest.After(cmp.Or(other.GoneBy, other.Latest)) && !other.Earliest.After(cmp.Or(d.GoneBy, d.Latest))
}

// Span is a generation with its deletion. Deletion is nil while the resource exists.
type Span struct {
	Generation
	Deletion *Deletion

	// seen is what the latest read of this generation showed.
	seen Seen
	// presentAt is when the resource was last known to exist, and lastGoodAt when it was last known to exist with no deletion under way.
	presentAt, lastGoodAt time.Time
	// untraceable is set if Google can no longer look up the delete call.
	untraceable bool
}

// Timeline is what happened in a family.
type Timeline struct {
	// Names has each name's generations, oldest first, in the order in which Resolve was given the names.
	Names [][]Span
	// Unnamed are the deletions where it is not known which child was deleted.
	Unnamed []Deletion
}

// Resolve derives a family's timeline from scratch. The first name must be the instance or cluster.
// unnamed has, by kind, the excuses that cover a child whatever its name.
func Resolve(names []Name, unnamed map[resource.Kind][]Excuse, now time.Time) Timeline {
	root := names[0]
	unnamedCalls := slices.DeleteFunc(slices.Clone(root.Calls), func(c Call) bool { return c.Name != "" || c.Refused() })
	rootSpans := walk(root, nil, nil)
	assignExcuses(root, rootSpans, nil, now)

	parents := slices.Clone(root.Closed)
	for _, span := range rootSpans {
		if span.Deletion != nil {
			parents = append(parents, *span.Deletion)
		}
	}
	// A child that was created before the first known parent belonged to an earlier parent that was never seen.
	var firstCreated time.Time
	if len(root.Closed) == 0 && len(rootSpans) > 0 {
		firstCreated = rootSpans[0].Created
	}
	result := Timeline{Names: make([][]Span, len(names))}
	result.Names[0] = rootSpans
	var unexplained []*Deletion
	for i, child := range names[1:] {
		child.Calls = slices.DeleteFunc(slices.Clone(child.Calls), func(c Call) bool { return c.Verb == audit.Create && c.Time.Before(firstCreated) })
		result.Names[i+1] = walk(child, parents, unnamedCalls)
		for _, span := range result.Names[i+1] {
			if span.Deletion != nil && span.Deletion.Operation.ID == "" && !span.Deletion.WithParent {
				unexplained = append(unexplained, span.Deletion)
			}
		}
	}
	leftOver := match(unexplained, unnamedCalls)
	for i, child := range names[1:] {
		child.Excuses = slices.Concat(implicitExcuses(root, rootSpans, child.Ref), excusesLeftAfter(leftOver, child, result.Names[i+1]))
		assignExcuses(child, result.Names[i+1], parents, now)
	}
	withExcuse := func(deletion *Deletion, call Call) *Deletion {
		deletion.WithParent = parentDeletionDuring(parents, call) != nil
		child := Name{Ref: call.Ref, Excuses: slices.Concat(implicitExcuses(root, rootSpans, call.Ref), unnamed[call.Kind])}
		assignExcuses(child, []Span{{Deletion: deletion}}, parents, now)
		return deletion
	}
	preferExcusedCall(unexplained, leftOver, func(call Call) *Deletion { return withExcuse(deletionBy(call, time.Time{}), call) })
	slices.SortFunc(leftOver, compareCalls)
	for _, call := range leftOver {
		result.Unnamed = append(result.Unnamed, *withExcuse(unnamedDeletion(call, unexplained, leftOver), call))
	}
	return result
}

// deletionBy returns the deletion that a call implies, for a resource that was last known to be good at the given time.
func deletionBy(call Call, lastGoodAt time.Time) *Deletion {
	deletion := &Deletion{Operation: call.Operation, Earliest: call.Time, Latest: call.Time}
	if !call.startKnown() {
		deletion.Earliest = Earlier(lastGoodAt, call.Time)
	}
	if call.Done() {
		deletion.GoneBy = Later(call.End, call.Time)
	}
	return deletion
}

// parentDeletionDuring returns the parent's deletion that was under way when the call began, or nil.
func parentDeletionDuring(parents []Deletion, call Call) *Deletion {
	for i, parent := range parents {
		notEnded := !parent.Gone() || !call.Time.After(parent.GoneBy)
		if parent.Operation.ID != "" && call.Time.After(parent.Latest) && notEnded {
			return &parents[i]
		}
	}
	return nil
}
