package schema

import "strings"

// Get returns the value at a path in decoded JSON, or nil. The path's keys hold no dots.
func Get(root map[string]any, path string) any {
	var value any = root
	for key := range strings.SplitSeq(path, ".") {
		members, _ := value.(map[string]any)
		value = members[key]
	}
	return value
}

// Set stores a value in decoded JSON, making the objects on the way.
func Set(root map[string]any, keys []string, value any) {
	last := len(keys) - 1
	for _, key := range keys[:last] {
		if members, _ := root[key].(map[string]any); members == nil {
			root[key] = map[string]any{}
		}
		root = root[key].(map[string]any)
	}
	root[keys[last]] = value
}
