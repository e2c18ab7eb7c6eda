package platform

import (
	"sync"
	"time"
)

// Epoch is where a manual clock starts.
var Epoch = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)

// clock is an offset from the real time or, if it is manual, from Epoch. A manual
// clock gains a microsecond at each reading, so that no two events share an instant.
type clock struct {
	manual bool

	mu     sync.Mutex
	offset time.Duration
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.manual {
		c.offset += time.Microsecond
	}
	return c.current()
}

// peek reads the clock without moving it, so that time does not depend on how often the loop wakes.
func (c *clock) peek() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current()
}

// moveTo never goes back.
func (c *clock) moveTo(t time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.offset += max(0, t.Sub(c.current()))
}

func (c *clock) current() time.Time {
	if c.manual {
		return Epoch.Add(c.offset)
	}
	return time.Now().Add(c.offset).UTC()
}
