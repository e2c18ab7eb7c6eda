package main

import (
	"maps"
	"slices"
	"sync"
)

// tally counts by key. Its zero value is ready for concurrent use.
type tally[K comparable] struct {
	mu     sync.Mutex
	counts map[K]int
}

func (t *tally[K]) add(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[K]int{}
	}
	t.counts[key]++
}

func (t *tally[K]) keys() []K {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.counts))
}

func (t *tally[K]) peak() (highest int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, n := range t.counts {
		highest = max(highest, n)
	}
	return highest
}
