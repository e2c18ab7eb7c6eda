package gcp

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/cloud"
)

// AllowedCall is one call that may leave the process.
type AllowedCall struct {
	// Name is the API's name for the call, such as instances.patch.
	Name   string
	Method string
	// Path has a {placeholder} for each name, and may end in a custom verb: /v1/things/{thing}:verb.
	Path string
	// Permissions are the IAM permissions that the call requires.
	Permissions []string
	Write       bool
}

// Read describes a call that changes nothing.
func Read(name, path string, permissions ...string) AllowedCall {
	return AllowedCall{Name: name, Method: http.MethodGet, Path: path, Permissions: permissions}
}

// Write describes a call that a read-only client refuses.
func Write(name, method, path string, permissions ...string) AllowedCall {
	return AllowedCall{Name: name, Method: method, Path: path, Permissions: permissions, Write: true}
}

// Permissions returns the IAM permissions that the calls require, sorted.
func Permissions(calls []AllowedCall) (permissions []string) {
	for _, call := range calls {
		permissions = append(permissions, call.Permissions...)
	}
	return slices.Compact(slices.Sorted(slices.Values(permissions)))
}

func (c AllowedCall) matches(method, path string) bool {
	wanted, wantedVerb := splitPath(c.Path)
	segments, verb := splitPath(path)
	return method == c.Method && verb == wantedVerb && slices.EqualFunc(wanted, segments, func(pattern, segment string) bool {
		return pattern == segment || strings.HasPrefix(pattern, "{") && segment != ""
	})
}

// splitPath separates a custom verb from the path. Only the last segment can have a verb; an earlier colon belongs to a project's id.
func splitPath(path string) (segments []string, verb string) {
	segments = strings.Split(path, "/")
	last := len(segments) - 1
	if colon := strings.IndexByte(segments[last], ':'); colon >= 0 {
		segments[last], verb = segments[last][:colon], segments[last][colon:]
	}
	return segments, verb
}

// allowList lets through an API's allowed calls and nothing else. Unless the API has Deletes set, it refuses a DELETE even if one is listed.
type allowList struct {
	base *url.URL
	api  API
	next http.RoundTripper
}

func (a allowList) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := a.check(request); err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	return a.next.RoundTrip(request)
}

func (a allowList) check(request *http.Request) error {
	target := request.URL
	refuse := func(fault cloud.Fault, why string) error {
		return &cloud.Error{Fault: fault, Message: fmt.Sprintf("Holdfast did not send %s %s: %s", request.Method, target.EscapedPath(), why)}
	}
	path, underBase := strings.CutPrefix(target.Path, strings.TrimSuffix(a.base.Path, "/"))
	switch {
	case strings.EqualFold(request.Method, http.MethodDelete) && !a.api.Deletes:
		return refuse(cloud.Refused, "it never deletes")
	case target.Scheme != a.base.Scheme || target.Host != a.base.Host || !underBase:
		return refuse(cloud.Refused, "it is addressed to another server")
	case overridesMethod(request.Header) || overridesMethod(target.Query()):
		return refuse(cloud.Refused, "it overrides its own method")
	case !isPlainPath(target):
		return refuse(cloud.Refused, "a name in it could be read as another path")
	}
	i := slices.IndexFunc(a.api.AllowedCalls, func(call AllowedCall) bool { return call.matches(request.Method, path) })
	switch {
	case i < 0:
		return refuse(cloud.Refused, "it is not among the calls it needs")
	case a.api.AllowedCalls[i].Write && a.api.ReadOnly:
		return refuse(cloud.Denied, "it is running read-only")
	}
	return nil
}

// overridesMethod looks for X-HTTP-Method-Override and similar headers, and for the query parameters that set headers.
func overridesMethod(fields map[string][]string) bool {
	for name := range fields {
		name = strings.ToLower(name)
		if strings.Contains(name, "method") || strings.Contains(name, "httpheaders") {
			return true
		}
	}
	return false
}

// isPlainPath reports whether every server would split the path as the allow-list does.
func isPlainPath(target *url.URL) bool {
	segments := strings.Split(target.Path, "/")
	return target.Opaque == "" && len(segments) == strings.Count(target.EscapedPath(), "/")+1 &&
		!slices.Contains(segments, ".") && !slices.Contains(segments, "..") && !strings.Contains(target.Path, `\`)
}
