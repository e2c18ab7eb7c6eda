package diff

import (
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/core/schema"
)

// OnText makes a normalisation from a function of text. An absent value is passed as "".
func OnText(normalise func(in Input, text string) string) func(Field, any) any {
	return func(f Field, value any) any { return normalise(*f.In, Text(value)) }
}

// LiveIsAbsent holds when the read has no value, or only a zero.
func LiveIsAbsent(f Field) bool { return IsZero(f.Live) }

// DesiredIs holds when the document has this value.
func DesiredIs(value any) Condition { return func(f Field) bool { return f.Desired == value } }

// LiveHas holds when the read has this value at another path.
func LiveHas(path string, value any) Condition {
	return func(f Field) bool { return f.In.Now(path) == value }
}

// Both holds when each of two conditions does.
func Both(a, b Condition) Condition { return func(f Field) bool { return a(f) && b(f) } }

// OverruledBy holds when the document also chooses a value for a field's successor.
func OverruledBy(successor string) Condition {
	return func(f Field) bool { return !IsUnset(schema.Get(f.In.Spec, successor)) }
}

// ReplacesValue holds when the field has a value now, which clients may depend on.
func ReplacesValue(f Field) bool { return !IsUnset(f.Live) && !IsZero(f.Live) }

// DesiredIsSet holds when the document's value is not a zero.
func DesiredIsSet(f Field) bool { return !IsZero(f.Desired) }

// DesiredIsZero holds when the document's value is a zero, including the "0" of a 64-bit number.
func DesiredIsZero(f Field) bool {
	return IsZero(f.Desired) || f.Schema.Type == schema.Int64 && f.Desired == "0"
}

// LiveIsNoOlder holds when the live version is the declared one, or later.
func LiveIsNoOlder(f Field) bool { return CompareVersions(Text(f.Live), Text(f.Desired)) >= 0 }

// IsSameNetwork compares two networks or subnetworks by path if both have one, and otherwise by name.
func IsSameNetwork(f Field) bool {
	desired, live := Text(f.Desired), Text(f.Live)
	if !strings.Contains(desired, "/") || !strings.Contains(live, "/") {
		return path.Base(desired) == path.Base(live)
	}
	return FullPath(f.In.Project, desired) == FullPath(f.In.Project, live)
}

// RemovesEntry holds when the live list has an entry that the document's lacks.
func RemovesEntry(f Field) bool { return slices.Contains(f.Pairs(), unpaired) }
