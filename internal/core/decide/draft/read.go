package draft

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/policy"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Reading is what the read found of one member.
type Reading struct {
	Live   *cloud.Resource
	Absent bool
	// Unknown says why it is neither live nor absent.
	Unknown string
	// Before is what the last read found, or nil. Created is set if this is the first to show a resource that was made while Holdfast watched.
	Before  *state.Observed
	Created bool
	// Repairs are what policies ask for, and PoliciesDigest is the member's next.
	Repairs        []policy.Repair
	PoliciesDigest string
	// Moved are the paths that changed since the last read.
	Moved []string
	// Reverted are paths that someone set back before our write could be checked.
	Reverted []string
}

// Reading is blank for a member that the read says nothing about.
func (d *Draft) Reading(m *state.Status) *Reading {
	if r := d.Readings[m]; r != nil {
		return r
	}
	return &Reading{}
}

// Comparable reports whether the read shows m in a condition in which its fields mean anything.
func (d *Draft) Comparable(m *state.Status) bool {
	live := d.Reading(m).Live
	return live != nil && m.Deletion() == nil && (live.Phase == cloud.Ready || live.Phase == cloud.Busy || live.Phase == cloud.Stopped)
}

// ChildrenOutOfReach reports whether the parent is in a condition, lasting until someone acts, in which they cannot be listed.
func (d *Draft) ChildrenOutOfReach() bool {
	live := d.Reading(d.Root()).Live
	return live != nil && (live.Phase == cloud.Stopped || live.Phase == cloud.Unhealthy)
}

// Has reports whether a fact is at hand. If it has not been fetched, the decision is void and will be made again.
func Has[T any](d *Draft, which facts.Need, fact facts.Fetched[T]) bool {
	if !fact.Tried {
		d.Need |= which
	}
	d.Fail(fact.Err)
	return fact.OK()
}

// WantOperations asks for the list of operations, for a decision that goes ahead even if that fails.
func (d *Draft) WantOperations() {
	if !d.Facts.Operations.Tried {
		d.Need |= facts.NeedOperations
	}
}

// Fail notes a read that failed, so that it is tried again.
func (d *Draft) Fail(err error) { d.Failure = cmp.Or(d.Failure, err) }

// lostAfter is how long an operation that cannot be looked up is waited for.
const lostAfter = 15 * time.Minute

// EndedBeforeRead reports whether the read shows all that op did.
func (d *Draft) EndedBeforeRead(op audit.Operation) bool {
	polled := d.Facts.Polled[op.ID]
	lost := polled.Tried && !polled.OK() && !polled.Retryable() && d.Now.Sub(op.Time) > lostAfter
	return lost || polled.OK() && polled.Value.Done() || slices.Contains(d.Facts.Ended, op.ID)
}

// Operations returns other parties' operations on the family, newest first: those that audit entries told of,
// and those that the service lists, if it was asked.
func (d *Draft) Operations() []audit.Operation {
	known := slices.Clone(d.Control().Unjudged)
	for _, op := range d.Facts.Operations.Value {
		if i := slices.IndexFunc(known, func(other audit.Operation) bool { return other.ID == op.ID }); i >= 0 {
			known[i] = known[i].Merge(op)
		} else if !d.IsOurs(op.ID) {
			known = append(known, op)
		}
	}
	slices.SortStableFunc(known, func(a, b audit.Operation) int { return b.Time.Compare(a.Time) })
	return known
}

// Suspects returns the operations that may have changed m between the two times, newest first.
func (d *Draft) Suspects(m *state.Status, after, before time.Time) []audit.Operation {
	return slices.DeleteFunc(d.Operations(), func(op audit.Operation) bool {
		ended := op.End
		if ended.IsZero() {
			ended = op.Time
		}
		inTime := !op.Time.After(before.Add(state.ClockSkew)) && (!op.Done() || ended.After(after))
		return !inTime || op.Refused() || op.System || op.Verb == audit.Delete || !Touches(op, m)
	})
}

// Creator returns the operation that created m, or the zero one.
func (d *Draft) Creator(m *state.Status) audit.Operation {
	// The list of operations also has those on earlier resources of this name.
	var since time.Time
	if n := len(m.Generations); n > 1 && m.Generations[n-2].Deletion != nil {
		since = m.Generations[n-2].Deletion.Earliest
	}
	for _, op := range d.Operations() {
		if op.Verb == audit.Create && !op.Refused() && m.Names(m.Ref, op.Ref) && !op.Time.Before(since) {
			return op
		}
	}
	for _, op := range d.Operations() {
		// A restore or a clone is no create, but begins as its copy does.
		if op.Verb == audit.Other && op.Ref == m.Ref && m.Current() != nil && op.Time.Sub(m.Current().Created).Abs() < state.ClockSkew {
			return op
		}
	}
	return audit.Operation{}
}

// Touches reports whether op may have been aimed at m.
func Touches(op audit.Operation, m *state.Status) bool {
	return m.Names(m.Ref, op.Ref) || op.Name == "" && op.Kind == m.Kind
}

// Told reports whether an audit entry has told of the operation, and it is yet to be judged.
func (d *Draft) Told(id string) bool {
	return slices.ContainsFunc(d.Control().Unjudged, func(op audit.Operation) bool { return op.ID == id })
}

// Claimants narrows suspects to those that may have set the field at path. Where a request is known to name it,
// they are such requests, and the updates that are known to restate everything.
func (d *Draft) Claimants(suspects []audit.Operation, path string) []audit.Operation {
	named := slices.ContainsFunc(suspects, func(op audit.Operation) bool { return op.Names(path) })
	return slices.DeleteFunc(slices.Clone(suspects), func(op audit.Operation) bool {
		restates := op.Fields == "" && op.Verb == audit.Update && d.Told(op.ID)
		return op.Spares(path) || named && !op.Names(path) && !restates
	})
}

// Causes returns the operations that may be behind the change that this read found at path, the likeliest first. An empty path means any.
// If there is none it returns one of which only the Time is set.
func (d *Draft) Causes(m *state.Status, path string) []audit.Operation {
	suspects := d.Suspects(m, d.LastRead, d.Now)
	if claimants := d.Claimants(suspects, path); len(claimants) > 0 && path != "" {
		return claimants
	}
	if len(suspects) == 0 || path != "" {
		d.WantOperations()
	}
	if len(suspects) == 0 {
		return []audit.Operation{{Time: d.Now}}
	}
	return suspects
}

// FindCreator is Creator, and asks for the list of operations if no entry has told of one. Its Time is always set.
func (d *Draft) FindCreator(m *state.Status) audit.Operation {
	op := d.Creator(m)
	if op.ID == "" {
		d.WantOperations()
		op.Time = m.Current().Began()
	}
	return op
}
