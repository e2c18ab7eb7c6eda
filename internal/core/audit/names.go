package audit

import (
	"net/url"
	"slices"
	"strings"
)

// MaxName bounds a name in an operation, in bytes.
const MaxName = 128

// Member returns what follows a collection in the first resource path or link that has it:
// "orders" for "instances" and "projects/acme/instances/orders".
func Member(collection string, paths ...string) string {
	for _, path := range paths {
		if start := strings.Index(path, "/projects/"); start >= 0 && strings.Contains(path[:start], "//") {
			path = path[start+1:]
		}
		// Walking in pairs keeps a resource that is named like a collection from being taken for one.
		for path != "" {
			var key, name string
			key, path, _ = strings.Cut(path, "/")
			name, path, _ = strings.Cut(path, "/")
			if key == collection && name != "" {
				return unescape(name)
			}
		}
	}
	return ""
}

func unescape(segment string) string {
	plain, err := url.PathUnescape(segment)
	if err != nil {
		return segment
	}
	return Clip(plain)
}

// CutLast splits s at its last separator. If s has no separator, after is all of s.
func CutLast(s string, separator byte) (before, after string) {
	i := strings.LastIndexByte(s, separator)
	return s[:max(i, 0)], s[i+1:]
}

// HasAnyPrefix reports whether s starts with one of the prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// CheckName refuses a name that would not stay one plain segment of an API's URL.
func CheckName(what, name string) error {
	if name == "" {
		return Malformed("it names no %s", what)
	}
	if len(name) > MaxName {
		return Malformed("its %s name is too long", what)
	}
	for i, c := range []byte(name) {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		punctuation := c == '-' || c == '_' || c == '.'
		if !alphanumeric && (i == 0 || !punctuation) {
			return Malformed("its %s name holds a character that no such name can", what)
		}
	}
	return nil
}

// CheckProject also accepts a domain-scoped id, such as example.com:billing.
func CheckProject(project string) error {
	if domain, id, scoped := strings.Cut(project, ":"); scoped {
		if err := CheckName("project", domain); err != nil {
			return err
		}
		project = id
	}
	return CheckName("project", project)
}
