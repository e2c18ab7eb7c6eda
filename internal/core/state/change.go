package state

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
)

const (
	// MaxChanges limits the fields whose values are kept in one row of history, or one status.
	MaxChanges = 40
	// maxValue limits each of those values, in bytes of JSON.
	maxValue = 1024
)

// Change is a field's value in the reads before and after an operation.
type Change struct {
	diff.Move
	// Resource is set if the field belongs to a child of the operation's resource.
	Resource string `json:"resource,omitempty"`
	// Shared is set if another operation between the same two reads may have made the change.
	Shared bool `json:"shared,omitempty"`
	// Partial is set if the values were too long. Lists then have only the entries that differ, and anything still too long is truncated.
	Partial bool `json:"partial,omitempty"`
}

// Moves are the latest changes that a read found. They are kept so that audit entries which arrive late can be matched with them.
type Moves struct {
	// The changes were made between the reads at these two times.
	After   time.Time          `json:"after"`
	Before  time.Time          `json:"before"`
	Changes []AttributedChange `json:"changes"`
}

// AttributedChange is a change, with the ids of the operations whose rows of history list it.
type AttributedChange struct {
	Change
	Operations []string `json:"operations,omitempty"`
	// Risky is set if the change removed a safeguard or deletion protection.
	Risky bool `json:"risky,omitempty"`
}

// Bounded returns the change with values that fit their limit.
func (c Change) Bounded() Change {
	if len(Canonical(c.Before)) <= maxValue && len(Canonical(c.After)) <= maxValue {
		return c
	}
	c.Before, c.After, c.Partial = cutValue(without(c.Before, c.After)), cutValue(without(c.After, c.Before)), true
	return c
}

func without(value, other any) any {
	entries, isList := value.([]any)
	if !isList {
		return value
	}
	return EntriesOnlyIn(entries, diff.List(other))
}

// EntriesOnlyIn returns the entries of a list that another list lacks.
func EntriesOnlyIn(entries, others []any) []any {
	common := map[string]bool{}
	for _, entry := range others {
		common[Canonical(entry)] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry any) bool { return common[Canonical(entry)] })
}

func cutValue(value any) any {
	text := Canonical(value)
	if len(text) <= maxValue {
		return value
	}
	if plain, isText := value.(string); isText {
		text = plain
	}
	return audit.Cut(text, maxValue-len(`"…"`)) + "…"
}

// withChange adds a change to a row of history. An operation that spans several reads keeps the first value and the last.
func withChange(changes []Change, c Change) []Change {
	i := slices.IndexFunc(changes, func(other Change) bool { return other.Path == c.Path && other.Resource == c.Resource })
	if i >= 0 {
		c.Before, c.Shared, c.Partial = changes[i].Before, c.Shared || changes[i].Shared, c.Partial || changes[i].Partial
		changes[i] = c
	} else if len(changes) < MaxChanges {
		changes = append(changes, c)
	}
	return changes
}
