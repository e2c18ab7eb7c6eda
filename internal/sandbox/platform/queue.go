package platform

import (
	"fmt"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/holdfast/holdfast/internal/core/state"
	"github.com/holdfast/holdfast/internal/core/timeline"
)

// Eventarc's retry policy.
const (
	minBackoff = 10 * time.Second
	maxBackoff = 600 * time.Second
	retention  = 24 * time.Hour
)

// One event may cause this many others, in a chain and in all, before it counts as an endless loop.
const (
	maxChain   = 1000
	maxEffects = 100_000
)

// maxRecent is how many dead letters and published messages are kept for tests to read.
const maxRecent = 1000

// DeadLetters returns the most recent events that were not acknowledged within 24 hours, oldest first.
func (c *Cloud) DeadLetters() []Delivery {
	c.queue.mu.Lock()
	defer c.queue.mu.Unlock()
	return slices.Clone(c.queue.dead)
}

// origin says whether an event is the work of the running function.
type origin bool

const (
	fromOutside  origin = false
	fromFunction origin = true
)

// Delivery is an event on its way to a function.
type Delivery struct {
	Function string
	Event    event.Event
	Attempts int
	Err      error // of the last attempt

	backoff time.Duration
	retryAt time.Time

	chain   int  // how many events lie between it and its first cause
	effects *int // how many events that cause has led to
}

func (d *Delivery) expiry() time.Time { return d.Event.Time().Add(retention) }

// queue holds the events that have yet to be acknowledged.
type queue struct {
	deployed func(function string) bool
	wake     chan struct{}

	mu      sync.Mutex
	ready   []*Delivery
	retries []*Delivery // by retryAt
	running *Delivery
	dead    []Delivery
	runaway error
}

func (q *queue) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) add(function string, e event.Event, from origin) {
	if !q.deployed(function) {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	d := &Delivery{Function: function, Event: e, effects: new(int)}
	if cause := q.running; cause != nil && from == fromFunction {
		d.chain, d.effects = cause.chain+1, cause.effects
		*d.effects++
		if d.chain > maxChain || *d.effects > maxEffects {
			q.runaway = fmt.Errorf("endless event loop: one event has led to %d more, the last from %s to %s, which was dropped",
				*d.effects, cause.Function, function)
			return
		}
	}
	q.ready = append(q.ready, d)
	q.signal()
}

// take returns the next event to deliver, or nil. The caller must finish it.
func (q *queue) take(now time.Time) *Delivery {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.retries) > 0 && !q.retries[0].retryAt.After(now) {
		if d := shift(&q.retries); now.Before(d.expiry()) {
			q.ready = append(q.ready, d)
		} else {
			q.dead = state.Latest(append(q.dead, *d), maxRecent)
		}
	}
	if len(q.ready) == 0 {
		return nil
	}
	q.running = shift(&q.ready)
	return q.running
}

// finish records an attempt's outcome, and schedules another if it failed.
func (q *queue) finish(d *Delivery, err error, now time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.running = nil
	if err == nil {
		return
	}
	d.Attempts++
	d.Err = err
	d.backoff = min(max(2*d.backoff, minBackoff), maxBackoff)
	d.retryAt = timeline.Earlier(now.Add(d.backoff), d.expiry())
	d.chain, d.effects = 0, new(int) // a retry lets time pass, so it is not an endless loop
	at := sort.Search(len(q.retries), func(i int) bool { return q.retries[i].retryAt.After(d.retryAt) })
	q.retries = slices.Insert(q.retries, at, d)
}

func (q *queue) nextRetry() (time.Time, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.retries) == 0 {
		return time.Time{}, false
	}
	return q.retries[0].retryAt, true
}

func (q *queue) takeRunaway() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	err := q.runaway
	q.runaway = nil
	return err
}

func shift(list *[]*Delivery) *Delivery {
	first := (*list)[0]
	(*list)[0], *list = nil, (*list)[1:]
	return first
}
