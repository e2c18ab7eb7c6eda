package audit

import (
	"net/url"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/resource"
)

const maxName = 128

func auditedAs(word string) resource.Kind {
	return resource.KindWhere(func(d *resource.Definition) bool { return slices.Contains(d.Audited, word) })
}

// member returns what follows a collection in the first resource path or link that has it:
// "orders" for "instances" and "projects/acme/instances/orders".
func member(collection string, paths ...string) string {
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
	if plain, err := url.PathUnescape(segment); err == nil {
		return clip(plain)
	}
	return segment
}

// cutLast splits s at its last separator. Without one, all of s comes after.
func cutLast(s string, separator byte) (before, after string) {
	i := strings.LastIndexByte(s, separator)
	return s[:max(i, 0)], s[i+1:]
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// checkName refuses a name that would not stay one plain segment of an API's URL.
func checkName(what, name string) error {
	if name == "" {
		return malformed("it names no " + what)
	}
	if len(name) > maxName {
		return malformed("its " + what + " name is too long")
	}
	for i, c := range []byte(name) {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || c != '-' && c != '_' && c != '.') {
			return malformed("its " + what + " name holds a character that no such name can")
		}
	}
	return nil
}

// checkProject also accepts a domain-scoped id, such as example.com:billing.
func checkProject(project string) error {
	if domain, id, scoped := strings.Cut(project, ":"); scoped {
		if err := checkName("project", domain); err != nil {
			return err
		}
		project = id
	}
	return checkName("project", project)
}
