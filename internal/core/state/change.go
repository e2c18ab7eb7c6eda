package state

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/core/audit"
	"github.com/holdfast/holdfast/internal/core/diff"
)

const (
	// MaxChanges bounds the fields whose values one row, or one status, keeps.
	MaxChanges = 40
	// maxValue bounds each of those values, in bytes of JSON.
	maxValue = 1024
)

// Change is a field's value in the reads before and after an operation.
type Change struct {
	diff.Move
	// Resource is set if the field is not of the operation's own, but of a child.
	Resource string `json:"resource,omitempty"`
	// Shared is set if another operation between the same two reads may have made the change.
	Shared bool `json:"shared,omitempty"`
	// Partial is set if the values were too long: lists then have only the entries that differ, and what is still too long is cut.
	Partial bool `json:"partial,omitempty"`
}

// Moves is what the latest read to find a change found. It is kept for the audit entries that come after that read.
type Moves struct {
	// They were made between these two reads.
	After   time.Time `json:"after"`
	Before  time.Time `json:"before"`
	Changes []Blamed  `json:"changes"`
}

// Blamed is a change, with the ids of the operations in whose rows it stands.
type Blamed struct {
	Change
	Operations []string `json:"operations,omitempty"`
	// Risky is set if it took a safeguard or deletion protection away.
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
	others, _ := other.([]any)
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

// withChange adds one to a row's. An operation that spans several reads keeps the first value and the last.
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
