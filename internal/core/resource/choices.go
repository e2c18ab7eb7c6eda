package resource

import (
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// Choices says which of a kind's fields show what somebody chose. It names those to keep, so that a field which
// Google adds, and may move by itself, stays out until it is listed.
type Choices struct {
	// Kept fields are declared with all that is beneath them.
	Kept []string
	// Defaults are what the server fills in, as JSON with lists sorted.
	Defaults map[string]string
	// OnByDefault are switches that somebody turned off if a read lacks them.
	OnByDefault []string
	// Unless leaves a field out while it means nothing, or moves by itself.
	Unless Conditions
}

// Conditions are by the path of the field that each is about.
type Conditions = map[string]func(live map[string]any) bool

// IsOn is the condition that a switch is on.
func IsOn(path string) func(map[string]any) bool {
	return func(live map[string]any) bool { return schema.Get(live, path) == true }
}

// Under puts a prefix before each of the names, which are between spaces.
func Under(prefix, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, prefix+name)
	}
	return paths
}
