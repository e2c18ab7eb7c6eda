package audit

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/holdfast/holdfast/internal/core/spelling"
)

// maxText bounds every string kept from an entry, in bytes.
const maxText = 512

// value is a place in a decoded entry. Whatever is absent or has the wrong type reads as zero,
// so that one odd field cannot cost the whole entry.
type value struct{ json *fastjson.Value }

func (v value) at(path ...string) value { return value{v.json.Get(path...)} }

func (v value) is(t fastjson.Type) bool { return v.json != nil && v.json.Type() == t }

func (v value) exists() bool { return v.json != nil && !v.is(fastjson.TypeNull) }

// text returns a copy of a string, or a number's digits: exports disagree on which an id or a code is.
func (v value) text(path ...string) string {
	switch field := v.at(path...); {
	case field.is(fastjson.TypeString):
		return clip(string(field.json.GetStringBytes()))
	case field.is(fastjson.TypeNumber):
		return clip(field.json.String())
	}
	return ""
}

func (v value) contains(key, part string) bool {
	return bytes.Contains(v.json.GetStringBytes(key), []byte(part))
}

func (v value) number(path ...string) int {
	digits := v.text(path...)
	if digits == "" {
		return 0
	}
	n, _ := strconv.ParseFloat(digits, 64)
	return int(n)
}

func (v value) flag(key string) bool { return v.at(key).says(fastjson.TypeTrue) }

// says reports whether v is true, or false, even as text: CSV has nothing else, and a spreadsheet writes TRUE.
func (v value) says(truth fastjson.Type) bool {
	return v.is(truth) || strings.EqualFold(v.text(), truth.String())
}

func (v value) time(path ...string) time.Time { return parseTime(v.text(path...)) }

func (v value) list(key string) []value {
	items := v.json.GetArray(key)
	values := make([]value, len(items))
	for i, item := range items {
		values[i] = value{item}
	}
	return values
}

// anyField reports whether some field of an object passes the test.
func (v value) anyField(test func(key string, field value) bool) bool {
	found := false
	v.json.GetObject().Visit(func(key []byte, field *fastjson.Value) {
		found = found || test(string(key), value{field})
	})
	return found
}

func clip(s string) string {
	if len(s) <= maxText && utf8.ValidString(s) {
		return s
	}
	// A copy, so that the rest of a long string is not kept alive.
	return strings.Clone(strings.ToValidUTF8(s[:min(len(s), maxText)], ""))
}

// parseTime returns the zero time for anything that could not be stored and written out again.
func parseTime(s string) time.Time {
	if s == "" {
		return time.Time{}
	}
	t, ok := spelling.Time(s)
	if !ok || t.Year() < 1970 {
		return time.Time{}
	}
	return t
}
