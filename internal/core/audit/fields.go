package audit

import (
	"regexp"
	"slices"
	"strings"
)

// maxFields bounds Operation.Fields, in bytes. A request that names more counts as restating everything.
const maxFields = 256

var fieldName = regexp.MustCompile(`^[a-z][A-Za-z0-9]*$`)

// Keys returns the keys of an object that ask for a change, and look like the name of a field.
func (v Value) Keys() (names []string) {
	v.anyField(func(key string, _ Value) bool {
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
