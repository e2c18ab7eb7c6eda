package state

import (
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// Family is an instance or cluster with its children: the unit that is read and committed.
type Family struct {
	// Root is zero for an operation that belongs to no instance or cluster.
	Root resource.Ref
	// Members has the root first, then the children that are not archived.
	Members []*Status
	// Documents are those that declare or hold a member, every Config and Exemption, and the policies for their kinds.
	Documents []resource.Document
	// Guard is what is remembered of earlier versions of the Config.
	Guard Guard
	// Source is the status of the instance that the root is a recent copy of, or nil. It is only read.
	Source *Status
}

// Member returns the status of ref, or nil.
func (f *Family) Member(ref resource.Ref) *Status {
	if i := slices.IndexFunc(f.Members, func(s *Status) bool { return s.Ref == ref }); i >= 0 {
		return f.Members[i]
	}
	return nil
}

// Newer returns a member whose stored status is of a newer format, or nil.
func (f *Family) Newer() *Status {
	if i := slices.IndexFunc(f.Members, func(s *Status) bool { return s.Newer }); i >= 0 {
		return f.Members[i]
	}
	return nil
}

// Ensure returns the status of ref, adding it, and the root's, if need be.
func (f *Family) Ensure(ref resource.Ref) *Status {
	if len(f.Members) == 0 {
		f.Members = []*Status{{Ref: f.Root, State: Unknown, Control: &Control{}}}
	}
	status := f.Member(ref)
	if status == nil {
		status = &Status{Ref: ref, State: Unknown}
		f.Members = append(f.Members, status)
	}
	return status
}

// Control returns the root's control record, adding the root if need be.
func (f *Family) Control() *Control { return f.Ensure(f.Root).Control }

// Clone returns a copy whose statuses can be changed freely. It shares what is only ever replaced whole, such as API values.
func (f *Family) Clone() *Family {
	clone := *f
	clone.Members = cloneEach(f.Members, func(m **Status) { *m = (*m).clone() })
	return &clone
}

func (s *Status) clone() *Status {
	c := *s
	c.Live, c.Password, c.Open = clonePointer(s.Live), clonePointer(s.Password), maps.Clone(s.Open)
	c.Policies, c.Violations, c.Risks = slices.Clone(s.Policies), slices.Clone(s.Violations), slices.Clone(s.Risks)
	c.RolledOut = slices.Clone(s.RolledOut)
	c.Events, c.Evidence.Calls, c.Evidence.Sightings = slices.Clone(s.Events), slices.Clone(s.Evidence.Calls), slices.Clone(s.Evidence.Sightings)
	c.Generations = cloneEach(s.Generations, func(generation *Generation) { generation.Deletion = clonePointer(generation.Deletion) })
	c.Differences = cloneEach(s.Differences, func(d *Difference) { d.By, d.Suspects = slices.Clone(d.By), maps.Clone(d.Suspects) })
	c.Attempts = cloneEach(s.Attempts, func(a *Attempt) { a.Writes, a.Rivals = slices.Clone(a.Writes), slices.Clone(a.Rivals) })
	if c.Control = clonePointer(s.Control); c.Control != nil {
		control := c.Control
		control.Reads, control.OnDemand = slices.Clone(control.Reads), slices.Clone(control.OnDemand)
		control.Intents = cloneEach(control.Intents, func(intent *Intent) { intent.Others = slices.Clone(intent.Others) })
		control.Unjudged, control.ChildDeletions = slices.Clone(control.Unjudged), slices.Clone(control.ChildDeletions)
		control.Withdrawn, control.Quarantined = slices.Clone(control.Withdrawn), slices.Clone(control.Quarantined)
		control.EarlierDrops = slices.Clone(control.EarlierDrops)
		control.Unnamed = cloneEach(control.Unnamed, func(r **DeletionRecord) { *r = clonePointer(*r) })
		control.Churn = cloneEach(control.Churn, func(churn *Churn) { churn.Recent = slices.Clone(churn.Recent) })
	}
	return &c
}

func cloneEach[T any](items []T, deepen func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		deepen(&items[i])
	}
	return items
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
