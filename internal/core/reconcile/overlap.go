package reconcile

import "golang.org/x/sync/errgroup"

// callsAtOnce limits the calls that overlap makes together.
const callsAtOnce = 20

// overlap makes calls that do not depend on each other, and returns when all have ended. A function is billed while it waits.
func (e *Engine) overlap(calls ...func()) {
	var running errgroup.Group
	running.SetLimit(callsAtOnce)
	for _, call := range calls {
		if e.Overlaps {
			running.Go(func() error { call(); return nil })
		} else {
			call()
		}
	}
	_ = running.Wait() // No call returns an error.
}

// overlapEach is overlap for one call on each item. It returns the results in the order of the items.
func overlapEach[Item, Result any](e *Engine, items []Item, call func(Item) Result) []Result {
	results, calls := make([]Result, len(items)), make([]func(), len(items))
	for i, item := range items {
		calls[i] = func() { results[i] = call(item) }
	}
	e.overlap(calls...)
	return results
}
