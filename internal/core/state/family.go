package state

import (
	"github.com/huandu/go-clone"

	"github.com/holdfast/holdfast/internal/core/resource"
)

// Family is an instance or cluster with its children: the unit that is read and committed.
type Family struct {
	// Root is zero for an operation that belongs to no instance or cluster.
	Root resource.Ref
	// Members has the root first, then the children that are not archived.
	Members []*Status
	// Documents has the documents that declare or hold a member, every Config, and the policies and exemptions that may concern a member.
	Documents []resource.Document
	// IndexDigest is the Digest of the PolicyIndex that was read, if one was. Unindexed is set if that index has yet to be built.
	IndexDigest string
	Unindexed   bool
	// ConfigHistory is what is remembered of earlier versions of the Config.
	ConfigHistory ConfigHistory
	// Source is the status of the instance that the root was recently copied from, or nil. It is never written.
	Source *Status
}

// Member returns the status of ref, or nil.
func (f *Family) Member(ref resource.Ref) *Status {
	return First(f.Members, func(s *Status) bool { return s.Ref == ref })
}

// Status returns the status of the resource that has ref among its names, or nil if that resource was never seen or declared.
func (f *Family) Status(ref resource.Ref) *Status {
	if status := f.Member(ref); status != nil && status.Tracked() {
		return status
	}
	return First(f.Members, func(status *Status) bool { return status.Tracked() && status.Names(status.Ref, ref) })
}

// RefsOf returns the resource of each status.
func RefsOf(statuses []*Status) []resource.Ref {
	return Map(statuses, func(s *Status) resource.Ref { return s.Ref })
}

// Newer returns a member whose stored status is of a newer format, or nil.
func (f *Family) Newer() *Status {
	return First(f.Members, func(s *Status) bool { return s.Newer })
}

// Ensure returns the status of ref. It adds that status, and the root's, if they are missing.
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

// Clone returns a copy whose statuses can be changed freely.
func (f *Family) Clone() *Family {
	copied := *f
	copied.Members = clone.Clone(f.Members).([]*Status)
	return &copied
}
