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

// Labels returns the labels at a path of a resource. The result is never nil.
func Labels(resource map[string]any, path string) map[string]string {
	stored, _ := Get(resource, path).(map[string]any)
	labels := map[string]string{}
	for key, value := range stored {
		labels[key], _ = value.(string)
	}
	return labels
}

// WithLabels returns a resource that has only these labels, at this path.
func WithLabels(path string, labels map[string]string) map[string]any {
	stored, resource := map[string]any{}, map[string]any{}
	for key, value := range labels {
		stored[key] = value
	}
	Set(resource, strings.Split(path, "."), stored)
	return resource
}
