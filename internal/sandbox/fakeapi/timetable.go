package fakeapi

import (
	"cmp"
	"time"

	"github.com/google/btree"
)

// Event is something that a server will do later.
type Event struct {
	at    time.Time
	order int
	run   func()
}

// newTimetable orders events by time, and then as they were scheduled.
func newTimetable() *btree.BTreeG[Event] {
	const degree = 16
	return btree.NewG(degree, func(a, b Event) bool { return cmp.Or(a.at.Compare(b.at), a.order-b.order) < 0 })
}

// Schedule arranges a call of run, and needs the lock. The time is truncated to the second, so
// that a clock which creeps by microseconds does not put the event just beyond a round step.
func (e *Engine) Schedule(at time.Time, run func()) Event {
	e.scheduled++
	event := Event{at.Truncate(time.Second), e.scheduled, run}
	e.timetable.ReplaceOrInsert(event)
	return event
}

// Cancel removes an event, which may be zero or have run already. It needs the lock.
func (e *Engine) Cancel(event Event) { e.timetable.Delete(event) }

// Next returns when something is next due, such as the end of an operation.
func (e *Engine) Next() (at time.Time, ok bool) {
	var next Event
	e.Locked(func() { next, ok = e.timetable.Min() })
	return next.at, ok
}

// Step runs every event that is due. A request does the same before it is answered.
func (e *Engine) Step() { e.stepThen(func() {}) }

func (e *Engine) runUntil(now time.Time) {
	for due, ok := e.timetable.Min(); ok && !due.at.After(now); due, ok = e.timetable.Min() {
		e.Cancel(due)
		e.now = due.at.UTC()
		due.run()
	}
	// Concurrent callers can take the lock in another order than they read the clock.
	if now.After(e.now) {
		e.now = now.UTC()
	}
}
