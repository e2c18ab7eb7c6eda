package state

import (
	"cmp"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/cloud"
	"github.com/holdfast/holdfast/internal/core/resource"
)

// Incarnation is one use of a name, which can be deleted and used again.
type Incarnation struct {
	// ID is the creation time where there is one, else whatever first showed that it existed.
	ID         string    `json:"id"`
	CreateTime time.Time `json:"createTime,omitzero"`
	FirstSeen  time.Time `json:"firstSeen,omitzero"`
	// NotBefore is when a child is last known not to have existed.
	NotBefore time.Time `json:"notBefore,omitzero"`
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

	// Retention and Replica are the instance's, as it was last read.
	Retention *cloud.Retention `json:"retention,omitempty"`
	Replica   bool             `json:"replica,omitempty"`
	// Intact is the last moment known to have had all the data, where that is before the operation: for an instance whose
	// databases were dropped first, and for a database that was merely found gone.
	Intact time.Time `json:"intact,omitzero"`
	// Recheck is when to see whether Recovery still holds; zero if nothing can change it.
	Recheck time.Time `json:"recheck,omitzero"`
	// Doubted is set if an event is the reason, so that Recovery does not stand merely because nothing can be read.
	Doubted bool `json:"doubted,omitempty"`
	// RecoveredAs is the REF of what took its place.
	RecoveredAs string `json:"recoveredAs,omitempty"`
}

// Alerts reports whether the deletion has an open alert of its own.
func (t *Tombstone) Alerts() bool { return !t.Expected && !t.WithParent && t.RecoveredAs == "" }

// Reason is that of a deleted resource's state.
func (t *Tombstone) Reason() string {
	switch op := t.Operation; {
	case t.RecoveredAs != "":
		return "recovered as " + t.RecoveredAs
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

// LastDeleted returns the latest incarnation that has a tombstone, or nil.
func (s *Status) LastDeleted() *Incarnation {
	for i := len(s.Incarnations) - 1; i >= 0; i-- {
		if s.Incarnations[i].Tombstone != nil {
			return &s.Incarnations[i]
		}
	}
	return nil
}

// LastConfig returns the configuration that one of the deleted incarnations had, or nil if it was never read.
func (s *Status) LastConfig(deleted *Incarnation) map[string]any {
	if config := deleted.Tombstone.Config; config != nil || deleted != s.Current() || s.Live == nil {
		return config
	}
	return s.Live.Config
}

// Recovering is a run of holdfast recover. It is stored before the call, so that another run knows Target for its own.
type Recovering struct {
	Target resource.Ref `json:"target"`
	At     time.Time    `json:"at"`
}
