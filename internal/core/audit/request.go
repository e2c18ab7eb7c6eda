package audit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
)

// addressFields say which resource, and which version of it, a request is for. They ask for no change.
var addressFields = []string{"@type", "kind", "name", "project", "etag"}

// IsLeaseLabel reports whether a label holds a controller's lease, as cnrm-lease-expiration does.
func IsLeaseLabel(key string) bool {
	return strings.HasPrefix(key, "cnrm-lease-") || strings.Contains(key, "lease") && hasLeaseWords(key)
}

// hasLeaseWords goes by whole words: "release-holder" is no lease, and nor is "lease" alone, which may be a business term.
func hasLeaseWords(key string) bool {
	words := strings.FieldsFunc(key, func(c rune) bool { return c == '-' || c == '_' })
	i := slices.Index(words, "lease")
	return i >= 0 && i+1 < len(words) && HasAnyPrefix(words[i+1], "holder", "expir", "renew")
}

// HasLeaseLabel reports whether a map of labels holds a controller's lease.
func HasLeaseLabel(labels Value) bool { return labels.anyKey(IsLeaseLabel) }

// AsksForNothing reports whether a request's body is there in full, and has no field besides those that address it and the exceptions.
func (e *LogEntry) AsksForNothing(body Value, except ...string) bool {
	return body.is(fastjson.TypeObject) && !body.AsksForChange(except...) && !e.Root.At("split").Exists()
}

// AsksForChange reports whether an object has any field besides those that address it and the exceptions.
func (v Value) AsksForChange(except ...string) bool {
	return v.anyKey(func(key string) bool {
		return !slices.Contains(addressFields, key) && !slices.Contains(except, key)
	})
}

// maxFields bounds Operation.Fields, in bytes. A request that names more counts as restating everything.
const maxFields = 256

var fieldName = regexp.MustCompile(`^[a-z][A-Za-z0-9]*$`)

// Keys returns the keys of an object that ask for a change, and look like the name of a field.
func (v Value) Keys() (names []string) {
	v.anyKey(func(key string) bool {
		if !slices.Contains(addressFields, key) && fieldName.MatchString(key) {
			names = append(names, key)
		}
		return false
	})
	return names
}

// JoinFields joins the names for Operation.Fields. The result is empty if there are too many, or if the entry is part of a split entry.
func (e *LogEntry) JoinFields(names []string) string {
	slices.Sort(names)
	if joined := strings.Join(names, " "); len(joined) <= maxFields && !e.Root.At("split").Exists() {
		return joined
	}
	return ""
}

// Names reports whether the request is known to name the field at path, or a field that contains it.
func (o Operation) Names(path string) bool {
	return slices.ContainsFunc(strings.Fields(o.Fields), func(field string) bool { return strings.Contains("."+path+".", "."+field+".") })
}

// CannotChange reports whether the request is known to leave the field at path alone.
func (o Operation) CannotChange(path string) bool {
	if spares := sourceOf(o.Kind).CannotChange; spares != nil {
		return spares(o, path)
	}
	return o.Hint == HintEmpty
}
