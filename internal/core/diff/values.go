package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/holdfast/holdfast/internal/core/humantext"
	"github.com/holdfast/holdfast/internal/core/schema"
)

// Object is nil for a value that is no JSON object.
func Object(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}

// List is nil for a value that is no JSON array.
func List(value any) []any {
	entries, _ := value.([]any)
	return entries
}

// Text formats a scalar, so that 10, 10.0 and "10" are alike. An absent value is "".
func Text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// Number returns 0 for anything that is not a number.
func Number(value any) float64 {
	n, _ := strconv.ParseFloat(Text(value), 64)
	return n
}

// IsZero reports whether a value is absent, empty, false or 0.
func IsZero(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	case string:
		return v == ""
	case bool:
		return !v
	}
	return Number(value) == 0
}

// Encode returns a value's JSON text, which is the same for equal values.
func Encode(value any) string {
	// Everything given here was decoded from JSON or is a plain record, and so encodes.
	text, _ := json.Marshal(value)
	return string(text)
}

// Overlay writes top over base, which it changes. Objects merge; anything else is replaced.
func Overlay(base, top any) any {
	members := Object(base)
	if members == nil || Object(top) == nil {
		return top
	}
	for key, value := range Object(top) {
		members[key] = Overlay(members[key], value)
	}
	return members
}

// Meaning normalises a scalar so that values which mean the same to the API are equal, absence included.
func Meaning(of *schema.Field, value any) string {
	text := Text(value)
	switch of.Type {
	case schema.Enum:
		if text == "" {
			text = of.Values[0]
		}
		return schema.FoldEnum(text)
	case schema.Bool:
		return cmp.Or(text, "false")
	case schema.Int32, schema.Int64, schema.Float:
		return cmp.Or(text, "0")
	case schema.Time:
		if t, ok := humantext.Time(text); ok {
			return t.Format(time.RFC3339Nano)
		}
	case schema.Duration:
		if d, err := time.ParseDuration(text); err == nil || text == "" {
			return d.String()
		}
	}
	return text
}

var digits = regexp.MustCompile(`\d+`)

// CompareVersions orders two versions by the numbers in them.
func CompareVersions(a, b string) int {
	numbers := func(version string) (parts []float64) {
		for _, part := range digits.FindAllString(version, -1) {
			parts = append(parts, Number(part))
		}
		return parts
	}
	return slices.Compare(numbers(a), numbers(b))
}

// Effective returns the value that a field will have once the document is enforced.
func (in Input) Effective(path string) any {
	for _, side := range []map[string]any{in.Spec, in.Live} {
		if value := schema.Get(side, path); !IsUnset(value) {
			return value
		}
	}
	return in.Rules.Defaults[path]
}

// Now returns the live value at path.
func (in Input) Now(path string) any { return schema.Get(in.Live, path) }
