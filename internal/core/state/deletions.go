package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Deletions is what a root keeps of the deletions in its family.
type Deletions struct {
	// OperationsListedAt is when the list of operations was last added to the evidence.
	OperationsListedAt time.Time `json:"operationsListedAt,omitzero"`
	// A listed operation that ended before OperationsSince is from before the family was watched, or may have been forgotten.
	OperationsSince time.Time `json:"operationsSince,omitzero"`
	// Teardown is the incident of the family's latest deletions.
	Teardown Teardown `json:"teardown,omitzero"`
	// Revoked are the announcements that have been released. They still cover an earlier deletion whose audit entry arrives late.
	Revoked []RevokedAnnouncement `json:"withdrawn,omitempty"`
	// Unnamed are the deletions where it is not known which child was deleted, oldest first.
	Unnamed []*DeletionRecord `json:"unnamed,omitempty"`
	// ChildDeletions summarise the latest deletions of children, oldest first, because archived children are not read with the family.
	ChildDeletions []ChildDeletion `json:"childDeletions,omitempty"`
	// ChildDeletions is complete from SummariesSince on. For each five minutes before that, EarlierDrops keeps when data was first lost.
	SummariesSince time.Time       `json:"summariesSince,omitzero"`
	EarlierDrops   []ChildDeletion `json:"earlierDrops,omitempty"`
	// HasArchive is set once any child has been archived, and HadDeclaredChild once a declared child has.
	HasArchive       bool `json:"hasArchive,omitempty"`
	HadDeclaredChild bool `json:"hadDeclaredChild,omitempty"`
}

// Teardown is one caller's deletions within a family.
type Teardown struct {
	Incident string    `json:"incident"`
	By       string    `json:"by,omitempty"`
	Last     time.Time `json:"last"`
}

// Join adds a deletion, whose alert has this key, to the teardown and returns the teardown's incident. If the caller differs, or the
// last deletion was an hour or more apart, Join returns "" and the deletion may begin a new teardown.
func (t *Teardown) Join(key string, op audit.Operation) string {
	sameCaller := t.By == op.Principal || t.By == "" || op.Principal == ""
	if t.Incident != "" && sameCaller && op.Time.Sub(t.Last).Abs() < timeline.ParentWait {
		t.By, t.Last = cmp.Or(t.By, op.Principal), timeline.Later(t.Last, op.Time)
		return t.Incident
	}
	if op.Time.After(t.Last) {
		*t = Teardown{Incident: key, By: op.Principal, Last: op.Time}
	}
	return ""
}

// RevokedAnnouncement is a released hold that had announced a deletion. Until is when the hold was released.
type RevokedAnnouncement struct {
	ID       string       `json:"id"`
	StoredAt time.Time    `json:"storedAt"`
	Resource resource.Ref `json:"resource"`
	Until    time.Time    `json:"until"`
	By       []string     `json:"by,omitempty"`
}

// ChildDeletion is a child's deletion, as far as the rest of its family needs to know of it.
type ChildDeletion struct {
	Ref resource.Ref `json:"ref"`
	// Operations has the id of the call that made the deletion, or that the deletion was counted as.
	Operations []string `json:"operations,omitempty"`
	// The child was last known to be good at LastGoodAt, and its deletion had begun by At.
	LastGoodAt time.Time `json:"intactAt"`
	At         time.Time `json:"at"`
	By         string    `json:"by,omitempty"`
	Expected   bool      `json:"expected,omitempty"`
	// Announced is set if an announcement named the child itself, and not just its parent.
	Announced bool `json:"announced,omitempty"`
	// Undecided is set while the call is running, its excuse waits for the parent, or its alert waits for evidence.
	Undecided bool `json:"undecided,omitempty"`
}

// Replaces reports whether c is a later summary of the same deletion as other.
func (c ChildDeletion) Replaces(other ChildDeletion) bool {
	if len(other.Operations) > 0 {
		return c.Ref == other.Ref && slices.Equal(c.Operations, other.Operations)
	}
	return c.Ref == other.Ref && !other.LastGoodAt.After(c.At) && !other.At.Before(c.LastGoodAt)
}
