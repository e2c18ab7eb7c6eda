package state

import (
	"cmp"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
)

// Incarnation is one use of a name, which can be deleted and used again.
type Incarnation struct {
	// ID is the creation time where there is one, else whatever first showed that it existed.
	ID         string    `json:"id"`
	CreateTime time.Time `json:"createTime,omitzero"`
	FirstSeen  time.Time `json:"firstSeen,omitzero"`
	// Inferred marks one that is known only from the operation that deleted it.
	Inferred  bool       `json:"inferred,omitempty"`
	Tombstone *Tombstone `json:"ending,omitempty"`
}

// Created is the earliest time at which it is known to have existed.
func (i Incarnation) Created() time.Time {
	if i.CreateTime.IsZero() {
		return i.FirstSeen
	}
	return i.CreateTime
}

// Tombstone is the deletion of an incarnation, begun or complete.
type Tombstone struct {
	// Operation has no ID if the resource was merely found gone; its Time is then when that was noticed.
	Operation audit.Operation `json:"operation"`
	Expected  bool            `json:"expected,omitempty"`
	// Hold is the hold that announced it.
	Hold string `json:"hold,omitempty"`
	// Provisional marks a child that is expected only by its parent's hold, until the parent goes too.
	Provisional bool `json:"onLoan,omitempty"`
	// WithParent marks a child that went with its instance or cluster, and so has no alert of its own.
	WithParent bool `json:"withParent,omitempty"`
	// Gone is set once the deletion is known to be complete.
	Gone bool `json:"gone,omitempty"`
	// What the alert says is fixed here, as the resource's status goes on changing.
	Severity     Severity        `json:"severity,omitempty"`
	Children     []string        `json:"children,omitempty"`
	MoreChildren int             `json:"moreChildren,omitempty"`
	LeadUp       []Event         `json:"leadUp,omitempty"`
	Config       map[string]any  `json:"config,omitempty"`
	Recovery     *cloud.Recovery `json:"recovery,omitempty"`
}

// Alerts reports whether the deletion has an alert of its own.
func (t *Tombstone) Alerts() bool { return !t.Expected && !t.WithParent }

// Reason is that of a deleted resource's state.
func (t *Tombstone) Reason() string {
	switch op := t.Operation; {
	case t.WithParent:
		return "deleted with its parent"
	case op.ID == "":
		return "found gone at " + When(op.Time)
	default:
		return "deleted by " + cmp.Or(op.Principal, "someone unknown") + " at " + When(op.Time)
	}
}

// Current returns the latest incarnation, or nil.
func (s *Status) Current() *Incarnation {
	if len(s.Incarnations) == 0 {
		return nil
	}
	return &s.Incarnations[len(s.Incarnations)-1]
}

// Tombstone returns that of the latest incarnation, or nil.
func (s *Status) Tombstone() *Tombstone {
	if current := s.Current(); current != nil {
		return current.Tombstone
	}
	return nil
}

// Alive reports whether the resource's absence from a list would be news.
func (s *Status) Alive() bool {
	return s.Current() != nil && (s.Tombstone() == nil || !s.Tombstone().Gone)
}
