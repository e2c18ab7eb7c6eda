package state

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/diff"
)

// Day is the period of the daily limits and checks.
const Day = 24 * time.Hour

// Canonical returns the normalised JSON text of a value, to compare and store.
func Canonical(value any) string { return diff.Encode(value) }

// DigestOf is a short hash of a JSON value, for telling that it has changed.
func DigestOf(value any) string {
	sum := sha256.Sum256([]byte(Canonical(value)))
	return fmt.Sprintf("%x", sum[:8])
}

// JustBefore is the last whole second that is at least a second before the given time.
func JustBefore(at time.Time) time.Time { return at.Add(-time.Second).Truncate(time.Second) }

// Sooner returns the earlier of two deadlines, of which zero means never.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// When formats a time for use in a sentence.
func When(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") }

// Latest keeps the last n items.
func Latest[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

// Map converts each item. The result is nil if there are no items.
func Map[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Group gathers the items that share a key. The groups, and the items in each, keep their order.
func Group[T any, K comparable](items []T, keyOf func(T) K) (groups [][]T) {
	positions := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, known := positions[key]; !known {
			positions[key], groups = len(groups), append(groups, nil)
		}
		groups[positions[key]] = append(groups[positions[key]], item)
	}
	return groups
}

// Put sets a key of a stored map, which is nil while it is empty.
func Put[K comparable, V any](entries *map[K]V, key K, value V) {
	if *entries == nil {
		*entries = map[K]V{}
	}
	(*entries)[key] = value
}

// Find returns a pointer to the first item that matches, or nil.
func Find[T any](items []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return &items[i]
	}
	return nil
}

// First returns the first item that matches, or the zero value.
func First[T any](items []T, matches func(T) bool) T { return *cmp.Or(Find(items, matches), new(T)) }
