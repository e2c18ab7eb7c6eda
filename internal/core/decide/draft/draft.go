// Package draft holds a decision while it is being made: a private copy of one family's records, the facts at hand, and the result so far.
// Each step of the decision works on the draft. This package has what the steps share, and decides nothing itself.
package draft

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/alert"
	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/decide/declared"
	"github.com/holdfast/holdfast/internal/core/decide/facts"
	"github.com/holdfast/holdfast/internal/core/diff"
	"github.com/holdfast/holdfast/internal/core/resource"
	"github.com/holdfast/holdfast/internal/core/state"
)

// Result is the outcome of a decision.
type Result struct {
	// Family has the new records. Fleet has the new fleet record, if that was among the facts.
	Family *state.Family
	Fleet  *state.Fleet

	Alerts  []alert.Change
	History []state.Operation
	// Write is the call to make once its intent is stored.
	Write *Write
	// Need lists the facts that are missing. If it is not zero, the rest of the result is not valid.
	Need facts.Need
	// WantedLogs and WantedTarget say which logs and which target NeedLogs and NeedTarget ask for.
	WantedLogs   time.Time
	WantedTarget resource.Ref
	// Reconcile is set when a fresh read should follow at once.
	Reconcile bool
	// Failure is the first read that failed.
	Failure error
}

// Write is one call, and where its password comes from.
type Write struct {
	Ref  resource.Ref
	Call diff.Call
	// Secret is a secret version, or password.Random, or empty if the call carries no password.
	Secret string
}

// Draft carries one decision on one family.
type Draft struct {
	Result
	declared.Documents
	Now time.Time
	// Before is the family as it was given, which must not be changed.
	Before *state.Family
	// NextDeadline is the earliest time that Deadline was given, or zero.
	NextDeadline time.Time

	// Facts is nil, and the fields after it are zero, for a decision that follows no read.
	Facts *facts.Facts
	Env   facts.Env
	// Readings has an entry for each member that the read says something about.
	Readings map[*state.Status]*Reading
	// LastRead is when the previous read began.
	LastRead time.Time
}

// New copies the family, so that nothing passed in is changed.
func New(family *state.Family, now time.Time) *Draft {
	d := &Draft{Result: Result{Family: family.Clone()}, Documents: declared.Sort(family.Documents, family.ConfigHistory), Now: now, Before: family}
	if d.Known() {
		for _, w := range d.Control().Revoked {
			hold := &resource.Hold{Resource: w.Resource, Until: w.Until, Deletion: true, By: w.By}
			d.Holds = append(d.Holds, resource.Document{ID: w.ID, StoredAt: w.StoredAt, Kind: resource.KindHold, Target: w.Resource, Hold: hold})
		}
	}
	return d
}

// AfterRead is New for a decision that follows a read.
func AfterRead(family *state.Family, read *facts.Facts, env facts.Env, now time.Time) *Draft {
	d := New(family, now)
	d.Facts, d.Env, d.Fleet = read, env, read.Fleet.Clone()
	d.Readings, d.LastRead = map[*state.Status]*Reading{}, d.Control().ReadAt
	return d
}

// Root returns the status of the instance or cluster, adding it if need be.
func (d *Draft) Root() *state.Status { return d.Family.Ensure(d.Family.Root) }

// Control returns the root's control record.
func (d *Draft) Control() *state.Control { return d.Family.Control() }

// Children returns the other members.
func (d *Draft) Children() []*state.Status { return d.Family.Members[1:] }

// Known reports whether anything is stored of the family.
func (d *Draft) Known() bool { return len(d.Family.Members) > 0 }

// Member returns the status that ref is a name for, adding one if there is none.
func (d *Draft) Member(ref resource.Ref) *state.Status {
	m := d.Family.Member(ref)
	if m == nil {
		m = state.First(d.Family.Members, func(m *state.Status) bool { return m.Names(m.Ref, ref) })
	}
	if m == nil {
		m = d.Family.Ensure(ref)
	}
	// The next reconcile decides whether the member can be archived again.
	m.Archived = false
	return m
}

// Record adds a row to the history.
func (d *Draft) Record(op audit.Operation, verdict state.Verdict) {
	d.History = append(d.History, state.Operation{Operation: op, Verdict: verdict, Echo: d.IsOurs(op.ID)})
}

// IsOurs reports whether the operation is one of Holdfast's own writes, going by the intents.
func (d *Draft) IsOurs(operationID string) bool {
	return d.Known() && operationID != "" &&
		slices.ContainsFunc(d.Control().Intents, func(intent state.Intent) bool { return intent.OperationID == operationID })
}

// NextTick is a delay that nearly always ends by the next tick.
const NextTick = 20 * time.Second

// ReconcileAt brings the next reconcile forward.
func (d *Draft) ReconcileAt(at time.Time) { d.Control().ReconcileAt(at) }

// Deadline is ReconcileAt for an alert that must go out then, even if reads are failing and being tried less often.
func (d *Draft) Deadline(at time.Time) {
	d.NextDeadline = state.Sooner(d.NextDeadline, at)
	d.ReconcileAt(at)
}

// Follow schedules a reconcile to poll something that began at the given time. The longer it takes, the less often it is polled.
func (d *Draft) Follow(since time.Time) {
	d.ReconcileAt(d.Now.Add(min(max(d.Now.Sub(since)/5, NextTick), time.Hour)))
}

// Reached reports whether the time has come. Like ReconcileAt, it truncates the time to a second.
func (d *Draft) Reached(at time.Time) bool { return !d.Now.Before(at.Truncate(time.Second)) }
