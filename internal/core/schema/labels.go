package schema

import (
	"slices"
	"strings"
)

// Labels returns those at a path of a resource. It is never nil.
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
	resource := map[string]any{}
	for key, value := range labels {
		resource[key] = value
	}
	for _, step := range slices.Backward(strings.Split(path, ".")) {
		resource = map[string]any{step: resource}
	}
	return resource
}
