package timeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Name is all that Resolve is told of one resource.
type Name struct {
	Ref resource.Ref
	Evidence
	// Excuses are those that name the resource. Resolve checks their times and callers.
	Excuses []Excuse
	// Closed are the deletions whose evidence has been dropped, oldest first.
	Closed []Deletion
}

// Generation is one use of a name, which can be deleted and used again.
type Generation struct {
	// Created is Google's own time, for the kinds that have one.
	Created time.Time `json:"created,omitzero"`
	// It came to exist between NotBefore, which may be zero, and ExistedBy.
	NotBefore time.Time `json:"notBefore,omitzero"`
	ExistedBy time.Time `json:"existedBy,omitzero"`
	// FirstSeen is zero if only calls tell of it.
	FirstSeen time.Time `json:"firstSeen,omitzero"`
}

// Deletion is the end of a generation, begun or complete.
type Deletion struct {
	// Operation has no ID if no call is known to be the one. Its Time is then when the resource was found gone.
	Operation audit.Operation `json:"operation"`
	// It began between Earliest and Latest, which are equal if its call tells.
	Earliest time.Time `json:"earliest,omitzero"`
	Latest   time.Time `json:"latest"`
	// GoneBy is zero until it is known to be complete.
	GoneBy time.Time `json:"goneBy,omitzero"`
	// Candidates are the ids of the calls that name no child and may be this one.
	Candidates []string `json:"candidates,omitempty"`
	// CountedAs is the one of them that this deletion accounts for, whichever really made it.
	CountedAs string `json:"countedAs,omitempty"`
	// Caller is the principal that they all have, if they do.
	Caller string `json:"caller,omitempty"`
	// WithParent marks a child that went with its instance or cluster.
	WithParent bool    `json:"withParent,omitempty"`
	Replica    bool    `json:"replica,omitempty"`
	Excuse     *Excuse `json:"excuse,omitempty"`
	// AwaitsParent is set while Excuse holds only if the parent goes too, and says when the wait ends.
	AwaitsParent time.Time `json:"awaitsParent,omitzero"`

	// oneOf has the candidates, where one of them is sure to have made it.
	oneOf []*Call
}

// Gone reports whether the deletion is known to be complete.
func (d Deletion) Gone() bool { return !d.GoneBy.IsZero() }

// Expected reports whether an excuse covers it.
func (d Deletion) Expected() bool { return d.Excuse != nil }

// Attributed is the operation with only what is sure. One that is any of several calls has the id of none.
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

// Span is a generation with its deletion, which is nil while it lasts.
type Span struct {
	Generation
	Deletion *Deletion

	// seen is what its latest read showed.
	seen Seen
	// It is known to have been there at presentAt, and with no deletion under way at intactAt.
	presentAt, intactAt time.Time
	// untraceable is that of its deletion's call.
	untraceable bool
}

// Timeline is what happened in a family.
type Timeline struct {
	// Names has each name's generations, oldest first, in the order in which Resolve was given the names.
	Names [][]Span
	// Unnamed are the deletions of children that nothing identifies.
	Unnamed []Deletion
}

// Resolve derives a family's timeline from scratch. The instance or cluster comes first among the names.
// unnamed has, by kind, the excuses that cover a child whatever its name.
func Resolve(names []Name, unnamed map[resource.Kind][]Excuse, now time.Time) Timeline {
	root := names[0]
	nameless := slices.DeleteFunc(slices.Clone(root.Calls), func(c Call) bool { return c.Name != "" || c.Refused() })
	result := Timeline{Names: make([][]Span, len(names))}
	result.Names[0] = walk(root, nil, nil)
	excuse(root, result.Names[0], nil, now)

	parents := slices.Clone(root.Closed)
	for _, span := range result.Names[0] {
		if span.Deletion != nil {
			parents = append(parents, *span.Deletion)
		}
	}
	// A child that was created before the first known parent went with one that was never seen.
	var firstCreated time.Time
	if len(root.Closed) == 0 && len(result.Names[0]) > 0 {
		firstCreated = result.Names[0][0].Created
	}
	var unexplained []*Deletion
	for i, child := range names[1:] {
		child.Calls = slices.DeleteFunc(slices.Clone(child.Calls), func(c Call) bool { return c.Verb == audit.Create && c.Time.Before(firstCreated) })
		result.Names[i+1] = walk(child, parents, nameless)
		for _, span := range result.Names[i+1] {
			if span.Deletion != nil && span.Deletion.Operation.ID == "" && !span.Deletion.WithParent {
				unexplained = append(unexplained, span.Deletion)
			}
		}
	}
	leftOver := match(unexplained, nameless)
	for i, child := range names[1:] {
		child.Excuses = slices.Concat(grantedBy(root, result.Names[0], child.Ref), unusedBy(leftOver, child, result.Names[i+1]))
		excuse(child, result.Names[i+1], parents, now)
	}
	judged := func(deletion *Deletion, call Call) *Deletion {
		deletion.WithParent = during(parents, call) != nil
		child := Name{Ref: call.Ref, Excuses: slices.Concat(grantedBy(root, result.Names[0], call.Ref), unnamed[call.Kind])}
		excuse(child, []Span{{Deletion: deletion}}, parents, now)
		return deletion
	}
	shareOut(unexplained, leftOver, func(call Call) *Deletion { return judged(deletionBy(call, time.Time{}), call) })
	slices.SortFunc(leftOver, compareCalls)
	for _, call := range leftOver {
		result.Unnamed = append(result.Unnamed, *judged(unnamedBy(call, unexplained, leftOver), call))
	}
	return result
}

// deletionBy is what a delete call tells, of a resource that was last known to be whole at the given time.
func deletionBy(call Call, intactAt time.Time) *Deletion {
	deletion := &Deletion{Operation: call.Operation, Earliest: call.Time, Latest: call.Time}
	if !call.startKnown() {
		deletion.Earliest = earlier(intactAt, call.Time)
	}
	if call.Done() {
		deletion.GoneBy = later(call.End, call.Time)
	}
	return deletion
}

// during returns the parent's deletion that was under way when the call began, or nil.
func during(parents []Deletion, call Call) *Deletion {
	for i, parent := range parents {
		if parent.Operation.ID != "" && call.Time.After(parent.Latest) && (!parent.Gone() || !call.Time.After(parent.GoneBy)) {
			return &parents[i]
		}
	}
	return nil
}
