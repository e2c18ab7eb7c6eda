package fakeapi

import (
	"container/heap"
	"time"
)

// Timetable holds what a server will do later, by time and then in the order
// added. It never runs by itself, and its owner does the locking.
type Timetable struct {
	events eventHeap
	added  int
}

// Event is one item of a Timetable.
type Event struct {
	At    time.Time
	Run   func()
	order int
	index int // in the heap, or -1 once out of it
}

// Add schedules run. The time is cut to the second, so that a clock which
// creeps by microseconds does not put it just beyond a round step.
func (t *Timetable) Add(at time.Time, run func()) *Event {
	t.added++
	e := &Event{At: at.Truncate(time.Second), Run: run, order: t.added}
	heap.Push(&t.events, e)
	return e
}

// Cancel removes an event, which may be nil or already taken.
func (t *Timetable) Cancel(e *Event) {
	if e != nil && e.index >= 0 {
		heap.Remove(&t.events, e.index)
	}
}

// Next returns the time of the earliest event.
func (t *Timetable) Next() (time.Time, bool) {
	if len(t.events) == 0 {
		return time.Time{}, false
	}
	return t.events[0].At, true
}

// Take removes and returns the earliest event due by now, or returns nil.
func (t *Timetable) Take(now time.Time) *Event {
	if at, ok := t.Next(); !ok || at.After(now) {
		return nil
	}
	return heap.Pop(&t.events).(*Event)
}

type eventHeap []*Event

func (h eventHeap) Len() int { return len(h) }

func (h eventHeap) Less(i, j int) bool {
	if h[i].At.Equal(h[j].At) {
		return h[i].order < h[j].order
	}
	return h[i].At.Before(h[j].At)
}

func (h eventHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *eventHeap) Push(x any) {
	e := x.(*Event)
	e.index = len(*h)
	*h = append(*h, e)
}

func (h *eventHeap) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last], *h, e.index = nil, (*h)[:last], -1
	return e
}
