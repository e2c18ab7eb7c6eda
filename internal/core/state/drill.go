package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/resource"
)

const (
	// DrillPrefix begins the name of every drill's copy. A name proves nothing by itself.
	DrillPrefix = "holdfast-drill-"
	// DrillLabel is the label that holds a copy's Mark.
	DrillLabel = "holdfast-drill"
	// DrillLease is how long a copy belongs to a run that has stopped renewing its lease.
	DrillLease = 30 * time.Minute
	// DrillRenewal is how often a run renews its lease. It leaves time for several renewals to fail.
	DrillRenewal = 5 * time.Minute
	// drillSkew is wider than ClockSkew, since a drill may run on a laptop.
	drillSkew     = time.Minute
	maxDrillCalls = 100
)

// DrillOutcome says whether a backup was shown to restore.
type DrillOutcome string

// The outcomes.
const (
	DrillOutcomePassed DrillOutcome = "passed"
	DrillOutcomeFailed DrillOutcome = "failed"
)

// DrillResult is the result of one drill. The latest is kept in the status of the instance whose backup was restored.
type DrillResult struct {
	Resource   string       `json:"resource"`
	Outcome    DrillOutcome `json:"outcome"`
	Backup     string       `json:"backup"`
	RestoresTo time.Time    `json:"restoresTo,omitzero"`
	Started    time.Time    `json:"started"`
	// Seconds is the time from the start to the outcome. It leaves out the removal of the copy.
	Seconds int    `json:"seconds"`
	Copy    string `json:"copy"`
	Error   string `json:"error"`
	// Checked is set if the user's own check ran. Without one, no row of data was read.
	Checked bool     `json:"checked"`
	Notes   []string `json:"notes,omitempty"`
	// SourceCreated tells apart the instances that have had the resource's name.
	SourceCreated time.Time `json:"sourceCreated,omitzero"`
}

// LastDrillOf returns the last drill of the instance that was created at the given time, or nil. s may be nil.
func (s *Status) LastDrillOf(created time.Time) *DrillResult {
	if s == nil || s.LastDrill == nil || !s.LastDrill.SourceCreated.Equal(created) {
		return nil
	}
	return s.LastDrill
}

// DrillCopy is a drill's record of the copy that it makes. It is kept in the copy's status, and is stored before each call.
type DrillCopy struct {
	Source  resource.Ref `json:"source"`
	Started time.Time    `json:"started"`
	// Backup and BackupID are the name and the number of the backup that is restored.
	Backup   string `json:"backup"`
	BackupID string `json:"backupId,omitempty"`
	// Mark is random text that only this record and the request to restore have.
	Mark string `json:"mark"`
	// Created is the copy's creation time, once Google's operations have shown that the drill's restore created it.
	Created time.Time `json:"created,omitzero"`
	// Calls are in order, and the first is the restore.
	Calls []DrillCall `json:"calls,omitempty"`
	Lease Lease       `json:"lease"`
	// Left says why the last run did not delete the copy.
	Left string `json:"left,omitempty"`
	// Ended is when a run found that the copy no longer exists, or was never made.
	Ended time.Time `json:"ended,omitzero"`
}

// DrillStep is something that a drill does to its copy.
type DrillStep string

// The steps. The user's check is no call of the drill's own, but it runs with the same credentials and may make calls.
const (
	DrillRestore DrillStep = "restore"
	DrillPatch   DrillStep = "patch"
	DrillCheck   DrillStep = "check"
	DrillDelete  DrillStep = "delete"
)

// DrillCall is one step, from the moment before it is taken.
type DrillCall struct {
	Step DrillStep `json:"step"`
	// By is the caller, if that is known. Each run may have its own.
	By string `json:"by,omitempty"`
	// The step began between At and Until. While Until is zero, lastStart stands for it.
	At    time.Time `json:"at"`
	Until time.Time `json:"until,omitzero"`
	// Operation is the id with which Google answered. It stays empty if the answer was lost, or the run was killed first.
	Operation string `json:"operation,omitempty"`
}

// Open reports whether the copy may still exist. c may be nil.
func (c *DrillCopy) Open() bool { return c != nil && c.Ended.IsZero() }

// Begin records a step that is about to be taken.
func (c *DrillCopy) Begin(step DrillStep, by string, now time.Time) {
	c.Close(now)
	if len(c.Calls) >= maxDrillCalls {
		// A call that is forgotten counts as somebody else's, which can only keep the copy from being deleted.
		spare := max(slices.IndexFunc(c.Calls, func(call DrillCall) bool { return call.Step == DrillDelete }), 1)
		c.Calls = slices.Delete(c.Calls, spare, spare+1)
	}
	c.Calls = append(c.Calls, DrillCall{Step: step, By: by, At: now})
}

// Close records that the last step cannot begin after the given time.
func (c *DrillCopy) Close(at time.Time) {
	if n := len(c.Calls); n > 0 && c.Calls[n-1].Until.IsZero() {
		c.Calls[n-1].Until = at
	}
}

// Answer records the operation that the last step began. If op has its time, the step is dated by Google's clock from then on.
func (c *DrillCopy) Answer(op audit.Operation) { c.Calls[len(c.Calls)-1].answer(op) }

func (call *DrillCall) answer(op audit.Operation) {
	call.Operation, call.By = op.ID, cmp.Or(op.Principal, call.By)
	if !op.Time.IsZero() {
		call.At, call.Until = op.Time, op.Time
	}
}

// Refuse records that Google refused the last step. A refused deletion is kept, since its audit entry would be reported as an attempt.
func (c *DrillCopy) Refuse(now time.Time) {
	c.Close(now)
	if c.Calls[len(c.Calls)-1].Step != DrillDelete {
		c.DropLastCall()
	}
}

// DropLastCall records that the last step was not taken after all.
func (c *DrillCopy) DropLastCall() { c.Calls = c.Calls[:len(c.Calls)-1] }

// Period returns when, by Google's clock, the step can have begun.
func (c *DrillCopy) Period(call DrillCall) (from, until time.Time) {
	return call.At.Add(-drillSkew), c.lastStart(call).Add(drillSkew)
}

// Abandon closes the last step of a run that has stopped renewing its lease.
func (c *DrillCopy) Abandon() {
	if n := len(c.Calls); n > 0 {
		c.Close(c.lastStart(c.Calls[n-1]))
	}
}

// lastStart is the latest time at which the step can have begun. A call may be sent for as long as the lease lasts.
// A check counts only while its run is known to live, since the same person may go on to work on the copy by hand.
func (c *DrillCopy) lastStart(call DrillCall) time.Time {
	switch {
	case !call.Until.IsZero():
		return call.Until
	case call.Step == DrillCheck:
		return c.Lease.Expires.Add(DrillRenewal - DrillLease)
	}
	return c.Lease.Expires
}
