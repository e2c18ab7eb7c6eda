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
	// Unknown says why the member is known to be neither live nor absent.
	Unknown string
	// Before is what the previous read found, or nil. Created is set at the first read of a resource that was created while Holdfast watched.
	Before  *state.Observed
	Created bool
	// Repairs are what policies ask for, and PoliciesDigest is the new value for the member's status.
	Repairs        []policy.Repair
	PoliciesDigest string
	// Moved are the paths that changed since the last read.
	Moved []string
	// Reverted are the paths that someone changed back before Holdfast could verify its write.
	Reverted []string
}

// Reading returns what the read found of m. It is blank for a member that the read says nothing about.
func (d *Draft) Reading(m *state.Status) *Reading { return cmp.Or(d.Readings[m], &Reading{}) }

// Comparable reports whether the read shows m in a phase in which its fields can be compared with a document.
func (d *Draft) Comparable(m *state.Status) bool {
	live := d.Reading(m).Live
	return live != nil && m.Deletion() == nil && slices.Contains([]cloud.Phase{cloud.Ready, cloud.Busy, cloud.Stopped}, live.Phase)
}

// ChildrenUnlistable reports whether the parent is stopped or unhealthy, so that its children cannot be listed until someone acts.
func (d *Draft) ChildrenUnlistable() bool {
	live := d.Reading(d.Root()).Live
	return live != nil && (live.Phase == cloud.Stopped || live.Phase == cloud.Unhealthy)
}

// Require reports whether a fact was fetched successfully. If it has not been tried, the decision is discarded and made again with the fact.
func Require[T any](d *Draft, which facts.Need, fact facts.Fetched[T]) bool {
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

// Operations returns other parties' operations on the family, newest first. They come from audit entries,
// and from the service's list of operations if that was fetched.
func (d *Draft) Operations() []audit.Operation {
	known := slices.Clone(d.Control().Unclassified)
	for _, op := range d.Facts.Operations.Value {
		if same := state.Find(known, func(other audit.Operation) bool { return other.ID == op.ID }); same != nil {
			*same = same.Merge(op)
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
		ended := cmp.Or(op.End, op.Time)
		inTime := !op.Time.After(before.Add(state.ClockSkew)) && (!op.Done() || ended.After(after))
		isEdit := !op.Refused() && !op.System && op.Verb != audit.Delete
		return !inTime || !isEdit || !Touches(op, m)
	})
}

// Creator returns the operation that created m, or the zero Operation.
func (d *Draft) Creator(m *state.Status) audit.Operation {
	// The list of operations also covers earlier resources of this name.
	var since time.Time
	if n := len(m.Generations); n > 1 && m.Generations[n-2].Deletion != nil {
		since = m.Generations[n-2].Deletion.Earliest
	}
	for _, op := range d.Operations() {
		if op.Verb == audit.Create && !op.Refused() && m.Names(m.Ref, op.Ref) && !op.Time.Before(since) {
			return op
		}
	}
	// A restore or a clone is not a create call, but it begins when its copy is created.
	return state.First(d.Operations(), func(op audit.Operation) bool {
		atCreation := m.Current() != nil && op.Time.Sub(m.Current().Created).Abs() < state.ClockSkew
		return op.Verb == audit.Other && op.Ref == m.Ref && atCreation
	})
}

// Touches reports whether m may be the target of op.
func Touches(op audit.Operation, m *state.Status) bool {
	return m.Names(m.Ref, op.Ref) || op.Name == "" && op.Kind == m.Kind
}

// HasAuditEntry reports whether an audit entry has arrived for the operation, and the operation is still to be classified.
func (d *Draft) HasAuditEntry(id string) bool {
	return slices.ContainsFunc(d.Control().Unclassified, func(op audit.Operation) bool { return op.ID == id })
}

// MayHaveSet narrows the suspects to those that may have set the field at path. If any request is known to name the field,
// only such requests are left, together with the updates that are known to send every field.
func (d *Draft) MayHaveSet(suspects []audit.Operation, path string) []audit.Operation {
	named := slices.ContainsFunc(suspects, func(op audit.Operation) bool { return op.Names(path) })
	return slices.DeleteFunc(slices.Clone(suspects), func(op audit.Operation) bool {
		restates := op.Fields == "" && op.Verb == audit.Update && d.HasAuditEntry(op.ID)
		return op.CannotChange(path) || named && !op.Names(path) && !restates
	})
}

// Causes returns the operations that may be behind the change that this read found at path, the likeliest first. An empty path means any.
// If there is no such operation, it returns a single Operation with only its Time set.
func (d *Draft) Causes(m *state.Status, path string) []audit.Operation {
	suspects := d.Suspects(m, d.LastRead, d.Now)
	if setters := d.MayHaveSet(suspects, path); len(setters) > 0 && path != "" {
		return setters
	}
	if len(suspects) == 0 || path != "" {
		d.WantOperations()
	}
	if len(suspects) == 0 {
		return []audit.Operation{{Time: d.Now}}
	}
	return suspects
}

// FindCreator is like Creator, but requests the list of operations if no audit entry names the creator. The result's Time is always set.
func (d *Draft) FindCreator(m *state.Status) audit.Operation {
	op := d.Creator(m)
	if op.ID == "" {
		d.WantOperations()
		op.Time = m.Current().Began()
	}
	return op
}
