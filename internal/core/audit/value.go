package audit

import (
	"bytes"
	"hash/maphash"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/holdfast/holdfast/internal/core/humantext"
)

// MaxText bounds every string kept from an entry, in bytes.
const MaxText = 512

// Value is a place in a decoded entry. Whatever is absent or has the wrong type reads as zero,
// so that one odd field cannot cost the whole entry.
type Value struct {
	json   *fastjson.Value
	recent *recentTexts
}

// recentTexts has the last text that was read at each hash. Entries mostly repeat a few names, which are then copied and checked only once.
type recentTexts [256]string

var textSeed = maphash.MakeSeed()

func (r *recentTexts) of(text []byte) string {
	known := &r[uint8(maphash.Bytes(textSeed, text))]
	if *known != string(text) {
		*known = Clip(string(text))
	}
	return *known
}

// At descends along the keys.
func (v Value) At(path ...string) Value { return Value{v.json.Get(path...), v.recent} }

func (v Value) is(t fastjson.Type) bool { return v.json != nil && v.json.Type() == t }

// Exists reports whether v is present and not null.
func (v Value) Exists() bool { return v.json != nil && !v.is(fastjson.TypeNull) }

// Text returns a copy of a string, or a number's digits, since exports disagree on whether ids and codes are strings or numbers.
func (v Value) Text(path ...string) string {
	field := v.json.Get(path...)
	if field == nil {
		return ""
	}
	switch field.Type() {
	case fastjson.TypeString:
		text, _ := field.StringBytes() // Only another type fails.
		return v.recent.of(text)
	case fastjson.TypeNumber:
		return Clip(field.String())
	}
	return ""
}

// Contains reports whether the string at key holds part.
func (v Value) Contains(key, part string) bool {
	return bytes.Contains(v.json.GetStringBytes(key), []byte(part))
}

func (v Value) number(path ...string) int {
	digits := v.Text(path...)
	if digits == "" {
		return 0
	}
	n, _ := strconv.ParseFloat(digits, 64)
	return int(n)
}

// Flag reports whether the member at key is true.
func (v Value) Flag(key string) bool { return v.At(key).Says(true) }

// Says reports whether v has the given truth value, even as text: CSV has only text, and a spreadsheet writes TRUE.
func (v Value) Says(truth bool) bool {
	if v.is(fastjson.TypeString) {
		return strings.EqualFold(v.Text(), strconv.FormatBool(truth))
	}
	return truth && v.is(fastjson.TypeTrue) || !truth && v.is(fastjson.TypeFalse)
}

// Time is zero unless the field is a time in RFC 3339 form.
func (v Value) Time(path ...string) (t time.Time) {
	field := v.At(path...)
	if field.json == nil {
		return t
	}
	// Nearly every time is in RFC 3339 form, which is read without a copy.
	if t.UnmarshalText(field.json.GetStringBytes()) == nil && t.Unix() >= 0 && t.Unix() < lastSecond {
		return t.UTC()
	}
	return ParseTime(field.Text())
}

// lastSecond is the end of the year 9999.
const lastSecond = 253402300800

func (v Value) list(key string) []Value {
	items := v.json.GetArray(key)
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = Value{item, v.recent}
	}
	return values
}

// anyKey reports whether some key of an object passes the test.
func (v Value) anyKey(test func(key string) bool) bool {
	found := false
	v.json.GetObject().Visit(func(key []byte, _ *fastjson.Value) { found = found || test(string(key)) })
	return found
}

// Clip makes text valid UTF-8 of at most MaxText bytes.
func Clip(s string) string {
	if len(s) <= MaxText && utf8.ValidString(s) {
		return s
	}
	// The result is a copy, so that the rest of a long string is not kept alive.
	return strings.Clone(strings.ToValidUTF8(s[:min(len(s), MaxText)], ""))
}

// ParseTime returns the zero time for anything that could not be stored and written out again.
func ParseTime(s string) time.Time {
	if s == "" {
		return time.Time{}
	}
	t, ok := humantext.Time(s)
	if !ok || t.Year() < 1970 {
		return time.Time{}
	}
	return t
}
