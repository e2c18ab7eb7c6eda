package state

import (
	"encoding/json"
	"slices"

	"github.com/holdfast/holdfast/internal/resource"
)

// Family is an instance or cluster with its children: the unit that is read, leased and committed.
type Family struct {
	// Root is zero for an operation that belongs to no instance or cluster.
	Root resource.Ref
	// Members has the root first, then its children.
	Members []*Status
	// Documents are those that declare or hold a member, and every Config.
	Documents []resource.Document
}

// Member returns the status of ref, or nil.
func (f *Family) Member(ref resource.Ref) *Status {
	if i := slices.IndexFunc(f.Members, func(s *Status) bool { return s.Ref == ref }); i >= 0 {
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

// Clone returns a copy whose statuses can be changed freely.
func (f *Family) Clone() *Family {
	clone := &Family{Root: f.Root, Documents: f.Documents}
	// Statuses are stored as JSON, so they survive the round trip.
	_ = json.Unmarshal([]byte(Canonical(f.Members)), &clone.Members)
	return clone
}
