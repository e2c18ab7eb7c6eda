package gcp

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// Read describes a call that changes nothing.
func Read(name, path string, permissions ...string) AllowedCall {
	return AllowedCall{Name: name, Method: http.MethodGet, Path: path, Permissions: permissions}
}

// Write describes a call that a read-only client refuses.
func Write(name, method, path string, permissions ...string) AllowedCall {
	return AllowedCall{Name: name, Method: method, Path: path, Permissions: permissions, Write: true}
}

// Failure returns an error that a client detects itself, as opposed to one that the API reports.
func Failure(fault cloud.Fault, format string, args ...any) error {
	return &cloud.Error{Fault: fault, Message: Cut(fmt.Sprintf(format, args...))}
}

// Cut truncates a message from an API, because records store such messages.
func Cut(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxMessage)], "") }

// ParseTime returns the zero time for a time that the API has not set yet.
func ParseTime(text string) time.Time {
	parsed, _ := time.Parse(time.RFC3339Nano, text)
	return parsed.UTC()
}

// Permissions returns the IAM permissions that the calls require, sorted.
func Permissions(calls []AllowedCall) (permissions []string) {
	for _, call := range calls {
		permissions = append(permissions, call.Permissions...)
	}
	return slices.Compact(slices.Sorted(slices.Values(permissions)))
}
