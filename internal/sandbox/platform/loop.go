package platform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/holdfast/holdfast/internal/core/timeline"
)

// InFlight is how many invocations run at once on the emulators.
const InFlight = 20

// pollEvery is how soon a message is noticed that someone else published to the Pub/Sub emulator.
const pollEvery = 250 * time.Millisecond

var errClosed = errors.New("the sandbox is closed")

// Advance moves the clock by d, running every tick, operation, backup and
// redelivery on the way, and returns when nothing is left to do at that time.
// A zero d only runs what is due. If an endless loop of events was cut short, one call returns an error.
func (c *Cloud) Advance(ctx context.Context, d time.Duration) error {
	if d < 0 {
		return fmt.Errorf("cannot advance by %v: the clock only moves forward", d)
	}
	done := make(chan error, 1)
	select {
	case c.loop.advances <- advance{ctx, d, done}:
	case <-c.loop.stopped:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

type advance struct {
	ctx  context.Context
	by   time.Duration
	done chan<- error
}

// loop is the one goroutine that makes things happen, so they happen one at a time and in order.
// On the emulators it only starts the invocations, which then overlap.
type loop struct {
	clock    *clock
	queue    *queue
	broker   *broker
	services []service
	hostURL  string
	client   *http.Client
	nextTick time.Time
	advances chan advance
	stopped  chan struct{}

	// These fields are for the emulators.
	inFlight      atomic.Int32
	pullErr       error
	flushTriggers func(context.Context) error
}

func newLoop(clock *clock, queue *queue, broker *broker, services []service) *loop {
	return &loop{
		clock: clock, queue: queue, broker: broker, services: services,
		client:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: InFlight}, Timeout: functionTimeout},
		nextTick: nextMinute(clock.peek()), advances: make(chan advance), stopped: make(chan struct{}),
	}
}

func nextMinute(t time.Time) time.Time { return t.Truncate(time.Minute).Add(time.Minute) }

func (l *loop) start(hostURL string) (stop func()) {
	l.hostURL = hostURL
	ctx, cancel := context.WithCancel(context.Background())
	go l.run(ctx)
	return func() {
		cancel()
		<-l.stopped
	}
}

func (l *loop) run(ctx context.Context) {
	defer close(l.stopped)
	for ctx.Err() == nil {
		if l.step(ctx) {
			continue
		}
		var due <-chan time.Time
		if !l.clock.manual {
			due = l.due()
		}
		select {
		case a := <-l.advances:
			a.done <- l.advance(ctx, a)
		case <-l.queue.wake:
		case <-due:
		case <-ctx.Done():
		}
	}
}

func (l *loop) due() <-chan time.Time {
	if l.broker.emulated != nil {
		return time.After(pollEvery)
	}
	return time.After(l.next().Sub(l.clock.peek()))
}

func (l *loop) advance(ctx context.Context, a advance) error {
	if l.flushTriggers != nil {
		if err := l.flushTriggers(a.ctx); err != nil {
			return err
		}
	}
	if err := l.settle(ctx, a); err != nil {
		return err
	}
	target := l.clock.peek().Add(a.by)
	for l.clock.peek().Before(target) {
		l.clock.moveTo(timeline.Earlier(l.next(), target))
		if err := l.settle(ctx, a); err != nil {
			return err
		}
	}
	// The real clock may have reached the target by itself, with something falling due.
	return l.settle(ctx, a)
}

func (l *loop) settle(ctx context.Context, a advance) error {
	for a.ctx.Err() == nil && ctx.Err() == nil {
		idle := l.inFlight.Load() == 0 // read first: an invocation that ends during the step may have published
		if l.step(ctx) {
			continue
		}
		if idle {
			return errors.Join(l.pullErr, l.queue.takeRunaway())
		}
		select {
		case <-l.queue.wake:
		case <-l.due():
		}
	}
	return cmp.Or(a.ctx.Err(), errClosed)
}

// step does one thing that is due, and reports whether there was any.
func (l *loop) step(ctx context.Context) bool {
	now := l.clock.peek()
	for _, s := range l.services {
		if at, ok := s.Next(); ok && !at.After(now) {
			s.Step()
			return true
		}
	}
	if !l.nextTick.After(now) {
		l.nextTick = nextMinute(now)
		l.broker.tick()
		return true
	}
	if l.broker.emulated != nil {
		return l.stepInParallel(ctx, now)
	}
	d := l.queue.take(now)
	if d != nil {
		l.deliver(ctx, d)
	}
	return d != nil
}

// stepInParallel starts an invocation if there is room for one, and pulls if no event is queued.
func (l *loop) stepInParallel(ctx context.Context, now time.Time) (busy bool) {
	if l.inFlight.Load() == InFlight {
		return false
	}
	d := l.queue.take(now)
	if d == nil {
		busy, l.pullErr = l.broker.pull(ctx)
		return busy
	}
	l.inFlight.Add(1)
	go func() {
		l.deliver(ctx, d)
		l.inFlight.Add(-1)
		l.queue.signal()
	}()
	return true
}

func (l *loop) deliver(ctx context.Context, d *Delivery) {
	err := Post(ctx, l.client, l.hostURL+d.Function, d.Event)
	l.queue.finish(d, err, l.clock.peek())
}

// next is when something will be due. There is always a tick to come.
func (l *loop) next() time.Time {
	next := l.nextTick
	for _, s := range l.services {
		if at, ok := s.Next(); ok {
			next = timeline.Earlier(next, at)
		}
	}
	if at, ok := l.queue.nextRetry(); ok {
		next = timeline.Earlier(next, at)
	}
	return next
}
