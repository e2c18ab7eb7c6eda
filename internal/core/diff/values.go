package diff

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/holdfast/holdfast/internal/core/schema"
	"github.com/holdfast/holdfast/internal/core/spelling"
)

func object(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}

func list(value any) []any {
	entries, _ := value.([]any)
	return entries
}

// text spells a scalar, so that 10, 10.0 and "10" are alike. An absent one is "".
func text(value any) string {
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

// number returns 0 for anything that is not one.
func number(value any) float64 {
	n, _ := strconv.ParseFloat(text(value), 64)
	return n
}

func isZero(value any) bool {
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
	return number(value) == 0
}

// encode gives equal values equal text.
func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(data)
}

// overlay writes top over base, which it changes. Objects merge; anything else is replaced.
func overlay(base, top any) any {
	members := object(base)
	if members == nil || object(top) == nil {
		return top
	}
	for key, value := range object(top) {
		members[key] = overlay(members[key], value)
	}
	return members
}

// meaning spells a scalar so that values which mean the same to the API are equal, absence included.
func meaning(of *schema.Field, value any) string {
	spelled := text(value)
	switch of.Type {
	case schema.Enum:
		if spelled == "" {
			spelled = of.Values[0]
		}
		return schema.FoldEnum(spelled)
	case schema.Bool:
		if spelled == "" {
			return "false"
		}
	case schema.Int32, schema.Int64, schema.Float:
		if spelled == "" {
			return "0"
		}
	case schema.Time:
		if t, ok := spelling.Time(spelled); ok {
			return t.Format(time.RFC3339Nano)
		}
	case schema.Duration:
		if d, err := time.ParseDuration(spelled); err == nil || spelled == "" {
			return d.String()
		}
	}
	return spelled
}

var digits = regexp.MustCompile(`\d+`)

// compareVersions orders two versions by the numbers in them.
func compareVersions(a, b string) int {
	numbers := func(version string) (parts []float64) {
		for _, part := range digits.FindAllString(version, -1) {
			parts = append(parts, number(part))
		}
		return parts
	}
	return slices.Compare(numbers(a), numbers(b))
}

// effective returns the value that a field will have once the document is enforced.
func (in Input) effective(path string) any {
	for _, side := range []map[string]any{in.Spec, in.Live} {
		if value := schema.Get(side, path); !isUnset(value) {
			return value
		}
	}
	return in.Rules.defaults[path]
}

func (in Input) now(path string) any { return schema.Get(in.Live, path) }
